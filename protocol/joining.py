"""The join file: what another process needs to reach a running stack."""

from pathlib import Path

import msgspec

from .bus import Address
from .documents import convert, parse_json
from .files import read_text, write_atomically
from .values import Wire

FORMAT = 1


class JoinFile(Wire, frozen=True):
    address: Address
    format: int = FORMAT


def write_join_file(path: Path, address: Address) -> None:
    with write_atomically(path, mode=0o600) as file:
        file.write(msgspec.json.format(msgspec.json.encode(JoinFile(address))) + b"\n")


def read_join_file(path: Path) -> Address:
    return convert(parse_json(read_text(path), path), JoinFile, path, FORMAT).address
