"""Searches that pause now and then, so that no frame has to wait for one."""

import copy
from collections.abc import Generator
from typing import Generic, TypeAlias, TypeVar

T = TypeVar("T")
Sliced: TypeAlias = Generator[int, None, T]  # yields the planner's units of work, as it does them


def finish(search: Sliced[T]) -> tuple[T, int]:
    """Its result without a pause, and the work that it took."""
    work = 0
    while True:
        try:
            work += next(search)
        except StopIteration as stop:
            return stop.value, work


class Resumable(Generic[T]):
    """A sliced search that a world's snapshot can copy, which a generator is not.

    The search must read nothing that changes. Copies then share it, and each keeps only its own
    place among the slices.
    """

    def __init__(self, search: Sliced[T]) -> None:
        self._search, self._place = search, 0
        self._works: list[int] = []
        self._results: list[T] = []

    def __deepcopy__(self, memo: object) -> "Resumable[T]":
        return copy.copy(self)

    def step(self) -> int | None:
        """The work of the next slice, or None if it has ended."""
        if self._place == len(self._works) and not self._results:
            try:
                self._works.append(next(self._search))
            except StopIteration as stop:
                self._results.append(stop.value)
        if self._place == len(self._works):
            return None
        self._place += 1
        return self._works[self._place - 1]

    @property
    def result(self) -> T:
        return self._results[0]
