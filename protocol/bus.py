"""One peer's two sockets to the hub."""

import time
from collections.abc import Iterable
from types import TracebackType
from typing import Self

import zmq

from .codec import BadMessage, decode, encode
from .errors import JobFailed
from .messages import Message, Probe
from .topics import BY_MESSAGE
from .values import Wire

QUEUE_MESSAGES = 4096
PROBE_SECONDS = 0.01
MOST_AT_ONCE = 256  # so that a flood cannot keep a loop from its other work


class Address(Wire, frozen=True):
    """Where the hub takes messages in, and where it gives them out."""

    publish: str
    subscribe: str


class Bus:
    def __init__(self, address: Address, name: str, listens: Iterable[type[Message]]) -> None:
        self.name = name
        self.dropped = 0  # frames that were no message
        self._address = address
        self._early: list[Message] = []
        context: zmq.Context[zmq.Socket[bytes]] = zmq.Context.instance()
        self._out, self._in = context.socket(zmq.PUB), context.socket(zmq.SUB)
        for socket, endpoint in ((self._out, address.publish), (self._in, address.subscribe)):
            socket.hwm = QUEUE_MESSAGES
            socket.linger = 200
            socket.tcp_keepalive = 1
            socket.connect(endpoint)
        for message in listens:
            self._in.subscribe(BY_MESSAGE[message].name)

    def join(self, timeout_seconds: float = 30.0) -> None:
        """Return once traffic flows both ways. A new subscriber misses what comes before that.

        Subscriptions reach the hub in order, so the probe's echo vouches for the earlier ones.
        """
        topic, probe = BY_MESSAGE[Probe].name, Probe(self.name)
        deadline = time.monotonic() + timeout_seconds
        self._in.subscribe(topic)
        heard: list[Message] = []
        while probe not in heard:
            if time.monotonic() > deadline:
                raise JobFailed(f"no Sketchpath answers at {self._address.publish}")
            self.publish(probe)
            heard += self.receive(PROBE_SECONDS)
        self._in.unsubscribe(topic)
        self._early = [message for message in heard if not isinstance(message, Probe)]

    def publish(self, *messages: Message) -> None:
        for message in messages:
            self._out.send_multipart(encode(message))

    def receive(self, timeout_seconds: float) -> list[Message]:
        """What has come, waiting up to the timeout for the first message."""
        received, self._early = self._early, []
        if not received and timeout_seconds > 0:
            self._in.poll(max(1, round(timeout_seconds * 1000)))
        for _ in range(MOST_AT_ONCE):
            try:
                received.append(decode(self._in.recv_multipart(zmq.NOBLOCK)))
            except zmq.Again:
                break
            except BadMessage:
                self.dropped += 1
        return received

    def close(self) -> None:
        self._in.close()
        self._out.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()
