"""Which files a job has read.

Readers note each file as they open it, so a job need not know which files a format refers to.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_LISTS: ContextVar[tuple[list[Path], ...]] = ContextVar("inputs", default=())


def note_input(path: Path) -> None:
    for inputs in _LISTS.get():
        inputs.append(path)


@contextmanager
def noting_inputs() -> Iterator[list[Path]]:
    """The list gets every file that is read within the block."""
    token = _LISTS.set((*_LISTS.get(), inputs := list[Path]()))
    try:
        yield inputs
    finally:
        _LISTS.reset(token)


def names_of(inputs: Iterable[Path]) -> list[str]:
    """Whole paths, as they are kept with a run, for the commands that later work on it."""
    whole = (os.path.realpath(path).encode(errors="replace").decode() for path in inputs)
    return sorted(set(filter(os.path.isfile, whole)))
