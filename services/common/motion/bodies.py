"""The bodies that the window, the pen page, the exports and `World.xy` all show.

They follow from a state alone, so a reader needs no hook into the journal: it asks for one time
after another.
"""

import cmath
import math

import numpy as np
from msgspec.structs import astuple

from sketchpath.protocol import changes
from sketchpath.protocol.arrays import Bools, Bytes, Floats, Ints, Longs, pack_ints
from sketchpath.protocol.plans import DEPART, Z_PER_CELL, X, Y
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.jit.kernels import entry, inlined
from sketchpath.services.common.motion.driven import Line
from sketchpath.services.common.motion.filtering import Tracks, ramp_response
from sketchpath.services.common.motion.separation import (
    LEAST,
    LED,
    ON_ITS_LINE,
    TORUS_BITS,
    UNLED,
    Discs,
    Neighbours,
)
from sketchpath.services.common.motion.shown import Shown, facings_of, natural_lag_ticks
from sketchpath.services.common.motion.stepping import (
    BEFORE,
    BODY_COLUMNS,
    FREEDOM,
    HEADING,
    HEADING_BEFORE,
    MOST_LEAD_CELLS,
    PLACE,
    Limits,
    locate,
    make_room,
    step_bodies,
)
from sketchpath.services.common.world.grid import OPEN
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.common.world.warm_up_scene import tiny_snapshot

RUN_UP_TICKS = 24  # after a leap in time, the bodies begin this much earlier
LEAPING_TICKS = 3  # at the start of a run-up
ON_LINE_CELLS = 0.35  # a driven body so near to its line cannot be on the wrong side of a wall
LEAP_TICKS = 26  # a state remembers no steps for a longer one
PLANES_PER_CELL = 48  # of a footprint; far more than a crowd needs, and most are never touched
POSED_MARGIN_CELLS = 2  # round the ground where poses are planned; a body strays less than that


class NaturalBodies:
    """For one state, as it changes. It may be asked for any time that the state remembers."""

    _discs: Discs

    def __init__(self, state: State) -> None:
        self.state, self._ground = state, getattr(state, "ground", None) or Ground(state)
        kinds = list(state.kinds.values())
        self._boosts = np.array([max(astuple(kind.terrain)) for kind in kinds])
        self._serials, self._sequence = state._serials[:0], -1
        self.lag_ticks = natural_lag_ticks(state)
        self._response = ramp_response(self.lag_ticks)
        self._ways = sorted({kind.moves for kind in kinds})
        self._plans, self._ids = state.plans, state.ids[:0]
        self._bodies: Floats = np.zeros((0, BODY_COLUMNS))
        self._tick: int | None = None
        self._ground_version, self._moving, self._leaps_until = -1, 0, 0
        self._is_trailing = np.zeros(1, np.bool_)
        self._heads = np.full(4**TORUS_BITS, -1, np.int32)

    @property
    def are_still(self) -> bool:
        """Whether all were at rest on their cells, at the time last asked for."""
        return self._moving == 0

    def at(self, ticks: float) -> Shown:
        count = len(self.state.ids)
        found = Shown(np.empty((count, 2)), np.empty((count, 2)), np.empty(count))
        behind = self._go_to(ticks)
        _interpolate(self._bodies, self._discs.sizes, behind, *found)
        return found

    def positions(self, ticks: float) -> Floats:
        """(x, y, z) of each centre."""
        found, behind, state = np.empty((len(self.state.ids), 3)), self._go_to(ticks), self.state
        for kind, slots in self._by_kind:
            z, walls = self._ground.heights(kind).ravel(), self._walls[self._ways.index(kind.moves)]
            _stand(self._bodies, behind, z, walls, state.terrain.width, kind.size, slots, found)
        return found

    def _go_to(self, ticks: float) -> float:
        """Returns how far that is behind the latest tick."""
        self.advance(math.ceil(ticks - 1e-9))
        return min((self._tick or 0) - ticks, 1.0) + 0.0

    def advance(self, tick: int) -> None:
        state = self.state
        if state.plans is not self._plans:  # the run has restarted
            self._plans, self._tick, self._ground_version = state.plans, None, -1
            self._serials = state._serials[:0]
            self._ground, self._ids = getattr(state, "ground", None) or Ground(state), state.ids[:0]
        if state.ground_version != self._ground_version or state.ids is not self._ids:
            self._follow_changes()
        if state.sequence != self._sequence:
            self._follow_traits()
        if self._moving == 0 and self._tick is not None and tick > self._tick + 1:
            self._tick = max(self._tick, min(tick - 1, next_departure(state, self._tick)))
        if self._tick is None or not self._tick - 1 <= tick <= self._tick + LEAP_TICKS:
            self._begin(max(tick - RUN_UP_TICKS, 0))
        assert self._tick is not None
        while self._tick < tick:
            self._step(self._tick + 1)

    def _tracks(self) -> Tracks:
        plans = self.state.plans
        return Tracks(plans.rows, plans.aims, plans.first, plans.end)

    def _begin(self, tick: int) -> None:
        """On the plans, which is safe. A body that has walked unseen faces as its last step."""
        plans = self.state.plans
        current = plans.current(tick - self.lag_ticks)
        x, y = (plans.rows[current] - plans.rows[np.maximum(current - 1, plans.first)])[:, [X, Y]].T
        is_new = self._bodies[:, HEADING] == 0
        if self._tick is not None:
            is_new |= (plans.rows[current, DEPART] > self._tick) & ((x != 0) | (y != 0))
        self._bodies[is_new, HEADING : HEADING_BEFORE + 1] = np.arctan2(y, x)[is_new, None]
        locate(self._tracks(), self._discs, self.lag_ticks, tick)
        self._bodies[:, :FREEDOM] = 0
        self._bodies[:, PLACE : PLACE + 2] = self._bodies[:, BEFORE : BEFORE + 2] = (
            self._discs.plans[:, 1]
        )
        self._discs.earlier[:] = self._discs.plans[:, 1:2]
        self._is_trailing[0], self._leaps_until = False, (tick + LEAPING_TICKS) * (tick > 0)
        self._tick, self._moving = tick, len(self._bodies)

    def _step(self, tick: int) -> None:
        limits = self._lead(tick) if self.state.drives else self._limits
        arrays = self._discs, self._ahead, self._around, limits, self._bodies
        self._tick, self._moving = tick, step_bodies(self._tracks(), *arrays, tick)

    def _lead(self, tick: int) -> Limits:
        """Say where the driven bodies want to be. Early in a run-up, they leap there."""
        state, limits, leaps = self.state, self._limits, tick <= self._leaps_until
        if leaps:
            limits = limits._replace(strides=limits.strides.copy())
        for agent, drive in state.drives.items():
            line = Line(state, slot := int(state.ids.searchsorted(agent)), drive, tick)
            body, leading = complex(*self._bodies[slot, PLACE : PLACE + 2]), UNLED
            if line.leads:
                is_on_it = not leaps and abs(body - line.at(tick - 1)) < ON_LINE_CELLS
                leading = ON_ITS_LINE if is_on_it else LED
                body += line.step_from(body, tick, limits.strides[slot])
                if leaps:
                    body, limits.strides[slot] = line.at(tick), MOST_LEAD_CELLS
            if line.stick:  # it faces the way that it is pushed, even if it cannot go there
                limits.facings[slot] = cmath.phase(line.stick)
            settles = line.leads and not line.is_pushed_on(tick)
            limits.sticks[slot] = body.real, body.imag, leading, settles
        return limits

    def _follow_changes(self) -> None:
        state, terrain, count = self.state, self.state.terrain, len(self.state.ids)
        kinds, numbers = list(state.kinds.values()), state.agents["kind"]
        if state.ground_version != self._ground_version:
            self._ground_version = state.ground_version
            self._walls = np.stack(
                [_walls_of(self._ground.conditions(way) != OPEN) for way in self._ways]
            )
            self._posed = np.zeros(0, np.bool_)
            if any(kind.body == "humanoid" for kind in kinds) and any(
                p.is_solid for p in state.props.values()
            ):
                near = self._ground.near_props().reshape(-1, terrain.width)
                self._posed = _widened(near, POSED_MARGIN_CELLS).ravel()
        _, new, old = np.intersect1d(
            state._serials, self._serials, assume_unique=True, return_indices=True
        )
        bodies, is_new = np.zeros((count, BODY_COLUMNS)), np.ones(count, np.bool_)
        bodies[:, FREEDOM] = 1
        _, kept, had = np.intersect1d(state.ids, self._ids, assume_unique=True, return_indices=True)
        bodies[kept, HEADING : HEADING_BEFORE + 1] = self._bodies[had, HEADING, None]  # teleported
        bodies[new], is_new[new] = self._bodies[old], False
        is_free = is_new.copy()
        is_free[new] = self._discs.is_free[old] if len(old) else False
        flies = np.array([kind.moves == "fly" for kind in kinds])[numbers]
        grounds = np.array([self._ways.index(kind.moves) for kind in kinds], np.int32)[numbers]
        earlier, leading = np.zeros((count, 2, 2)), np.zeros((count, 2), np.int32)
        earlier[new] = self._discs.earlier[old] if len(old) else 0
        self._discs, self._ahead = (
            Discs(
                state.sizes,
                flies,
                grounds,
                is_free,
                np.zeros((count, 3, 2)),
                np.zeros((count, 2)),
                past,
                leading,
            )
            for past in (earlier, earlier.copy())
        )
        chains, planes = (
            np.empty(count, np.int32),
            np.empty((PLANES_PER_CELL * int((state.sizes**2).sum()) + 1, LEAST + 1)),
        )
        self._around = Neighbours(
            terrain.width,
            terrain.height,
            self._walls,
            self._heads,
            chains,
            np.empty(count),
            planes,
            np.zeros(1, np.int64),
        )
        is_bound = np.array([kind.body == "humanoid" for kind in kinds])[numbers]
        self._limits = Limits(
            self.lag_ticks,
            self._response,
            np.empty(count),
            is_bound,
            self._posed,
            np.zeros((count, 2)),
            np.zeros((count, 4)),
            np.empty(count),
            self._is_trailing,
        )
        self._bodies, self._ids = bodies, state.ids
        self._by_kind = [(kinds[n], np.flatnonzero(numbers == n)) for n in np.unique(numbers)]
        self._serials = state._serials
        self._follow_traits()
        if self._tick is not None and is_new.any():
            self._admit(is_new, self._tick)

    def _follow_traits(self) -> None:
        state, limits = self.state, self._limits
        self._sequence = state.sequence
        limits.strides[:] = state.speeds * self._boosts[state.agents["kind"]] / TICKS_PER_SECOND
        limits.facings[:], limits.sticks[:] = facings_of(state), (0, 0, UNLED, 0)
        if not self._moving and (state.drives or state.agents["facing"].any()):
            self._moving = 1  # it may have to turn, although no plan moves

    def _admit(self, is_new: Bools, tick: int) -> None:
        """A new body appears on its cell, or just beside it if another is passing close by."""
        bodies, discs = self._bodies, self._discs
        locate(self._tracks(), discs, self.lag_ticks, tick)
        bodies[is_new, PLACE : PLACE + 2] = bodies[is_new, BEFORE : BEFORE + 2] = discs.plans[
            is_new, 1
        ]
        discs.earlier[is_new] = discs.plans[is_new, 1:2]
        discs.places[:] = bodies[:, PLACE : PLACE + 2]
        limits = self._limits._replace(strides=np.where(is_new, np.inf, self._limits.strides))
        if self._is_trailing[0]:
            discs = discs._replace(is_free=is_new)
        make_room(discs, self._around, limits, bodies)
        bodies[is_new, BEFORE : BEFORE + 2] = bodies[is_new, PLACE : PLACE + 2]


def warm_up() -> None:
    """Compile the kernels, or load them from the cache."""
    bodies = NaturalBodies(State(tiny_snapshot()))
    bodies.positions(1)
    bodies.state.change(changes.Born(pack_ints([3, 0, 8, 2, 0])))
    bodies.at(1)


def next_departure(state: State, tick: int) -> int:
    plans = state.plans
    coming = plans.current(tick - 1) + 1
    return int(plans.rows[coming[coming < plans.end], DEPART].min(initial=2**31 - 1))


def _walls_of(is_wall: Bools) -> Bytes:
    near = _widened(is_wall, 2)
    near[:2] = near[-2:] = near[:, :2] = near[:, -2:] = True
    return np.asarray(near.astype(np.uint8) + is_wall).ravel()


def _widened(cells: Bools, reach: int) -> Bools:
    wider = cells.copy()
    for lines in wider, wider.T:
        for _ in range(reach):
            before = lines.copy()
            lines[1:] |= before[:-1]
            lines[:-1] |= before[1:]
    return wider


@inlined
def _place_of(bodies: Floats, slot: int, axis: int, behind: float) -> float:
    place: float = bodies[slot, PLACE + axis]
    return float(place + behind * (bodies[slot, BEFORE + axis] - place))


@entry
def _interpolate(
    bodies: Floats, sizes: Ints, behind: float, xy: Floats, velocity: Floats, heading: Floats
) -> None:
    for slot in range(len(bodies)):
        for axis in range(2):
            xy[slot, axis] = _place_of(bodies, slot, axis, behind) + (sizes[slot] - 1) / 2
            step = bodies[slot, PLACE + axis] - bodies[slot, BEFORE + axis]
            velocity[slot, axis] = step * TICKS_PER_SECOND
        turned = bodies[slot, HEADING] - bodies[slot, HEADING_BEFORE]
        heading[slot] = bodies[slot, HEADING] - behind * turned


@entry
def _stand(
    bodies: Floats,
    behind: float,
    z: Ints,
    walls: Bytes,
    width: int,
    size: int,
    slots: Longs,
    found: Floats,
) -> None:
    """The height is between those of the four nearest cells, leaving out any that are walls."""
    for slot in slots:
        at_x, at_y = _place_of(bodies, slot, 0, behind), _place_of(bodies, slot, 1, behind)
        left, top, total, weights = math.floor(at_x), math.floor(at_y), 0.0, 0.0
        for y in range(max(top, 0), min(top + 2, len(z) // width)):
            for x in range(max(left, 0), min(left + 2, width)):
                weight = (1 - abs(at_x - x)) * (1 - abs(at_y - y))
                weight *= 1e-6 if walls[y * width + x] == 2 else 1.0
                total, weights = total + weight * z[y * width + x], weights + weight
        found[slot, 0], found[slot, 1] = at_x + (size - 1) / 2, at_y + (size - 1) / 2
        found[slot, 2] = total / weights / Z_PER_CELL
