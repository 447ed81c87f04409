"""Where the pen page is served, and its token.

The launcher leaves them in the run's folder, so each new input process serves the same address,
and the token never travels on the bus, where it would be recorded.
"""

import os
import socket
from pathlib import Path

from sketchpath.protocol.codec import pack, unpack
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.values import Wire

FILE = "web"


class WebAddress(Wire, frozen=True):
    host: str  # a number, as bound
    port: int
    token: str


def write_web_address(folder: Path, address: WebAddress) -> None:
    with write_atomically(folder / FILE, mode=0o600) as file:
        file.write(pack(address))


def read_web_address(folder: Path) -> WebAddress | None:
    path = folder / FILE
    return unpack(path.read_bytes(), WebAddress) if path.exists() else None


def bound_socket(host: str, port: int) -> socket.socket:
    """Not yet listening. Connections that a killed server left behind do not hold its port."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    family, kind, _, _, place = min(found, key=lambda each: each[0] != socket.AF_INET)
    bound = socket.socket(family, kind)
    try:
        if os.name == "posix":  # on Windows the option would let another program take the port
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(place)
    except OSError:
        bound.close()
        raise
    return bound
