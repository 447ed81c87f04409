"""`export`: a run's folder or recording, for other tools."""

import os
import re
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

from sketchpath.commands.replay import fail_if_damaged
from sketchpath.exports.formats import FORMATS, OPTIONS, format_for
from sketchpath.protocol._cameras import CameraTrack
from sketchpath.protocol._overwriting import Output, check_outputs
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.limits import MAX_SECONDS

LEAST_PIXELS, MOST_PIXELS = 16, 4096
VIEW = "X,Y,DISTANCE,YAW,PITCH[,HEIGHT]"


def export(
    source: Annotated[Path, Argument(metavar="DIR_OR_RECORDING", help="From --out or --record.")],
    out: Annotated[Path, Argument(help="Its extension picks the format.")],
    format_name: Annotated[
        str | None, Option("--format", metavar="NAME", help=", ".join(FORMATS))
    ] = None,
    cell_size: Annotated[
        float | None, Option(metavar="METRES", help="Write metres. Default: the map's own units.")
    ] = None,
    fps: Annotated[float | None, Option(help="Frames a second. Default: 30; GIF 12.5.")] = None,
    smooth: Annotated[
        bool,
        Option("--smooth", help="Show natural motion, also of a run that was made with `grid`."),
    ] = False,
    until: Annotated[float | None, Option(metavar="SECONDS", help="Leave out the rest.")] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="Of a video, in pixels.")] = None,
    speed: Annotated[float, Option(help="A video plays this many times as fast.")] = 1.0,
    since: Annotated[
        float, Option("--from", metavar="SECONDS", help="Leave out what is earlier.")
    ] = 0.0,
    camera: Annotated[
        str | None, Option(metavar="NAME", help="Film with this camera of the scene.")
    ] = None,
    view: Annotated[
        str | None, Option(metavar=VIEW, help="Film with a camera that stands still.")
    ] = None,
    clean: Annotated[
        bool, Option("--clean", help="No rings, routes or labels in a video.")
    ] = False,
    walk: Annotated[bool, Option("--walk", help="In glTF, figures swing their limbs.")] = False,
) -> None:
    """Write a run as CSV, glTF, PedPy text, a ROS mask, a scenario, a picture or a video."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from sketchpath.exports.progress import tell
    from sketchpath.exports.run import ExportSettings, Run, open_history
    from sketchpath.exports.run_folder import files_behind
    from sketchpath.maps.ros import ros_outputs

    name = format_for(out, format_name)
    _check_range("--cell-size", cell_size, 1e-4, 1e6)
    _check_range("--fps", fps, 0.01, 1000)
    _check_range("--until", until, 0, MAX_SECONDS)
    _check_range("--speed", speed, 0.01, 1000)
    _check_range("--from", since, 0, MAX_SECONDS if until is None else until)
    if camera is not None and view is not None:
        raise BadInput("--camera and --view each choose the camera; give one of them")
    filming = since, camera if view is None else _view(view), clean, walk
    settings = ExportSettings(
        cell_size, fps, smooth, until, None if size is None else _size(size), speed, *filming
    )
    write = FORMATS[name].writer()
    outputs = ros_outputs(out) if name == "keepout" else [Output(out, "the export")]
    check_outputs(outputs, files_behind(source))
    damaged_at: list[int] = []
    run = Run(open_history(source, damaged_at), settings)
    given = {
        "--cell-size": cell_size,
        "--fps": fps,
        "--smooth": smooth,
        "--size": size,
        "--speed": speed != 1,
        "--camera": camera,
        "--view": view,
        "--clean": clean,
        "--walk": walk,
    }
    for flag, value in given.items():
        if value and name not in OPTIONS[flag]:
            tell(f"{flag} does not apply to the format {name}, and is passed over")
    write(run, out)
    tell(f"wrote {' and '.join(str(output.path) for output in outputs)}")
    fail_if_damaged(source, damaged_at)


def _check_range(flag: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        raise BadInput(f"{flag} {value:g}: give a number from {least:g} to {most:.12g}")


def _view(text: str) -> CameraTrack:
    try:
        x, y, *rest = map(float, text.split(","))
        key = dict(
            zip(("distance", "yaw", "pitch", "height")[: max(len(rest), 3)], rest, strict=True)
        )
        return msgspec.convert({"name": "view", "keys": [key | {"at": (x, y)}]}, CameraTrack)
    except (ValueError, msgspec.ValidationError):
        raise BadInput(f"--view {text}: give {VIEW}, as in a camera's key") from None


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})x([0-9]{1,9})", text.lower())
    if not match or not all(LEAST_PIXELS <= int(side) <= MOST_PIXELS for side in match.groups()):
        raise BadInput(f"--size {text}: give WIDTHxHEIGHT, each {LEAST_PIXELS} to {MOST_PIXELS}")
    return int(match[1]), int(match[2])
