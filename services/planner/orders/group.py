"""Planning a path, or a go-to, for an order's agents of one shape: as a block, or else in lanes.

Everything here is a cache. What is left to do is read from the state each time, so a refused
proposal, a cut or a restart needs no path of its own.
"""

from collections.abc import Iterable

import numpy as np

from sketchpath.protocol._targets import Path, target_of
from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs
from sketchpath.protocol.values import Kind, Order
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.world.grid import cells_at, footprints, places_of, touches
from sketchpath.services.common.world.grid_search import NOTHING
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.goals.filling import Filling
from sketchpath.services.planner.goals.select import GoalSelector, beyond_end
from sketchpath.services.planner.goals.snap import NO_CELL, seats
from sketchpath.services.planner.joint.travellers import Travellers
from sketchpath.services.planner.orders import own_goals
from sketchpath.services.planner.orders.block import MovingBlock
from sketchpath.services.planner.orders.destination import destination_of, route_to_walk
from sketchpath.services.planner.orders.lanes import (
    EASING,
    SHORTEST_EASING_CELLS,
    STATION_CELLS,
    Lane,
    LaneFrame,
    beside,
    fitted,
    free_ground,
    joining_stations,
    stations_of,
    within,
)
from sketchpath.services.planner.orders.layout import (
    BESIDE_CELLS,
    FOLLOWING_AGENTS,
    FOLLOWING_CELLS,
    file_from,
    filing_in,
    joining_of,
    keeps_near,
    lanes_across,
    lanes_to,
    matched_goals,
    past_own_crowd,
    widest_half_cells,
)
from sketchpath.services.planner.orders.member_queue import (
    STAGE_SHARE,
    GroupRoute,
    MemberQueue,
    conclude,
)
from sketchpath.services.planner.orders.members import group_size_of, paces_of
from sketchpath.services.planner.orders.sending import Member, Patience, Sender
from sketchpath.services.planner.orders.stops import Stopover, next_stop
from sketchpath.services.planner.orders.streams import Stream, keep_to_a_side
from sketchpath.services.planner.proposal import ProposalBuilder

IN_STEP_CELLS = 2.5  # a block waits for its last member for no longer than a walk of this
LOOSEST_BLOCK = 2.0  # times the width that lanes would have
LEAST_FITTING_SHARE = 0.85  # of a block's members, on the cells nearest to the end
FIRST_STEPS, GATHERING_RADII, SLOWING_CELLS = 3, 2.0, 30
SPARE_UP_TO = 1.7  # times the members: a spare place is among so many nearest to the end
IN_HAND_TICKS = 20  # of steps, with which a block can wait for its turn
LANE_CELLS = 8.0  # from the route, so that one who swerves still passes within 10
WORK_PER_LAYOUT, WORK_PER_MEMBER = 2000, 12


class GroupPlanner:
    """It is laid out once, and then plans its members a batch at a time."""

    def __init__(
        self,
        draft: ProposalBuilder,
        order: Order,
        kind: Kind,
        part: int,
        slots: Longs,
        travellers: Travellers,
    ) -> None:
        world = draft.world
        self.order, self.grid, self._travellers = order, world.ground.grid(kind), travellers
        self._ground, self._group_size = world.ground.parts(kind), group_size_of(world, order)
        self._part, self.destination = part, destination_of(world, order, kind, part)
        assert self.destination.route is not None
        self._is_drawn = (
            isinstance(target_of(order), Path) and len(self.destination.route.points) > 1
        )
        self._route, self._progress = route_to_walk(
            draft, order, kind, part, self.destination.route, slots
        )
        self._paces, cells = paces_of(world, order, slots), draft.cells[slots]
        spread = order.staging.keep_spread
        self._joining = joining_of(
            self.grid, self._route, cells, self._progress, self._group_size, spread
        )
        centres = stations_of(self._route, 1)[0]
        ids, stations = world.ids[slots], self._joining.stations
        half = self._joining.half_width + (kind.size - 1) / 2
        self.stream = Stream(
            order.id, self.grid.layer, ids, centres, half, float(self._paces.mean())
        )
        self.stream.rear, self.stream.front = int(stations.min()), int(stations.max())
        draft.spend(WORK_PER_MEMBER * len(slots))
        self.goals = NOTHING
        self._frame: LaneFrame | None = None
        self._block: MovingBlock | None = None
        self._queue: MemberQueue | None = None
        self._stop: Stopover | None = None
        self._misfits: Bools | None = None  # of a block that goes the whole way
        self._entry = self._stages = self._stage_steps = 0
        self._shared_until = 0  # the last station at which it leaves room for an oncoming stream
        self._taken = self._places = NOTHING  # others' cells, and the free ones nearest the end

    def prepare(self, draft: ProposalBuilder, taken: Ints, streams: Iterable[Stream]) -> None:
        """Lay out the block or the lanes. `taken` are the cells where others are to rest."""
        grid, searcher, route = self.grid, draft.world.ground.searcher, self._route
        slots, joining = draft.world.slots(self.stream.ids), self._joining
        draft.spend(WORK_PER_LAYOUT + len(route.points) + WORK_PER_MEMBER * len(slots))
        if self.order.remainder:
            taken = np.union1d(taken, beyond_end(grid, route, self._group_size))
        self._taken, self.stream.is_laid_out = taken, True
        self._places, entry = GoalSelector(grid, searcher, taken).round_end(
            route, len(slots), self._group_size
        )
        self.goals = self._places[: len(slots)]
        self._entry = int(arc_lengths(route.points)[entry] / STATION_CELLS)
        others = [each for each in streams if each.layer == grid.layer]
        widest = max(each.half_width for each in others) if len(others) > 1 else 0.0
        free = free_ground(
            grid,
            searcher,
            route,
            joining.half_width,
            2 * joining.half_width + 2 * widest + (6 if widest else 3),
        )
        for other in (each for each in others if each.order != self.order.id):
            if found := keep_to_a_side(free, self.stream, other):
                free, self._shared_until = found[0], max(found[1], self._shared_until)
                self.stream.avoids.add(other.order)
                draft.cuts += other.ids.tolist() * found[2]
        is_promised = self._is_drawn and self._group_size <= FOLLOWING_AGENTS
        is_promised, shift = is_promised and not self._shared_until, joining.half_width
        shift = min(shift, max(FOLLOWING_CELLS - shift, 0.0)) if is_promised else shift
        self._frame = fitted(free, shift)
        self._block = self._as_a_block(draft, slots, self._frame)
        is_promised &= not self.order.staging.keep_spread
        free = within(free, LANE_CELLS) if is_promised else free
        if len(slots) > 1 and (found := keep_to_a_side(free, self.stream, self.stream)):
            self._frame = fitted(found[0], shift)
        self._frame = within(self._frame, LANE_CELLS) if is_promised else self._frame
        if self._block is None:
            self._lay_lanes(draft, slots)

    def advance(self, draft: ProposalBuilder, is_pending: Bools, patience: Patience) -> bool:
        """Plan until the draft is spent. False if it only waits for others that are pending."""
        if self._block:
            return self._advance_block(draft, self._block, is_pending, patience)
        assert self._queue is not None
        has_worked = self._queue.advance(draft, is_pending, patience)
        if self._stop and not self._queue.waiting:
            self._leave_stop(draft, self._stop)
        return has_worked

    @property
    def is_block(self) -> bool:
        return self._block is not None

    @property
    def is_laid_out(self) -> bool:
        return self.stream.is_laid_out

    @property
    def is_done(self) -> bool:
        return self.stream.is_laid_out and not (
            self._block or (self._queue and self._queue.waiting)
        )

    def _as_a_block(
        self, draft: ProposalBuilder, slots: Longs, frame: LaneFrame
    ) -> MovingBlock | None:
        """For the whole way, or else for the first of it, so that all set off as one."""
        grid, pace, ready = self.grid, float(self._paces[0]), draft.ready_ticks(slots)
        spread, places = self.order.staging.keep_spread, places_of(grid, draft.cells[slots])
        in_step = np.ptp(self._paces) < 1e-9 and np.ptp(ready) <= IN_STEP_CELLS * pace
        middle = places.mean(axis=0)
        radius = float(np.hypot(*(places - middle).T).max())
        is_compact = spread or radius <= LOOSEST_BLOCK * widest_half_cells(len(slots), grid.size)
        if len(slots) < 2 or not (in_step and is_compact):
            return None
        progress, reach = np.array([np.median(self._progress)], np.int32), radius + BESIDE_CELLS
        (first,), (gap,) = joining_stations(
            frame.centres, frame.passed, middle[None], progress, reach
        )
        shift = np.floor(frame.centres[-1] - middle + 0.5)
        shifted = frame.centres + frame.normals * ((frame.low + frame.high) / 2)[:, None]
        for line in (shifted,) if self._shared_until else (frame.centres, shifted, frame.centres):
            curve, passed = _eased(line[first:] - middle, frame.passed[first:], shift, gap > reach)
            block, is_whole = MovingBlock.along(draft, slots, curve, passed, pace)
            if is_whole:
                break
        is_promised = self._is_drawn and not spread and len(slots) <= FOLLOWING_AGENTS
        is_near = not is_promised or keeps_near(frame.centres[first:], places - middle)
        if self._shared_until and not spread:  # its side may have room only for its lanes
            is_near &= bool(np.ptp(self._joining.offsets) <= 2 * frame.half_width + 1)
        if is_whole and is_near:
            goals = cells_at(grid, (places + shift).astype(np.int32))
            fits = ~touches(grid, goals, self._taken) if spread else np.isin(goals, self._places)
            if fits.mean() >= LEAST_FITTING_SHARE or self.order.staging.patrol:
                self.goals, self._misfits = goals, ~fits & (not self.order.staging.patrol)
                return block
        # Lanes need room to gather in and, before a narrow place, to slow down in.
        lead = GATHERING_RADII * radius + (0 if is_whole else SLOWING_CELLS)
        head = min(FIRST_STEPS, block.steps_left // 2)
        block.keep_steps(max(int(block.steps_left - lead) * is_near, head))
        return block if block.steps_left else None

    def _advance_block(
        self, draft: ProposalBuilder, block: MovingBlock, is_pending: Bools, patience: Patience
    ) -> bool:
        slots = draft.world.slots(block.ids)
        if not block.is_in_shape(draft, slots):
            self._block = self._misfits = None
            self._end_block(draft, slots)
            return True
        defers = patience is Patience.DEFER
        if defers and draft.ready_ticks(slots).max() > draft.start_tick + IN_HAND_TICKS:
            return False
        steps, other = block.first_obstacle(draft, slots)
        if other != NOBODY and is_pending[other] and patience and not self._stage_steps:
            if patience >= Patience.WAIT or self._stages or int(STAGE_SHARE * steps) == 0:
                return False
            self._stages, self._stage_steps = 1, int(STAGE_SHARE * steps)
        if self._stage_steps:
            taken = block.advance(draft, slots, min(self._stage_steps, steps))
            self._stage_steps = self._stage_steps - taken if taken else 0
            return True
        if other != NOBODY:
            block.keep_steps(steps := min(max(steps - SLOWING_CELLS, FIRST_STEPS), steps // 2))
            self._misfits = None
        if steps and block.advance(draft, slots, steps, defers) is None:
            block.keep_steps(0)
            self._misfits = None
        if not block.steps_left:
            self._block = None
            self._end_block(draft, slots)
        return True

    def _end_block(self, draft: ProposalBuilder, slots: Longs) -> None:
        grid, misfits = self.grid, self._misfits
        if misfits is None:
            self._join_again(draft, slots)
            self._lay_lanes(draft, slots)
            return
        # The few who would rest too far out, or on another's place, go on to the nearest free cell.
        conclude(draft, slots[~misfits], self.destination)
        waiting: dict[int, Member] = {}
        free = self._places[~touches(grid, self._places, footprints(grid, self.goals[~misfits]))]
        for slot, pace in zip(slots[misfits].tolist(), self._paces[misfits].tolist(), strict=True):
            if not len(free):
                own_goals.strand(draft, np.array([slot]), own_goals.NO_ROOM)
                continue
            nearest = np.hypot(
                *(places_of(grid, free) - places_of(grid, draft.cells[slot])).T
            ).argmin()
            waiting[slot], free = Member(int(free[nearest]), pace), np.delete(free, nearest)
        self.goals = np.array([member.goal for member in waiting.values()], np.int32)
        self._queue = self._queue_of(waiting, None, self.goals)

    def _join_again(self, draft: ProposalBuilder, slots: Longs) -> None:
        progress = draft.progress[slots] if self._is_drawn else self._progress
        spread, cells = self.order.staging.keep_spread, draft.cells[slots]
        self._joining = joining_of(
            self.grid, self._route, cells, progress, self._group_size, spread
        )

    def _leave_stop(self, draft: ProposalBuilder, stop: Stopover) -> None:
        self._join_again(draft, slots := draft.world.slots(self.stream.ids))
        assert self._queue is not None and self._frame is not None
        self._joining.stations[np.isin(slots, self._queue.gone)] = stop.station
        self._frame = beside(self._frame, places_of(self.grid, stop.places), stop.rest_of_route)
        self._lay_lanes(draft, slots)
        self._queue.file_out(draft, stop.station)

    def _queue_of(
        self, waiting: dict[int, Member], frame: LaneFrame | None, goals: Ints
    ) -> MemberQueue:
        shared = GroupRoute(
            self.destination,
            self.stream.ids,
            self._group_size,
            self._is_drawn,
            self._joining.half_width,
            min(self._entry, len(frame.centres) - 1) if frame else 0,
            self._shared_until,
        )
        sender = Sender(self.grid, frame, goals)
        return MemberQueue(shared, sender, self._travellers, waiting, self._stages)

    def _lay_lanes(self, draft: ProposalBuilder, slots: Longs) -> None:
        """To the next stop, or else to the end."""
        grid, frame, joining, staging = self.grid, self._frame, self._joining, self.order.staging
        assert frame is not None
        searcher, cells = draft.world.ground.searcher, draft.cells[slots]
        draft.spend(WORK_PER_MEMBER * len(slots))
        if self._is_drawn and not (staging.keep_spread or staging.patrol):
            goals, passed = self._places[: len(slots)], self._stop.station if self._stop else -1
            stop = next_stop(grid, searcher, frame, joining.stations, cells, goals, self._taken)
            self._stop = stop if stop and stop.station > passed else None
            frame = past_own_crowd(grid, frame, int(np.median(joining.stations)), cells, goals)
        left = len(frame.centres) * STATION_CELLS - joining.depths
        due = draft.ready_ticks(slots) * bool(staging.stagger) + left * self._paces
        order = np.argsort(due, kind="stable")
        if self._stop:
            self._queue = self._queue_to_stop(draft, slots, order, frame, self._stop)
        else:
            self._queue = self._queue_to_end(draft, slots, order, frame)

    def _queue_to_stop(
        self, draft: ProposalBuilder, slots: Longs, order: Longs, frame: LaneFrame, stop: Stopover
    ) -> MemberQueue:
        grid, joining, waiting = self.grid, self._joining, {}
        frame = beside(frame, places_of(grid, stop.places), stop.rest_of_route)
        places, ranks = lanes_across(joining.offsets, frame.half_width)
        for index in order.tolist():
            lane = Lane(int(joining.stations[index]), stop.station, places[index], ranks[index])
            pace, is_apart = float(self._paces[index]), bool(joining.is_apart[index])
            waiting[int(slots[index])] = Member(int(stop.places[0]), pace, lane, is_apart)
        queue = self._queue_of(waiting, frame, stop.places)
        queue.file = file_from(grid, draft.world.ground.searcher, frame, stop.station, stop.places)
        queue.is_final = False
        return queue

    def _queue_to_end(
        self, draft: ProposalBuilder, slots: Longs, order: Longs, frame: LaneFrame
    ) -> MemberQueue:
        grid, joining, searcher = self.grid, self._joining, draft.world.ground.searcher
        entry, spread = min(self._entry, len(frame.centres) - 1), self.order.staging.keep_spread
        places, ranks = lanes_across(joining.offsets, frame.half_width)
        goals, filling = np.full(len(slots), NO_CELL, np.int32), None
        if spread:
            stood = places_of(grid, draft.cells[slots[order]])
            wanted = stood + np.floor(frame.centres[-1] - stood.mean(axis=0) + 0.5).astype(np.int64)
            goals = seats(grid, self._ground == self._part, wanted, self._taken)
        elif len(free := self._places[: len(slots)]):
            fitting, ahead = order[: len(free)], frame.tangents[entry]
            matched, depths = matched_goals(grid, searcher, frame, free, ranks[fitting])
            goals[: len(free)] = free = free[matched]
            spare = self._places[len(slots) : int(SPARE_UP_TO * len(slots))]
            filling = Filling(grid, free, depths, slots[fitting].tolist(), spare, ahead)
        reason = self.destination.shortfall or own_goals.NO_ROOM
        own_goals.strand(draft, slots[order[goals == NO_CELL]], reason)
        order, self.goals = order[goals != NO_CELL], goals[goals != NO_CELL]
        ends, waiting = places_of(grid, self.goals).astype(np.float64), {}
        lanes = lanes_to(frame, joining.stations[order], places[order], ranks[order], ends, entry)
        for index, goal, lane in zip(order.tolist(), self.goals.tolist(), lanes, strict=True):
            pace, is_apart = float(self._paces[index]), bool(joining.is_apart[index])
            own_way = is_apart and not self._is_drawn
            waiting[int(slots[index])] = Member(goal, pace, None if own_way else lane, is_apart)
        filing = None if spread else filing_in(grid, searcher, frame, self.goals, entry)
        queue = self._queue_of(waiting, filing[1] if filing else frame, self.goals)
        queue.file, queue.filling = (filing[0], None) if filing else (None, filling)
        return queue


def _eased(curve: Floats, passed: Ints, end: Floats, is_far: bool) -> tuple[Floats, Ints]:
    """The curve, made to begin at (0, 0) and to end at `end`. From afar, it is first walked to."""
    if is_far or len(curve) < 2:
        count = int(np.hypot(*curve[0]) / STATION_CELLS) + 1
        lead_in = np.linspace(0, 1, count, endpoint=False)[:, None] * curve[0]
        curve, passed = np.vstack([lead_in, curve]), np.r_[np.zeros(count, np.int32), passed]
    arc = arc_lengths(curve)
    for miss, away in (-curve[0], arc), (end - curve[-1], arc[-1] - arc):
        easing = min(max(EASING * np.hypot(*miss), SHORTEST_EASING_CELLS), max(arc[-1], 1e-9))
        shares = (away / easing).clip(0, 1)
        curve = curve + miss * (1 - shares * shares * (3 - 2 * shares))[:, None]
    curve[0], curve[-1] = 0, end
    return curve, passed
