"""One peer's two sockets to the hub."""

import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Self

import zmq

from .codec import BadMessage, WrongVersion, decode, encode
from .errors import BadInput, JobFailed
from .limits import MAX_FRAME_BYTES
from .messages import Message, Probe
from .topics import BY_MESSAGE
from .values import Wire

QUEUE_MESSAGES = 4096
PROBE_SECONDS = 0.01
MOST_AT_ONCE = 256  # so that a flood cannot keep a loop from its other work
DEAD_LINK_SECONDS = 3  # TCP alone backs off for longer than a partition lasted; dial again instead
REFUSALS_TO_BELIEVE = 5  # hang-ups in the handshake; one alone may be the network's fault


class Keys(Wire, frozen=True):
    """CURVE keys, in Z85: the hub's public one, and the pair that the hub admits."""

    server: str
    public: str
    secret: str


class Address(Wire, frozen=True, omit_defaults=True):
    """Where the hub takes messages in, and where it gives them out."""

    publish: str
    subscribe: str
    keys: Keys | None = None


class Bus:
    def __init__(self, address: Address, name: str, listens: Iterable[type[Message]]) -> None:
        self.name = name
        self.dropped = 0  # frames that were no message, or too large to send
        self._address = address
        self._early: list[list[bytes]] = []
        self._topics = [BY_MESSAGE[message].name for message in listens]
        context: zmq.Context[zmq.Socket[bytes]] = zmq.Context.instance()
        self._out, self._in = context.socket(zmq.PUB), context.socket(zmq.SUB)
        try:
            _connect(self._out, address.publish, address.keys)
            _connect(self._in, address.subscribe, address.keys)
        except (zmq.ZMQError, ValueError) as error:
            self.close()
            raise BadInput(f"the address or a key of {address.publish} is malformed") from error
        for topic in self._topics:
            self._in.subscribe(topic)

    def join(self, timeout_seconds: float = 30.0) -> None:
        """Return once traffic flows both ways. A new subscriber misses what comes before that.

        Subscriptions reach the hub in order, so the probe's echo vouches for the earlier ones.
        """
        topic, probe = BY_MESSAGE[Probe].name, Probe(self.name)
        deadline, heard = time.monotonic() + timeout_seconds, list[list[bytes]]()
        self._in.subscribe(topic)
        with ExitStack() as stack:
            handshakes = _Handshakes(self._in, self._address, stack)
            while encode(probe) not in heard:
                handshakes.check(out_of_time=time.monotonic() > deadline)
                self.publish(probe)
                heard += (news := self.receive_frames(PROBE_SECONDS))
                for frames in news:
                    self._check_version(frames)
        self._in.unsubscribe(topic)
        wanted = [name.encode() for name in self._topics]
        self._early = [frames for frames in heard if frames[0] in wanted]

    def publish(self, *messages: Message) -> None:
        """A frame too large for the hub is not sent: the hub would hang up on the sender."""
        for message in messages:
            topic, body = encode(message)
            if len(body) > MAX_FRAME_BYTES:
                self.dropped += 1
            else:
                self._out.send_multipart((topic, body))

    def receive(self, timeout_seconds: float) -> list[Message]:
        """What has come, waiting up to the timeout for the first message."""
        received = []
        for frames in self.receive_frames(timeout_seconds):
            try:
                received.append(decode(frames))
            except BadMessage:
                self.dropped += 1
        return received

    def receive_frames(self, timeout_seconds: float) -> list[list[bytes]]:
        """As `receive`, without decoding."""
        received, self._early = self._early, []
        if not received and timeout_seconds > 0:
            self._in.poll(max(1, round(timeout_seconds * 1000)))
        with suppress(zmq.Again):
            while len(received) < MOST_AT_ONCE and self._in.get(zmq.EVENTS):
                received.append(self._in.recv_multipart(zmq.NOBLOCK))
        return received

    def close(self) -> None:
        self._in.close()
        self._out.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_version(self, frames: list[bytes]) -> None:
        if frames[0] == BY_MESSAGE[Probe].name.encode():
            try:
                decode(frames)
            except WrongVersion as error:
                raise JobFailed(f"{self._address.publish} speaks {error}") from None
            except BadMessage:
                self.dropped += 1


def _connect(socket: zmq.Socket[bytes], endpoint: str, keys: Keys | None) -> None:
    socket.hwm, socket.linger, socket.tcp_keepalive = QUEUE_MESSAGES, 200, 1
    socket.ipv6 = "[" in endpoint
    if keys:
        socket.curve_serverkey = keys.server.encode()
        socket.curve_publickey, socket.curve_secretkey = keys.public.encode(), keys.secret.encode()
        socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = 1
        socket.tcp_keepalive_cnt = DEAD_LINK_SECONDS
        socket.tcp_maxrt = socket.connect_timeout = DEAD_LINK_SECONDS * 1000
        # What was said while the link was down is stale, and whatever matters is said again.
        socket.immediate = socket.type == zmq.PUB
    socket.connect(endpoint)


class _Handshakes:
    """Watches a socket's attempts to connect, to say why they fail."""

    def __init__(self, socket: zmq.Socket[bytes], address: Address, stack: ExitStack) -> None:
        self._address, self._hang_ups = address, 0
        self._monitor = stack.enter_context(socket.get_monitor_socket())
        stack.callback(socket.disable_monitor)

    def check(self, out_of_time: bool) -> None:
        where = self._address.publish
        while self._monitor.poll(0):
            # Not zmq.utils.monitor: importing it brings in asyncio, at every service's start.
            event = memoryview(self._monitor.recv_multipart()[0][:2]).cast("H")[0]
            self._hang_ups += event == zmq.EVENT_DISCONNECTED
            if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
                raise JobFailed(f"{where} does not admit this key; copy the join file again")
            if event == zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL:
                self._hang_ups = REFUSALS_TO_BELIEVE
        if self._hang_ups >= REFUSALS_TO_BELIEVE:
            raise JobFailed(
                f"{where} hangs up: the key is wrong, or that is no Sketchpath; "
                "each run has new keys, so copy the join file again"
            )
        if out_of_time:
            raise JobFailed(
                f"no Sketchpath answers at {where} and {self._address.subscribe}: "
                "the run is over, the address is wrong, a firewall is in the way, "
                "or the key is another run's"
            )
