"""The hub that all traffic passes through, in a thread of the launcher."""

import threading

import zmq

from protocol.bus import QUEUE_MESSAGES, Address
from protocol.limits import MAX_FRAME_BYTES

LOOPBACK = "tcp://127.0.0.1:0"  # the system picks the port, and the socket keeps it


class Hub:
    def __init__(self) -> None:
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        inlet, outlet = self._context.socket(zmq.XSUB), self._context.socket(zmq.XPUB)
        for socket in (inlet, outlet):
            socket.hwm, socket.linger, socket.maxmsgsize = QUEUE_MESSAGES, 0, MAX_FRAME_BYTES
            socket.bind(LOOPBACK)
        # Publishers filter by what the hub has subscribed to. With everything, they never drop a
        # message for a subscription that is still on its way to them.
        inlet.send(b"\x01")
        self.address = Address(_endpoint(inlet), _endpoint(outlet))
        self._thread = threading.Thread(target=_forward, args=(inlet, outlet), daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._context.term()
        self._thread.join()


def _endpoint(socket: zmq.Socket[bytes]) -> str:
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)


def _forward(inlet: zmq.Socket[bytes], outlet: zmq.Socket[bytes]) -> None:
    try:
        zmq.proxy(inlet, outlet)
    except zmq.ContextTerminated:
        inlet.close()
        outlet.close()
