"""What becomes of a traveller that has stopped making progress: a new record, or the end.

The jam solver's search is complete, so on a small map `stuck` means that there is no solution.
"""

from collections import Counter

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol._codes import GUARDED
from sketchpath.protocol._targets import Goal, target_of
from sketchpath.protocol.arrays import Ints, Longs, unpack_floats
from sketchpath.protocol.state import FINISHING, STUCK, UNPLANNED
from sketchpath.services.common.world.grid import cells_under, footprints, places_of
from sketchpath.services.common.world.grid_search import UNREACHED
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.conflicts.deadlock import MARGINS_CELLS, untangle
from sketchpath.services.planner.conflicts.push_aside import PushAside, straightened
from sketchpath.services.planner.guides.rows import LEFT, PASSED, cells_of
from sketchpath.services.planner.joint.travellers import (
    BESIDE,
    END,
    FIRST,
    FOLLOWING,
    GOAL,
    IN_LANE,
    IS_STALLED,
    LEADER,
    ON_ARRIVAL,
    RECORD,
    RECORD_TICK,
    RESTING,
    RETURNING,
    ROLE,
    SEEKING,
    Travellers,
)
from sketchpath.services.planner.proposal import ProposalBuilder

JAMMED = "the way is blocked by agents that cannot make room"
DISPLACED = "it made way for another agent, and cannot get back"
SQUEEZING = "agents in the way cannot step aside; working a way past them"
OUT_OF_REACH = "no way leads to the agent that it follows"
MOST_REOPENINGS = 3
HOP_ROWS = 24
NEAR_CELLS, GUARD_CELLS = 10, 3
SMALL_PART_CELLS, MOST_SOLVED_AT_ONCE = 1500, 16  # then all their whole ways are solved at once


class Stalls:
    def __init__(self, travellers: Travellers) -> None:
        self._travellers = travellers
        # By id, since the latest command: who has arrived, and who has had others make way home.
        self.arrived: set[int] = set()
        self._has_pushed: set[int] = set()
        self._reopened: Counter[int] = Counter()  # and how often each has been given another goal

    def forget(self) -> None:
        self.arrived.clear()
        self._has_pushed.clear()
        self._reopened.clear()

    def resolve(self, draft: ProposalBuilder, slot: int, tick: int) -> None:
        table = self._travellers.table
        table[slot, IS_STALLED] = 0
        with draft.seen_by(np.array([slot])):
            is_shut_out = table[slot, ROLE] >= SEEKING and self._is_shut_out(draft, slot)
        if is_shut_out:
            table[slot, ROLE] = RESTING  # its order takes it to where it can wait
        else:
            with draft.seen_by(np.array([slot]), all_stand=True):
                self._resolve(draft, slot, tick)

    def _is_shut_out(self, draft: ProposalBuilder, slot: int) -> bool:
        """Whether guards stand on its goal, or between it and its goal."""
        ground, kind = draft.world.ground, draft.world.kind_of(slot)
        if not ground.guarded:
            return False
        own, goal = ground.parts(kind)[[draft.cells[slot], self._travellers.table[slot, GOAL]]]
        return bool(own and own != goal)

    def _is_kept_from_leader(self, draft: ProposalBuilder, slot: int) -> bool:
        """Whether there would be a way, but for guards."""
        world = draft.world
        pair = np.r_[slot, world.slots([self._travellers.table[slot, LEADER]])]
        if not world.ground.guarded:
            return False
        with world.ground.guarding(np.zeros(0, np.int32)):
            return not np.ptp(world.ground.parts(world.kind_of(slot))[draft.cells[pair]])

    def _is_by_a_guard(self, draft: ProposalBuilder, slot: int) -> bool:
        places = places_of(draft.grid(slot), draft.cells)
        gaps = np.abs(places[~draft.yielding(slot)] - places[slot])
        return bool((gaps <= GUARD_CELLS).all(axis=1).any()) or self._is_shut_out(draft, slot)

    def _resolve(self, draft: ProposalBuilder, slot: int, tick: int) -> None:
        table = self._travellers.table
        if table[slot, ROLE] == FOLLOWING:
            self._strand(
                draft, slot, GUARDED if self._is_kept_from_leader(draft, slot) else OUT_OF_REACH
            )
        elif table[slot, ROLE] == RETURNING:
            self._bring_home(draft, slot, tick)
        elif self._is_goal_taken(draft, slot):
            table[slot, ROLE] = RESTING  # its order gives it another
        elif not (self._solve_whole(draft, slot) or self._set_record(draft, slot)):
            if self._is_as_near_as_its_place(draft, slot):
                draft.conclude(slot, table[slot, ON_ARRIVAL])
                table[slot, ROLE] = RESTING
            else:
                self._strand(draft, slot, GUARDED if self._is_by_a_guard(draft, slot) else JAMMED)

    def _is_as_near_as_its_place(self, draft: ProposalBuilder, slot: int) -> bool:
        """A goal on which another rests is replaced by a cell beside it, and any such will do."""
        world, grid = draft.world, draft.grid(slot)
        order = world.orders[int(world.agents["order"][slot])]
        if not isinstance(target_of(order), Goal):
            return False
        cells = [draft.cells[slot], self._travellers.table[slot, GOAL]]
        source = cells_under(grid, unpack_floats(order.route, 2)[-1])
        world.ground.searcher.flood(grid, [source], until=cells, most=SMALL_PART_CELLS)
        own, place = world.ground.searcher.cost_of(cells)
        return bool(own <= place < UNREACHED)

    def _is_goal_taken(self, draft: ProposalBuilder, slot: int) -> bool:
        grid, goal = draft.grid(slot), self._travellers.table[slot, GOAL]
        stays = (draft.phase != UNPLANNED) & (self._travellers.table[:, ROLE] != FOLLOWING)
        homes = draft.covered(grid, stays, draft.homes)
        return bool(np.isin(footprints(grid, goal), homes).any())

    def _strand(self, draft: ProposalBuilder, slot: int, reason: str) -> None:
        x, y = places_of(draft.grid(slot), draft.cells[slot]).tolist()
        draft.conclude(slot, commands.SHORT)
        draft.report("stuck", slot, reason, (x, y))
        if self._travellers.table[slot, ROLE] != FOLLOWING:
            self._travellers.table[slot, ROLE] = RESTING

    def _alike(self, draft: ProposalBuilder, slot: int) -> Longs:
        """Those of its shape on its part of the ground."""
        world, grid = draft.world, draft.grid(slot)
        kinds = [world.ground.grid(kind) is grid for kind in world.kind_list]
        parts = world.ground.parts(world.kind_of(slot))[draft.cells]
        return np.flatnonzero(np.take(kinds, world.agents["kind"]) & (parts == parts[slot]))

    def _solve_whole(self, draft: ProposalBuilder, slot: int) -> bool:
        """Everyone to its goal or its home at once, or else all who have been sent somewhere."""
        world, grid, table = draft.world, draft.grid(slot), self._travellers.table
        parts = world.ground.parts(world.kind_of(slot))
        near = world.ground.searcher.flood(grid, [draft.cells[slot]], most=SMALL_PART_CELLS)
        alike = self._alike(draft, slot)
        roles, phase = table[alike, ROLE], draft.phase[alike]
        if grid.size > 1 or len(near) == SMALL_PART_CELLS or not parts[draft.cells[slot]]:
            return False
        if (roles == IN_LANE).any() or (roles == SEEKING).sum() > MOST_SOLVED_AT_ONCE:
            return False
        seeking = alike[roles == SEEKING]
        at_rest = alike[(roles <= RETURNING) & (phase != UNPLANNED) & (phase != STUCK)]
        is_owed = np.isin(world.ids[at_rest], list(self.arrived)) | (
            draft.phase[at_rest] == FINISHING
        )
        for staying in (at_rest, at_rest[is_owed]) if not is_owed.all() else (at_rest,):
            cells = np.r_[table[seeking, GOAL], draft.homes[staying]].astype(np.int32)
            targets = dict(zip(np.r_[seeking, staying].tolist(), cells[:, None], strict=True))
            if untangle(
                draft,
                grid,
                targets,
                draft.outcome_of_pushed,
                (max(world.terrain.width, world.terrain.height),),
            ):
                for other in seeking.tolist():
                    draft.conclude(other, table[other, ON_ARRIVAL])
                table[seeking, ROLE] = table[staying, ROLE] = RESTING
                return True
        return False

    def _set_record(self, draft: ProposalBuilder, slot: int) -> bool:
        """Take it along its guide, past the agents in its way, to further than it has ever been."""
        table, grid = self._travellers.table, draft.grid(slot)
        guide = self._travellers.guide_of(slot)
        row = int(table[slot, BESIDE])
        if table[slot, ROLE] == SEEKING or not len(guide):
            guide, row = draft.way(grid, draft.cells[slot], table[slot, GOAL]).copy(), 0
            guide[:, PASSED] = draft.progress[slot]
            self._travellers.set_guide(slot, guide)
        cells = cells_of(grid, guide)
        while len(guide):
            target = _hop_end(draft, slot, cells, row)
            if not self._hop(draft, slot, cells[row : target + 1]):
                return False
            table[slot, BESIDE] = row = target
            draft.note_progress(slot, int(guide[row, PASSED]))
            if guide[row, LEFT] < table[slot, RECORD] or row == len(guide) - 1:
                table[slot, RECORD] = guide[row, LEFT]
                table[slot, RECORD_TICK] = draft.ready_ticks(slot)
                if row == len(guide) - 1:
                    draft.conclude(slot, table[slot, ON_ARRIVAL])
                    table[slot, ROLE] = RESTING
                return True
        return False

    def _hop(self, draft: ProposalBuilder, slot: int, cells: Ints) -> bool:
        grid = draft.grid(slot)
        if cells[0] != draft.cells[slot]:
            cells = np.r_[cells_of(grid, draft.way(grid, draft.cells[slot], cells[0])), cells[1:]]
        if cells[0] != draft.cells[slot]:
            return False
        if self._clear(draft, slot, cells):
            return True
        if grid.size > 1 or not untangle(draft, grid, {slot: cells[-1:]}, draft.outcome_of_pushed):
            return False
        draft.report("rerouted", slot, SQUEEZING)
        return True

    def _clear(self, draft: ProposalBuilder, slot: int, cells: Ints) -> bool:
        way = straightened(draft.grid(slot), cells)
        pusher = PushAside(draft)
        if way[-1] != cells[-1] or pusher.clear(slot, way, way[:0], np.zeros_like(way)) < len(way):
            return False
        draft.walk(slot, way[1:], draft.outcome_of_pushed(slot))
        return True

    def _bring_home(self, draft: ProposalBuilder, slot: int, tick: int) -> None:
        """Once nobody near has a goal left, so that nobody is pushed to and fro."""
        table, grid, agent = self._travellers.table, draft.grid(slot), int(draft.world.ids[slot])
        gaps = np.abs(places_of(grid, draft.cells) - places_of(grid, draft.cells[slot])).max(axis=1)
        if ((table[:, ROLE] >= SEEKING) & (gaps <= NEAR_CELLS)).any():
            table[slot, RECORD_TICK] = tick
            return
        table[slot, ROLE], table[slot, END] = RESTING, table[slot, FIRST]
        way = cells_of(grid, draft.way(grid, draft.cells[slot], draft.homes[slot]))
        rivals = draft.phase != UNPLANNED
        rivals[slot] = False
        is_taken = np.isin(
            footprints(grid, draft.homes[slot]), draft.covered(grid, rivals, draft.homes)
        )
        if len(way) and grid.standable[way[-1]] and not is_taken.any():
            alike = self._alike(draft, slot)
            alike = alike[(draft.phase[alike] != UNPLANNED) & (table[alike, ROLE] <= RETURNING)]
            alike = alike[gaps[alike] <= len(way) + MARGINS_CELLS[-1]]
            targets = dict(zip(alike.tolist(), draft.homes[alike, None], strict=True))
            if grid.size == 1 and untangle(
                draft, grid, targets, draft.outcome_of_pushed, around=way
            ):
                return
            is_first_time = agent not in self._has_pushed
            self._has_pushed.add(agent)
            if is_first_time and draft.world.sizes.max() > 1 and self._clear(draft, slot, way):
                return
        is_owed = draft.phase[slot] == FINISHING or agent in self.arrived
        orders = draft.world.agents["order"]
        if (
            is_owed
            and (orders == orders[slot]).sum() > 1
            and self._reopened[agent] < MOST_REOPENINGS
        ):
            self._reopened[agent] += 1
            draft.conclude(slot, commands.UNDER_WAY)  # any place in its group will do
        elif is_owed:
            self._strand(draft, slot, DISPLACED)
        else:
            draft.conclude(slot, commands.SHORT if draft.phase[slot] == STUCK else commands.SETTLED)


def _hop_end(draft: ProposalBuilder, slot: int, cells: Ints, row: int) -> int:
    """The first empty row beyond those in the way. Where the guide doubles back, its tip."""
    is_kept = draft.blockers(slot, cells[row : row + HOP_ROWS]) != NOBODY
    end, seen = row, {int(cells[row])}
    while end + 1 < row + len(is_kept) and cells[end + 1] not in seen:
        end += 1
        seen.add(int(cells[end]))
        if is_kept[: end - row].any() and not is_kept[end - row]:
            break
    return end
