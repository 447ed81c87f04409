"""Headless Chromium, worked through the DevTools protocol. The page's tests use it too."""

import copy
import itertools
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import psutil
from websockets.sync.client import ClientConnection, connect

from sketchpath.bench.stacks import PATIENCE_SECONDS, wait_for

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    # Each window would load the pop-ups of its address bar, at more cost than the page itself.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    "--no-proxy-server",
    "--remote-debugging-port=0",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)


@contextmanager
def debugging(program: str, profile: Path) -> Iterator[ClientConnection]:
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [program, *FLAGS, *as_root, f"--user-data-dir={profile}", "about:blank"]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    ports = profile / "DevToolsActivePort"
    try:
        wait_for(lambda: ports.exists() and len(ports.read_text().split()) == 2)
        port, path = ports.read_text().split()
        address = f"ws://127.0.0.1:{port}{path}"
        with connect(address, max_size=None, proxy=None, max_queue=None, ping_interval=None) as it:
            yield it
    finally:
        family = [process, *process.children(recursive=True)]
        process.terminate()
        wait_for(lambda: all(map(_is_gone, family)))


def _is_gone(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class BrowserWindow:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket, self._numbers = socket, itertools.count(1)
        self._session = self._target = ""
        self._events: list[dict[str, Any]] = []  # of every window

    def another(self) -> Self:
        """A window of the same Chromium, still to be opened."""
        other = copy.copy(self)
        other._session = other._target = ""
        return other

    def call(self, method: str, **parameters: object) -> Any:
        number = next(self._numbers)
        session = {} if method.startswith("Target.") else {"sessionId": self._session}
        request = {"id": number, "method": method, "params": parameters, **session}
        self._socket.send(json.dumps(request))
        while (answer := json.loads(self._socket.recv(PATIENCE_SECONDS))).get("id") != number:
            self._events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, address: str, size: tuple[int, int] = (1180, 820), density: float = 1) -> None:
        """In a new tab, in place of the last."""
        self.close_tab()
        created = self.call("Target.createTarget", url="about:blank", newWindow=True)
        self._target = created["targetId"]
        attached = self.call("Target.attachToTarget", targetId=self._target, flatten=True)
        self._session = attached["sessionId"]
        for domain in ("Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": density}
        self.call("Emulation.setDeviceMetricsOverride", mobile=False, **metrics)
        self.call("Page.navigate", url=address)

    def close_tab(self) -> None:
        if self._target:
            self.call("Target.closeTarget", targetId=self._target)
            self._target = ""

    def value(self, expression: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def heard(self, method: str) -> list[Any]:
        ours = (event for event in self._events if event.get("sessionId") == self._session)
        return [event["params"] for event in ours if event.get("method") == method]
