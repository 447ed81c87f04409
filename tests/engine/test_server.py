"""`sketchpath serve`: its calls without a socket, its guards on loopback, and its page's client."""

import functools
import json
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from sketchpath import World
from sketchpath.bench.stacks import wait_for
from sketchpath.engine import json_calls, server
from tests.support.browser import chromium
from tests.support.processes import write_scene
from tests.support.rig import block_of

ROOT = Path(__file__).parents[2]


def field():
    return World(np.ones((10, 20), bool))


def ask(calls, call, **args):
    *frames, reply = map(
        json.loads, calls.answer(json.dumps({"call": call, "args": args}).encode())
    )
    assert "error" not in reply, reply
    return frames[0]["frame"] if frames else reply["result"]


def over(socket, call, **args):
    socket.send(json.dumps({"id": "a", "call": call, "args": args}))
    return json.loads(socket.recv(60))


@contextmanager
def serving(**options):
    running = server.WorldServer(field, "127.0.0.1", 0, **options)
    (thread := threading.Thread(target=running.serve_forever)).start()
    try:
        yield running.address
    finally:
        running.close()
        thread.join()


def test_requests_give_what_the_same_calls_give_in_a_world():
    calls, world = json_calls.JsonCalls(field()), field()
    assert ask(calls, "spawn", at=[[1, 1], [1, 3]]) == world.spawn([(1, 1), (1, 3)])
    ask(calls, "order", ids=[1, 2], goal=[15, 5], staging={"delay": 0.5})
    world.order([1, 2], goal=(15, 5), staging={"delay": 0.5})
    ask(calls, "stream", fields=["time", "xy"])
    frame, kept = ask(calls, "step", seconds=2), ask(calls, "snapshot")
    world.step(2)
    assert frame == {"time": 2, "xy": world.xy.round(4).tolist()}
    assert ask(calls, "plans", ids=[1]) == {"1": [list(row) for row in world.plans([1])[1]]}
    ask(calls, "wait_until_idle")
    assert {event["event"] for event in ask(calls, "events")} == {"arrived"}
    ask(calls, "restore", snapshot=kept)
    assert ask(calls, "time") == 2
    ask(calls, "open", walkable=[[1, 0, 1]], kinds={"cart": {"speed": 2}})
    assert ask(calls, "map")["surfaces"] == [[0, 7, 0]]


def test_an_engine_may_write_whole_numbers_with_a_point_and_no_arguments_as_it_likes():
    calls = json_calls.JsonCalls(field())
    assert ask(calls, "spawn", near=[3.0, 3.0], count=2.0, team=1.0) == [1, 2]
    ask(calls, "set", ids=[2.0], team=2.0)
    for args in b"null", b"[]", b"{}":
        (reply,) = calls.answer(b'{"id": 7.0, "call": "teams", "args": %b}' % args)
        assert json.loads(reply) == {"id": 7, "result": [1, 2]}
    for ids in b"[1.5]", b"[1e999]":
        (reply,) = calls.answer(b'{"call": "stop", "args": {"ids": %b}}' % ids)
        assert "whole numbers" in json.loads(reply)["error"]["message"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "malformed"),
        ("[" * 100_000, "malformed"),
        ('{"call": "xy", "args": {"a": ' + "[" * 100_000, "malformed"),
        ('{"call": "xy", "arg": {}}', "unknown field `arg`"),
        ('{"call": "save", "args": {"path": "a.json"}}', "there is no 'save'"),
        ('{"call": "_send"}', "there is no '_send'"),
        ('{"call": "open", "args": {"walkable": "valley"}}', "a list of rows"),
        ('{"call": "step"}', "seconds"),
        ('{"call": "step", "args": {"seconds": 1e6}}', "from 0 to 60"),
        ('{"call": "stop", "args": {"ids": "1"}}', "ids"),
        ('{"call": "read", "args": {"fields": ["state"]}}', "'state' is none of"),
        ('{"call": "restore", "args": {"snapshot": 3}}', "not among"),
        (json.dumps({"call": "open", "args": {"walkable": [[1] * 1100] * 1000}}), "most served"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_request_is_told_its_cause_and_changes_nothing(text, cause):
    calls = json_calls.JsonCalls(field())
    ask(calls, "spawn", at=[[1, 1]])
    (reply,) = map(json.loads, calls.answer(text.encode()))
    assert (reply["error"]["type"], cause in reply["error"]["message"]) == ("bad_input", True)
    assert ask(calls, "xy") == [[1, 1]]


def test_each_connection_has_its_own_world_which_outlives_an_oversized_request():
    with serving() as at, connect(at, proxy=None) as one, connect(at, proxy=None) as other:
        assert over(one, "spawn", at=[[1, 1]]) == {"id": "a", "result": [1]}
        reply = over(one, "stop", ids="x" * json_calls.MAX_REQUEST_BYTES)
        assert (reply["id"], "the most is" in reply["error"]["message"]) == ("a", True)
        assert (over(one, "ids")["result"], over(other, "ids")["result"]) == ([1], [])


def test_a_token_an_origin_and_a_free_seat_are_needed(monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 2)
    with serving(origins=["http://game.test/"], token="a b&c") as at, ExitStack() as stack:
        for address, origin, status in (at.split("?")[0], None, 401), (at, "http://o.test", 403):
            with pytest.raises(InvalidStatus, match=str(status)):
                stack.enter_context(connect(address, origin=origin, proxy=None))
        for origin in None, "http://game.test":
            socket = stack.enter_context(connect(at, origin=origin, proxy=None))
            assert over(socket, "time")["result"] == 0
        with connect(at, proxy=None) as third, pytest.raises(ConnectionClosed, match="2 connect"):
            third.recv(60)


PLAY = """(async () => {
  const world = await (await import("./sketchpath.js")).World.connect("%s");
  let frame;
  world.onframe = (latest) => { frame = latest; };
  await world.call("stream");
  await world.call("order", { ids: [1], goal: [15, 8] });
  const error = await world.call("stop", { ids: [99] }).catch((error) => error.type);
  await world.call("step", { seconds: 10 });
  return [error, frame.xy[0], (await world.call("events")).map((each) => each.event)];
})()"""


@pytest.mark.slow
def test_the_javascript_client_plays_against_the_command_in_chromium(tmp_path):
    folder = ROOT / "examples/browser_client"
    files = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ExitStack() as stack:
        browser = stack.enter_context(chromium(tmp_path / "profile"))
        site = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), files))
        threading.Thread(target=site.serve_forever).start()
        stack.callback(site.shutdown)
        origin = f"http://127.0.0.1:{site.server_port}"
        scene = write_scene(tmp_path, ["." * 20] * 10, block_of(2, 2, 1, 1))
        command = [sys.executable, ROOT / "launcher.py", "serve", scene, "--listen", "127.0.0.1:0"]
        child = stack.enter_context(
            subprocess.Popen(
                [*command, "--allow-origin", origin], stdout=subprocess.PIPE, text=True
            )
        )
        stack.callback(child.terminate)
        address = child.stdout.readline().strip()
        browser.open(f"{origin}/?server={address}")
        wait_for(lambda: browser.value("document.querySelector('canvas')?.dataset.shown") == "1")
        assert browser.value(PLAY % address) == ["bad_input", [15, 8], ["arrived"]]
