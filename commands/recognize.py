"""`sketchpath recognize`: name each drawing after the nearest template."""

import json
import time
from pathlib import Path
from typing import Annotated

import typer

from sketchpath.protocol.errors import BadInput


def recognize(
    drawings: Annotated[Path, typer.Argument(help="JSON Lines, each with `strokes`.")],
    templates: Annotated[
        Path | None,
        typer.Option(help="The same, each with a `label`. By default, your own and those shipped."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
) -> None:
    """Recognise drawings. One that is like no template gets no label."""
    from sketchpath.services.formation.drawings_file import read_drawings
    from sketchpath.services.formation.library import Library
    from sketchpath.services.formation.recogniser import Recogniser
    from sketchpath.services.formation.templates import templates_folder

    asked = [strokes for _, strokes in read_drawings(drawings)]
    known = read_drawings(templates, labelled=True) if templates else []
    if templates and not known:
        raise BadInput(f"{templates}: holds no template")
    began = time.perf_counter()
    if known:
        matches = map(Recogniser([strokes for _, strokes in known]).match, asked)
        found = [(known[m.index][0] if m.is_good else None, m.score) for m in matches]
    else:
        recalls = map(Library(templates_folder()).recall, asked)
        found = [(r.template.name if r.is_good else None, r.score) for r in recalls]
    seconds = round(time.perf_counter() - began, 6)
    if as_json:
        labels, scores = [label for label, _ in found], [round(score, 3) for _, score in found]
        print(json.dumps({"labels": labels, "scores": scores, "seconds": seconds}))
        return
    for label, score in found:
        print(f"{score:4.0%}  {json.dumps(label, ensure_ascii=False) if label else 'no match'}")
