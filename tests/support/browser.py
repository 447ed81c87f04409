"""Headless Chromium, with a pen, fingers and keys."""

import base64
import os
from contextlib import contextmanager

import pytest

from sketchpath.bench.devtools import BrowserWindow, debugging, find_chromium

BUTTONS = {"left": 1, "right": 2, "middle": 4}


@contextmanager
def chromium(profile):
    """Yields a Browser."""
    if (program := find_chromium()) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium")
    with debugging(program, profile) as socket:
        yield Browser(socket)


class Browser(BrowserWindow):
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
