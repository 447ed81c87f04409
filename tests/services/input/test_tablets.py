"""Named pipes stand in for the devices, under a root with a listing like the kernel's."""

import errno
import itertools
import os
import struct

import pytest

pytest.importorskip("fcntl", reason="tablets are read on Linux only")

from sketchpath.services.input import evdev, tablets
from sketchpath.services.input.evdev import Axis, DeviceDescription
from sketchpath.services.input.tablets import EVENT, Tablets

AXES = {evdev.ABS_X: Axis(0, 1000, 0, 0), evdev.ABS_Y: Axis(0, 500, 0, 0)}
REPORT = evdev.EV_SYN, evdev.SYN_REPORT, 0
DOWN_IN_THE_MIDDLE = (
    (evdev.EV_ABS, evdev.ABS_X, 500),
    (evdev.EV_ABS, evdev.ABS_Y, 250),
    (evdev.EV_KEY, evdev.BTN_TOOL_PEN, 1),
    (evdev.EV_KEY, evdev.BTN_TOUCH, 1),
    REPORT,
)


class Machine:
    def __init__(self, root):
        self.root, self.said, self.pipes, self.description = root, [], {}, DeviceDescription(AXES)
        self.tablets = Tablets(self.said.append, root, self.describe, itertools.count().__next__)

    def describe(self, _):
        return self.description

    def plug(self, name, key=evdev.BTN_TOOL_PEN):
        word, bit = divmod(key, 8 * struct.calcsize("l"))
        listing = self.root / "sys/class/input" / name / "device/capabilities/key"
        node = self.root / "dev/input" / name
        for path in (listing, node):
            path.parent.mkdir(parents=True, exist_ok=True)
        listing.write_text(f"{1 << bit:x}" + " 0" * word + "\n")
        os.mkfifo(node)
        self.pipes[name] = os.open(node, os.O_RDWR)

    def unplug(self, name):
        os.close(self.pipes.pop(name))
        (self.root / "dev/input" / name).unlink()
        (self.root / "sys/class/input" / name / "device/capabilities/key").unlink()

    def send(self, name, *events):
        os.write(self.pipes[name], b"".join(EVENT.pack(7, 500_000, *event) for event in events))

    def turn(self):
        self.tablets.scan()
        return self.tablets.read(0)


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    for name in list(machine.pipes):
        machine.unplug(name)
    machine.turn()


def test_a_tablet_works_when_plugged_in_late_and_again_after_being_unplugged(machine):
    assert machine.turn() == []
    for _ in range(2):
        machine.plug("event7")
        machine.send("event7", *DOWN_IN_THE_MIDDLE)
        (pen,) = machine.turn()
        (sample,) = pen.samples
        assert (pen.source, pen.camera.width_pixels, pen.camera.height_pixels) == ("tablet", 1, 1)
        assert (sample.x, sample.y, sample.seconds, sample.contact) == (0.5, 0.5, 7.5, True)
        machine.unplug("event7")
        assert [pen.cancel for pen in machine.turn()] == [True]
    assert machine.said == []


def test_a_keyboard_is_never_read(machine):
    machine.plug("event1", key=30)
    machine.send("event1", *DOWN_IN_THE_MIDDLE)
    assert machine.turn() == []
    assert len(os.read(machine.pipes["event1"], 4096)) == 5 * EVENT.size


def test_missing_permission_is_told_once_with_the_remedy_and_mended_without_a_restart(
    machine, monkeypatch
):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")  # root may open anything

    machine.plug("event7")
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        machine.turn()
        assert machine.said == []
        for _ in range(3):
            machine.turn()
    (message,) = machine.said
    assert "event7" in message
    assert "usermod -aG input" in message
    machine.send("event7", *DOWN_IN_THE_MIDDLE)
    assert len(machine.turn()) == 1


def test_a_release_that_the_kernel_dropped_is_found_by_asking_the_device(machine):
    machine.plug("event7")
    machine.send("event7", *DOWN_IN_THE_MIDDLE, (evdev.EV_SYN, evdev.SYN_DROPPED, 0), REPORT)
    machine.description = DeviceDescription(AXES, frozenset({evdev.BTN_TOOL_PEN}))
    before = machine.turn()
    machine.send("event7", REPORT)
    assert [s.contact for pen in before + machine.turn() for s in pen.samples] == [True, False]


def test_a_pen_that_left_while_events_were_dropped_is_cancelled(machine):
    machine.plug("event7")
    machine.send("event7", *DOWN_IN_THE_MIDDLE, (evdev.EV_SYN, evdev.SYN_DROPPED, 0), REPORT)
    assert [pen.cancel for pen in machine.turn()] == [False, True]


def test_a_device_that_does_not_answer_is_named_and_the_rest_goes_on(machine):
    machine.tablets = Tablets(
        machine.said.append, machine.root, tablets.describe, itertools.count().__next__
    )
    machine.plug("event7")
    assert machine.turn() + machine.turn() == []
    assert "event7) works only as a mouse" in machine.said[0]
