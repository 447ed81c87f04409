"""Reynolds's pursuit, flight and wandering on a grid: the cells along which each goes next.

Errands are short, since the planner only adds to a plan, and an agent answers when it has ended.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Longs, pack_ints
from sketchpath.protocol.errands import FULL_SPEED, Errands
from sketchpath.protocol.values import Kind
from sketchpath.services.behaviour.engine.beat import Beat, Luck, bearings, turns_between
from sketchpath.services.behaviour.engine.repertoire import Deed
from sketchpath.services.behaviour.engine.targets import Targets, docks
from sketchpath.services.common.documents.minds import A_CELL, GAIT, HEADING, TARGET
from sketchpath.services.common.world.grid import (
    DIRECTION_OF,
    DX,
    DY,
    cells_at,
    footprints,
    places_of,
)

ERRAND_SECONDS = 0.6
WAYS = np.column_stack([DX, DY])
LOOKING_CELLS = 4  # beyond the errand, so that an agent turns before it meets a wall
# What a direction is worth: for being clear all the way, for each radian turned, and by chance.
WANDER_WEIGHTS, FLIGHT_WEIGHTS = (2.0, -1.0, 2.0), (1.0, -0.3, 0.6)
ON_TOP_CELLS, ASKEW_CELLS = 2.0, 0.6  # how much further a pursuer would walk to stand otherwise
TAKEN_CELLS = 1000.0
DETOUR_CELLS, QUEUING_TICKS = 5, 60  # a longer way round others is taken only after this wait
SEARCHED_CELLS = 1000  # for the way round: so many, and so many more for each cell of the radius
SEARCHED_PER_CELL = 200


class SteeringGoals(NamedTuple):
    """A row for each agent."""

    cells: Longs
    counts: Longs  # of the cells to take; none if it is to stay
    is_exact: Bools  # or else the planner finds a way to the one cell


class Steersman:
    """For the agents of one kind."""

    def __init__(self, beat: Beat, targets: Targets, kind: Kind) -> None:
        self._beat, self._targets, self._kind = beat, targets, kind
        self._grid = beat.ground.grid(kind)

    def errands(self, deed: Deed, slots: Longs) -> Errands:
        """It also notes in each mind the gait, and the way that the agent will face."""
        beat = self._beat
        starts = cells_at(self._grid, beat.ends[slots]).astype(np.int64)
        steps = max(1, round(self._kind.speed * deed.speed_share * ERRAND_SECONDS))
        steer = self._pursue if deed.steering == "pursuit" else self._roam
        ways = steer(deed, slots, starts, steps)
        goes = ways.counts > 0
        slots, counts, cells = slots[goes], ways.counts[goes], ways.cells[goes]
        places = places_of(self._grid, cells[np.arange(cells.shape[1]) < counts[:, None]])
        offsets = places[np.cumsum(counts) - 1] - beat.ends[slots]
        beat.table[slots, HEADING] = np.rint(np.degrees(bearings(offsets))) % 360
        beat.table[slots, GAIT] = deed.gait
        speeds = np.full(len(slots), round(deed.speed_share * FULL_SPEED))
        heads = np.column_stack([beat.state.ids[slots], counts, speeds, ways.is_exact[goes]])
        return Errands(pack_ints(heads), pack_ints(places))

    def _roam(self, deed: Deed, slots: Longs, starts: Longs, steps: int) -> SteeringGoals:
        """Along the best of the eight directions."""
        beat, far = self._beat, steps + LOOKING_CELLS
        cells, is_open = self._rays(starts[:, None], WAYS[None] * far, far)
        is_open &= ~self._is_barred(cells, starts[:, None, None])
        room = np.logical_and.accumulate(is_open, axis=-1).sum(axis=-1)
        clear, turning, whim = FLIGHT_WEIGHTS if deed.steering == "flight" else WANDER_WEIGHTS
        turns = turns_between(bearings(WAYS), np.radians(beat.table[slots, HEADING, None]))
        worth = clear * room / far + turning * turns
        worth += whim * beat.chance(slots, Luck.DIRECTION, np.arange(len(WAYS))[None])
        if deed.steering == "flight":
            worth += self._safety(slots, room, steps)
        best, rows = np.where(room > 0, worth, -np.inf).argmax(axis=1), np.arange(len(slots))
        return SteeringGoals(cells[rows, best], np.minimum(room[rows, best], steps), rows >= 0)

    def _safety(self, slots: Longs, room: Longs, steps: int) -> Floats:
        """How far from the danger each direction leads, both at once and in the end."""
        danger = self._targets.squares(self._beat.table[slots, TARGET]).centres
        away = self._beat.ends[slots] + (self._kind.size - 1) / 2 - danger
        units = WAYS / np.linalg.norm(WAYS, axis=1, keepdims=True)
        soon, finally_ = (
            np.linalg.norm(away[:, None] + units * cells[..., None], axis=-1)
            for cells in (np.minimum(room, 1), room)
        )
        return np.asarray(soon + 2 * finally_ / (steps + LOOKING_CELLS))

    def _pursue(self, deed: Deed, slots: Longs, starts: Longs, steps: int) -> SteeringGoals:
        """Straight where the line is open, and by the shortest way where it is not."""
        ends = self._docks(slots, starts)
        offsets = (places_of(self._grid, ends) - places_of(self._grid, starts)).astype(np.int64)
        length = max(1, int(np.abs(offsets).max()))
        ways, is_open = self._rays(starts, offsets, length)
        ways = ways[:, np.minimum(np.arange(steps + LOOKING_CELLS), length - 1)]
        most = SEARCHED_CELLS + math.ceil(SEARCHED_PER_CELL * (deed.aim.radius if deed.aim else 0))
        for row in np.flatnonzero(~is_open.all(axis=1)).tolist():
            way = self._way_round(starts[row], ends[row], most)
            ways[row] = way[np.minimum(np.arange(1, ways.shape[1] + 1), len(way) - 1)]
        return self._through_the_crowd(slots, starts, ways, steps)

    def _through_the_crowd(
        self, slots: Longs, starts: Longs, ways: Longs, steps: int
    ) -> SteeringGoals:
        """As far along each way as it is free.

        One who cannot take a step names a cell beyond, and the planner goes round. In a throng
        that way is long, and soon out of date, so there it waits first.
        """
        beat, rows = self._beat, np.arange(len(slots))
        is_new = np.diff(ways, prepend=starts[:, None]) != 0
        is_free = is_new & ~self._is_barred(ways, starts[:, None])
        room = np.logical_and.accumulate(is_free[:, :steps], axis=1).sum(axis=1)
        beyond = ways[rows, (~self._is_taken(ways, starts[:, None])).argmax(axis=1)]
        goes_round = (room == 0) & is_new[:, 0]
        is_patient = goes_round & (beat.tick - beat.end_ticks[slots] < QUEUING_TICKS)
        goes_round[is_patient] = self._is_short_way_round(starts[is_patient], beyond[is_patient])
        ways[goes_round, 0] = beyond[goes_round]
        return SteeringGoals(ways, room + goes_round, ~goes_round)

    def _is_short_way_round(self, starts: Longs, ends: Longs) -> list[bool]:
        if not len(starts):
            return []
        span, flood = np.arange(-DETOUR_CELLS, DETOUR_CELLS + 1), self._beat.ground.searcher.flood
        near = starts[:, None] + np.add.outer(span * self._grid.width, span).ravel()
        is_taken = self._is_taken(near, starts[:, None])
        is_taken &= (near >= 0) & (near < len(self._grid.moves))
        return [
            end
            in flood(
                self._grid,
                [start],
                within_cells=DETOUR_CELLS,
                barred=cells[taken],
                straight_only=True,
            )
            for start, end, cells, taken in zip(starts, ends, near, is_taken, strict=True)
        ]

    def _docks(self, slots: Longs, starts: Longs) -> Longs:
        """The best cell on which each agent would touch its target."""
        codes, size = self._beat.table[slots, TARGET], self._kind.size
        squares = self._targets.squares(codes)
        cells, is_valid = docks(self._beat.ground, self._kind, squares)
        parts = self._beat.ground.parts(self._kind)
        is_valid &= parts[cells] == parts[starts, None]
        places = places_of(self._grid, cells)
        middles = squares.corners + (squares.sizes[:, None] - size) / 2
        sides = np.abs(places - middles[:, None]) >= (squares.sizes[:, None, None] + size) / 2
        sides = sides.sum(axis=-1)  # 0 on top of it, 1 beside it, 2 at a corner
        costs = np.linalg.norm(places - self._beat.ends[slots, None], axis=-1)
        on_top = np.where(codes >= A_CELL, -ON_TOP_CELLS, ON_TOP_CELLS)[:, None]
        costs += on_top * (sides == 0) + ASKEW_CELLS * (sides == 2)
        costs += TAKEN_CELLS * self._is_taken(cells, starts[:, None])
        best = np.where(is_valid, costs, np.inf).argmin(axis=1)
        return np.where(is_valid.any(axis=1), cells[np.arange(len(slots)), best], starts)

    def _way_round(self, start: int, end: int, most: int) -> Longs:
        searcher = self._beat.ground.searcher
        if searcher.flood(self._grid, [start], until=[end], most=most, natural=True)[-1] != end:
            return np.array([start])
        return searcher.trace(self._grid, end)[::-1].astype(np.int64)

    def _rays(self, starts: Longs, offsets: Longs, length: int) -> tuple[Longs, Bools]:
        """The cells of each straight line, with its end repeated; and which steps are open."""
        counts = np.abs(offsets).max(axis=-1, keepdims=True).clip(1)
        shares = (np.arange(length + 1) / counts).clip(max=1)
        x, y = (np.rint(offsets[..., axis, None] * shares).astype(np.int64) for axis in (0, 1))
        cells = (starts[..., None] + y * self._grid.width + x).clip(0, len(self._grid.moves) - 1)
        east, south = np.diff(x), np.diff(y)
        may_move = self._grid.moves[cells[..., :-1]] >> DIRECTION_OF[3 * south + east + 4] & 1
        return cells[..., 1:], (may_move == 1) | ((east == 0) & (south == 0))

    def _is_barred(self, ways: Longs, starts: Longs) -> Bools:
        """Whether each step ends on a taken cell, or would cut the corner of one."""
        before = np.concatenate([np.broadcast_to(starts, ways[..., :1].shape), ways[..., :-1]], -1)
        across = ways % self._grid.width - before % self._grid.width
        touched = np.stack([ways, before + across, ways - across])
        return np.asarray(self._is_taken(touched, starts).any(axis=0))

    def _is_taken(self, cells: Longs, starts: Longs) -> Bools:
        """Whether an agent there would cover a cell on which another's plan ends."""
        covered, own = footprints(self._grid, cells), footprints(self._grid, starts)
        is_own = (covered[..., None] == own[..., None, :]).any(axis=-1)
        return np.asarray((np.isin(covered, self._taken) & ~is_own).any(axis=-1))

    @cached_property
    def _taken(self) -> Longs:
        beat = self._beat
        layers = np.array([beat.ground.layer(kind) for kind in beat.state.kinds.values()])
        near = layers[beat.state.agents["kind"]] == self._grid.layer
        cells, sizes = cells_at(self._grid, beat.ends[near]), beat.sizes[near]
        covered = [
            footprints(self._grid._replace(size=size), cells[sizes == size]).ravel()
            for size in np.unique(sizes).tolist()
        ]
        return np.concatenate(covered).astype(np.int64)
