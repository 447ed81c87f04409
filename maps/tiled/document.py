"""The parts of a Tiled map that say what is blocked. XML is read into the shape that JSON has."""

from pathlib import Path
from typing import Annotated, Any, TypeVar
from xml.etree import ElementTree

import msgspec
from msgspec import Meta, Raw, Struct, field
from msgspec.structs import replace

from sketchpath.maps.rows import check_size
from sketchpath.protocol.documents import explain
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text
from sketchpath.protocol.values import Index, Real

T = TypeVar("T")
Pixels = Annotated[float, Meta(ge=1, le=1e6)]
LAYER_TYPES = {"layer": "tilelayer"} | {tag: tag for tag in ("objectgroup", "group", "imagelayer")}
MOST_NESTING = 64


class Corner(Struct):
    x: Real
    y: Real


class Marked(Struct, kw_only=True):
    """What can have a class and custom properties."""

    properties: Any = None
    type: str = ""
    class_: str = field(default="", name="class")

    @property
    def class_name(self) -> str:
        """Tiled has called it by both names."""
        return self.class_ or self.type

    def values(self) -> dict[str, Any]:
        """Its properties. Before Tiled 1.2, JSON had them in this form and not as a list."""
        if isinstance(self.properties, list):
            listed = (each for each in self.properties if isinstance(each, dict))
            return {str(each.get("name")): each.get("value", "") for each in listed}
        return self.properties if isinstance(self.properties, dict) else {}


class Shape(Marked):
    """What Tiled calls an object."""

    name: str = ""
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

    @property
    def covers_ground(self) -> bool:
        """Points and text are only markers."""
        has_size = self.gid or self.polygon or self.polyline or (self.width and self.height)
        return bool(has_size) and not (self.point or self.text)


class Chunk(Marked):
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
    parallaxx: Real = 1.0
    parallaxy: Real = 1.0
    image: str = ""
    encoding: str = "csv"
    compression: str = ""
    chunks: list[Chunk] = []
    objects: list[Shape] = []
    layers: list["Layer"] = []


class Tile(Marked):
    """What a tileset says of one of its tiles."""

    id: int = 0
    image: str = ""
    imagewidth: Real = 0.0
    imageheight: Real = 0.0
    width: Real = 0.0  # of the part of the picture that is used
    height: Real = 0.0
    objectgroup: Layer | None = None  # its collision shapes


class Tileset(Struct):
    firstgid: int = 1
    source: str = ""
    image: str = ""
    tilewidth: Real = 0.0
    tileheight: Real = 0.0
    tileoffset: Corner | None = None
    objectalignment: str = "unspecified"
    tilerendersize: str = "tile"
    tiles: list[Tile] | dict[int, Tile] = []  # before Tiled 1.2, by their ids
    tileproperties: dict[int, Any] = {}  # before Tiled 1.2

    def listed_tiles(self) -> list[Tile]:
        if isinstance(self.tiles, list) and not self.tileproperties:
            return self.tiles
        by_id = self.tiles if isinstance(self.tiles, dict) else {}
        return [
            replace(by_id.get(n, Tile()), id=n, properties=self.tileproperties.get(n))
            for n in by_id.keys() | self.tileproperties.keys()
        ]


class TiledDocument(Struct):
    width: int
    height: int
    tilewidth: Pixels
    tileheight: Pixels
    layers: list[Layer]
    orientation: str = "orthogonal"
    infinite: bool = False
    staggeraxis: str = "y"
    staggerindex: str = "odd"
    hexsidelength: Annotated[float, Meta(ge=0, le=1e6)] = 0.0
    tilesets: list[Any] = []  # each is checked alone, since a map can do without one


class ObjectTemplate(Struct):
    object: Shape
    tileset: Any = None


def from_json(text: str, path: Path, into: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=into, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{path}: {explain(str(error), into)}") from None


def from_xml(text: str, path: Path) -> TiledDocument:
    root = _root(text, path, "map")
    tilesets = [_tileset(tileset) for tileset in root.findall("tileset")]
    parts = {"layers": _layers(root, path, 0), "tilesets": tilesets}
    return converted(root.attrib | parts, TiledDocument, path)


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


def read_template(path: Path) -> ObjectTemplate:
    text = read_text(path)
    if text.lstrip().startswith("{"):
        return from_json(text, path, ObjectTemplate)
    readers, root = {"object": _shape, "tileset": _tileset}, _root(text, path, "template")
    parts = {each.tag: readers[each.tag](each) for each in root if each.tag in readers}
    return converted(parts, ObjectTemplate, path)


def read_tileset(path: Path) -> Tileset:
    text = read_text(path)
    if text.lstrip().startswith("{"):
        return from_json(text, path, Tileset)
    return converted(_tileset(_root(text, path, "tileset")), Tileset, path)


def converted(document: Any, into: type[T], path: Path) -> T:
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
            **_marked(element),
            "type": LAYER_TYPES[element.tag],
            "layers": _layers(element, path, depth + 1),
            "objects": [_shape(shape) for shape in element.findall("object")],
        }
        if (data := element.find("data")) is not None:
            chunks = [{**chunk.attrib, "data": _tiles(chunk)} for chunk in data.findall("chunk")]
            layer |= {**data.attrib, "data": _tiles(data), "chunks": chunks}
        layers.append(layer)
    return layers


def _marked(element: ElementTree.Element) -> dict[str, Any]:
    """Its attributes, its properties and its picture."""
    found: dict[str, Any] = dict(element.attrib)
    if properties := element.findall("properties/property"):
        found["properties"] = {p.get("name", ""): p.get("value", p.text or "") for p in properties}
    if (image := element.find("image")) is not None:
        found["image"] = image.get("source", "")
        found |= {f"image{side}": image.get(side, 0) for side in ("width", "height")}
    return found


def _tileset(element: ElementTree.Element) -> dict[str, Any]:
    tiles = [
        _marked(tile) | {"objectgroup": {"objects": [*map(_shape, tile.findall("*/object"))]}}
        for tile in element.findall("tile")
    ]
    offsets = ({"x": 0, "y": 0, **each.attrib} for each in element.findall("tileoffset"))
    return _marked(element) | {"tiles": tiles, "tileoffset": next(offsets, None)}


def _tiles(element: ElementTree.Element) -> Raw:
    listed = ",".join(tile.get("gid", "0") for tile in element.findall("tile"))
    return Raw((listed or element.text or "").encode())


def _shape(element: ElementTree.Element) -> dict[str, Any]:
    shape: dict[str, Any] = _marked(element)
    for child in element:
        if child.tag in ("polygon", "polyline"):
            pairs = (pair.split(",") for pair in child.get("points", "").split())
            shape[child.tag] = [dict(zip("xy", pair, strict=False)) for pair in pairs]
        elif child.tag in ("ellipse", "capsule", "point", "text"):
            shape[child.tag] = True
    return shape
