"""The table of export formats. A writer's module is imported only when it is wanted."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sketchpath.protocol.errors import BadInput, JobFailed

if TYPE_CHECKING:
    from sketchpath.exports.run import Run

EXTRAS = {
    "gltf": "pygltflib",
    "video": "av",
}  # the package that each needs, which an install may lack


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]  # where two formats share one, it means the earlier
    module: str
    function: str
    extra: str = ""

    def writer(self) -> Callable[["Run", Path], None]:
        if self.extra and (remedy := missing_extra(self.extra)):
            raise JobFailed(f"writing {self.suffixes[0]} needs {remedy}")
        write: Callable[[Run, Path], None] = getattr(
            importlib.import_module(self.module), self.function
        )
        return write


FORMATS = {
    "csv": Format((".csv",), "sketchpath.exports.tables", "write_csv"),
    "gltf": Format((".glb",), "sketchpath.exports.gltf.scene", "write_gltf", "gltf"),
    "pedpy": Format((".txt",), "sketchpath.exports.tables", "write_pedpy"),
    "keepout": Format((".yaml", ".yml", ".pgm"), "sketchpath.exports.grids", "write_keepout"),
    "scen": Format((".scen",), "sketchpath.exports.grids", "write_scenario"),
    "map": Format((".map",), "sketchpath.exports.grids", "write_map"),
    "tracks": Format((".png",), "sketchpath.exports.pictures", "write_tracks"),
    "heatmap": Format((".png",), "sketchpath.exports.pictures", "write_heat_map"),
    "mp4": Format((".mp4",), "sketchpath.exports.video", "write_mp4", "video"),
    "gif": Format((".gif",), "sketchpath.exports.video", "write_gif"),
}
_TIMED, _VIDEOS = ("csv", "gltf", "pedpy"), ("mp4", "gif")
OPTIONS = {  # each with the formats that heed it
    "--cell-size": (*_TIMED, "keepout"),
    "--fps": (*_TIMED, *_VIDEOS),
    "--smooth": (*_TIMED, "tracks", *_VIDEOS),
    "--size": _VIDEOS,
    "--speed": _VIDEOS,
    "--camera": ("gltf", *_VIDEOS),
    "--view": ("gltf", *_VIDEOS),
    "--clean": ("gltf", *_VIDEOS),
    "--walk": ("gltf",),
}


def format_for(out: Path, name: str | None) -> str:
    """A format may be named by its extension too."""
    if name is not None and name.lower() in FORMATS:
        return name.lower()
    suffix = out.suffix.lower() if name is None else f".{name.lower()}"
    for key, known in FORMATS.items():
        if suffix in known.suffixes:
            return key
    if name is not None:
        raise BadInput(f"--format: {name!r} is none of {', '.join(FORMATS)}")
    suffixes = dict.fromkeys(known.suffixes[0] for known in FORMATS.values())
    raise BadInput(f"{out}: the extension is none of {', '.join(suffixes)}; or give --format")


def missing_extra(extra: str) -> str:
    """What is missing and how to get it, or nothing."""
    package = EXTRAS[extra]
    if importlib.util.find_spec(package):
        return ""
    return f"the package {package}; install it with: {sys.executable} -m pip install {package}"
