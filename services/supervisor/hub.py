"""The hub that all traffic passes through, in threads of the launcher.

The launcher's own children publish straight into it. Holders of the join file publish through a
gate, which passes on only what `admission` allows. Everyone subscribes at the one outlet.
"""

import socket as sockets
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import NamedTuple, Self

import psutil
import zmq

from sketchpath.protocol.bus import QUEUE_MESSAGES, Address, Keys
from sketchpath.protocol.codec import encode
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import cause_of
from sketchpath.protocol.joining import endpoint_at
from sketchpath.protocol.limits import MAX_FRAME_BYTES
from sketchpath.protocol.messages import Probe
from sketchpath.services.supervisor.admission import FLOOD, WRONG_VERSION, Admission

LOOPBACK = "tcp://127.0.0.1:0"  # the system picks the port, and the socket keeps it
INSIDE = "inproc://inlet"
GATE_QUEUE_MESSAGES = 16  # from each guest; beyond that it waits in the guest's own memory
OUTLET_FRAME_BYTES = 1024  # subscribers send only subscriptions and handshakes
EVERYTHING = b"\x01"  # with this, publishers never drop for a subscription still on its way
# Throwing a flood away at full speed would take a core. With rests it backs up in its sender's own
# queue, and as guests are read in turn, nobody else waits for more than a rest.
DROPS_A_REST, REST_SECONDS = 4, 0.001
HIGHEST_PORT = 65534
DOMAIN = "sketchpath"

Socket = zmq.Socket[bytes]


class Listen(NamedTuple):
    """Messages come in at the port, and go out at the next. With 0 the system picks both."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        host, _, port = text.rpartition(":")
        if not (host and port.isdecimal() and int(port) <= HIGHEST_PORT):
            raise BadInput(f"--listen {text}: give HOST:PORT, with a port up to {HIGHEST_PORT}")
        return cls("0.0.0.0" if host == "*" else host.strip("[]"), int(port))


class Hub:
    """`address` is for the launcher's children, and `guest_address` for the join file."""

    def __init__(self, listen: Listen | None = None) -> None:
        self.admission = Admission()
        self._context: zmq.Context[Socket] = zmq.Context()
        self._cleanup = ExitStack()
        self._cleanup.callback(self._context.term)
        inlet = self._socket(zmq.XSUB, QUEUE_MESSAGES, MAX_FRAME_BYTES)
        outlet = self._socket(zmq.XPUB, QUEUE_MESSAGES, OUTLET_FRAME_BYTES)
        gate = self._socket(zmq.XSUB, GATE_QUEUE_MESSAGES, MAX_FRAME_BYTES)
        inward = self._socket(zmq.PUB, QUEUE_MESSAGES, MAX_FRAME_BYTES)
        outlet.rcvhwm = GATE_QUEUE_MESSAGES
        self.address = Address(_bind(inlet, LOOPBACK), _bind(outlet, LOOPBACK))
        inward.connect(_bind(inlet, INSIDE))
        try:
            local = self.address.subscribe
            self.guest_address = (
                self._open(listen, gate, outlet)
                if listen
                else Address(_bind(gate, LOOPBACK), local)
            )
        except BadInput:
            for socket in (inlet, outlet, gate, inward):
                socket.close()
            self.close()
            raise
        inlet.send(EVERYTHING)
        gate.send(EVERYTHING)
        for work, pair in ((zmq.proxy, (inlet, outlet)), (self._admit, (gate, inward))):
            threading.Thread(target=_until_closed, args=(work, *pair), daemon=True).start()

    def close(self) -> None:
        self._cleanup.close()

    def _socket(self, kind: int, queue_messages: int, frame_bytes: int) -> Socket:
        socket = self._context.socket(kind)
        socket.hwm, socket.linger, socket.maxmsgsize = queue_messages, 0, frame_bytes
        socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 30, 5
        return socket

    def _open(self, listen: Listen, gate: Socket, outlet: Socket) -> Address:
        """A socket's options count as they are at each bind, so its loopback port stays plain."""
        from zmq.auth.thread import ThreadAuthenticator

        server_public, server_secret = zmq.curve_keypair()
        public, secret = zmq.curve_keypair()
        # CURVE alone would admit anyone who knows the server's public key.
        authenticator = ThreadAuthenticator(self._context)
        authenticator.start()
        self._cleanup.callback(authenticator.stop)
        authenticator.configure_curve_callback(DOMAIN, _AllowedKeys({public}))
        endpoints = []
        for socket, port in ((gate, listen.port), (outlet, listen.port and listen.port + 1)):
            socket.curve_secretkey, socket.curve_server = server_secret, True
            socket.zap_domain, socket.ipv6 = DOMAIN.encode(), ":" in listen.host
            try:
                number = sockets.gethostbyname(listen.host) if not socket.ipv6 else listen.host
                bound = _bind(socket, endpoint_at(number, port))
            except (OSError, UnicodeError, zmq.ZMQError) as error:
                where = f"--listen {listen.host}:{listen.port}"
                raise BadInput(
                    f"{where}: cannot listen on port {port}: {cause_of(error)}"
                ) from None
            endpoints.append(endpoint_at(_reachable(listen.host), bound.rpartition(":")[2]))
        keys = Keys(server_public.decode(), public.decode(), secret.decode())
        return Address(endpoints[0], endpoints[1], keys)

    def _admit(self, gate: Socket, inward: Socket) -> None:
        answered = 0.0
        while True:
            parts = gate.recv_multipart(copy=False)
            frames, now = [part.bytes for part in parts], time.monotonic()
            cause = self.admission.refusal(int(parts[0].get(zmq.SRCFD)), frames, now)
            if not cause:
                inward.send_multipart(frames)
            elif cause == FLOOD and self.admission.dropped[FLOOD] % DROPS_A_REST == 0:
                time.sleep(REST_SECONDS)
            elif cause == WRONG_VERSION and now - answered > 0.1:
                answered = now  # a probe in our version tells the joiner why its own is not echoed
                inward.send_multipart(encode(Probe("hub")))


class _AllowedKeys:
    def __init__(self, keys: set[bytes]) -> None:
        self._keys = keys

    def callback(self, domain: str, key: bytes) -> bool:
        return key in self._keys


def _bind(socket: Socket, endpoint: str) -> str:
    socket.bind(endpoint)
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)


def _reachable(host: str) -> str:
    """For "every interface": an address of this machine that another could use."""
    if host not in ("0.0.0.0", "::"):
        return host
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    for name, addresses in psutil.net_if_addrs().items():
        for family, address, *_ in addresses:
            if name in up and family == sockets.AF_INET and not address.startswith("127."):
                return str(address)
    return "127.0.0.1"


def _until_closed(work: Callable[[Socket, Socket], object], source: Socket, sink: Socket) -> None:
    with source, sink, suppress(zmq.ContextTerminated):
        work(source, sink)
