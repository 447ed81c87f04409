"""The order in which a group's members are sent, and what becomes of one that is held up."""

from dataclasses import dataclass, replace

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Bools, Ints, Longs
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.state import UNPLANNED
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.world.grid import cells_under, places_of
from sketchpath.services.common.world.grid_search import STRAIGHT
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.conflicts.push_aside import first_true
from sketchpath.services.planner.goals.filling import FilingIn, Filling
from sketchpath.services.planner.guides.rows import LEFT, cells_of
from sketchpath.services.planner.joint.travellers import IN_LANE, ROLE, THOUSAND, WITHIN, Travellers
from sketchpath.services.planner.orders import own_goals
from sketchpath.services.planner.orders.destination import Destination
from sketchpath.services.planner.orders.lanes import STATION_CELLS, joining_stations
from sketchpath.services.planner.orders.layout import nearest_stations
from sketchpath.services.planner.orders.sending import (
    TUBE_CELLS,
    Member,
    Patience,
    Sender,
    SendResult,
)
from sketchpath.services.planner.orders.stops import FEWEST_MEMBERS, exit_station
from sketchpath.services.planner.proposal import ProposalBuilder

LONG_DELAY_TICKS = 10 * TICKS_PER_SECOND
STAGE_SHARE = 0.7  # of the way to the obstacle
HALF_WAY = 0.5  # towards an oncoming group, which by then has moved over
MOST_STAGES = 4
LATER_BY = 4  # places in the queue for one who is hemmed in, and each time so many times as far
RESTING_RADII = 4  # from the end; among walls a crowd rests along so much of its route


@dataclass(frozen=True)
class GroupRoute:
    """What the members have in common."""

    destination: Destination
    ids: Ints
    group_size: int  # with those who are planned already
    is_drawn: bool
    half_width: float
    entry: int  # the station before which nobody leaves a lane
    shared_until: int  # the last station at which they leave room for an oncoming stream


class MemberQueue:
    def __init__(
        self,
        route: GroupRoute,
        sender: Sender,
        travellers: Travellers,
        waiting: dict[int, Member],
        stages: int,
    ) -> None:
        self._route, self._sender, self._travellers = route, sender, travellers
        self._stages, self._near_rows = stages, int(4 * route.half_width) + 8
        self.waiting = waiting  # by slot, in the order in which they go
        self._staging: dict[int, Member] = {}  # the same, for the stage that is under way
        self.file: FilingIn | None = None
        self.filling: Filling | None = None
        self._may_file_out = len(waiting) >= FEWEST_MEMBERS
        self.gone: list[int] = []  # slots
        self.is_final = True  # or else the members' places are a stop on the way

    def advance(self, draft: ProposalBuilder, is_pending: Bools, patience: Patience) -> bool:
        """Plan until the draft is spent. False if it only waits for others that are pending."""
        is_waiting, has_sent = np.zeros(len(is_pending), np.bool_), False
        queue = self._staging or self.waiting
        is_waiting[list(queue)] = True
        while queue and not (has_sent and draft.is_spent):
            slot, guide = self._sender.next_to_go(draft, queue, is_waiting, self._near_rows)
            if queue is self._staging:
                self._go_part_way(draft, slot, queue.pop(slot), guide)
            elif patience and (row := self._first_pending(draft, slot, guide, is_pending)):
                return has_sent or (
                    patience is Patience.STAGE and self._begin_stage(draft, slot, guide, row)
                )
            else:
                self._go(draft, slot, queue.pop(slot), guide)
            has_sent = True
        return True

    def file_out(self, draft: ProposalBuilder, station: int | None = None) -> None:
        """All take the shortest way to this station, or to where the route leaves them.

        The nearest go first, so none has to pass another who waits, whatever the walls.
        """
        grid, frame, searcher = self._sender.grid, self._sender.frame, draft.world.ground.searcher
        self._may_file_out, slots = False, np.array(list(self.waiting), np.int64)
        joined = np.array([each.lane.first for each in self.waiting.values() if each.lane])
        if frame is None or not len(joined):
            return
        cells = draft.cells[slots]
        station = exit_station(grid, frame, joined, cells) if station is None else station
        if station >= len(frame.centres):
            return
        source = cells_under(grid, frame.centres[station] + (grid.size - 1) / 2)
        costs = searcher.costs_to(grid, [source], cells)
        for member in self.waiting.values():
            if member.lane and member.lane.first <= station:
                member.lane, member.is_apart = member.lane._replace(first=station), True
                member.delays = 0
        order = slots[np.argsort(costs, kind="stable")].tolist()
        self._requeue({slot: self.waiting[slot] for slot in order})

    def _first_pending(
        self, draft: ProposalBuilder, slot: int, guide: Ints, is_pending: Bools
    ) -> int:
        """The row where the guide meets one who has yet to leave, beyond its own start; else 0."""
        is_pending = (
            is_pending & (draft.phase == UNPLANNED) & (self._travellers.table[:, ROLE] == 0)
        )
        other, row = self._sender.first_among(draft, slot, guide, is_pending)
        if other in self.waiting and row <= self._near_rows:
            return 0
        return 0 if other == NOBODY else row

    def _begin_stage(self, draft: ProposalBuilder, slot: int, guide: Ints, row: int) -> bool:
        """All walk part of the way and queue in their lanes, which frees where they stood."""
        frame, lane = self._sender.frame, self.waiting[slot].lane
        assert frame is not None
        if lane is None or self._stages >= MOST_STAGES:
            return False
        ahead = (guide[0, LEFT] - guide[row, LEFT]) / STRAIGHT / STATION_CELLS
        share = HALF_WAY if self._route.shared_until else STAGE_SHARE
        end = min(lane.first + int(share * ahead), lane.last, self._route.shared_until or lane.last)
        widths = (frame.high - frame.low)[lane.first : end + 1] + 1
        if not len(widths) or (widths.min() < 2 and not self._route.shared_until):
            return False  # nobody could get past the queue
        for other, member in self.waiting.items():
            if member.lane and min(end, member.lane.last) > member.lane.first + 2:
                lane = member.lane._replace(last=min(end, member.lane.last))
                self._staging[other] = replace(member, lane=lane, is_staged=True)
        self._stages += 1
        return bool(self._staging)

    def _go_part_way(self, draft: ProposalBuilder, slot: int, member: Member, guide: Ints) -> None:
        assert member.lane is not None
        whole, before = self.waiting[slot], draft.cells[slot]
        is_kept = draft.blockers(slot, cells_of(self._sender.grid, guide)) != NOBODY
        if len(guide := guide[: first_true(is_kept)]):
            guide[:, LEFT] -= guide[-1, LEFT]
            draft.follow(slot, guide, member.pace, radius=1, may_end_short=True)
        if draft.cells[slot] != before and whole.lane and (frame := self._sender.frame):
            middle = places_of(self._sender.grid, draft.cells[slot : slot + 1]).astype(np.float64)
            progress = draft.progress[slot : slot + 1].clip(1)
            first = int(joining_stations(frame.centres, frame.passed, middle, progress, 1.0)[0][0])
            whole.lane, whole.is_apart = whole.lane._replace(first=first), False

    def _go(self, draft: ProposalBuilder, slot: int, member: Member, guide: Ints) -> None:
        """The member has just left the queue."""
        slots, began = np.array([slot]), int(draft.ready_ticks(slot))
        destination = self._route.destination
        if self.file and (frame := self._sender.frame):
            last, place = self.file.station, member.lane.place if member.lane else 0.0
            offset = np.interp(place, (-1, 1), (frame.low[last], frame.high[last]))
            member.goal = self.file.place_for(frame.centres[last] + offset * frame.normals[last])
            member.lane, member.files_in = member.lane and member.lane._replace(last=last), True
            guide = self._sender.guide_for(draft, slot, member)
        elif self.filling and (changed := self.filling.exchanged(member.goal)):
            self._redirect(member, changed.pop(slot))
            self._redirect_waiting(changed)
            guide = self._sender.guide_for(draft, slot, member)
        if not len(guide):
            if self.is_final:
                own_goals.strand(draft, slots, destination.shortfall or own_goals.NO_ROOM)
        elif (
            sent := self._sender.send(draft, slot, member, guide, self.waiting)
        ) is SendResult.GONE:
            self.gone.append(slot)
            if self.is_final:
                conclude(draft, slots, destination)
            late = draft.ready_ticks(slot) - began - 1.2 * member.pace * guide[0, LEFT] / STRAIGHT
            if late > LONG_DELAY_TICKS and len(self.waiting) + 1 == len(self._sender.goals):
                everyone = draft.world.slots(self._route.ids)
                draft.report("notice", everyone, "waiting for other agents to pass")
        elif sent is not SendResult.BLOCKED:
            queue = list(self.waiting.items())
            queue.insert(
                0 if sent is SendResult.NOT_YET else LATER_BY**member.delays, (slot, member)
            )
            self._requeue(dict(queue))
            return
        elif (is_behind_fellow := self._sender.stopped_by(draft, slot, guide) in self.waiting) and (
            self._may_file_out and draft.furthest_row < self._near_rows
        ):
            self.waiting[slot] = member
            self.file_out(draft)
            return
        elif not self.is_final:
            return  # it sets out again from where it is, with those at the stop
        elif is_behind_fellow and (
            again := self._sender.requeued(draft, slot, {slot: member} | self.waiting)
        ):
            self._requeue(again)
            return
        else:
            self._hand_over(draft, slot, member, self._sender.guide_for(draft, slot, member))
        if places := self.file or self.filling:
            places.fill(member.goal)

    def _requeue(self, queue: dict[int, Member]) -> None:
        self.waiting.clear()
        self.waiting.update(queue)

    def _redirect_waiting(self, goals: dict[int, int]) -> None:
        for slot, goal in goals.items():
            self._redirect(self.waiting[slot], goal)

    def _redirect(self, member: Member, goal: int) -> None:
        member.goal, frame = goal, self._sender.frame
        if member.lane and frame:
            entry, place = self._route.entry, places_of(self._sender.grid, [goal]).astype(float)
            last = entry + int(nearest_stations(frame.centres[entry:], place)[0])
            member.lane = member.lane._replace(last=last)

    def _hand_over(self, draft: ProposalBuilder, slot: int, member: Member, guide: Ints) -> None:
        """The joint planner gets it past those who could not step aside."""
        slots, outcome = np.array([slot]), _outcome(self._route.destination)
        # It comes after its fellows, or it would find no cell on the way that it could keep.
        latest = draft.last[self.gone, ARRIVE].max(initial=0)
        start = max(member.not_before, int(latest - member.pace * guide[0, LEFT] / STRAIGHT))
        draft.follow(slot, guide, member.pace, TUBE_CELLS, start, may_end_short=True)
        row, gathering_cells = draft.latest_row, RESTING_RADII * self._route.group_size**0.5 + 3
        is_near, cell = len(guide) - row <= gathering_cells, int(draft.cells[slot])
        filling = self.filling if is_near and cell != member.goal else None
        if filling and (changed := filling.stay_on(cell)) is not None:
            self._redirect_waiting(changed)
            places = self._sender.goals
            places[places == member.goal] = next(iter(changed.values()), cell)
            conclude(draft, slots, self._route.destination)
            return
        goals, paces = np.array([member.goal], np.int32), np.array([member.pace])
        own_goals.seek(
            draft, self._travellers, slots, goals, paces, outcome, outcome == commands.SETTLED
        )
        if self._route.is_drawn and not is_near:
            self._travellers.table[slot, [ROLE, WITHIN]] = IN_LANE, gathering_cells * THOUSAND
            self._travellers.set_guide(slot, guide[row:])
        _report(draft, slots, self._route.destination)


def conclude(draft: ProposalBuilder, slots: Longs, destination: Destination) -> None:
    draft.conclude(slots, _outcome(destination))
    _report(draft, slots, destination)


def _outcome(destination: Destination) -> int:
    return commands.SHORT if destination.shortfall else commands.SETTLED


def _report(draft: ProposalBuilder, slots: Longs, destination: Destination) -> None:
    if destination.shortfall:
        draft.report("stuck", slots, destination.shortfall, destination.at)
    elif destination.diversion:
        draft.report("rerouted", slots, destination.diversion)
