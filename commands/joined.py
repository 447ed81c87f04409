"""What the commands that join a running stack have in common."""

import secrets
from pathlib import Path
from typing import Annotated

from typer import Option

JoinFile = Annotated[
    Path, Option("--join", metavar="FILE", help="The file that `run --join-file` wrote.")
]
Host = Annotated[
    str | None, Option(metavar="ADDRESS", help="Reach the run here, not where the file says.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON value.")]

SILENT_SECONDS = 15.0  # a run that says nothing for this long is gone


def guest_name(role: str) -> str:
    return f"{role}.{secrets.token_hex(6)}"
