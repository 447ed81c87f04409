"""Taking a recording's file before the recorder starts, so that none is overwritten unasked."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sketchpath.protocol._overwriting import Output, starts_with
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import cause_of


def recording_outputs(path: Path) -> list[Output]:
    outputs = [Output(path, "the recording")]
    if path.name and os.path.lexists(earlier_of(path)):
        outputs.append(Output(earlier_of(path), "the recorder's copy", starts_with(b"\x89MCAP")))
    return outputs


@contextmanager
def claimed(name: str | None, overwrite: bool) -> Iterator[None]:
    """Makes the file, empty. A recorder that then finds something in it knows that for its own."""
    if name is None:
        yield
        return
    path = Path(name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("wb" if overwrite or path.is_char_device() else "xb").close()
        earlier_of(path).unlink(missing_ok=True)
    except OSError as error:
        if isinstance(error, FileExistsError) and path.is_file():
            raise BadInput(f"{path}: exists already; --overwrite replaces it") from None
        raise BadInput(f"{path}: cannot be written: {cause_of(error)}") from None
    try:
        yield
    finally:
        with suppress(OSError):
            if earlier_of(path).exists():
                earlier_of(path).replace(path)
            if path.is_file() and not path.stat().st_size:
                path.unlink()  # the run never began; an empty file would only block the next


def earlier_of(path: Path) -> Path:
    """Where a recording lies while a restarted recorder copies it."""
    return path.with_name(f".{path.name}.earlier")
