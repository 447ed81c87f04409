"""The folder of unsaved work: a scene for each run that ended, or may end, without a save.

A run holds a lock on its file, which the system frees however the run ends. So work that is still
going on in another window is neither offered nor pruned.
"""

import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import cause_of, read_text, write_atomically
from sketchpath.services.common.runtime.home import home_folder
from sketchpath.services.common.runtime.web_address import WebAddress

LATEST = "unsaved"  # the name by which `run` opens the newest
MOST_KEPT = 10
SUFFIX, LOCK, OFFERED = ".unsaved", ".lock", ".offered"


class Reopen(Exception):
    """The run has ended so that this work can be opened in its place."""

    def __init__(
        self, path: Path, web_address: WebAddress | None = None, is_empty: bool = False
    ) -> None:
        self.path, self.web_address = path, web_address
        self.is_empty = is_empty  # it is a map, which is to get no agents


def unsaved_folder() -> Path:
    return home_folder() / "unsaved"


def is_unsaved(path: Path) -> bool:
    return path.suffix == SUFFIX


def title_of(path: Path) -> str:
    return path.stem.rpartition(".")[0] if is_unsaved(path) else path.stem


def resolve_latest(name: str) -> str:
    """What `run NAME` opens. A file of the user's that happens to have the name comes first."""
    if name != LATEST or Path(name).is_file():
        return name
    for path in abandoned(folder := unsaved_folder()):
        if is_whole(path):
            return str(path)
        print(f"sketchpath: {damage_of(path)}", file=sys.stderr)
    raise BadInput(f"{folder}: there is no unsaved work")


def is_whole(path: Path) -> bool:
    """A power cut can leave a draft empty, short, or full of zeros."""
    with suppress(BadInput, msgspec.DecodeError, UnicodeError, RecursionError):
        return "map" in msgspec.json.decode(read_text(path), type=dict[str, msgspec.Raw])
    return False


def damage_of(path: Path) -> str:
    return f"the draft {path} is damaged, and is passed over"


def abandoned(folder: Path) -> list[Path]:
    """The drafts of runs that are over, newest first."""
    from filelock import FileLock

    found = []
    for path in folder.glob(f"*{SUFFIX}"):
        with suppress(OSError), FileLock(path.with_suffix(LOCK), timeout=0):  # a Timeout is one
            found.append((path.stat().st_mtime, path))
    return [path for _, path in sorted(found, reverse=True)]


def take_offers(folder: Path, report: Callable[[str], None]) -> Iterator[Path]:
    """Abandoned work that has not been offered before. The oldest, once offered, makes room.

    A damaged draft is reported once, and takes no good one's place.
    """
    newer = 0
    for path in abandoned(folder):
        whole = is_whole(path)
        with suppress(OSError):
            if not path.with_suffix(OFFERED).exists():
                if whole:
                    yield path
                else:
                    report(damage_of(path))
                path.with_suffix(OFFERED).touch()
            elif newer >= MOST_KEPT:
                for suffix in (SUFFIX, LOCK, OFFERED):
                    path.with_suffix(suffix).unlink(missing_ok=True)
        newer += whole


def set_offered(path: Path, offered: bool) -> None:
    with suppress(OSError):
        if offered:
            path.with_suffix(OFFERED).touch()
        else:
            path.with_suffix(OFFERED).unlink()


class Draft:
    """This run's own file. Nothing is on the disk until there is work to keep."""

    def __init__(self, folder: Path, title: str) -> None:
        from filelock import FileLock

        self.path = folder / f"{title[:40]}.{secrets.token_hex(4)}{SUFFIX}"
        self._lock = FileLock(self.path.with_suffix(LOCK), timeout=0, thread_local=False)

    def write(self, data: bytes) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire()
        except OSError as error:
            raise BadInput(f"{self.path}: cannot be written: {cause_of(error)}") from None
        with write_atomically(self.path) as file:
            file.write(data)

    def discard(self) -> None:
        self.release()
        for suffix in (SUFFIX, LOCK):
            with suppress(OSError):
                self.path.with_suffix(suffix).unlink()

    def release(self) -> None:
        self._lock.release(force=True)
