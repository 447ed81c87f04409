"""The characters and props as the person who draws sees them. Reach is in pixels."""

import numpy as np

from sketchpath.maps.polygons import inside
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.behaviours import ANIMATIONS
from sketchpath.protocol.plans import ARRIVE, X, Y
from sketchpath.protocol.values import TICKS_PER_SECOND, Camera
from sketchpath.services.common.documents import minds
from sketchpath.services.common.documents.sentence import Thing, sentences_in
from sketchpath.services.common.motion.shown import lag_ticks
from sketchpath.services.common.strokes.camera import axes, to_pixels
from sketchpath.services.common.strokes.continuity import close_gaps
from sketchpath.services.common.world.ground import Ground

ON_PIXELS, ON_CELLS = 16.0, 0.8  # whichever is more
CHEST_CELLS = 0.5
RESTING_WAY = 1, 1  # about how the window stands one who has never moved
REACTION_TICKS = 0.3 * TICKS_PER_SECOND  # a hand aims at where a walker was


class Sight:
    """Agents move while one draws, so each counts wherever it was between these two ticks."""

    def __init__(self, ground: Ground, camera: Camera, began_tick: float, tick: float) -> None:
        self.ground, self.state, self.tick = ground, ground.state, tick
        self._camera = camera
        state, names = self.state, list(self.state.kinds)
        kinds, props = state.agents["kind"].tolist(), state.props.values()
        self.things = [
            *(Thing(id, names[kind]) for id, kind in zip(state.ids.tolist(), kinds, strict=True)),
            *(Thing(prop.id, prop.name or prop.shape, is_prop=True) for prop in props),
        ]
        self._rows = {thing: row for row, thing in enumerate(self.things)}
        self._sizes = np.concatenate([state.sizes, np.ones(len(props))])
        standing = self._lifted(np.array([prop.at for prop in props]).reshape(-1, 2))
        ticks = np.linspace(tick, began_tick - lag_ticks(state), 3)  # bodies are behind their plans
        self._places = np.array([np.vstack([state.positions(each), standing]) for each in ticks])
        lifts = np.zeros((3, len(self.things), 3))
        lifts[1, :, 2], lifts[2, : len(state.ids), 2] = CHEST_CELLS, self._seeming_lifts()
        points = np.concatenate([self._places + lift for lift in lifts])
        self._pixels = to_pixels(camera, points.reshape(-1, 3)).reshape(len(points), -1, 2)
        beside = to_pixels(camera, self._places[0] + axes(camera)[0])
        cell_pixels = np.nan_to_num(beside[:, 0] - self._pixels[0, :, 0])
        self._reach = np.maximum(ON_CELLS * self._sizes * cell_pixels, ON_PIXELS)

    def has(self, thing: Thing) -> bool:
        return thing in self._rows

    def gap_pixels(self, thing: Thing, pixels: Floats) -> float:
        """From the nearest of these points."""
        gaps = np.linalg.norm(self._pixels[:, self._rows[thing], None] - pixels, axis=2)
        return float(np.nan_to_num(gaps, nan=np.inf).min())

    def is_on(self, thing: Thing, pixels: Floats, reach_pixels: float = 0.0) -> bool:
        return self.gap_pixels(thing, pixels) <= max(self._reach[self._rows[thing]], reach_pixels)

    def under(self, pixel: Floats, reach_pixels: float = 0.0) -> list[Thing]:
        """The nearest first."""
        gaps = np.nan_to_num(np.linalg.norm(self._pixels - pixel, axis=2), nan=np.inf).min(axis=0)
        rows = np.flatnonzero(gaps <= np.maximum(self._reach, reach_pixels))
        return [self.things[row] for row in rows[np.argsort(gaps[rows], kind="stable")]]

    def encircled(self, loop: Floats) -> list[int]:
        pixels = self._pixels[:, : len(self.state.ids)]
        found = inside(loop, np.nan_to_num(pixels.reshape(-1, 2), nan=-1e9))
        return list(self.state.ids[found.reshape(len(pixels), -1).any(axis=0)].tolist())

    def on_screen(self, line: Floats) -> Floats:
        """A line on the ground, with no gaps."""
        return to_pixels(self._camera, self._lifted(close_gaps(line)))

    def place(self, thing: Thing) -> Floats:
        """(x, y) of its centre now."""
        return np.asarray(self._places[0, self._rows[thing], :2])

    def resting_place(self, thing: Thing) -> Floats:
        """The same once it has gone as far as it was sent."""
        if thing.is_prop:
            return self.place(thing)
        errand, row = self.state.errands.get(thing.id), self._rows[thing]
        corner = errand.cells[-1] if errand else self.state.plans.of(row)[-1, X : Y + 1]
        return np.asarray(corner + (self.size(thing) - 1) / 2)

    def size(self, thing: Thing) -> float:
        return float(self._sizes[self._rows[thing]])

    def heading(self, agent: Thing) -> float:
        """In radians from +x towards +y, when it has come to rest."""
        row = self._rows[agent]
        plan, turned = self.state.plans.of(row), minds.read(self.state).table[row, minds.HEADING]
        if turned != minds.NOTHING and plan[-1, ARRIVE] <= self.tick:
            return float(np.radians(turned))
        east, south = plan[-1, X : Y + 1] - plan[-2, X : Y + 1] if len(plan) > 1 else RESTING_WAY
        return float(np.arctan2(south, east))

    def nearest(self, to: Thing, among: list[Thing]) -> Thing | None:
        others = (thing for thing in among if thing != to)
        here = self.place(to)
        return min(others, key=lambda thing: np.hypot(*(self.place(thing) - here)), default=None)

    def _seeming_lifts(self) -> Floats:
        """A flier is shown on the ground when it rests, and a walker in the air when it "flies"."""
        state = self.state
        x, y, z = self._places[0, : len(state.ids)].T
        lessons = sentences_in(state.documents).values()
        shown = {agent: each.shown[agent] for each in lessons for agent in each.shown}
        is_up = minds.read(state).table[:, minds.GAIT] == ANIMATIONS.index("fly")
        is_up |= np.isin(state.ids, [agent for agent in shown if shown[agent] == "fly"])
        flies = np.array([kind.moves == "fly" for kind in state.kinds.values()])
        landing = self.ground.terrain.top_at(x, y) - z
        return np.asarray(np.where(flies[state.agents["kind"]], landing, is_up * minds.HOP_CELLS))

    def _lifted(self, points: Floats) -> Floats:
        return np.column_stack([points, self.ground.terrain.top_at(*points.T)])
