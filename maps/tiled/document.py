"""The parts of a Tiled map that say what is blocked. XML is read into the shape that JSON has."""

from pathlib import Path
from typing import Annotated, Any, TypeVar
from xml.etree import ElementTree

import msgspec
from msgspec import Meta, Raw, Struct

from sketchpath.maps.rows import check_size
from sketchpath.protocol.documents import explain
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text
from sketchpath.protocol.values import Index, Real

T = TypeVar("T")
Pixels = Annotated[float, Meta(ge=1, le=1e6)]
LAYER_TYPES = {"layer": "tilelayer", "objectgroup": "objectgroup", "group": "group"}
MOST_NESTING = 64


class Corner(Struct):
    x: Real
    y: Real


class Shape(Struct):
    """What Tiled calls an object."""

    x: Real = 0.0
    y: Real = 0.0
    width: Real = 0.0
    height: Real = 0.0
    rotation: Real = 0.0
    gid: int = 0
    ellipse: bool = False
    capsule: bool = False
    point: bool = False
    text: Any = None
    polygon: list[Corner] | None = None
    polyline: list[Corner] | None = None
    template: str = ""


class Chunk(Struct):
    x: Index = 0
    y: Index = 0
    width: Index = 0
    height: Index = 0
    data: Raw = Raw()  # left unparsed until its layer is wanted


class Layer(Chunk):
    name: str = ""
    type: str = "tilelayer"
    offsetx: Real = 0.0
    offsety: Real = 0.0
    encoding: str = "csv"
    compression: str = ""
    chunks: list[Chunk] = []
    objects: list[Shape] = []
    layers: list["Layer"] = []


class TiledDocument(Struct):
    width: int
    height: int
    tilewidth: Pixels
    tileheight: Pixels
    layers: list[Layer]
    orientation: str = "orthogonal"
    infinite: bool = False


class ObjectTemplate(Struct):
    object: Shape


def from_json(text: str, path: Path, into: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=into, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{path}: {explain(str(error), into)}") from None


def from_xml(text: str, path: Path) -> TiledDocument:
    root = _root(text, path, "map")
    return _converted(root.attrib | {"layers": _layers(root, path, 0)}, TiledDocument, path)


def check_xml_head(head: str, path: Path) -> None:
    """Refuses a map that is too large by its first lines alone."""
    parser: Any = ElementTree.XMLPullParser(["start"])
    try:
        parser.feed(_without_entities(head, path))
        _, root = next(parser.read_events())
        width, height = int(root.get("width", "")), int(root.get("height", ""))
    except BadInput:
        raise
    except (ElementTree.ParseError, StopIteration, ValueError):
        return  # reading all of it will name the cause
    if root.get("infinite", "0") == "0":
        check_size(width, height, f"{path}: at <map>")


def read_template(path: Path) -> Shape:
    text = read_text(path)
    if text.lstrip().startswith("{"):
        return from_json(text, path, ObjectTemplate).object
    shapes = [_shape(shape) for shape in _root(text, path, "template").findall("object")]
    return _converted({"object": shapes[0]} if shapes else {}, ObjectTemplate, path).object


def _converted(document: dict[str, Any], into: type[T], path: Path) -> T:
    try:
        return msgspec.convert(document, into, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(f"{path}: {explain(str(error), into)}") from None


def _without_entities(text: str, path: Path) -> str:
    if "<!ENTITY" in text:
        raise BadInput(f"{path}: declares XML entities, which Tiled never writes")
    return text.lstrip()


def _root(text: str, path: Path, tag: str) -> ElementTree.Element:
    try:
        root = ElementTree.fromstring(_without_entities(text, path))
    except ElementTree.ParseError as error:
        raise BadInput(f"{path}: not valid XML: {error}") from None
    if root.tag != tag:
        raise BadInput(f"{path}: expected Tiled's <{tag}>, found <{root.tag[:40]}>")
    return root


def _layers(parent: ElementTree.Element, path: Path, depth: int) -> list[dict[str, Any]]:
    if depth > MOST_NESTING:
        raise BadInput(f"{path}: groups of layers are nested more than {MOST_NESTING} deep")
    layers = []
    for element in parent:
        if element.tag not in LAYER_TYPES:
            continue
        layer: dict[str, Any] = {
            **element.attrib,
            "type": LAYER_TYPES[element.tag],
            "layers": _layers(element, path, depth + 1),
            "objects": [_shape(shape) for shape in element.findall("object")],
        }
        if (data := element.find("data")) is not None:
            chunks = [{**chunk.attrib, "data": _tiles(chunk)} for chunk in data.findall("chunk")]
            layer |= {**data.attrib, "data": _tiles(data), "chunks": chunks}
        layers.append(layer)
    return layers


def _tiles(element: ElementTree.Element) -> Raw:
    listed = ",".join(tile.get("gid", "0") for tile in element.findall("tile"))
    return Raw((listed or element.text or "").encode())


def _shape(element: ElementTree.Element) -> dict[str, Any]:
    shape: dict[str, Any] = dict(element.attrib)
    for child in element:
        if child.tag in ("polygon", "polyline"):
            pairs = (pair.split(",") for pair in child.get("points", "").split())
            shape[child.tag] = [dict(zip("xy", pair, strict=False)) for pair in pairs]
        elif child.tag in ("ellipse", "capsule", "point", "text"):
            shape[child.tag] = True
    return shape
