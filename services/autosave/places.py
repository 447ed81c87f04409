"""Where saved files go, and how they name their map from there."""

import itertools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from sketchpath.maps.formats import BUNDLED, MAP_SUFFIX, SCENE_SUFFIX, locate
from sketchpath.protocol._overwriting import Output
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.sources import MapOptions
from sketchpath.services.autosave.unsaved import is_unsaved, title_of

SCRIPT_SUFFIX = ".script.json"


@dataclass(frozen=True)
class SceneFiles:
    source: Path  # what was opened
    map: Path
    map_options: MapOptions
    scene: Path | None = None  # as asked for; otherwise chosen at the first save
    script: Path | None = None

    @classmethod
    def of(cls, opened: str, read: Scene, scene: Path | None, script: Path | None) -> "SceneFiles":
        source = locate(opened, suffixes=(SCENE_SUFFIX, MAP_SUFFIX))
        map_path = locate(read.map, source.parent).resolve()
        return cls(source.resolve(), map_path, read.map_options, scene, script)

    @property
    def outputs(self) -> list[Output]:
        """Either may take the place of the scene that was opened, but not of a bare map."""
        opened = None if self.source == self.map else self.source
        asked = (self.scene, "the scene"), (self.script, "the script")
        return [Output(path, what, may_replace=opened) for path, what in asked if path]

    @property
    def title(self) -> str:
        name = title_of(self.source) if is_unsaved(self.source) else self.source.stem
        return re.sub(r"(-saved(-\d+)?)?(\.script)?$", "", name, count=1) or "scene"

    @property
    def is_users(self) -> bool:
        """Whether what was opened is a file of the user's own."""
        return not (self.source.parent == BUNDLED.resolve() or is_unsaved(self.source))

    def choose(self, is_saved_shot: Callable[[Path], bool]) -> tuple[Path | None, Path]:
        """The file for this moment as a scene, if one was asked for, and the whole shot's.

        A shot that Save wrote is saved in place. Any other name that was not asked for is new.
        """
        if self.script or self.scene:
            return self.scene, self.script or unused(
                Path(self.scene or "").with_suffix(""), SCRIPT_SUFFIX
            )
        if self.is_users and self.source != self.map and is_saved_shot(self.source):
            return None, self.source
        folder = self.source.parent if self.is_users else Path.cwd()
        return None, unused(folder / f"{self.title}-saved", SCENE_SUFFIX, SCRIPT_SUFFIX)

    def blank_scene(self, file: Path) -> Scene:
        """One that finds this map, and reads it the same way, from `file`."""
        folder, mask = file.parent.resolve(), self.map_options.mask
        is_bundled = self.map.parent == BUNDLED.resolve() and self.map.suffix == MAP_SUFFIX
        by_name = is_bundled and not os.path.lexists(folder / self.map.stem)
        options = replace(self.map_options, mask=mask and _from(folder, Path(mask).resolve()))
        return Scene(self.map.stem if by_name else _from(folder, self.map), map_options=options)


def _from(folder: Path, path: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def unused(base: Path, *suffixes: str) -> Path:
    """With the first suffix, and a number if any of them is taken."""
    stems = (f"{base}-{number}" if number > 1 else str(base) for number in itertools.count(1))
    free = (stem for stem in stems if not any(os.path.lexists(stem + end) for end in suffixes))
    return Path(next(free) + suffixes[0])
