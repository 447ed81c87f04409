"""Word of a long job, on standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], total: int, job: str) -> Iterator[T]:
    """A bar while the items are gone through, on a terminal only."""
    if not sys.stderr.isatty():
        return iter(items)
    from rich.console import Console
    from rich.progress import track

    return iter(track(items, job, total, console=Console(stderr=True), transient=True))


def tell(text: str) -> None:
    print(f"sketchpath: {text}", file=sys.stderr)
