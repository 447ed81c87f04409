"""What agents of a kind do of their own accord, after Shen and Chen's behavioural structure.

A behaviour is wanted once its intention has grown to the threshold, and can begin where its ground
percepts hold. It then climbs its stages, and is complete when an action of the last is done.
"""

from collections.abc import Mapping
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from .values import Document, Moves, Name, Point, Value

DOCUMENT = "behaviours"  # the key of the state's document that holds the list, as JSON

MAX_BEHAVIOURS = 64  # in a scene
MAX_STAGES = MAX_ALTERNATIVES = MAX_PERCEPTS = 16
MAX_ICON_STROKES, MAX_ICON_POINTS = 16, 256  # the points are those of one stroke
MAX_RADIUS_CELLS = 256.0
MAX_INTENTION = 1000.0  # an intention grows no further
MAX_ACTION_SECONDS = 3600.0

Animation = Literal["stand", "walk", "run", "eat", "sit", "fly"]
Steering = Literal["none", "pursuit", "flight", "wander"]
Influence = Literal["none", "destroy", "feed"]  # its target; or it scatters food
PerceptType = Literal["none", "terrain", "target"]
ANIMATIONS: tuple[Animation, ...] = get_args(Animation)
NAVIGATING_ANIMATIONS: tuple[Animation, ...] = ("walk", "run", "fly")
# A terrain percept's targets, in the order of `TerrainData.surface`.
SURFACES = ("grass", "road", "sand", "bridge", "water", "tree", "rock", "wall")

Label = Annotated[str, Meta(max_length=64)]  # may be empty, as the name of the default kind is
IconStroke = Annotated[list[Point], Meta(min_length=1, max_length=MAX_ICON_POINTS)]


class Percept(Value, frozen=True):
    """Holds while something of the target type lies in a fan round the agent.

    For the type "target", `target` is a kind's name (empty for the default kind) or a prop's shape
    or name. For "terrain" it is a surface, or empty for any ground that the agent can be on. Case
    does not matter. A percept of the type "none" always holds.
    """

    type: PerceptType = "target"
    target: Label = ""
    radius: Annotated[float, Meta(ge=0, le=MAX_RADIUS_CELLS)] = 20.0  # cells, from edge to edge
    axis_degrees: Annotated[float, Meta(ge=-360, le=360)] = 0.0  # from ahead, to the right
    range_degrees: Annotated[float, Meta(ge=0, le=360)] = 360.0  # the whole width of the fan

    def __post_init__(self) -> None:
        if self.type == "none" and self.target:
            raise ValueError("a percept of the type 'none' has no target")
        if self.type == "terrain" and self.target and self.target.casefold() not in SURFACES:
            raise ValueError(f"{self.target!r} is no surface; there are {', '.join(SURFACES)}")


Percepts = Annotated[list[Percept], Meta(max_length=MAX_PERCEPTS)]


class Action(Value, frozen=True):
    """Steering and influence aim at what the first percept with a target has found."""

    animation: Animation = "stand"
    means: Moves | None = None  # how it looks while it moves; the kind's own way if not given
    steering: Steering = "none"
    influence: Influence = "none"  # when the action is done
    # How long it lasts; a pursuit or a flight may end sooner. If not given, the steering decides.
    seconds: Annotated[float, Meta(gt=0, le=MAX_ACTION_SECONDS)] | None = None


class Alternative(Value, frozen=True):
    """An action, and the percepts that must all hold for it."""

    percepts: Percepts = []
    action: Action = Action()


class Stage(Value, frozen=True):
    """One step towards satisfying the intention. Any one of its alternatives will do."""

    alternatives: Annotated[list[Alternative], Meta(min_length=1, max_length=MAX_ALTERNATIVES)]


class Behaviour(Value, frozen=True, kw_only=True):
    """It applies to every agent of the kind. The kind and the name together identify it."""

    kind: Label = ""
    name: Name
    threshold: Annotated[float, Meta(ge=0, le=MAX_INTENTION)] = 90.0
    growth: Annotated[float, Meta(gt=0, le=MAX_INTENTION)] = 30.0  # of the intention, a second
    ground: Percepts = []
    stages: Annotated[list[Stage], Meta(min_length=1, max_length=MAX_STAGES)]
    icon: Annotated[list[IconStroke], Meta(max_length=MAX_ICON_STROKES)] = []  # y runs down

    @property
    def key(self) -> tuple[str, str]:
        return self.kind.casefold(), self.name


Behaviours = Annotated[list[Behaviour], Meta(max_length=MAX_BEHAVIOURS)]


def behaviours_in(documents: Mapping[str, Document]) -> list[Behaviour]:
    """The behaviours in a state's documents. Raises msgspec.DecodeError if they are malformed."""
    if (document := documents.get(DOCUMENT)) is None:
        return []
    found: list[Behaviour] = msgspec.json.decode(document.body, type=Behaviours)
    return found
