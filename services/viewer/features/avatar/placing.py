"""The prop tool: a tap or a drag puts one down, and rubbing takes them away."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.commands import Place, Unplace
from sketchpath.protocol.messages import PenSample
from sketchpath.protocol.props import Prop, Shape, capsules
from sketchpath.protocol.values import Point
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.features.feature import Grip
from sketchpath.services.viewer.render.polylines import on_ground, resampled
from sketchpath.services.viewer.session import Session

HEIGHTS_CELLS = (1.0, 1.2, 1.4, 1.5, 1.6, 1.8, 2.0, 2.4)
TAPPED_CELLS: dict[Shape, float] = {"beam": 3.0, "branch": 1.2, "door": 0.9}  # their lengths
LEAST_CELLS, MOST_CELLS = 0.3, 64.0
TAP_PIXELS, RUBBER_PIXELS = 8.0, 16.0


@dataclass
class PropChoice:
    shape: Shape | None = "beam"  # None takes props away
    heights: dict[Shape | None, float] = field(
        default_factory=lambda: {"beam": 1.5, "branch": 1.4, "pole": 2.0, "door": 2.0}
    )

    @property
    def height(self) -> float:
        return self.heights.get(self.shape, 0.0)


def tapped(shape: Shape, at: Point, height: float, yaw_degrees: float) -> Prop:
    """It lies across the view. A door goes round a cell's centre, where agents pass."""
    x, y = np.round(at, 0 if shape in ("door", "food") else 2).tolist()
    if shape == "food":
        return Prop(shape, (x, y))
    turn = round(yaw_degrees / 90) % 4 * 90.0
    return Prop(shape, (x, y), turn=turn, length=TAPPED_CELLS.get(shape, 1.0), height=height)


def dragged(shape: Shape, start: Point, end: Point, height: float) -> list[Prop]:
    """A beam or a door spans the drag, and a branch grows along it. Food is strewn on its cells."""
    if shape == "food":
        cells = np.unique(resampled(np.array([start, end]), 1.0, 200).round(), axis=0)
        return [Prop(shape, (x, y)) for x, y in (cells + 0).tolist()]
    if shape == "pole":
        return [tapped(shape, end, height, 0)]
    turn = math.atan2(end[1] - start[1], end[0] - start[0])
    length = min(max(math.dist(start, end), LEAST_CELLS), MOST_CELLS)
    reach = 0 if shape == "branch" else length / 2
    at = round(start[0] + reach * math.cos(turn), 2), round(start[1] + reach * math.sin(turn), 2)
    prop = Prop(shape, at, turn=round(math.degrees(turn), 1), length=round(length, 2))
    return [replace(prop, height=height)]


def outlines(session: Session, prop: Prop) -> list[Floats]:
    """The ends, in pixels, of each of its parts and of the ground under each."""
    terrain, parts = session.rig.terrain, list[Floats]()
    for row in capsules([prop], session.state.terrain):
        ends = row[:6].reshape(2, 3)
        under = on_ground(terrain, ends[:, :2])
        parts += [np.maximum(ends, under), under]
    parts = parts or [on_ground(terrain, np.array([prop.at, prop.at], np.float64))]
    return [to_pixels(session.rig.camera, ends) for ends in parts]


class PropPlacer(Grip):
    """`props` are those that would be put down if the pen lifted now."""

    def __init__(self, session: Session, shape: Shape, height: float, pressed: PenSample) -> None:
        self._session, self._shape, self._height = session, shape, height
        self._pressed, self._start = pressed, self._ground(pressed)
        self.props: list[Prop] = []

    def move(self, sample: PenSample) -> None:
        pressed, yaw = self._pressed, self._session.rig.camera.yaw_degrees
        if self._start is None:
            return
        if math.hypot(sample.x - pressed.x, sample.y - pressed.y) < TAP_PIXELS:
            self.props = [tapped(self._shape, self._start, self._height, yaw)]
        elif end := self._ground(sample):
            self.props = dragged(self._shape, self._start, end, self._height)

    def release(self, sample: PenSample) -> None:
        _finish(self._session, self.props, Place, "There is no ground there")
        self.cancel()

    def cancel(self) -> None:
        self.props = []

    def _ground(self, sample: PenSample) -> Point | None:
        rig = self._session.rig
        if (hit := rig.pick((sample.x, sample.y))) is None:
            return None
        x, y = hit[:2].clip(-0.49, (rig.terrain.width - 0.51, rig.terrain.height - 0.51)).tolist()
        return x, y


class Rubbing(Grip):
    """`props` are those that would be taken away."""

    def __init__(self, session: Session, pressed: PenSample) -> None:
        self._session, self._last = session, (pressed.x, pressed.y)
        self.props: list[Prop] = []

    def move(self, sample: PenSample) -> None:
        way = resampled(np.array([self._last, (sample.x, sample.y)]), RUBBER_PIXELS / 2, 200)
        self._last = sample.x, sample.y
        self.props += [
            prop
            for prop in self._session.state.props.values()
            if prop not in self.props
            and any(_gap(way, *ends) <= RUBBER_PIXELS for ends in outlines(self._session, prop))
        ]

    def release(self, sample: PenSample) -> None:
        standing = [prop for prop in self.props if prop.id in self._session.state.props]
        words = "There is no prop there"
        _finish(self._session, standing, lambda props: Unplace([p.id for p in props]), words)
        self.cancel()

    def cancel(self) -> None:
        self.props = []


def _finish(
    session: Session, props: list[Prop], command: Callable[[list[Prop]], Place | Unplace], none: str
) -> None:
    if props:
        session.replica.submit(command(props))
    else:
        session.notices.say(none, session.now)


def _gap(points: Floats, start: Floats, end: Floats) -> float:
    span = end - start
    shares = ((points - start) @ span / max(float(span @ span), 1e-9)).clip(0, 1)
    return float(np.hypot(*(points - start - shares[:, None] * span).T).min())
