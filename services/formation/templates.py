"""Named drawings: those that are shipped, and the user's own, a file each in the data folder."""

import math
import zlib
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.documents import convert, explain, parse_json
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text, write_atomically
from sketchpath.protocol.limits import MAX_STROKES
from sketchpath.protocol.values import Name, Point, Real, Value
from sketchpath.services.common.runtime.home import home_folder
from sketchpath.services.common.strokes.continuity import resample

FORMAT = 1
MOST_POINTS = 256  # of a stroke that is kept
Strokes = Annotated[
    list[Annotated[list[Point], Meta(min_length=1)]], Meta(min_length=1, max_length=MAX_STROKES)
]


class TemplateVariant(Value, frozen=True):
    """Another drawing that calls the template up, turned clockwise by so much."""

    strokes: Strokes
    turn_degrees: Real = 0.0


class Template(Value, frozen=True):
    """y points down. With `fronts`, it marches top first, or by the nearest of so many sides."""

    name: Name
    strokes: Strokes
    children: list[TemplateVariant] = []
    fronts: Annotated[int, Meta(ge=0, le=360)] = 0
    format: int = FORMAT


def templates_folder() -> Path:
    return home_folder() / "templates"


def read_templates(folder: Path) -> tuple[dict[str, Template], list[str]]:
    """The shipped ones with the user's over them, and a complaint for each file that is bad."""
    found, complaints = {template.name: template for template in shipped()}, []
    for path in sorted([*folder.glob("*.json"), *folder.glob("*.png")], key=_pictures_first):
        try:
            template = read_template(path)
            found[template.name] = template
        except BadInput as error:
            complaints.append(str(error))
    return found, complaints


def read_template(path: Path) -> Template:
    if path.suffix.lower() == ".png":
        from sketchpath.services.formation.silhouettes import outlines_in

        return Template(path.stem[:64], listed(outlines_in(path)))
    return convert(parse_json(read_text(path), path), Template, path, FORMAT)


def save(folder: Path, name: str, strokes: list[Floats]) -> Template:
    """As a new template, or as a child of the one that has the name. Raises BadInput."""
    path = file_of(folder, name)
    parent = read_template(path) if path.exists() else read_templates(folder)[0].get(name)
    try:
        template = msgspec.convert({"name": name, "strokes": listed(strokes)}, Template)
    except msgspec.ValidationError as error:
        raise BadInput(f"{path}: {explain(str(error), Template)}") from None
    if parent:
        children = [*parent.children, TemplateVariant(template.strokes)]
        template = msgspec.structs.replace(parent, children=children)
    with write_atomically(path) as file:
        file.write(msgspec.json.encode(template) + b"\n")
    return template


def file_of(folder: Path, name: str) -> Path:
    """Any text can be a name, and "h" and "H" get a file each on every file system."""
    plain = "".join(c if c.isascii() and c.isalnum() else "_" for c in name)
    return folder / f"{plain}-{zlib.crc32(name.encode(errors='replace')):08x}.json"


def listed(strokes: list[Floats]) -> list[list[Point]]:
    thinned = [resample(s, MOST_POINTS) if len(s) > MOST_POINTS else s for s in strokes]
    return [[(x, y) for x, y in stroke.round(3).tolist()] for stroke in thinned]


def arrays(strokes: list[list[Point]]) -> list[Floats]:
    return [np.array(stroke, np.float64) for stroke in strokes]


def rotated(points: Floats, radians: float) -> Floats:
    cos, sin = math.cos(radians), math.sin(radians)
    return np.asarray(points @ [[cos, sin], [-sin, cos]])


def shipped() -> list[Template]:
    def polygon(corners: int, step: int = 1, inner: float = 1.0) -> list[Point]:
        turns = [(k * step * math.tau / corners, inner if k % 2 else 1) for k in range(corners)]
        points = [(radius * math.sin(turn), -radius * math.cos(turn)) for turn, radius in turns]
        return [*points, points[0]]

    def path(*numbers: float) -> list[Point]:
        return list(zip(numbers[::2], numbers[1::2], strict=True))

    arrow = [path(0, -10, 7, -2, 2.5, -2, 2.5, 10, -2.5, 10, -2.5, -2, -7, -2, 0, -10)]
    stick = [path(0, 10, 0, -10), path(-5, -4, 0, -10, 5, -4)]
    arrows = [
        TemplateVariant(
            listed([rotated(stroke, math.radians(turn)) for stroke in arrays(strokes)]), turn
        )
        for strokes in (arrow, stick)
        for turn in (0, 90, 180, 270)
    ]
    caret = TemplateVariant([path(-10, 7, 0, -7, 10, 7)])
    return [
        Template("circle", [polygon(96)], fronts=360),
        Template("square", [path(-1, -1, 1, -1, 1, 1, -1, 1, -1, -1)], fronts=4),
        Template("wedge", [path(0, -8, 10, 8, -10, 8, 0, -8)], [caret], fronts=1),
        Template("line", [path(-1, 0, 1, 0)], fronts=2),
        Template("column", [path(0, -1, 0, 1)], fronts=2),
        Template("arrow", arrow, arrows[1:], fronts=1),
        Template(
            "star", [polygon(10, inner=0.42)], [TemplateVariant([polygon(5, step=2)])], fronts=5
        ),
    ]


def _pictures_first(path: Path) -> tuple[bool, str]:
    """A picture that has been given a child is kept as JSON too, and that counts."""
    return path.suffix == ".json", path.name
