"""What the File menu offers to choose from: folders, recent files, and what is bundled."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sketchpath.maps.formats import BUNDLED, MAP_SUFFIX, SCENE_SUFFIX
from sketchpath.services.common.runtime.recent import recent_files

MAP_SUFFIXES = ".map .tmx .tmj .gbm .mgm .yaml .yml .npy .png .pgm .jpg .jpeg .tif .tiff .bmp"
OPENED = {SCENE_SUFFIX, MAP_SUFFIX, ".unsaved", ".glb", ".gltf", ".obj", *MAP_SUFFIXES.split()}


class Listed(NamedTuple):
    words: str
    path: Path
    is_folder: bool = False


def bundled(suffix: str) -> list[Listed]:
    return [Listed(path.stem, path) for path in sorted(BUNDLED.glob(f"*{suffix}"))]


def recent() -> list[Listed]:
    return [Listed(f"{path.name}   in {path.parent}", path) for path in recent_files()]


def in_folder(folder: Path, suffixes: set[str]) -> list[Listed]:
    """The way up, then the folders, then the files with these endings."""
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            path, is_folder = Path(entry.path), os.path.isdir(entry)  # noqa: PTH112
            if not entry.name.startswith(".") and (is_folder or path.suffix.lower() in suffixes):
                found.append(Listed(entry.name + "/" * is_folder, path, is_folder))
    found.sort(key=lambda each: (not each.is_folder, each.words.casefold()))
    return [Listed("../", folder.parent, True)] * (folder.parent != folder) + found
