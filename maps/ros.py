"""ROS map_server maps: a YAML file that names a picture. Whatever is not known free is blocked."""

import difflib
import io
import logging
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import yaml
from PIL import Image

from sketchpath.maps.rasters import Picture, any_in_blocks, read_picture
from sketchpath.maps.terrain import Terrain
from sketchpath.maps.units import METRES, picture_units, to_units
from sketchpath.protocol._overwriting import Output, identity
from sketchpath.protocol.arrays import Bools
from sketchpath.protocol.documents import explain
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text, write_atomically
from sketchpath.protocol.sources import MapOptions, Text
from sketchpath.protocol.values import Real, Units

log = logging.getLogger("sketchpath")
DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
KEY_WORD = "image|resolution|origin|negate|occupied_thresh|free_thresh|mode"
TITLE = re.compile(rf"((?! *({KEY_WORD})\b)[^:{{\n]*\n)+", re.IGNORECASE)  # not a key with no colon
ORIGIN = re.compile(r"^( *origin *: *\[)([^\]\n]*)", re.MULTILINE | re.IGNORECASE)
NAN = re.compile(r"[+-]?\.?nan(\(ind\))?", re.IGNORECASE)
MOST_CHARACTERS = 2**16
FREE, OCCUPIED, UNKNOWN = 254, 0, 205  # the shades that map_saver writes
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class RosDescription(msgspec.Struct):
    image: Text
    resolution: Annotated[float, msgspec.Meta(ge=1e-6, le=1e6)]
    origin: tuple[Real, Real, Real] = (0.0, 0.0, 0.0)  # x, y and yaw of the lower left corner
    negate: bool = False
    occupied_thresh: Share = 0.65
    free_thresh: Share = 0.196
    mode: Literal["trinary", "scale", "raw"] = "trinary"


def parse_ros(text: str, path: Path, options: MapOptions) -> Terrain:
    about = _description(text, path)
    image = _image_path(about.image, path.parent)
    side = options.pixels_per_cell or 1
    try:
        picture = read_picture(image, side)
    except BadInput as error:
        raise BadInput(f"{path}: at image: {error}") from None
    _warn_of_unknown_floor(picture, about, path)
    units = picture_units(len(picture.greys), side, about.resolution)
    units = msgspec.structs.replace(units, origin=about.origin[:2], yaw_radians=about.origin[2])
    terrain = Terrain.walled(any_in_blocks(~_free(picture, about), side), units)
    terrain.about["image"] = str(image)
    return terrain


def ros_files(path: Path) -> list[Path]:
    """The YAML and the PGM, given either."""
    is_picture = path.suffix.lower() == ".pgm"
    return [path.with_suffix(".yaml"), path] if is_picture else [path, path.with_suffix(".pgm")]


def ros_outputs(path: Path) -> list[Output]:
    """The file that was not named is replaced only if the two are a map already."""
    text, picture = ros_files(path)

    def are_a_map(_: Path) -> bool:
        with suppress(BadInput):
            image = _image_path(_description(read_text(text), text).image, text.parent)
            return identity(image) == identity(picture)
        return False

    return [
        Output(file, what, None if file == path else are_a_map)
        for file, what in ((text, "the map's YAML"), (picture, "the map's picture"))
    ]


def write_ros(blocked: Bools, units: Units, path: Path) -> None:
    text, picture = ros_files(path)
    corner = to_units(units, np.array([[-0.5, len(blocked) - 0.5]]))[0].round(9) + 0
    origin = (*corner.tolist(), units.yaw_radians) if units.y_up else (0.0, 0.0, 0.0)
    resolution = units.cell_size[0] if units.name == METRES else 1.0
    about = msgspec.to_builtins(RosDescription(picture.name, round(resolution, 12)))
    about |= {"origin": list(origin), "negate": 0}
    pixels = io.BytesIO()
    Image.fromarray(np.where(blocked, np.uint8(OCCUPIED), np.uint8(FREE))).save(pixels, "PPM")
    with write_atomically(text) as text_file, write_atomically(picture) as picture_file:
        picture_file.write(pixels.getbuffer())
        style: dict[str, Any] = {"default_flow_style": None, "sort_keys": False}
        text_file.write(yaml.safe_dump(about, allow_unicode=True, **style).encode())


def _image_path(name: str, folder: Path) -> Path:
    """map_saver writes the whole path on the robot, and the two files are then copied together."""
    named = PureWindowsPath(name)  # takes either slash
    image, beside = folder / name.replace("\\", "/"), folder / named.name
    with suppress(OSError):  # reading it will name the cause
        if named.root and beside.is_file() and not image.exists():
            return beside
    return image


def _plain_yaml(text: str) -> str:
    """With no title, tabs or semicolons, and every line where it was."""
    text = re.sub("[\t\N{NO-BREAK SPACE}]", " ", text)
    if title := TITLE.match(text):
        text = "\n" * title[0].count("\n") + text[title.end() :]
    return ORIGIN.sub(lambda found: found[1] + _with_points(found[2]), text)


def _with_points(numbers: str) -> str:
    """Commas are decimal if semicolons, or commas with a space, part three numbers."""
    parts = re.split(";" if ";" in numbers else ", ", numbers)
    return ",".join(part.replace(",", ".") for part in parts) if len(parts) == 3 else numbers


def _description(text: str, path: Path) -> RosDescription:
    if len(text) > MOST_CHARACTERS:
        raise BadInput(f"{path}: is too long for the YAML of a ROS map")
    try:
        # Every value as text: YAML 1.1 would take 5e-2 for a word, and an image 007 for a number.
        document = yaml.load(_plain_yaml(text), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}: line {mark.line + 1}" if mark else str(path)
        raise BadInput(
            f"{where}: not valid YAML: {getattr(error, 'problem', 'unreadable')}"
        ) from None
    if isinstance(document, dict):
        document = {key.lower(): _tidied(key.lower(), value) for key, value in document.items()}
        _check_spelling(set(document), path)
    try:
        about = msgspec.convert(document, RosDescription, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(f"{path}: {explain(str(error), RosDescription)}") from None
    if about.free_thresh > about.occupied_thresh:
        raise BadInput(f"{path}: at free_thresh: it is above occupied_thresh; are they swapped?")
    return about


def _check_spelling(keys: set[str], path: Path) -> None:
    """Other tools add keys of their own, but a mistyped one would quietly take its default."""
    known = set(RosDescription.__struct_fields__)
    for key in sorted(keys - known):
        if near := difflib.get_close_matches(key, known - keys, n=1, cutoff=0.85):
            raise BadInput(f"{path}: unknown key {key!r}; did you mean {near[0]!r}?")


def _tidied(key: str, value: object) -> object:
    if key == "origin" and isinstance(value, list):
        if len(value) == 3 and isinstance(value[2], str) and NAN.fullmatch(value[2]):
            value = [*value[:2], 0.0]  # some savers take the yaw from a quaternion of zeros
        return [_tidied("", number) for number in value]
    if key == "image" or not isinstance(value, str):
        return value
    if key in ("negate", "mode"):
        return value.lower()
    try:
        return float(value.replace(",", ".") if DECIMAL_COMMA.fullmatch(value) else value)
    except ValueError:
        return value


def _warn_of_unknown_floor(picture: Picture, about: RosDescription, path: Path) -> None:
    """ROS 2's map_saver writes a threshold under which its own grey for "unknown" reads as free."""
    grey = Picture(np.array([[UNKNOWN]], np.uint8), None)
    is_misread = (
        about.mode == "trinary" and picture.white == grey.white and _free(grey, about).all()
    )
    if is_misread and (count := np.count_nonzero(picture.greys == UNKNOWN)):
        log.warning(
            "%s: with free_thresh %g, the %s grey pixels that stand for unknown space are floor, "
            "as in map_server; free_thresh: 0.196 blocks them",
            *(path, about.free_thresh, f"{count:,}"),
        )


def _free(picture: Picture, about: RosDescription) -> Bools:
    shades = np.arange(picture.white + 1)
    if about.mode == "raw":  # a pixel is a percentage, and anything over 100 is unknown
        occupancy = np.rint(shades * 255 / picture.white) / 100
    else:
        occupancy = (shades if about.negate else picture.white - shades) / picture.white
    free: Bools = (occupancy < about.free_thresh)[picture.greys]
    return free if picture.clear is None else free & ~picture.clear
