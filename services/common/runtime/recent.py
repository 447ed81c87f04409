"""The files that the window has opened or saved, the latest first."""

import json
from contextlib import suppress
from pathlib import Path

import msgspec

from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text, write_atomically
from sketchpath.services.common.runtime.home import home_folder

FILE, FORMAT, MOST_FILES = "recent.json", 1, 12


class RecentFiles(msgspec.Struct):
    format: int
    files: list[str]


def recent_files() -> list[Path]:
    """Those that are still there."""
    with suppress(BadInput, OSError, ValueError, msgspec.DecodeError):
        kept = msgspec.json.decode(read_text(home_folder() / FILE), type=RecentFiles)
        return [path for path in map(Path, kept.files) if path.is_file()]
    return []


def note_recent(path: Path) -> None:
    files = list(dict.fromkeys(map(str, [path.absolute(), *recent_files()])))[:MOST_FILES]
    with suppress(BadInput), write_atomically(home_folder() / FILE) as file:
        file.write(json.dumps({"format": FORMAT, "files": files}).encode() + b"\n")
