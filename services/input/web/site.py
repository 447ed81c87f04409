"""What the server answers over plain HTTP, and whom it admits."""

import io
import secrets
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qs

from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.values import TerrainData

PAGE = Path(__file__).parent / "page"
SOCKET, MAP_PICTURE = "/socket", "/map.png"
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
PICTURE_SIDE_PIXELS, MOST_PIXELS_PER_CELL = 2048, 16
SAFETY = {
    # Older Safari does not count a WebSocket to the page's own host as 'self'.
    "Content-Security-Policy": (
        "default-src 'self'; connect-src 'self' ws: wss:; img-src 'self' data:; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Connection": "close",
}
NO_TOKEN = "This address lacks the token of this run. Open the one that Sketchpath printed."
OTHER_ORIGIN = "Only Sketchpath's own page may connect."


def path_of(request: Request) -> str:
    return request.path.partition("?")[0]


def claim_of(request: Request) -> tuple[int, str]:
    """Who the page was before, or 0; and its key."""
    query = parse_qs(request.path.partition("?")[2])
    person, key = (query.get(name, [""])[0] for name in ("person", "key"))
    return int(person) if person.isdecimal() and len(person) < 10 else 0, key[:64]


def refusal(request: Request, token: str) -> Response | None:
    """Scripts and styles are the same in every copy of Sketchpath; all else needs the token."""
    if path_of(request).endswith((".js", ".css")):
        return None
    offered = parse_qs(request.path.partition("?")[2]).get("token", [""])[0]
    if not secrets.compare_digest(offered.encode(errors="replace"), token.encode()):
        return text(HTTPStatus.FORBIDDEN, NO_TOKEN)
    origins, hosts = request.headers.get_all("Origin"), request.headers.get_all("Host")
    own = [[f"{scheme}://{host}"] for scheme in ("http", "https") for host in hosts[:1]]
    if origins not in own and (origins or path_of(request) == SOCKET):
        return text(HTTPStatus.FORBIDDEN, OTHER_ORIGIN)
    return None


def page_file(path: str) -> Response:
    files = {f"/{file.name}": file for file in PAGE.iterdir() if file.suffix in TYPES}
    if (file := files.get("/index.html" if path == "/" else path)) is None:
        return text(HTTPStatus.NOT_FOUND, "There is no such page.")
    return response(HTTPStatus.OK, f"{TYPES[file.suffix]}; charset=utf-8", file.read_bytes())


def map_picture(terrain: TerrainData) -> bytes:
    from sketchpath.maps.picture import paint_map

    scale = PICTURE_SIDE_PIXELS // max(terrain.width, terrain.height)
    picture = paint_map(Terrain.from_data(terrain), min(max(scale, 1), MOST_PIXELS_PER_CELL))
    picture.save(png := io.BytesIO(), "PNG", compress_level=1)
    return png.getvalue()


def text(status: HTTPStatus, words: str) -> Response:
    return response(status, "text/plain; charset=utf-8", f"{words}\n".encode())


def response(status: HTTPStatus, content_type: str, body: bytes) -> Response:
    headers = Headers({"Content-Type": content_type, "Content-Length": str(len(body)), **SAFETY})
    return Response(status.value, status.phrase, headers, body)
