"""The searches of one stall, which may take many batches.

A resolution begins again from its top after each search that paused. The attempts that have failed
are then passed over: every move can be taken back, so what others did meanwhile cannot have made
them possible. A solution, though, may have been outdated, and is then searched for again.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.services.planner.conflicts.deadlock import Jam, Solution, searches_for
from sketchpath.services.planner.jam.slices import Resumable
from sketchpath.services.planner.proposal import ProposalBuilder

MOST_OUTDATED = 3  # then a search that has found a solution so often runs without a pause


class PausedError(Exception):
    """The batch is spent, and a search is under way."""


class _Search(NamedTuple):
    name: str
    window: int
    targets: dict[int, list[int]]  # by id
    slices: Resumable[Solution | None]


class Attempts:
    def __init__(self) -> None:
        self.outdated = 0
        self._failed: dict[str, int] = {}  # by name, the windows in which it has
        self._search: _Search | None = None

    def go_on(self, draft: ProposalBuilder, may_pause: bool = True) -> None:
        """With the search that is under way, if there is one, to its end."""
        while self._search and (work := self._search.slices.step()) is not None:
            draft.spend(work)
            if may_pause and draft.is_spent:
                raise PausedError
        if self._search and self._search.slices.result is None:
            self._failed[self._search.name], self._search = self._search.window + 1, None

    def has_begun(self, name: str) -> bool:
        return name in self._failed

    def forget(self, *names: str) -> None:
        for name in names:
            self._failed.pop(name, None)

    def untangle(self, draft: ProposalBuilder, slot: int, name: str, jam: Jam) -> bool:
        """Whether the jam was solved. Its moves are then in the draft."""
        targets = {int(draft.world.ids[each]): jam.targets[each].tolist() for each in jam.targets}
        if self._search and self._search.name == name:
            found, solution, self._search = self._search, self._search.slices.result, None
            assert solution is not None
            involved = np.array(list(jam.targets))
            if found.targets == targets and solution.still_fits(draft, involved, slot):
                solution.walk(draft, draft.outcome_of_pushed)
                return True
            self.outdated += 1
        for window, slices in searches_for(draft, slot, jam, self._failed.setdefault(name, 0)):
            self.outdated += self._search is not None
            self._search = _Search(name, window, targets, Resumable(slices))
            self.go_on(draft, may_pause=self.outdated < MOST_OUTDATED)
            if self._search and (solution := self._search.slices.result):
                self._search = None
                solution.walk(draft, draft.outcome_of_pushed)
                return True
        self._failed[name] = len(jam.margins)
        return False
