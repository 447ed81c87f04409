"""The WebSocket server of `sketchpath serve`: a thread and a `World` for each connection."""

import hmac
import ipaddress
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import parse_qs, quote, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from sketchpath.engine.json_calls import MAX_REQUEST_BYTES, JsonCalls
from sketchpath.engine.world import World
from sketchpath.protocol.errors import JobFailed
from sketchpath.services.common.runtime.web_address import bound_socket

MAX_CONNECTIONS = 16
MAX_REQUESTS_PER_SECOND = 5000  # any more wait
MAX_MESSAGE_BYTES = 8 * MAX_REQUEST_BYTES  # a longer one is not even read: it ends the connection


class WorldServer:
    """Off loopback a token is needed. If none is given, one is made."""

    def __init__(
        self,
        new_world: Callable[[], World],
        host: str,
        port: int,
        origins: Sequence[str] = (),
        token: str = "",
    ) -> None:
        try:
            listener = bound_socket(host, port)
            listener.listen()
        except OSError as error:
            raise JobFailed(f"cannot listen on {host}:{port}: {error.strerror}") from None
        host, port = listener.getsockname()[:2]
        is_loopback = ipaddress.ip_address(host).is_loopback
        self._token = token or ("" if is_loopback else secrets.token_urlsafe(24))
        self._new_world, self._origins = new_world, {each.rstrip("/").lower() for each in origins}
        self._seats = threading.Semaphore(MAX_CONNECTIONS)
        self._connections: set[ServerConnection] = set()
        query = f"?token={quote(self._token, safe='')}" if self._token else ""
        self.address = f"ws://{f'[{host}]' if ':' in host else host}:{port}/{query}"
        self._server = serve(
            self._converse,
            sock=listener,
            process_request=self._admit,
            compression=None,
            max_size=MAX_MESSAGE_BYTES,
            max_queue=2,
            ping_timeout=None,  # a game that stands at a breakpoint keeps its world
        )

    def serve_forever(self) -> None:
        self._server.serve_forever()

    def close(self) -> None:
        for connection in list(self._connections):
            connection.close_timeout = 1
            connection.close(CloseCode.GOING_AWAY)
        self._server.shutdown()

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        for origin in request.headers.get_all("Origin"):
            if origin.lower() not in self._origins:
                words = "This page's origin is not allowed. Name it with --allow-origin.\n"
                return connection.respond(HTTPStatus.FORBIDDEN, words)
        given = parse_qs(urlsplit(request.path).query).get("token", [""])[0]
        if self._token and not hmac.compare_digest(given.encode(), self._token.encode()):
            return connection.respond(HTTPStatus.UNAUTHORIZED, "The token is missing or wrong.\n")
        return None

    def _converse(self, connection: ServerConnection) -> None:
        if not self._seats.acquire(blocking=False):
            reason = f"there are {MAX_CONNECTIONS} connections already"
            connection.close(CloseCode.TRY_AGAIN_LATER, reason)
            return
        self._connections.add(connection)
        try:
            calls, due = JsonCalls(self._new_world()), 0.0
            with suppress(ConnectionClosed):
                while True:
                    request, now = connection.recv(decode=False), time.monotonic()
                    due = max(due, now - 1) + 1 / MAX_REQUESTS_PER_SECOND
                    if due > now:
                        time.sleep(due - now)
                    for message in calls.answer(request):
                        connection.send(message, text=True)
        finally:
            self._connections.discard(connection)
            self._seats.release()
