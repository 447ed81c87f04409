"""Files of drawings: JSON Lines, each with `strokes` of [x, y, ...] and perhaps a `label`.

Quick, Draw!'s simplified format, with `drawing` and `word`, is read too.
"""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.documents import explain
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text
from sketchpath.protocol.values import Wire

Number = Annotated[float, Meta(ge=-1e15, le=1e15)]


class _Line(Wire, frozen=True):
    strokes: list[list[Annotated[list[Number], Meta(min_length=2)]]] = []
    label: str | None = None
    drawing: list[Annotated[list[list[Number]], Meta(min_length=2)]] = []
    word: str | None = None


def read_drawings(path: Path, labelled: bool = False) -> list[tuple[str, list[Floats]]]:
    """Each drawing's label, or "", and its strokes."""
    found, decoder = [], msgspec.json.Decoder(_Line)
    for number, text in enumerate(read_text(path).split("\n"), start=1):
        if not text.strip():
            continue
        where = f"{path}: line {number}"
        try:
            line = decoder.decode(text)
        except msgspec.ValidationError as error:
            raise BadInput(f"{where}: {explain(str(error), _Line)}") from None
        except (msgspec.DecodeError, RecursionError):
            raise BadInput(f"{where}: not valid JSON; each line must hold one drawing") from None
        if any(len(stroke[0]) != len(stroke[1]) for stroke in line.drawing):
            raise BadInput(f"{where}: a stroke has not as many x as y")
        strokes = [np.array([point[:2] for point in stroke]) for stroke in line.strokes if stroke]
        strokes += [np.column_stack(stroke[:2]) for stroke in line.drawing if stroke[0]]
        if not strokes:
            raise BadInput(f"{where}: the drawing has no points under the key 'strokes'")
        if not (label := line.label or line.word or "") and labelled:
            raise BadInput(f"{where}: a template needs a 'label'")
        found.append((label, strokes))
    return found
