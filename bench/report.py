"""How a benchmark finds its data and prints its figures."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.markup import escape
from rich.table import Table


@dataclass(frozen=True)
class Figure:
    what: str
    measured: str
    baseline: str = ""
    target: str = ""
    met: bool | None = None


def report(title: str, figures: Iterable[Figure]) -> None:
    table = Table("", "measured", "baseline", "target", "met", title=title, title_justify="left")
    for figure in figures:
        verdict = {None: "", True: "yes", False: "NO"}[figure.met]
        cells = figure.what, figure.measured, figure.baseline, figure.target, verdict
        table.add_row(*map(escape, cells))
    Console(width=140).print(table)


def find_data(name: str) -> Path | None:
    """A public file under SKETCHPATH_DATA; says what is skipped if it is not there."""
    folder = os.environ.get("SKETCHPATH_DATA")
    if folder and (path := Path(folder) / name).exists():
        return path.resolve()
    print(f"skipped: needs {name} under SKETCHPATH_DATA")
    return None
