"""A proposal in the making. Its steps stand in the reservation table until it is closed."""

from collections import defaultdict

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Bools, Ints, Longs, pack_ints
from sketchpath.protocol.plans import ARRIVE, COLUMNS, DEPART, PROGRESS, X, Y, Z
from sketchpath.protocol.state import FINISHING, IDLE, STUCK, UNPLANNED
from sketchpath.protocol.values import Event, Point
from sketchpath.services.common.jit.kernels import entry
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.grid import Grid, climb_cells, footprints, pace_of, step_ticks
from sketchpath.services.common.world.intervals import NOBODY, OWNER, UNTIL, Intervals
from sketchpath.services.common.world.reservations import Body, covered, takes_after
from sketchpath.services.common.world.state import WorldState

NO_STEPS = np.zeros((0, COLUMNS), np.int32)
WORK_PER_EXTENSION = 300  # work is counted in expansions of the search, or what takes as long
MOST_STEPS = 200_000  # well within a frame of the bus
PHASE_AFTER = {commands.UNDER_WAY: UNPLANNED, commands.SETTLED: FINISHING, commands.SHORT: STUCK}


class ProposalBuilder:
    """`cells`, `progress`, `phase` and `homes` are by slot, as they will be if it is accepted."""

    def __init__(self, world: WorldState, start_tick: int, budget: int) -> None:
        self.world, self.start_tick = world, start_tick
        self.work = 0
        self.cells, self.homes = world.resting_cells(), world.home_cells()
        self.phase = world.agents["phase"].copy()
        self._budget, self._step_count = budget, 0
        self._last = world.plans.last_rows()
        self.progress = self._last[:, PROGRESS]
        self._steps: dict[int, list[Ints]] = {}
        self._outcomes: dict[int, int] = {}
        self._reports: dict[tuple[str, str, Point | None], list[int]] = defaultdict(list)

    @property
    def is_spent(self) -> bool:
        return self.work >= self._budget or self._step_count >= MOST_STEPS

    @property
    def is_empty(self) -> bool:
        return not self._steps

    @property
    def extended(self) -> list[int]:
        return list(self._steps)

    def grid(self, slot: int) -> Grid:
        return self.world.ground.grid(self.world.kind_list[self.world.agents["kind"][slot]])

    def ready_tick(self, slot: int) -> int:
        """When the agent's next step can start."""
        return max(self.start_tick, int(self._last[slot, ARRIVE]))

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

    def add(self, slot: int, steps: Ints, outcome: int) -> None:
        """The steps must fit the reservations."""
        slot = int(slot)
        if len(steps):
            plan = np.concatenate([self._last[slot : slot + 1], steps])
            if not self.world.reservations.extend(self.world.body(slot), plan):
                raise RuntimeError(f"the steps found for agent {self.world.ids[slot]} do not fit")
            self._last[slot] = steps[-1]
            self.cells[slot] = steps[-1, Y] * self.world.terrain.width + steps[-1, X]
        self._steps.setdefault(slot, []).append(steps)
        if outcome != commands.ASIDE or slot not in self._outcomes:
            self._outcomes[slot] = outcome
        if outcome >= commands.SETTLED:
            self.homes[slot] = self.cells[slot]
        elif self._outcomes[slot] >= commands.SETTLED:
            # An extension has one outcome, and that one would make the wrong cell its home.
            self._outcomes[slot] = outcome = commands.UNDER_WAY
            self.homes[slot] = self.world.home_cells()[slot]
        if outcome in PHASE_AFTER and self.phase[slot] != IDLE:
            self.phase[slot] = PHASE_AFTER[outcome]
        self.work += WORK_PER_EXTENSION + len(steps)
        self._step_count += len(steps)

    def note_progress(self, slot: int, progress: int) -> None:
        """Have the agent's latest step, if this draft gave it one, stand for this progress."""
        if steps := [part for part in self._steps.get(slot, []) if len(part)]:
            steps[-1][-1, PROGRESS] = self.progress[slot] = progress

    def walk(self, slot: int, cells: Ints, not_before: int = 0, pace: float = 0.0) -> Ints:
        """Steps along these cells, each once all who are to use its target have done so.

        This needs no search and cannot fail, provided that nobody rests on them.
        """
        grid, world = self.grid(slot), self.world
        pace = pace or pace_of(world.kind_of(slot).speed)
        steps = np.empty((len(cells), COLUMNS), np.int32)
        steps[:, PROGRESS] = self.progress[slot]
        way = np.concatenate([self.cells[slot : slot + 1], cells]).astype(np.int32)
        tick = max(self.ready_tick(slot), int(not_before))
        _time(grid, world.reservations.table, world.body(slot), pace, tick, way, steps)
        return steps

    def report(self, event: str, slots: ArrayLike, reason: str, at: Point | None = None) -> None:
        self._reports[event, reason, at] += self.world.ids[np.asarray(slots)].tolist()

    def close(self) -> commands.Propose | None:
        """Take the steps out of the table again: they count once the journal has them."""
        world, table = self.world, self.world.reservations
        steps = {slot: np.concatenate(parts) for slot, parts in self._steps.items()}
        for slot, added in steps.items():
            table.vacate(world.body(slot), np.concatenate([world.rest(slot), added]))
        for slot in steps:
            table.occupy(world.body(slot), world.rest(slot))
        if not steps:
            return None
        heads = [
            (world.ids[slot], world.agents["revision"][slot], self._outcomes[slot], len(added))
            for slot, added in steps.items()
        ]
        reports = [
            Event(event, agents, reason=reason, at=at)
            for (event, reason, at), agents in self._reports.items()
        ]
        rows = np.concatenate(list(steps.values()))
        return commands.Propose(pack_ints(heads), pack_ints(rows), reports)


@entry
def _time(
    grid: Grid, table: Intervals, body: Body, pace: float, tick: int, way: Ints, steps: Ints
) -> None:
    for row in range(len(steps)):
        source, target = way[row] + 0, way[row + 1] + 0
        ticks = step_ticks(pace, row - row, climb_cells(grid, source, target))
        for part in range(body.size * body.size):
            cell = covered(body, target, part)
            for span in range(
                intervals.first_after(table, cell, tick), intervals.end_of(table, cell)
            ):
                if table.spans[span, OWNER] != body.owner:
                    tick = max(tick, table.spans[span, UNTIL] - takes_after(ticks))
        steps[row, DEPART], steps[row, ARRIVE] = tick, tick + ticks
        steps[row, X], steps[row, Y] = target % grid.width, target // grid.width
        steps[row, Z] = grid.z[target]
        tick += ticks
