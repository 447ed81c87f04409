"""The launcher's part in `--web`: choosing the page's address, and showing it."""

import ipaddress
import secrets
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import cause_of
from sketchpath.services.common.runtime.web_address import (
    WebAddress,
    bound_socket,
    write_web_address,
)

TOKEN_BYTES = 16
LOCAL_ONLY = "only this computer can open it; for a tablet, add --web-listen 0.0.0.0:0"
BLACK_ON_WHITE, PLAIN = "\x1b[30;107m", "\x1b[0m"


@contextmanager
def inviting(
    listen: str | None, folder: Path, earlier: WebAddress | None = None
) -> Iterator[Callable[[], None]]:
    """Yields what to call once the page is served. With no `listen`, there is no page.

    A run that takes another's place keeps its address, so that open pages follow it.
    """
    if listen is None:
        yield lambda: None
        return
    try:
        reserved = bound_socket(*((earlier.host, earlier.port) if earlier else _split(listen)))
    except (OSError, UnicodeError) as error:
        raise BadInput(f"--web-listen {listen}: cannot listen there: {cause_of(error)}") from None
    with reserved:
        host, port = reserved.getsockname()[:2]
        address = earlier or WebAddress(host, port, secrets.token_urlsafe(TOKEN_BYTES))
        write_web_address(folder, address)
        # Linux lets the server bind beside this socket, which keeps the port between its lives.
        if sys.platform != "linux":
            reserved.close()
        yield lambda: _show(address)


def links_to(address: WebAddress) -> list[str]:
    """The likeliest to work from another device comes first."""
    bound = ipaddress.ip_address(address.host)
    hosts = _own_hosts(bound.version) if bound.is_unspecified else [address.host]
    names = (f"[{host}]" if bound.version == 6 else host for host in hosts)
    return [f"http://{name}:{address.port}/?token={address.token}" for name in names]


def _split(listen: str) -> tuple[str, int]:
    host, _, port = listen.rpartition(":")
    if not (host and port.isdecimal() and len(port) <= 5 and int(port) < 2**16):
        raise BadInput(f"--web-listen {listen}: give HOST:PORT, such as 0.0.0.0:8765")
    return "0.0.0.0" if host == "*" else host.strip("[]"), int(port)


def _own_hosts(version: int) -> list[str]:
    import psutil

    family = socket.AF_INET if version == 4 else socket.AF_INET6
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    listed = (each for name, all_ in psutil.net_if_addrs().items() if name in up for each in all_)
    hosts = [ipaddress.ip_address(each.address) for each in listed if each.family == family]
    usable = [host for host in hosts if not host.is_link_local]
    # A home or office network before the bridges of containers and virtual machines.
    usable.sort(key=lambda host: (host.is_loopback, not str(host).startswith("192.168.")))
    return [str(host) for host in usable] or ["127.0.0.1" if version == 4 else "::1"]


def _show(address: WebAddress) -> None:
    first, *others = links_to(address)
    print(f"The pen page is at {first}", *(f"or at {link}" for link in others), sep="\n")
    sys.stdout.flush()
    with suppress(UnicodeEncodeError):  # a terminal without block characters
        print(qr_code(first, coloured=sys.stderr.isatty()), file=sys.stderr)
    if ipaddress.ip_address(address.host).is_loopback:
        print(f"sketchpath: {LOCAL_ONLY}", file=sys.stderr, flush=True)


def qr_code(link: str, coloured: bool) -> str:
    """Two rows to a line. Colours are set, since a code must be dark on light in any theme."""
    import segno

    rows = [list(row) for row in segno.make(link, error="l", micro=False).matrix_iter(border=4)]
    rows.append([0] * len(rows))  # there is always an odd number
    lines = (
        "".join(" ▀▄█"[upper + 2 * lower] for upper, lower in zip(*pair, strict=True))
        for pair in zip(rows[::2], rows[1::2], strict=True)
    )
    return "\n".join(BLACK_ON_WHITE + line + PLAIN if coloured else line for line in lines)
