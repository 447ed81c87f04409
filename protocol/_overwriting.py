"""The one check that a job writes over no file that it was not meant to."""

import os
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .errors import BadInput
from .files import check_writable, read_bytes


class Output(NamedTuple):
    """A file that a job will write. One that the user named replaces whatever has that name."""

    path: Path
    what: str  # for messages, as in "the recording"
    is_earlier: Callable[[Path], bool] | None = None  # if given, it replaces only such a file
    may_replace: Path | None = None  # the input of which it is a new version


def check_outputs(outputs: Iterable[Output], inputs: Iterable[Path | str]) -> None:
    """Call before any work. Raises BadInput if an output is a danger, or cannot be written."""
    outputs = list(outputs)
    read, written = {identity(Path(path)): path for path in inputs}, dict[Hashable, Output]()
    for output in outputs:
        path, what, is_earlier, may_replace = output
        if "\0" in str(path):
            raise BadInput(f"{str(path)!r}: cannot be written: its name holds a null character")
        if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113
            continue  # a pipe or a device holds nothing to lose, and a folder is refused below
        file = identity(path)
        if file in read and not (may_replace and identity(may_replace) == file):
            alias = "" if Path(read[file]).name == path.name else f", {read[file]}"
            raise BadInput(f"{path}: writing {what} would overwrite an input file{alias}")
        if (other := written.setdefault(file, output)) is not output:
            raise BadInput(f"{path}: {other.what} and {what} need a file each")
        if is_earlier and _holds_something(path) and not is_earlier(path):
            raise BadInput(
                f"{path}: writing {what} would overwrite a file that holds something else; "
                "move it, or choose another name"
            )
    for output in outputs:
        for folder in Path(os.path.realpath(output.path)).parents:
            if clash := written.get(identity(folder)):
                raise BadInput(f"{clash.path}: {clash.what} would be the folder of {output.what}")
    for output in outputs:
        check_writable(output.path)


def identity(path: Path) -> Hashable:
    """The same for all of a file's names: links of both kinds, and other cases of its letters."""
    with suppress(OSError, ValueError):
        if (status := path.stat()).st_ino:  # some network drives number no files
            return status.st_dev, status.st_ino
    with suppress(OSError, ValueError):
        return os.path.normcase(os.path.realpath(path))
    return path


def starts_with(*signatures: bytes) -> Callable[[Path], bool]:
    """For `Output.is_earlier`."""
    return lambda path: read_bytes(path, max(map(len, signatures))).startswith(signatures)


def _holds_something(path: Path) -> bool:
    with suppress(OSError, ValueError):
        return path.stat().st_size > 0
    return False
