"""One run with `--web` for each module, and a person with a pen at its page."""

import re

import numpy as np
import pytest

from sketchpath.protocol.bus import Bus
from sketchpath.protocol.client import connect
from sketchpath.protocol.joining import read_join_file
from sketchpath.protocol.messages import Entry, Pen, Submit
from sketchpath.protocol.values import Event
from tests.support.browser import chromium
from tests.support.processes import live_stack, wait_for, write_scene
from tests.support.rig import block_of

WAIT_SECONDS = 60
FIELD = ["." * 60] * 36


class Run:
    def __init__(self, launcher, folder):
        self.launcher, self.folder, self.entries, self.pens = launcher, folder, [], []
        self.address = re.search(r"http://\S+", (folder / "log").read_text())[0]
        self.client = connect(folder / "run.join")
        self.bus = Bus(read_join_file(folder / "run.join"), "test", (Entry, Pen))
        self.bus.join()

    @property
    def state(self):
        return self.client.state

    def wait(self, condition):
        def heard_and_true():
            for message in self.bus.receive(0):
                (self.pens if isinstance(message, Pen) else self.entries).append(message)
            return condition()

        return wait_for(heard_and_true, seconds=WAIT_SECONDS)

    def announce(self, text):
        self.bus.publish(Submit("test", 1, None, notices=[Event("notice", reason=text)]))

    def submitted(self, act):
        """Do something, and return the first command of input's that follows, once applied."""
        before = self.state.sequence
        act()

        def first():
            later = (entry for entry in self.entries if entry.sequence > before and entry.submit)
            return next((e for e in later if e.submit.sender.startswith("input")), None)

        entry = self.wait(first)
        self.wait(lambda: self.state.sequence >= entry.sequence)
        return entry.submit


class Page:
    def __init__(self, browser, run, **size):
        self.browser, self.run = browser, run
        browser.open(run.address, **size)
        self.until("location.protocol === 'http:' && document.readyState === 'complete'")
        browser.value("import('./world.js').then(module => { window.world = module.world })")
        browser.value("import('./main.js').then(module => { window.view = module.view })")
        browser.value("import('./actions.js').then(m => { window.settings = m.settings })")
        self.until("world.picture !== null")
        browser.value("window.first = JSON.stringify([settings, view])")

    def reset(self):
        self.browser.value("""{
            const [{ staging, ...others }, camera] = JSON.parse(first);
            Object.assign(settings, others);
            Object.assign(settings.staging, staging);
            Object.assign(view, camera);
        }""")
        self.until("world.controls.paused && world.controls.speed === 1")

    def let_the_pen_go(self):
        """Touches count as a palm until the pen has been away for a moment."""
        self.until(f"performance.now() > {self.browser.value('performance.now()')} + 350")

    def until(self, expression):
        return self.run.wait(lambda: self.browser.value(expression))

    def shows(self, element, text):
        self.until(f"document.getElementById('{element}').innerText.includes({text!r})")

    def pixels(self, cells):
        return self.browser.value(f"{np.array(cells).tolist()}.map(cell => view.toPixel(...cell))")

    def press(self, cells, **how):
        first, *rest = self.pixels(cells)
        self.browser.pointer("Pressed", *first, **how)
        for point in rest:
            self.browser.pointer("Moved", *point, **how)

    def release(self, cells, **how):
        return self.run.submitted(
            lambda: self.browser.pointer("Released", *self.pixels(cells)[-1], **how)
        )

    def draw(self, cells, **how):
        """Returns what was submitted."""
        self.press(cells, **how)
        return self.release(cells, **how)

    def tap(self, cell, buttons=1):
        """Made in the page: a busy machine cannot make it a long press, and it can be an eraser."""
        ((x, y),) = self.pixels([cell])
        script = f"""for (const [type, buttons] of [["down", {buttons}], ["up", 0]]) {{
            const details = {{clientX: {x}, clientY: {y}, pointerType: "pen", buttons}};
            const event = new PointerEvent("pointer" + type, details);
            document.getElementById("map").dispatchEvent(event);
        }}"""
        return self.run.submitted(lambda: self.browser.value(script))

    def centre_of(self, name):
        button = f"document.getElementById('{name}')"
        self.until(f"{button}.offsetParent !== null && !{button}.disabled")
        box = self.browser.value(f"{button}.getBoundingClientRect().toJSON()")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, *names):
        for name in names:
            centre = self.centre_of(name)
            self.browser.pointer("Pressed", *centre)
            self.browser.pointer("Released", *centre)

    def command(self, name):
        return self.run.submitted(lambda: self.click(name)).command


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    scene = write_scene(folder, FIELD, block_of(6, 8, 2, 4, spacing=2))
    flags = "--headless", "--realtime", "--web"
    with live_stack(scene, folder, *flags) as launcher:
        run = Run(launcher, folder)
        with run.client, run.bus:
            yield run


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser, run):
    return Page(browser, run)
