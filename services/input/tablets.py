"""Finding Linux tablets as they come and go, and reading them.

The devices are read directly, and never grabbed: the desktop goes on moving its own pointer.
python-evdev would do the same, but has no wheels, and so would need a compiler.
"""

import fcntl
import os
import select
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sketchpath.protocol.files import cause_of
from sketchpath.protocol.messages import Pen
from sketchpath.protocol.values import Camera
from sketchpath.services.input import evdev
from sketchpath.services.input.core import TABLET
from sketchpath.services.input.evdev import Axis, Decoder, DeviceDescription, RawEvent

WHOLE_TABLET = Camera(0.0, 0.0, 0.0, 1.0, width_pixels=1.0, height_pixels=1.0)
CANCEL = Pen(TABLET, WHOLE_TABLET, [], cancel=True)
SCAN_SECONDS = 0.9
MOST_EVENTS_AT_ONCE = 512
# From linux/input.h: struct input_event, struct input_absinfo, and the requests that read state.
EVENT, ABSINFO, KEY_BYTES = struct.Struct("llHHi"), struct.Struct("6i"), 96
EVIOCGABS, EVIOCGKEY = 0x80184540, 0x80604518
REMEDY = "run 'sudo usermod -aG input $USER' and log in again"


def describe(descriptor: int) -> DeviceDescription:
    axes = {}
    for code in evdev.AXES:
        answer = fcntl.ioctl(descriptor, EVIOCGABS + code, bytes(ABSINFO.size))
        value, least, most, _, _, resolution = ABSINFO.unpack(answer)
        axes[code] = Axis(least, most, resolution, value)
    down = int.from_bytes(fcntl.ioctl(descriptor, EVIOCGKEY, bytes(KEY_BYTES)), "little")
    return DeviceDescription(
        axes, frozenset(key for key in range(8 * KEY_BYTES) if down >> key & 1)
    )


@dataclass
class Device:
    descriptor: int
    decoder: Decoder


class Tablets:
    def __init__(
        self,
        say: Callable[[str], None],
        root: Path = Path("/"),
        describe: Callable[[int], DeviceDescription] = describe,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._say, self._describe, self._clock = say, describe, clock
        self._listing, self._nodes = root / "sys/class/input", root / "dev/input"
        self._open: dict[str, Device] = {}
        self._failures: dict[str, int] = {}
        self._scanned = -SCAN_SECONDS

    def scan(self) -> None:
        """Open the pens that are new. One that could not be opened is tried again each time."""
        if self._clock() - self._scanned < SCAN_SECONDS:
            return
        self._scanned = self._clock()
        pens = [folder for folder in sorted(self._listing.glob("event*")) if is_pen(folder)]
        self._failures = {pen.name: self._failures.get(pen.name, 0) for pen in pens}
        for pen in pens:
            if pen.name not in self._open:
                try:
                    self._open[pen.name] = self._open_device(pen.name)
                except OSError as error:
                    self._complain(pen, error)

    def read(self, timeout_seconds: float) -> list[Pen]:
        descriptors = [device.descriptor for device in self._open.values()]
        ready, pens = select.select(descriptors, [], [], timeout_seconds)[0], []
        for name, device in list(self._open.items()):
            if device.descriptor not in ready:
                continue
            try:
                if samples := device.decoder.feed(_events(device.descriptor)):
                    pens.append(Pen(TABLET, WHOLE_TABLET, samples))
                if device.decoder.is_lost:
                    description = self._describe(device.descriptor)
                    if device.decoder.in_range and description.keys.isdisjoint(evdev.TOOLS):
                        pens.append(CANCEL)
                    device.decoder = Decoder(description)
            except BlockingIOError:
                continue
            except (OSError, EOFError):  # unplugged
                os.close(self._open.pop(name).descriptor)
                if device.decoder.in_range:
                    pens.append(CANCEL)
        return pens

    def _open_device(self, name: str) -> Device:
        descriptor = os.open(self._nodes / name, os.O_RDONLY | os.O_NONBLOCK)
        try:
            description = self._describe(descriptor)
            axes = (description.axes.get(code, Axis(0, 0)) for code in (evdev.ABS_X, evdev.ABS_Y))
            if any(axis.most <= axis.least for axis in axes):
                raise OSError("it has no position")
        except OSError:
            os.close(descriptor)
            raise
        return Device(descriptor, Decoder(description))

    def _complain(self, pen: Path, error: OSError) -> None:
        """Once, and not at the first try: a new device gets its permissions a moment late."""
        self._failures[pen.name] += 1
        if self._failures[pen.name] != 2:
            return
        node = self._nodes / pen.name
        if isinstance(error, PermissionError):
            self._say(f"No permission to read the tablet ({node}): {REMEDY}")
        else:
            self._say(f"The tablet ({node}) works only as a mouse: {cause_of(error)}")


def _events(descriptor: int) -> list[RawEvent]:
    if not (data := os.read(descriptor, EVENT.size * MOST_EVENTS_AT_ONCE)):
        raise EOFError
    return [RawEvent(whole + micro / 1e6, *rest) for whole, micro, *rest in EVENT.iter_unpack(data)]


def is_pen(folder: Path) -> bool:
    """Anyone may read this listing, even of a device that they may not open."""
    with suppress(OSError, ValueError):
        words = (folder / "device/capabilities/key").read_text().split()[::-1]
        word, bit = divmod(evdev.BTN_TOOL_PEN, 8 * struct.calcsize("l"))
        return word < len(words) and bool(int(words[word], 16) >> bit & 1)
    return False
