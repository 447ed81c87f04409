"""The join file: what another process needs to reach a running stack."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from .bus import Address, Bus
from .codec import VERSION
from .documents import convert, parse_json
from .errors import BadInput, JobFailed
from .files import read_text, write_atomically
from .messages import Message
from .values import Wire

FORMAT = 1
JOIN_SECONDS = 10.0


class JoinFile(Wire, frozen=True):
    address: Address
    format: int = FORMAT
    protocol: int = VERSION
    inputs: list[str] = []  # the paths of the files that the run read


def write_join_file(path: Path, address: Address, inputs: Iterable[str] = ()) -> None:
    content = JoinFile(address, inputs=list(inputs))
    with write_atomically(path, mode=0o600) as file:
        file.write(msgspec.json.format(msgspec.json.encode(content)) + b"\n")


def read_join_file(path: Path, host: str | None = None) -> Address:
    """`host` takes the place of the one in the file, where that cannot be reached from here."""
    file = convert(parse_json(read_text(path), path), JoinFile, path, FORMAT)
    if file.protocol != VERSION:
        raise BadInput(
            f"{path}: at protocol: the run speaks protocol version {file.protocol}, and this "
            f"Sketchpath speaks {VERSION}; install the same release on both machines"
        )
    endpoints = file.address.publish, file.address.subscribe
    if not all(endpoint.startswith("tcp://") for endpoint in endpoints):
        raise BadInput(f"{path}: at address: an address is tcp://HOST:PORT")
    if host is None:
        return file.address
    publish, subscribe = (endpoint_at(host, old.rpartition(":")[2]) for old in endpoints)
    return Address(publish, subscribe, file.address.keys)


def endpoint_at(host: str, port: int | str) -> str:
    return f"tcp://[{host.strip('[]')}]:{port}" if ":" in host else f"tcp://{host}:{port}"


def join(
    path: Path,
    name: str,
    listens: Iterable[type[Message]],
    timeout_seconds: float = JOIN_SECONDS,
    host: str | None = None,
) -> Bus:
    """A bus on which traffic flows both ways. Errors name the join file."""
    address, bus = read_join_file(path, host), None
    try:
        bus = Bus(address, name, listens)
        bus.join(timeout_seconds)
    except BaseException as error:
        if bus:
            bus.close()
        if isinstance(error, BadInput | JobFailed):
            raise type(error)(f"{path}: {error}") from None
        raise
    return bus
