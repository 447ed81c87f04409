"""Finding a map or scene by path or bundled name, and reading a map by its content."""

import dataclasses
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from sketchpath.maps import floorplan, glest, heightmap, mesh_files, movingai, rasters
from sketchpath.maps.mesh import mesh_terrain
from sketchpath.maps.native import terrain_from_json
from sketchpath.maps.rows import check_size
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol._inputs import names_of
from sketchpath.protocol.documents import parse_json
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import decode_text, read_bytes, read_text
from sketchpath.protocol.sources import MapOptions

BUNDLED = Path(__file__).parent / "bundled"
MAP_SUFFIX, SCENE_SUFFIX = ".terrain", ".json"
AS_IT_IS = MapOptions()
HEIGHT_OPTIONS = {"height_scale", "water_level", "max_slope", "mask"}
MESH_OPTIONS = {"resolution", "max_slope", "water_level", "up"}
OPTIONS = {
    "movingai": set[str](),
    "sketchpath": set[str](),
    "glest": set[str](),
    "height-map": {"read_as", "invert", "resolution", *HEIGHT_OPTIONS},
    "floor-plan": {"read_as", "invert", "resolution", "pixels_per_cell"},
    "ros": {"pixels_per_cell"},
    "tiled": {"collision_layer"},
    **dict.fromkeys(("glb", "gltf", "obj"), MESH_OPTIONS),
}
ROS_KEY = re.compile(r"""^[\s{]*["']?(image|resolution|free_thresh)["']?\s*:""", re.M | re.I)
KNOWN = "MovingAI, Glest, Tiled, ROS YAML, a picture, a mesh, .npy or .terrain"


def locate(name: str, folder: Path = Path(), suffixes: tuple[str, ...] = (MAP_SUFFIX,)) -> Path:
    """The file `name` in `folder`, or else the bundled file of that name."""
    bundled = {
        path.stem: path for suffix in reversed(suffixes) for path in BUNDLED.glob(f"*{suffix}")
    }
    path = folder / name
    try:
        is_folder, exists = path.is_dir(), path.exists()
    except OSError:
        return path  # reading it will name the cause
    if name in bundled and (is_folder or not exists):
        return bundled[name]
    if not exists:
        names = ", ".join(sorted(bundled))
        raise BadInput(f"{path}: no such file, and not a bundled name ({names})")
    return path


def users_files(read: Iterable[Path]) -> list[str]:
    """Whole paths, without what is bundled."""
    return [name for name in names_of(read) if Path(name).parent != BUNDLED.resolve()]


def is_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "[")) and not movingai.is_movingai(text)


def text_head(path: Path) -> str:
    """The first lines of a text file, or nothing for any other file."""
    head = read_bytes(path, rasters.HEAD_BYTES)
    with suppress(BadInput):
        return decode_text(head, path)
    return ""


def top_level(text: str, path: Path) -> dict[str, msgspec.Raw]:
    """The keys of a JSON object, with their values unparsed: quick even for a huge file."""
    try:
        return msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        parse_json(text, path)  # names the line
        return {}


def read_map(path: Path, options: MapOptions = AS_IT_IS) -> Terrain:
    if not path.is_file() and path.exists() and not path.is_dir():
        name, terrain = _read_text_map(read_text(path), path, options)  # a pipe is read once
    else:
        name, terrain = _read_file(path, options)
    for option in sorted(msgspec.to_builtins(options).keys() - OPTIONS[name]):
        flag = "--" + option.replace("_", "-")
        raise BadInput(f"{path}: {flag} does not apply: the map's format is {name}")
    return dataclasses.replace(terrain, about={"format": name, **terrain.about})


def _read_file(path: Path, options: MapOptions) -> tuple[str, Terrain]:
    """What the first bytes claim is checked before the rest is read."""
    head = read_bytes(path, rasters.HEAD_BYTES)
    if head.startswith(rasters.NPY):
        return "height-map", heightmap.array_heights(path, options)
    if rasters.is_picture(head):
        return _read_picture(path, options)
    if glest.is_glest(head):
        glest.parse_header(head, path)
        return "glest", glest.parse_glest(read_bytes(path), path)
    if head.startswith(mesh_files.GLB):
        return "glb", mesh_terrain(path, "glb", options)
    start = text_head(path)
    if start and not is_json(start) and mesh_files.is_obj(start, path):
        return "obj", mesh_terrain(path, "obj", options)
    if head and not start:
        raise BadInput(f"{path}: byte 0: is not a map in a known format ({KNOWN})")
    if start.lstrip().startswith("<") and not movingai.is_movingai(start):
        from sketchpath.maps.tiled.document import check_xml_head

        check_xml_head(start, path)
    elif not is_json(start):
        movingai.check_head(start, path)
    return _read_text_map(read_text(path), path, options)


def _read_picture(path: Path, options: MapOptions) -> tuple[str, Terrain]:
    given, name = msgspec.to_builtins(options).keys(), options.read_as
    if name is None and given & HEIGHT_OPTIONS:
        name = "height-map"
    picture = rasters.read_picture(
        path, 1 if name == "height-map" else options.pixels_per_cell or 1
    )
    if name is None:
        is_plan = "pixels_per_cell" in given or floorplan.looks_like_a_plan(picture)
        name = "floor-plan" if is_plan else "height-map"
    if name == "floor-plan":
        return name, floorplan.floor_plan(picture, options)
    return name, heightmap.picture_heights(picture, options, path)


def _check_claim(keys: dict[str, msgspec.Raw], path: Path) -> None:
    """The size of a JSON map, before its cells are parsed. Other faults are named later."""
    decode = msgspec.json.decode
    with suppress(msgspec.DecodeError, LookupError):
        if "surface" in keys:
            rows = decode(keys["surface"], type=list[msgspec.Raw])
            check_size(len(decode(rows[0], type=str)), len(rows), f"{path}: at surface")
        elif not decode(keys.get("infinite", b"false")):
            width, height = (decode(keys[key], type=int) for key in ("width", "height"))
            check_size(width, height, f"{path}: at width and height")


def _read_text_map(text: str, path: Path, options: MapOptions) -> tuple[str, Terrain]:
    start = text[: rasters.HEAD_BYTES].lstrip()
    if not start:
        raise BadInput(f"{path}: the file is empty")
    if movingai.is_movingai(text):
        return "movingai", movingai.parse_map(text, path)
    is_xml, keys = start.startswith("<"), top_level(text, path) if is_json(start) else {}
    if mesh_files.GLTF_KEY in keys:
        return "gltf", mesh_terrain(path, "gltf", options)
    _check_claim(keys, path)
    if is_xml or "layers" in keys:
        from sketchpath.maps.tiled import collision, document

        tiled = (
            document.from_xml(text, path)
            if is_xml
            else document.from_json(text, path, document.TiledDocument)
        )
        return "tiled", collision.tiled_terrain(tiled, options.collision_layer, path)
    if "map" in keys and "surface" not in keys:
        raise BadInput(f"{path}: is a scene, not a map; give the map that it names")
    if is_json(start):
        return "sketchpath", terrain_from_json(parse_json(text, path), path)
    if ROS_KEY.search(start):
        from sketchpath.maps.ros import parse_ros

        return "ros", parse_ros(text, path, options)
    return "movingai", movingai.parse_map(text, path)
