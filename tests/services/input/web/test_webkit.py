"""The main job in WebKitGTK, whose engine is an iPad's, worked through its WebDriver."""

import http.client
import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from sketchpath.services.common.people import directors_of
from tests.support.pages import Page
from tests.support.processes import is_gone, wait_for
from tests.support.rig import circle


class WebKit:
    """As much of `Browser` as a `Page` needs for drawing with a mouse."""

    def __init__(self, port):
        self._port, self._session = port, ""
        program = next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"))
        options = {"webkitgtk:browserOptions": {"binary": str(program), "args": ["--automation"]}}
        self._session = "/" + self.call("", capabilities={"alwaysMatch": options})["sessionId"]

    def call(self, path, **body):
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=120)
        try:
            connection.request("POST", f"/session{self._session}{path}", json.dumps(body))
            response = connection.getresponse()
            answer = json.load(response)["value"]
        finally:
            connection.close()
        assert response.status == 200, answer
        return answer

    def open(self, address):
        self.call("/url", url=address)

    def value(self, expression):
        return self.call("/execute/sync", script=f"return {expression}", args=[])

    def stroke(self, pixels):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in pixels)
        down, up = ({"type": f"pointer{kind}", "button": 0} for kind in ("Down", "Up"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [first, down, *rest, up]}
        self.call("/actions", actions=[mouse])


@pytest.fixture
def webkit():
    if missing := [tool for tool in ("WebKitWebDriver", "xvfb-run") if not shutil.which(tool)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {' and '.join(missing)}")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        "xvfb-run",
        "-a",
        "-s",
        "-screen 0 1280x1024x24",
        "WebKitWebDriver",
        f"--port={port}",
    ]
    environment = os.environ | {"no_proxy": "127.0.0.1", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    driver = psutil.Popen(command, env=environment, **quiet)

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(is_listening, "WebKit's driver")
        yield WebKit(port)
    finally:
        family = driver.children(recursive=True)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        wait_for(lambda: all(map(is_gone, [driver, *family])), "WebKit to end")


@pytest.mark.slow
def test_agents_are_circled_and_sent_and_after_a_reload_that_is_undone(webkit, run):
    page = Page(webkit, run)

    def drawn(pixels):
        return run.submitted(lambda: webkit.stroke(pixels))

    assert drawn(page.pixels(circle(7, 9, 4)[::4])).gesture == "select"
    assert drawn(page.pixels([(8, 10), (20, 30), (55, 30), (55, 4)])).gesture == "path"
    assert directors_of(run.state).tolist() == [person := page.person] * 4
    page.until("world.orders.length === 1 && world.positions[1] > 12")
    webkit.call("/refresh")
    page.attach()
    assert (page.person, page.selection) == (person, [1, 2, 3, 4])
    drawn([page.centre_of("undo")])
    assert run.state.person(person).redoable == 1
