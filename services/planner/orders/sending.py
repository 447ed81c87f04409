"""Sending a group's members along their lanes, one after another, each the whole way."""

from collections.abc import Container
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs
from sketchpath.protocol.plans import AIMS_PER_CELL, ARRIVE
from sketchpath.protocol.state import UNPLANNED
from sketchpath.services.common.jit.kernels import entry
from sketchpath.services.common.world.grid import Grid, cells_under, footprints
from sketchpath.services.common.world.grid_search import STRAIGHT
from sketchpath.services.common.world.intervals import NOBODY, Intervals
from sketchpath.services.planner.conflicts.push_aside import PushAside, straightened
from sketchpath.services.planner.guides.rows import LEFT, OFF_X, OFF_Y, PASSED, cells_of
from sketchpath.services.planner.guides.tracing import trace
from sketchpath.services.planner.joint.guiding import first_in_the_way
from sketchpath.services.planner.ledger import ORDER, Ledger
from sketchpath.services.planner.orders.lanes import (
    Lane,
    LaneFrame,
    joining_stations,
    lane_points,
)
from sketchpath.services.planner.proposal import WORK_PER_CALL, ProposalBuilder

TUBE_CELLS = 2
WIDE_TUBE_CELLS = 3, 5  # the least and the most; between them, half of the group's width
LONGEST_FILE = 64  # of members that each stand in the way of the one before
MOST_DELAYS = 3
LEAST_DELAY_TICKS = 40
BLOCKING_ROWS = 6  # one at rest so near to where a search ran out is the cause
OPEN_SHARE = 0.9  # of the ground round a group, which then has room to go round itself
DIAGONAL_SAVING = 0.7  # a way of straight steps can be walked in this share of its length


class Patience(IntEnum):
    """What a group does where agents of another order have yet to leave."""

    PUSH = 0
    STAGE = 1  # it walks part of the way, which frees the ground that it stood on
    WAIT = 2
    DEFER = 3  # a block also lets an older block be planned first, so that it can slow in time


class SendResult(Enum):
    GONE = auto()
    NOT_YET = auto()  # it is to be tried again in the next batch
    HEMMED_IN = auto()  # by members who have yet to go, so it is to be tried after some of them
    BLOCKED = auto()


@dataclass
class Member:
    goal: int
    pace: float
    lane: Lane | None = None  # with none, it takes the shortest way
    is_apart: bool = False  # it takes the shortest way to its lane
    is_staged: bool = False  # it stops anywhere at its lane's last station, and not at its goal
    files_in: bool = False  # from that station it takes the shortest way to its goal
    delays: int = 0  # how often it has been hemmed in
    not_before: int = 0  # a tick
    postponements: int = 0


class Sender:
    def __init__(self, grid: Grid, frame: LaneFrame | None, goals: Ints) -> None:
        self.grid, self.frame, self.goals = grid, frame, goals
        rows = 2 * len(frame.centres) + 2**14 if frame else 0
        self._points, self._passed = np.empty((rows, 2)), np.empty(rows, np.int32)
        self._postponed_tick = 0  # the latest to which a start was put off

    def next_to_go(
        self, draft: ProposalBuilder, waiting: dict[int, Member], is_waiting: Bools, near_rows: int
    ) -> tuple[int, Ints]:
        """The first who waits, unless another stands just ahead of it. Also its guide."""
        slot, tried = next(iter(waiting)), list[int]()
        while True:
            guide, is_waiting[slot] = self.guide_for(draft, slot, waiting[slot]), False
            ahead = self.first_among(draft, slot, guide[:near_rows], is_waiting)[0]
            if ahead == NOBODY or len(tried) > LONGEST_FILE:
                is_waiting[tried] = True
                return slot, guide
            tried.append(slot)
            slot = ahead

    def guide_for(self, draft: ProposalBuilder, slot: int, member: Member) -> Ints:
        """It lasts until the next is made. Empty if the ground has no way."""
        grid, frame, lane, cell = self.grid, self.frame, member.lane, int(draft.cells[slot])
        if frame is None or lane is None or lane.last <= lane.first:
            passed = frame.passed[lane.last] if frame and lane else draft.progress[slot]
            return draft.way(grid, cell, member.goal, passed)
        if member.files_in and not member.is_staged:
            head = self.guide_for(draft, slot, replace(member, is_staged=True)).copy()
            cell = int(cells_of(grid, head)[-1]) if len(head) else cell
            tail = draft.way(grid, cell, member.goal, frame.passed[lane.last])
            head[:, LEFT] += tail[0, LEFT] if len(tail) else 0
            return np.vstack([head[:-1], tail]) if len(tail) else tail
        points, passed = self._points, self._passed
        ends = np.array([divmod(cell, grid.width), divmod(member.goal, grid.width)], np.float64)
        ends, lead_in = np.ascontiguousarray(ends[:, ::-1]), 0
        if member.is_apart:
            half = min(frame.half_width, (frame.high - frame.low)[lane.first] / 2 + 1)
            lead_in = self._lead_in(draft, slot, frame.centres[lane.first], half)
            ends[0] = points[lead_in]
        if member.is_staged:
            ends[1] = np.nan
        count = lead_in + lane_points(frame, lane, ends, points[lead_in:], passed[lead_in:])
        if member.is_staged:
            is_free = grid.standable[cells_under(grid, points[:count] + (grid.size - 1) / 2)]
            is_free &= (points[:count] > -0.5).all(axis=1)
            count -= int(is_free[::-1].argmax())
        guide, passes = draft.workspace.guide, 1 if frame.half_width else 0
        count = trace(grid, draft.finder, points[:count], passed[:count], passes, guide)
        draft.spend(WORK_PER_CALL + max(count, 0) // 2)
        return guide[: max(count, 0)]

    def _lead_in(self, draft: ProposalBuilder, slot: int, target: Floats, radius: float) -> int:
        """Begin with the shortest way to near the target. Returns the last one's index."""
        x, y = np.floor(target + 0.5).astype(int).tolist()
        way = draft.way(self.grid, draft.cells[slot], y * self.grid.width + x)
        way = way[: max(np.count_nonzero(way[:, LEFT] >= radius * STRAIGHT), 1)][: 2**13]
        if not len(way):
            self._points[0] = divmod(int(draft.cells[slot]), self.grid.width)[::-1]
            return 0
        self._points[: len(way)] = way[:, :2] + way[:, OFF_X : OFF_Y + 1] / AIMS_PER_CELL
        self._passed[: len(way)] = draft.progress[slot]
        self._points[len(way) - 1] = way[-1, :2]
        return len(way) - 1

    def first_among(
        self, draft: ProposalBuilder, slot: int, guide: Ints, among: Bools
    ) -> tuple[int, int]:
        """The first of these agents that rests on the guide, or NOBODY; and its row."""
        table = draft.world.reservations.table
        return _first_among(self.grid, table, draft.ledger, slot, guide, among)

    def requeued(
        self, draft: ProposalBuilder, slot: int, waiting: dict[int, Member]
    ) -> dict[int, Member]:
        """A route may double back through its crowd and leave no way round.

        Those who stand on the way back then join it where they stand, and go first. Empty if that
        is not why this one is held up.
        """
        grid, seen = self.grid, list[int]()
        reach = int(1.5 * self.frame.half_width) + 3 if self.frame else 0
        y, x = divmod(int(draft.cells[slot]), grid.width)
        near = np.s_[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
        if grid.standable.reshape(-1, grid.width)[near].mean() > OPEN_SHARE:
            return {}
        while slot != NOBODY and slot not in seen and len(seen) < LONGEST_FILE:
            seen.append(slot)
            guide = self.guide_for(draft, slot, waiting[slot])
            blockers = draft.blockers(slot, cells_of(grid, guide))
            rows = np.flatnonzero(np.isin(blockers, list(waiting)))
            if moved := self._join_at(guide[rows[::-1]], blockers[rows[::-1]], waiting):
                return moved | waiting
            slot = int(blockers[rows[0]]) if len(rows) else NOBODY
        return {}

    def _join_at(self, rows: Ints, slots: Longs, waiting: dict[int, Member]) -> dict[int, Member]:
        """Returns those whose row of a guide is further on than where they were to join."""
        frame, moved = self.frame, {}
        if frame is None:
            return {}
        places, progress = rows[:, :2].astype(np.float64), rows[:, PASSED].clip(1)
        stations, _ = joining_stations(frame.centres, frame.passed, places, progress, 1)
        for slot, first in zip(slots.tolist(), stations.tolist(), strict=True):
            member = waiting[slot]
            if member.lane and first > member.lane.first:
                member.lane, member.is_apart = member.lane._replace(first=first), False
                moved[slot] = member
        return moved

    def send(
        self,
        draft: ProposalBuilder,
        slot: int,
        member: Member,
        guide: Ints,
        waiting: Container[int] = (),
        not_before: int = 0,
    ) -> SendResult:
        """Round those at rest if the tube allows, or else after they have stepped aside."""
        is_lone = self.frame is not None and not self.frame.half_width
        not_before = max(not_before, member.not_before)
        if draft.follow(slot, guide, member.pace, TUBE_CELLS - is_lone, not_before):
            return SendResult.GONE
        cause = self.stopped_by(draft, slot, guide)
        if cause == NOBODY and self._postpones(draft, slot, member, not_before):
            return SendResult.NOT_YET
        if cause in waiting and member.delays < MOST_DELAYS:
            member.delays += 1
            return SendResult.HEMMED_IN
        radius = int(np.clip(self.frame.half_width if self.frame else 0, *WIDE_TUBE_CELLS))
        if not is_lone:
            if draft.follow(slot, guide, member.pace, radius, not_before):
                return SendResult.GONE
            cause = self.stopped_by(draft, slot, guide)
            if cause == NOBODY and self._postpones(draft, slot, member, not_before):
                return SendResult.NOT_YET
        way = straightened(self.grid, cells_of(self.grid, guide))
        blockers, orders = draft.blockers(slot, way), draft.ledger.agents[ORDER]
        blockers = blockers[blockers != NOBODY]
        is_alike = (orders[blockers] == orders[slot]) & (
            draft.world.sizes[blockers] == self.grid.size
        )
        if (is_alike & (draft.phase[blockers] != UNPLANNED)).any() or way[-1] != member.goal:
            return SendResult.BLOCKED  # fellows who have settled are better traded with than pushed
        if draft.has_conclusions:
            draft.spend(draft.budget)
            return SendResult.NOT_YET
        walked = np.arange(len(way)) * member.pace * DIAGONAL_SAVING
        needed = np.asarray(max(draft.ready_ticks(slot), not_before) + walked, np.int32)
        avoid = footprints(self.grid, self.goals).ravel()
        pusher = PushAside(draft)
        is_clear = pusher.clear(slot, way, avoid, needed) == len(way)
        if is_clear and draft.follow(slot, guide, member.pace, TUBE_CELLS - is_lone, not_before):
            return SendResult.GONE
        return SendResult.BLOCKED

    def stopped_by(self, draft: ProposalBuilder, slot: int, guide: Ints) -> int:
        """The agent at rest where the latest search ran out, or NOBODY."""
        row = draft.furthest_row
        ahead = cells_of(self.grid, guide[max(row - 1, 0) : row + BLOCKING_ROWS])
        blockers = draft.blockers(slot, straightened(self.grid, ahead))
        return int(blockers[(blockers != NOBODY).argmax()])

    def _postpones(
        self, draft: ProposalBuilder, slot: int, member: Member, not_before: int
    ) -> bool:
        """A search that ran out among those who walk is tried again with a later start.

        The delay doubles, so the start soon comes after everyone else's last step.
        """
        if (start := max(not_before, int(draft.ready_ticks(slot)))) >= draft.last[:, ARRIVE].max():
            return False
        delay = LEAST_DELAY_TICKS << member.postponements
        member.not_before = max(start + delay, self._postponed_tick)
        member.postponements, self._postponed_tick = member.postponements + 1, member.not_before
        return True


def blend_aims(guide: Ints, first: Ints | Floats, last: Floats) -> None:
    """Make the guide's curve begin and end at these aims, so that short guides join smoothly."""
    shares = np.linspace(0, 1, len(guide))[:, None]
    guide[:, OFF_X : OFF_Y + 1] += ((1 - shares) * first + shares * last).astype(np.int32)


@entry
def _first_among(
    grid: Grid, table: Intervals, ledger: Ledger, slot: int, guide: Ints, among: Bools
) -> tuple[int, int]:
    row, last = 0, len(guide) - 1
    while row < last:
        other, row = first_in_the_way(grid, table, ledger, slot, guide, row, last)
        if other != NOBODY and among[other]:
            return other, row
    return NOBODY, last
