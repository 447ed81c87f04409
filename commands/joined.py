"""What the commands that join a running stack have in common."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from sketchpath.protocol import joining
from sketchpath.protocol.documents import convert, parse_json
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_bytes, read_text

JoinFile = Annotated[
    Path, Option("--join", metavar="FILE", help="The file that `run --join-file` wrote.")
]
Host = Annotated[
    str | None, Option(metavar="ADDRESS", help="Reach the run here, not where the file says.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON value.")]

SILENT_SECONDS = 15.0  # a run that says nothing for this long is gone


def inputs_of_run(join_file: Path) -> list[str]:
    document = parse_json(read_text(join_file), join_file)
    return convert(document, joining.JoinFile, join_file, joining.FORMAT).inputs


def is_join_file(path: Path) -> bool:
    with suppress(BadInput):
        if b'"publish"' in read_bytes(path, 4096):  # so that a huge file is not read
            inputs_of_run(path)
            return True
    return False


def guest_name(role: str) -> str:
    return f"{role}.{secrets.token_hex(6)}"
