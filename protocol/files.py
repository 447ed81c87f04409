"""Reading text as people save it, and writing files whole or not at all."""

import json
import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ._inputs import note_input
from ._windows import IS_WINDOWS, once_closed
from .errors import BadInput
from .limits import MAX_FILE_BYTES


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """The whole file, or no more than its first `most` bytes."""
    note_input(path)
    try:
        with path.open("rb") as file:
            if most is not None:
                return file.read(most)
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            data = b"" if size > MAX_FILE_BYTES else file.read(size or MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise BadInput(f"{path}: cannot be read: {cause_of(error)}") from None
    if max(size, len(data)) > MAX_FILE_BYTES:
        raise BadInput(f"{path}: is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return data


def read_text(path: Path) -> str:
    return decode_text(read_bytes(path), path)


def decode_text(data: bytes, path: Path) -> str:
    """UTF-8, UTF-16 or Windows-1252, with or without a BOM, with any line ends made `\\n`.

    In any other encoding that extends ASCII, what is ASCII is still read rightly.
    """
    from bs4 import UnicodeDammit  # slow to import, and a service reads no text

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it takes empty text for a failure
    encodings = [json.detect_encoding(data), "cp1252", "latin-1"]
    text = UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""
    if "\0" in text:
        raise BadInput(f"{path}: is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def write_atomically(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """The file appears when the block ends; on any failure an older one stays as it was.

    A pipe or a device is written to as it is: putting a file in its place would destroy it.
    """
    target = Path(os.path.realpath(path))  # a link stays a link
    draft = _draft_in(target.parent)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with os.fdopen(os.open(draft, flags, mode), "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            once_closed(lambda: draft.replace(target))
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {cause_of(error)}") from None


def _draft_in(folder: Path) -> Path:
    return folder / f".{secrets.token_hex(4)}.part"


def check_writable(path: Path) -> None:
    """Fail now, and not after the work, if `write_atomically` would."""
    try:
        if path.is_dir():
            raise IsADirectoryError("it is a folder")
        if path.exists() and not path.is_file():
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        # Not by tempfile, which on Windows tries other names for ever in a folder that is barred.
        (trial := _draft_in(path.parent)).touch(exist_ok=False)
        once_closed(trial.unlink)
        if IS_WINDOWS and path.is_file():
            once_closed(lambda: path.open("r+b").close())  # a spreadsheet holds what it shows
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {cause_of(error)}") from None


def check_no_input(out: Path, *inputs: Path) -> None:
    if out.resolve() in (path.resolve() for path in inputs):
        raise BadInput(f"{out}: writing it would overwrite an input file")


def cause_of(error: Exception) -> str:
    """An operating system's error in its own few words."""
    return str(getattr(error, "strerror", None) or error).lower()
