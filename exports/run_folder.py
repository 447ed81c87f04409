"""The folder that `--out` writes: its files, and those that its run was made from."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from sketchpath.exports import journal
from sketchpath.protocol._overwriting import Output, starts_with
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_bytes, write_atomically

if TYPE_CHECKING:
    from sketchpath.exports.trajectories import RunHistory

INPUTS = "run.inputs"
SIGNATURES = {
    journal.NAME: journal.SIGNATURE,
    "trajectories.csv": b"agent,t,x,y,z",
    "events.jsonl": b'{"t": ',
    INPUTS: b'{"format": 1, "inputs": ',
}


def folder_outputs(folder: Path) -> list[Output]:
    """An earlier run's folder is replaced, even if a spreadsheet has saved its table again."""
    kept = folder / journal.NAME
    is_a_run = False
    with suppress(BadInput, OSError):
        is_a_run = kept.is_file() and starts_with(journal.SIGNATURE)(kept)
    return [
        Output(folder / name, f"the run's {name}", None if is_a_run else starts_with(signature))
        for name, signature in SIGNATURES.items()
    ]


def write_folder(history: "RunHistory", folder: Path, inputs: Sequence[str]) -> None:
    from sketchpath.exports.trajectories import write_run

    write_run(history, folder)
    if inputs or (folder / INPUTS).exists():
        with write_atomically(folder / INPUTS) as file:
            file.write(json.dumps({"format": 1, "inputs": list(inputs)}).encode() + b"\n")


def files_behind(source: Path) -> list[Path]:
    """The files of a run's folder or recording, and those that the run was made from."""
    folder = source.parent if source.name == journal.NAME else source
    own, inputs = [source, *(folder / name for name in SIGNATURES)], list[str]()
    with suppress(BadInput, OSError, LookupError, msgspec.DecodeError):  # older runs name none
        if folder.is_dir():
            keys = msgspec.json.decode(read_bytes(folder / INPUTS), type=dict[str, msgspec.Raw])
            inputs = msgspec.json.decode(keys["inputs"], type=list[str])
        elif source.is_file():
            from sketchpath.protocol.opening import Opening
            from sketchpath.protocol.recording import OPENING, Recording

            _, first = next(Recording(source).messages(OPENING), (None, None))
            inputs = first.inputs if isinstance(first, Opening) else []
    return own + list(map(Path, inputs))
