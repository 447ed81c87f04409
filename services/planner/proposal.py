"""A proposal in the making. Its steps stand in the reservation table until it is closed."""

from collections import defaultdict
from contextlib import AbstractContextManager

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Bools, Ints, Longs, pack_ints
from sketchpath.protocol.plans import ARRIVE, COLUMNS, PROGRESS, X, Y
from sketchpath.protocol.state import UNPLANNED
from sketchpath.protocol.values import TICKS_PER_SECOND, Event, Point
from sketchpath.services.common.world.grid import Grid, footprints, pace_of
from sketchpath.services.common.world.intervals import FOREVER, NOBODY
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.common.world.teams import yielding_to
from sketchpath.services.planner.guides.shortest import way_between
from sketchpath.services.planner.ledger import (
    CELL,
    EARLIEST,
    HOME,
    MOST_STEPS,
    NO_OUTCOME,
    OLD_HOME,
    ORDER,
    OUTCOME,
    PHASE,
    STEPS,
    WORK,
    Ledger,
    conclude_all,
    walk_along,
)
from sketchpath.services.planner.search.extension import extend_along
from sketchpath.services.planner.search.sipp import (
    AIM_X,
    AIM_Y,
    FURTHEST_ROW,
    PLANNED_COLUMNS,
    TAG,
    Query,
)
from sketchpath.services.planner.workspace import LONGEST_EXTENSION_ROWS, SearchWorkspace

STANDING_TICKS = 2 * TICKS_PER_SECOND  # one that comes to rest so soon counts as standing there
WORK_PER_CALL = 60  # of a kernel, from Python
CHECKS_PER_ROW, SPARE_CHECKS = 60, 3000


class ProposalBuilder:
    """`cells`, `progress`, `phase` and `homes` are by slot, as they will be if it is accepted."""

    def __init__(
        self, world: WorldState, workspace: SearchWorkspace, start_tick: int, budget: int
    ) -> None:
        self.world, self.workspace, self.finder = world, workspace, workspace.finder
        self.start_tick, self.budget = start_tick, budget
        count, ends = len(world.ids), world.plans.end - 1
        self.last = np.empty((count, PLANNED_COLUMNS), np.int32)
        self.last[:, :COLUMNS] = world.plans.rows.take(ends, axis=0)
        self.last[:, AIM_X : AIM_Y + 1] = world.plans.aims.take(ends, axis=0)
        agents = np.empty((OLD_HOME + 1, count), np.int32)
        agents[CELL] = self.last[:, Y] * world.terrain.width + self.last[:, X]
        agents[HOME] = agents[OLD_HOME] = world.home_cells()
        agents[PHASE], agents[ORDER] = world.agents["phase"], world.agents["order"]
        agents[EARLIEST], agents[OUTCOME] = world.agents["earliest"], NO_OUTCOME
        self.cells, self.homes, self.phase = agents[CELL], agents[HOME], agents[PHASE]
        self.progress = self.last[:, PROGRESS]
        counts = np.array([0, 0, start_tick], np.int64)
        self.ledger = Ledger(world.footprints, self.last, agents, workspace.steps, counts)
        self.latest_row = 0  # of the guide, where `follow` left its agent
        self.cuts: list[int] = []  # the ids of agents that are to be planned again
        self._reports: dict[tuple[str, str, Point | None], list[int]] = defaultdict(list)

    @property
    def work(self) -> int:
        return int(self.ledger.counts[WORK])

    def spend(self, work: int) -> None:
        self.ledger.counts[WORK] += work

    @property
    def is_spent(self) -> bool:
        counts = self.ledger.counts
        return bool(counts[WORK] >= self.budget or counts[STEPS] >= MOST_STEPS)

    @property
    def has_conclusions(self) -> bool:
        """If so, pushing waits a batch: one extension cannot both settle and make way."""
        return bool((self.ledger.agents[OUTCOME] >= commands.SETTLED).any())

    def grid(self, slot: int) -> Grid:
        return self.world.ground.grid(self.world.kind_list[self.world.agents["kind"][slot]])

    def yielding(self, mover: int) -> Bools:
        """By slot: who makes way for this agent."""
        found = yielding_to(self.world, int(self.world.agents["team"][mover]))
        found[mover] = True
        return found

    def seen_by(self, movers: Longs, all_stand: bool = False) -> AbstractContextManager[None]:
        """Meanwhile the ground is as these agents of one team see it, with guards as walls.

        A guard is one that stands and will not make way. With `all_stand`, so are those who walk.
        """
        world, cells = self.world, np.zeros(0, np.int32)
        guards = ~self.yielding(int(movers[0]))
        guards[movers] = False
        if guards.any():
            if not all_stand:
                guards &= (self.phase != UNPLANNED) & (
                    self.last[:, ARRIVE] <= self.start_tick + STANDING_TICKS
                )
            corners, sizes = (self.cells + world.layers())[guards], world.footprints.sizes[guards]
            offsets = np.ndindex(*[sizes.max(initial=1)] * 2)
            cells = np.concatenate(
                [corners[sizes > max(x, y)] + y * world.terrain.width + x for y, x in offsets]
            )
        return world.ground.guarding(cells, (int(world.agents["team"][movers[0]]), all_stand))

    def ready_ticks(self, slots: Longs | int) -> Ints:
        """When their next steps can start."""
        earliest = np.maximum(self.ledger.agents[EARLIEST, slots], self.start_tick)
        return np.asarray(np.maximum(earliest, self.last[slots, ARRIVE]))

    def keepers(self, grid: Grid, cells: ArrayLike) -> Longs:
        """The slot of the agent that rests on each cell of this grid's layer, or NOBODY."""
        ids = self.world.reservations.keepers(np.asarray(cells) + grid.layer)
        return np.where(ids == NOBODY, NOBODY, np.searchsorted(self.world.ids, ids))

    def blockers(self, slot: int, cells: ArrayLike) -> Longs:
        """For each cell, another agent that rests where this one would stand, or NOBODY."""
        grid = self.grid(slot)
        keepers = self.keepers(grid, footprints(grid, cells))
        return np.asarray(np.where(keepers == slot, NOBODY, keepers).max(axis=-1))

    def covered(self, grid: Grid, chosen: Bools, cells: Ints) -> Ints:
        """The cells under the chosen agents of this grid's layer, were they on `cells`."""
        world, found = self.world, [np.zeros(0, np.int32)]
        chosen, kinds = chosen & (world.layers() == grid.layer), world.agents["kind"]
        for number in np.unique(kinds[chosen]):
            theirs = world.ground.grid(world.kind_list[number])
            found.append(footprints(theirs, cells[chosen & (kinds == number)]).ravel())
        return np.concatenate(found)

    def way(self, grid: Grid, source: int, target: int, passed: int = 0) -> Ints:
        """A guide along the taut way; empty if there is none. It lasts until the next is made."""
        guide = self.workspace.guide
        count = way_between(grid, self.finder, int(source), int(target), int(passed), guide)
        self.spend(WORK_PER_CALL + int(self.finder.work.seen[0]) // 4)
        return guide[: max(count, 0)]

    @property
    def furthest_row(self) -> int:
        """Of the guide, that the latest search came to."""
        return int(self.workspace.space.memory.counts[FURTHEST_ROW])

    def follow(
        self,
        slot: int,
        guide: Ints,
        pace: float,
        radius: int,
        not_before: int = 0,
        most_ticks: int = FOREVER,
        may_end_short: bool = False,
    ) -> bool:
        """Extend a plan to the end of a guide that begins at its cell, if those at rest allow."""
        self.latest_row = 0
        if len(guide) > LONGEST_EXTENSION_ROWS:
            return False
        grid, table = self.grid(slot), self.world.reservations
        table.make_room((2 * len(guide) + 64) * grid.size**2)
        tick = max(int(self.ready_ticks(slot)), not_before)
        checks = (CHECKS_PER_ROW * len(guide) + SPARE_CHECKS) * max(radius, 1)
        deadline = min(tick + most_ticks, FOREVER)
        query = Query(
            0,
            len(guide) - 1,
            tick,
            float(pace),
            radius,
            checks,
            may_end_short,
            deadline,
        )
        self.spend(WORK_PER_CALL)
        space = self.workspace.space
        self.latest_row, is_found = extend_along(
            grid, table.table, self.ledger, space, int(slot), guide, query
        )
        return is_found

    def walk(self, slot: int, cells: Ints, outcome: int, not_before: int = 0) -> None:
        """Straight steps along cells on which nobody rests. That cannot fail."""
        grid, table, plan = self.grid(slot), self.world.reservations, self.workspace.space.plan
        pace = pace_of(float(self.world.speeds[slot]))
        for first in range(0, len(cells), LONGEST_EXTENSION_ROWS):
            way = np.array(cells[first : first + LONGEST_EXTENSION_ROWS], np.int32)
            table.make_room((len(way) + 1) * grid.size**2)
            walk_along(grid, table.table, self.ledger, int(slot), way, pace, int(not_before), plan)
        self.conclude(slot, outcome)
        self.spend(WORK_PER_CALL)

    def outcome_of_pushed(self, slot: int) -> int:
        """One with a goal goes on to it from there, and any other goes home."""
        order = self.world.orders.get(int(self.ledger.agents[ORDER, slot]))
        has_goal = self.phase[slot] == UNPLANNED or (order is not None and order.leader is not None)
        return commands.UNDER_WAY if has_goal else commands.ASIDE

    def conclude(self, slots: ArrayLike, outcome: int) -> None:
        """Say what these agents have achieved where their plans now end."""
        conclude_all(self.ledger, np.array(slots, np.int64).ravel(), int(outcome))

    def note_progress(self, slot: int, progress: int) -> None:
        """Have the agent's latest step, if this proposal gave it one, stand for this progress."""
        steps = self.ledger.steps[: self.ledger.counts[STEPS]]
        if len(ours := np.flatnonzero(steps[:, TAG] == slot)):
            steps[ours[-1], PROGRESS] = self.progress[slot] = progress

    def report(self, event: str, slots: ArrayLike, reason: str, at: Point | None = None) -> None:
        self._reports[event, reason, at] += self.world.ids[np.ravel(slots)].tolist()

    def close(self) -> commands.Propose | None:
        """Take the steps out of the table again: they count once the journal has them."""
        world, outcomes = self.world, self.ledger.agents[OUTCOME]
        slots = np.flatnonzero(outcomes != NO_OUTCOME)
        if not (len(slots) or self.cuts or self._reports):
            return None
        steps = self.ledger.steps[: self.ledger.counts[STEPS]]
        steps = steps.take(np.argsort(steps[:, TAG], kind="stable"), axis=0)
        counts = np.bincount(steps[:, TAG], minlength=len(outcomes))[slots]
        pieces = world.pieces_of(slots, counts, steps[:, :COLUMNS])
        world.reservations.shorten(world.footprints, pieces)
        heads = world.ids[slots], world.agents["revision"][slots], outcomes[slots], counts
        reports = [
            Event(event, agents, reason=reason, at=at)
            for (event, reason, at), agents in self._reports.items()
        ]
        return commands.Propose(
            pack_ints(np.array(heads).T),
            pack_ints(steps[:, :COLUMNS]),
            reports,
            steps[:, AIM_X : AIM_Y + 1].astype(np.int8).tobytes(),
            pack_ints(self.cuts),
        )
