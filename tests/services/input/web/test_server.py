"""The server, from a plain HTTP and WebSocket client."""

import http.client
import json
import socket
from urllib.parse import urlsplit

import pytest
import segno
from msgspec import to_builtins
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from sketchpath.protocol.bus import Bus
from sketchpath.protocol.joining import read_join_file
from sketchpath.protocol.topics import BY_MESSAGE
from sketchpath.services.common.runtime.web_address import WebAddress
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA
from sketchpath.services.supervisor.web_link import links_to
from tests.support.processes import sketchpath


def get(run, target):
    connection = http.client.HTTPConnection(urlsplit(run.address).netloc, timeout=60)
    try:
        connection.request("GET", target.format(query=urlsplit(run.address).query))
        return connection.getresponse().status
    finally:
        connection.close()


def open_socket(run, query=None, origin="http://{host}"):
    parts = urlsplit(run.address)
    address = f"ws://{parts.netloc}/socket?{parts.query if query is None else query}"
    return connect(address, origin=origin and origin.format(host=parts.netloc), proxy=None)


@pytest.mark.slow
def test_it_listens_on_loopback_and_shows_its_address_as_a_qr_code(run):
    assert urlsplit(run.address).hostname == "127.0.0.1"
    lines = [
        line for line in (run.folder / "log").read_text().split("\n") if set(line) <= set(" ▀▄█")
    ]
    rows = [[mark in half for mark in line[4:-4]] for line in lines for half in ("▀█", "▄█")]
    expected = segno.make(run.address, error="l", micro=False).matrix
    assert [row for row in rows if any(row)] == [list(map(bool, row)) for row in expected]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "status"),
    [
        ("/?{query}", 200),
        ("/map.png?{query}", 200),
        ("/", 403),
        ("/index.html", 403),
        ("/map.png", 403),
        ("/?token=wr%C3%B6ng", 403),
        ("/../service.py?{query}", 404),
    ],
)
def test_the_page_and_the_map_need_the_token(run, target, status):
    assert get(run, target) == status


@pytest.mark.slow
@pytest.mark.parametrize(
    "wrong",
    [{"query": ""}, {"query": "token=no"}, {"origin": None}, {"origin": "http://example.invalid"}],
)
def test_a_socket_needs_the_token_and_the_pages_own_origin(run, wrong):
    with pytest.raises(InvalidStatus) as refused, open_socket(run, **wrong):
        pass
    assert refused.value.response.status_code == 403


@pytest.mark.slow
def test_the_first_frame_has_everything_and_the_next_only_the_news(run):
    with open_socket(run) as page:
        first = json.loads(page.recv(60))
        page.send('{"type": "next"}')
        second = json.loads(page.recv(60))
    assert (first["map"]["width"], first["title"]) == (60, "test")
    assert second.keys() <= {"seconds"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "text", ["", "[1", '{"type": "éh"}', '{"type": "press", "button": "debug"}', b"\xff\xfe"]
)
def test_a_bad_request_closes_only_its_own_socket(run, text):
    with open_socket(run) as good, open_socket(run) as bad:
        bad.recv(60)
        bad.send(text)
        with pytest.raises(ConnectionClosedError):
            bad.recv(60)
        assert run.submitted(lambda: good.send('{"type": "press", "button": "all"}')).command


@pytest.mark.slow
def test_a_page_that_goes_away_in_mid_stroke_cancels_it_and_no_token_is_on_the_bus(run):
    sample = {"x": 1, "y": 1, "seconds": 0, "contact": True}
    with Bus(read_join_file(run.folder / "run.join"), "ear", BY_MESSAGE) as bus:
        bus.join()
        with open_socket(run) as page:
            page.send(
                json.dumps(
                    {"type": "draw", "camera": to_builtins(SCRIPT_CAMERA), "samples": [sample]}
                )
            )
        run.wait(lambda: any(pen.cancel for pen in run.pens))
        traffic = repr(bus.receive(1))
    assert "contact=True" in traffic
    assert run.address.partition("token=")[2] not in traffic


def test_every_interface_is_shown_as_addresses_that_a_browser_can_open():
    hosts = [urlsplit(link).hostname for link in links_to(WebAddress("0.0.0.0", 8765, "t"))]
    assert "0.0.0.0" not in hosts
    assert hosts[-1].startswith("127.")
    assert links_to(WebAddress("::1", 8765, "t")) == ["http://[::1]:8765/?token=t"]


@pytest.mark.slow
def test_an_address_that_cannot_be_used_is_refused_at_once():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        in_use = f"127.0.0.1:{taken.getsockname()[1]}"
        for listen, cause in ((in_use, "in use"), ("8765", "HOST:PORT")):
            done = sketchpath("run", "demo", "--headless", "--web-listen", listen)
            assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
