"""Headless Chromium, worked through the DevTools protocol."""

import base64
import itertools
import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import psutil
import pytest
from websockets.sync.client import connect

from tests.support.processes import PATIENCE_SECONDS, is_gone, wait_for

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--no-proxy-server",
    "--remote-debugging-port=0",
)
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
BUTTONS = {"left": 1, "right": 2, "middle": 4}


@contextmanager
def chromium(profile):
    """Yields a Browser."""
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [program, *FLAGS, NO_OTHER_HOST, *as_root, f"--user-data-dir={profile}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process, ports = (
        psutil.Popen([*command, "about:blank"], **quiet),
        profile / "DevToolsActivePort",
    )
    try:
        wait_for(lambda: ports.exists() and len(ports.read_text().split()) == 2, "Chromium")
        port, path = ports.read_text().split()
        with connect(
            f"ws://127.0.0.1:{port}{path}",
            max_size=None,
            proxy=None,
            max_queue=None,
            ping_interval=None,
        ) as socket:
            yield Browser(socket)
    finally:
        family = [process, *process.children(recursive=True)]
        process.terminate()
        wait_for(lambda: all(map(is_gone, family)), "Chromium to end")


class Browser:
    def __init__(self, socket):
        self._socket, self._numbers = socket, itertools.count(1)
        self._session = self._target = None
        self.events = []

    def call(self, method, **parameters):
        number = next(self._numbers)
        session = {} if method.startswith("Target.") else {"sessionId": self._session}
        self._socket.send(
            json.dumps({"id": number, "method": method, "params": parameters, **session})
        )
        while (answer := json.loads(self._socket.recv(PATIENCE_SECONDS))).get("id") != number:
            self.events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, address, size=(1180, 820)):
        """In a new tab, in place of the last."""
        self.close_tab()
        self._target = self.call("Target.createTarget", url="about:blank")["targetId"]
        attached = self.call("Target.attachToTarget", targetId=self._target, flatten=True)
        self._session, self.events = attached["sessionId"], []
        for domain in ("Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        self.call("Page.navigate", url=address)

    def close_tab(self):
        if self._target:
            self.call("Target.closeTarget", targetId=self._target)
            self._target = None

    def value(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def pointer(self, kind, x, y, button="left", device="pen", **more):
        """`kind` is Pressed, Moved or Released."""
        held = BUTTONS.get(button, 0) if kind != "Released" else 0
        details = {"button": button, "buttons": held, "force": 0.6 * bool(held), "clickCount": 1}
        self.call(
            "Input.dispatchMouseEvent",
            type=f"mouse{kind}",
            x=x,
            y=y,
            pointerType=device,
            **details | more,
        )

    def touch(self, kind, *points, radius=10):
        """`kind` is Start, Move or End; the points are all that are down."""
        size = {"radiusX": radius, "radiusY": radius}
        touches = [{"x": x, "y": y, "id": number, **size} for number, (x, y) in enumerate(points)]
        self.call("Input.dispatchTouchEvent", type=f"touch{kind}", touchPoints=touches)

    def key(self, key):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
