"""A run with `--web`, and a person with a pen and fingers at its page."""

import itertools
import os
import re
from contextlib import contextmanager

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.bus import Bus
from sketchpath.protocol.client import connect
from sketchpath.protocol.joining import read_join_file
from sketchpath.protocol.messages import Entry, Pen, Submit
from sketchpath.protocol.values import Event
from tests.support.processes import live_stack, wait_for

WAIT_SECONDS = 60


@contextmanager
def served(scene, folder, home=None):
    """By default it has a data folder of its own, and so is offered no other run's work."""
    environment = os.environ | {"SKETCHPATH_HOME": str(home or folder / "home")}
    flags = "--headless", "--realtime", "--web"
    with live_stack(scene, folder, *flags, env=environment) as launcher:
        run = Run(launcher, folder)
        with run.client, run.bus:
            yield run


class Run:
    def __init__(self, launcher, folder):
        self.launcher, self.folder, self.entries, self.pens = launcher, folder, [], []
        self.address = re.search(r"http://\S+", (folder / "log").read_text())[0]
        self.client = connect(folder / "run.join")
        self.bus = Bus(read_join_file(folder / "run.join"), "test", (Entry, Pen))
        self.bus.join()
        self._numbers = itertools.count(1)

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
        self.do(0, None, notices=[Event("notice", reason=text)])

    def do(self, person, command, **more):
        number = next(self._numbers)
        self.bus.publish(Submit("test", number, command, person=person, **more))
        self.wait(lambda: self.state.applied.get("test") == number)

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
        self.attach()
        browser.value("window.first = JSON.stringify([settings, view])")

    def attach(self):
        self.until("!!document.getElementById('path')")
        for module, names in (("world", "world"), ("main", "view, link"), ("settings", "settings")):
            exposed = f"({{ {names} }}) => void Object.assign(window, {{ {names} }})"
            self.browser.value(f"import('/{module}.js').then({exposed})")
        self.until("world.picture !== null")
        self.settle()

    def reload(self):
        self.browser.value("window.isOld = true; location.reload()")
        self.until("!window.isOld")
        self.attach()

    def settle(self):
        """Until what has been done is laid out and drawn."""
        frame = "new Promise(requestAnimationFrame)"
        self.browser.value(f"{frame}.then(() => {frame}).then(() => {frame})")

    @property
    def person(self):
        return self.browser.value("world.you")

    @property
    def selection(self):
        return self.run.state.selection_of(self.person).tolist()

    def select(self, agents):
        self.run.do(self.person, commands.Select(list(agents)))

    def reset(self):
        self.browser.value("""{
            const [{ staging, ...others }, camera] = JSON.parse(first);
            Object.assign(settings, others);
            Object.assign(settings.staging, staging);
            Object.assign(view, camera);
            dispatchEvent(new Event("resize"));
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

    def tap(self, cell, buttons=1, device="pen", off_pixels=0):
        """Made in the page: a busy machine cannot make it a long press, and it can be an eraser."""
        ((x, y),) = self.pixels([cell])
        script = f"""for (const [type, buttons] of [["down", {buttons}], ["up", 0]]) {{
            const details = {{clientX: {x + off_pixels}, clientY: {y}, buttons}};
            details.pointerType = "{device}";
            const event = new PointerEvent("pointer" + type, details);
            document.getElementById("map").dispatchEvent(event);
        }}"""
        return self.run.submitted(lambda: self.browser.value(script))

    def centre_of(self, name):
        button = f"document.getElementById('{name}')"
        self.until(f"{button}?.offsetParent && !{button}.disabled")
        box = self.browser.value(f"{button}.getBoundingClientRect().toJSON()")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, *names):
        for name in names:
            centre = self.centre_of(name)
            self.browser.pointer("Pressed", *centre)
            self.browser.pointer("Released", *centre)
            self.settle()

    def touch(self, *names):
        """Presses buttons with a finger."""
        for name in names:
            self.browser.touch("Start", self.centre_of(name))
            self.browser.touch("End")
            self.settle()

    def trace(self, pixels):
        """A finger comes down and moves."""
        for number, point in enumerate(pixels):
            self.browser.touch("Move" if number else "Start", point)

    def finger(self, cells):
        """Draws with a finger, and returns what was submitted."""
        self.trace(self.pixels(cells))
        return self.run.submitted(lambda: self.browser.touch("End"))

    def command(self, name):
        return self.run.submitted(lambda: self.click(name)).command
