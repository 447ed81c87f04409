"""Searches that pause now and then, so that no frame has to wait for one."""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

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
