"""Named cameras, as a scene and the state hold them."""

from itertools import pairwise
from typing import Annotated

from msgspec import Meta

from .values import AgentId, Name, Point, Real, Seconds, Value

MOST_CAMERAS, MOST_KEYS = 64, 10_000


class CameraKey(Value, frozen=True):
    """At `t` the camera looks at the ground at `at`, from `distance` cells. Angles are degrees."""

    t: Seconds = 0.0
    at: Point | None = None  # a camera that follows agents needs none
    distance: Annotated[float, Meta(ge=0.5, le=1e5)] = 25.0
    yaw: Real = 0.0
    pitch: Annotated[float, Meta(ge=-45, le=90)] = 30.0
    height: Real = 0.0  # of the point that it looks at, above the ground


class CameraTrack(Value, frozen=True):
    """A camera that is eased from key to key. With `follow`, it looks at those agents' middle."""

    name: Name
    keys: Annotated[list[CameraKey], Meta(max_length=MOST_KEYS)] = []
    follow: list[AgentId] = []

    def __post_init__(self) -> None:
        if not self.follow and not (self.keys and all(key.at for key in self.keys)):
            raise ValueError("a camera has keys that each have `at`, or else follows agents")
        for earlier, later in pairwise(sorted(key.t for key in self.keys)):
            if earlier == later:
                raise ValueError(f"the camera has two keys at {later:g} s")


CameraTracks = Annotated[list[CameraTrack], Meta(max_length=MOST_CAMERAS)]
