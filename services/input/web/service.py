"""The page's server: it joins WebSockets to the bus."""

import asyncio
import logging
import time
from contextlib import suppress
from http import HTTPStatus

import msgspec
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from sketchpath.protocol.bus import Bus
from sketchpath.services.common.runtime.setup import Setup
from sketchpath.services.common.runtime.web_address import WebAddress, bound_socket
from sketchpath.services.input.web import requests, site
from sketchpath.services.input.web.core import Pages
from sketchpath.services.input.web.visitors import Visitor

POLL_SECONDS, IDLE_POLL_SECONDS = 0.01, 0.05
MOST_VISITORS = 16
MOST_REQUEST_BYTES = 2**20
PING_SECONDS = 10.0
REPLACED = 4000  # the close code by which a page learns that a copy of it has taken its place


class Server:
    """It listens from the moment that it is made, so the address works once input is ready."""

    def __init__(self, setup: Setup, address: WebAddress) -> None:
        self._setup, self._token = setup, address.token
        self._pages = Pages(f"{setup.name}.web", setup.options.title)
        self._picture: asyncio.Future[bytes] | None = None
        self._socket = bound_socket(address.host, address.port)
        self._socket.listen()

    def run(self) -> None:
        # Browsers open spare connections and drop them unused; each would be logged as an error.
        logging.getLogger("websockets.server").addFilter(
            lambda record: "opening handshake" not in record.getMessage()
        )
        with Bus(self._setup.address, self._pages.replica.name, Pages.listens) as self._bus:
            self._bus.join()
            asyncio.run(self._serve())

    async def _serve(self) -> None:
        async with serve(
            self._visit,
            sock=self._socket,
            process_request=self._answer,
            compression=None,
            server_header=None,
            max_size=MOST_REQUEST_BYTES,
            open_timeout=60,  # it includes painting the picture of a large map
            ping_interval=PING_SECONDS,
        ):
            while True:
                for message in self._bus.receive(0):
                    self._pages.handle(message, time.monotonic())
                self._bus.publish(*self._pages.poll(time.monotonic()))
                is_visited = self._pages.visitors.present
                await asyncio.sleep(POLL_SECONDS if is_visited else IDLE_POLL_SECONDS)

    async def _answer(self, _: ServerConnection, request: Request) -> Response | None:
        """None lets the request become a WebSocket."""
        path, state = site.path_of(request), self._pages.replica.state
        if refusal := site.refusal(request, self._token):
            return refusal
        if path == site.SOCKET:
            visitors, (claim, key) = self._pages.visitors, site.claim_of(request)
            is_back = claim in visitors.present and visitors.owns(claim, key)
            if state and (is_back or len(visitors.present) < MOST_VISITORS):
                return None
            why = "Too many pages." if state else "The run has not begun."
            return site.text(HTTPStatus.SERVICE_UNAVAILABLE, why)
        if path == site.MAP_PICTURE and state:
            self._picture = self._picture or asyncio.ensure_future(
                asyncio.to_thread(site.map_picture, state.terrain)
            )
            return site.response(HTTPStatus.OK, "image/png", await asyncio.shield(self._picture))
        return site.page_file(path)

    async def _visit(self, connection: ServerConnection) -> None:
        assert connection.request is not None
        visitor, messages = self._pages.arrive(*site.claim_of(connection.request))
        self._bus.publish(*messages)
        showing = asyncio.create_task(self._show(connection, visitor))
        try:
            with suppress(ConnectionClosed):
                async for data in connection:
                    request = requests.DECODER.decode(data)
                    self._bus.publish(*self._pages.take(visitor, request, time.monotonic()))
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            await connection.close(CloseCode.INVALID_DATA, ascii(str(error))[1:-1][:100])
        finally:
            showing.cancel()
            self._bus.publish(*self._pages.leave(visitor, time.monotonic()))

    async def _show(self, connection: ServerConnection, visitor: Visitor) -> None:
        with suppress(ConnectionClosed):
            while not visitor.is_replaced:
                if frame := self._pages.frame(visitor, time.monotonic()):
                    await connection.send(frame.decode())
                await asyncio.sleep(POLL_SECONDS)
            await connection.close(REPLACED)
