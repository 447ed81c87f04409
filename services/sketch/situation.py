"""A stroke and the world that it was drawn on: the facts that the gesture rules ask about.

Thresholds are in pixels, so they feel the same at every zoom.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sketchpath.maps.polygons import inside
from sketchpath.protocol._targets import POINT_BYTES
from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs, unpack_floats, unpack_ints
from sketchpath.protocol.messages import Stroke
from sketchpath.protocol.state import IDLE, State
from sketchpath.protocol.values import Camera
from sketchpath.services.common.motion.shown import lag_ticks
from sketchpath.services.common.people import selected_by
from sketchpath.services.common.strokes.camera import axes, to_pixels
from sketchpath.services.common.strokes.continuity import thinned
from sketchpath.services.common.strokes.loop_detection import loop_in
from sketchpath.services.common.strokes.rasterising import cells_along
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.sketch.projection import known, project, project_beyond
from sketchpath.services.sketch.routes import NEAR_PIXELS, RouteWalk, Trace, comes_round, on_screen

FINEST_PIXELS = 2.0  # points closer together than this add work and no shape
TAP_PIXELS = 8.0
LONG_PRESS_SECONDS = 0.5
ON_AGENT_PIXELS, ON_AGENT_CELLS = 8.0, 0.6  # whichever is more
BY_AGENT_PIXELS = 30.0
CHEST_CELLS = 0.5
ON_FENCE_PIXELS = 10.0
NO_CELLS = np.zeros((0, 2), np.int32)


@dataclass(frozen=True)
class Moment:
    """Where the agents were."""

    ids: Ints
    positions: Floats
    progress: Ints
    orders: Ints
    tick: float

    @classmethod
    def of(cls, state: State, tick: float, is_seen: bool = False) -> "Moment":
        """What a person sees is a little behind the plans."""
        seen = tick - lag_ticks(state) * is_seen
        orders = np.where(state.agents["phase"] == IDLE, 0, state.agents["order"])
        return cls(state.ids, state.positions(seen), state.progress(seen), orders, tick)

    def aligned_with(self, now: "Moment") -> "Moment":
        """For the agents of now; those born or ordered since count as they are now."""
        if not len(self.ids):
            return now
        places = np.searchsorted(self.ids, now.ids).clip(max=len(self.ids) - 1)
        alive = self.ids[places] == now.ids
        positions = np.where(alive[:, None], self.positions[places], now.positions)
        same_order = alive & (self.orders[places] == now.orders)
        progress = np.where(same_order, self.progress[places], now.progress)
        return Moment(now.ids, positions, progress, now.orders, self.tick)


class Situation:
    def __init__(self, ground: Ground, stroke: Stroke, pen_down: Moment, pen_up: Moment) -> None:
        """Raises ValueError if the stroke's arrays are malformed."""
        self.ground, self.state, self.stroke = ground, ground.state, stroke
        self.drawn = unpack_floats(stroke.pixels, 2)
        firsts = [first for first, _ in stroke.cameras]
        if len(self.drawn) and (firsts[:1] != [0] or firsts != sorted(firsts)):
            raise ValueError("the cameras are out of order")
        self.breaks, self.began_tick = sorted(stroke.breaks), pen_down.tick
        if len(firsts) == 1 and len(self.drawn):
            parts = (part for part in np.split(self.drawn, self.breaks) if len(part))
            thin = [thinned(part, FINEST_PIXELS) for part in parts]
            self.drawn = np.concatenate(thin)
            self.breaks = np.cumsum([len(part) for part in thin])[:-1].tolist()
        self._pen_down, self._pen_up = pen_down.aligned_with(pen_up), pen_up
        self.selected = selected_by(self.state, stroke.tool.person)

    # The stroke

    @property
    def camera(self) -> Camera:
        return self.stroke.cameras[-1][1]

    @cached_property
    def hits(self) -> Floats:
        """The ground under each point, or NaN."""
        return project(self.ground.terrain, self.drawn, self.stroke.cameras)[:, :2]

    @cached_property
    def on_ground(self) -> Floats:
        return known(self.hits)

    @cached_property
    def pixels(self) -> Floats:
        """The stroke as the last camera sees it, however the view moved meanwhile. May have NaN."""
        if len(self.stroke.cameras) == 1:
            return self.drawn
        return to_pixels(self.camera, self._beyond)

    @cached_property
    def trace(self) -> Trace:
        return Trace(self.pixels)

    @cached_property
    def is_still(self) -> bool:
        pixels = known(self.pixels)
        return not len(pixels) or float(np.hypot(*np.ptp(pixels, axis=0))) <= TAP_PIXELS

    @property
    def is_long_press(self) -> bool:
        return self.stroke.secondary or (
            self.is_still and self.stroke.seconds >= LONG_PRESS_SECONDS
        )

    @property
    def is_tap(self) -> bool:
        pressed = self.is_long_press and (self.stroke.secondary or self.selected.any())
        return self.is_still and not pressed

    @cached_property
    def loop(self) -> Longs | None:
        """The points that make the loop."""
        seen = np.flatnonzero(~np.isnan(self.pixels[:, 0]))
        found = None if self.is_still else loop_in(self.pixels[seen])
        return None if found is None else seen[found]

    @cached_property
    def loop_on_ground(self) -> Floats:
        return known(self._beyond[self.loop])[:, :2]

    @cached_property
    def line(self) -> Floats:
        """The stroke on the ground and beyond the map's edge, where a fence may begin and end."""
        return known(self._beyond)[:, :2]

    @property
    def beyond_edges(self) -> Floats:
        """The same with a row for every point of the stroke, which is NaN in the sky."""
        return self._beyond[:, :2]

    @cached_property
    def cells_crossed(self) -> Ints:
        terrain, line = self.ground.terrain, self.line
        return cells_along(line, terrain.width, terrain.height) if len(line) else NO_CELLS

    def encloses(self, pixels: Floats) -> Bools:
        found = (
            (pixels >= self._loop_pixels.min(axis=0)) & (pixels <= self._loop_pixels.max(axis=0))
        ).all(axis=1)
        if found.any():
            found[found] = inside(self._loop_pixels, pixels[found])
        return np.asarray(found)

    @cached_property
    def _loop_pixels(self) -> Floats:
        assert self.loop is not None
        return self.pixels[self.loop]

    @cached_property
    def _beyond(self) -> Floats:
        return project_beyond(self.ground.terrain, self.drawn, self.stroke.cameras)

    # The agents

    @cached_property
    def agent_at_start(self) -> int | None:
        """The slot of the agent that the stroke starts on."""
        distances = np.where(self._starts_on, self._start_distances, np.inf)
        return int(distances.argmin()) if self._starts_on.any() else None

    @property
    def starts_on_selected(self) -> bool:
        return bool((self._starts_on & self.selected).any())

    @property
    def starts_by_selected(self) -> bool:
        return bool((self._start_distances[self.selected] <= BY_AGENT_PIXELS).any())

    @cached_property
    def encircled(self) -> Bools:
        """Agents move while one draws, so inside at pen-down or at pen-up is inside."""
        if self.loop is None:
            return np.zeros(len(self.selected), np.bool_)
        both = np.concatenate([self._pen_down.positions, self._pen_up.positions])
        found = self.encloses(to_pixels(self.camera, both + np.array([0, 0, CHEST_CELLS / 2])))
        return np.asarray(found.reshape(2, -1).any(axis=0))

    @cached_property
    def _start_distances(self) -> Floats:
        camera, feet = self.stroke.cameras[0][1], self._pen_down.positions
        ends = [to_pixels(camera, feet + np.array([0, 0, z])) for z in (0, CHEST_CELLS)]
        distances = np.linalg.norm(np.array(ends) - self.drawn[0], axis=2).min(axis=0)
        return np.asarray(np.nan_to_num(distances, nan=np.inf))

    @cached_property
    def _starts_on(self) -> Bools:
        camera, feet = self.stroke.cameras[0][1], self._pen_down.positions
        cell_pixels = (
            to_pixels(camera, feet + axes(camera)[0])[:, 0] - to_pixels(camera, feet)[:, 0]
        )
        body_pixels = np.nan_to_num(cell_pixels) * self.state.sizes * ON_AGENT_CELLS
        return np.asarray(self._start_distances <= np.maximum(body_pixels, ON_AGENT_PIXELS))

    # Their routes

    @cached_property
    def walks(self) -> list[RouteWalk]:
        """The selected agents' routes that come near the stroke's bounding box."""
        orders, found = self._pen_up.orders * self.selected, []
        pixels = known(self.pixels)
        low, high = pixels.min(axis=0) - NEAR_PIXELS, pixels.max(axis=0) + NEAR_PIXELS
        for key in np.unique(orders[orders != 0]).tolist():
            order, slots = self.state.orders[key], np.flatnonzero(orders == key)
            if count := len(order.route) // POINT_BYTES:
                first = min(max(int(self._pen_down.progress[slots].min()) - 1, 0), count - 1)
                first = 0 if comes_round(order) else first
                progress = self._pen_up.progress[slots]
                walk = RouteWalk(order, slots, progress, first, self.ground.terrain, self.camera)
                seen = known(walk.pixels)
                if (
                    len(seen)
                    and (seen.max(axis=0) >= low).all()
                    and (seen.min(axis=0) <= high).all()
                ):
                    found.append(walk)
        return found

    @cached_property
    def halts(self) -> list[RouteWalk]:
        """The selected agents' routes that end at a deleted stretch, as their last points."""
        orders, found = self.state.agents["order"] * self.selected, []
        for key in np.unique(orders[orders != 0]).tolist():
            order, slots = self.state.orders[key], np.flatnonzero(orders == key)
            if order.route and order.remainder:
                last, progress = len(order.route) // POINT_BYTES - 1, self._pen_up.progress[slots]
                found.append(
                    RouteWalk(order, slots, progress, last, self.ground.terrain, self.camera)
                )
        return found

    # Fences

    @cached_property
    def fences_touched(self) -> list[int]:
        terrain = self.ground.terrain
        if not self.state.fences:
            return []
        under = self.cells_crossed @ (1, terrain.width)
        touched = []
        for fence in self.state.fences.values():
            covers = np.isin(under, unpack_ints(fence.cells, 2) @ (1, terrain.width)).any()
            outline = Trace(on_screen(terrain, self.camera, unpack_floats(fence.outline, 2)))
            gaps = np.linalg.norm(outline.samples - self.pixels[0], axis=1)
            if covers or (self.is_still and gaps.min(initial=np.inf) <= ON_FENCE_PIXELS):
                touched.append(fence.id)
        return touched
