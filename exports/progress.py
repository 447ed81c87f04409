"""Word of a long job, on standard error."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
VARIABLE = "SKETCHPATH_PROGRESS"  # set by the window's export, which reads shares from stdout


def progress(items: Iterable[T], total: int, job: str) -> Iterator[T]:
    """A bar while the items are gone through, on a terminal only."""
    if os.environ.get(VARIABLE):
        return _with_shares(items, total)
    if not sys.stderr.isatty():
        return iter(items)
    from rich.console import Console
    from rich.progress import track

    return iter(track(items, job, total, console=Console(stderr=True), transient=True))


def _with_shares(items: Iterable[T], total: int) -> Iterator[T]:
    for done, item in enumerate(items):
        if done % max(total // 100, 1) == 0:
            print(done / max(total, 1), flush=True)
        yield item


def tell(text: str) -> None:
    print(f"sketchpath: {text}", file=sys.stderr)
