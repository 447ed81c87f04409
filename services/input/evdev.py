"""A Linux tablet's events as pen samples. Only what changed is sent, so this keeps state."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sketchpath.protocol.messages import PenSample

# From linux/input-event-codes.h.
EV_SYN, EV_KEY, EV_ABS = 0x00, 0x01, 0x03
SYN_REPORT, SYN_DROPPED = 0x00, 0x03
ABS_X, ABS_Y, ABS_PRESSURE, ABS_TILT_X, ABS_TILT_Y = 0x00, 0x01, 0x18, 0x1A, 0x1B
BTN_TOOL_PEN, BTN_TOOL_RUBBER, BTN_TOOL_BRUSH, BTN_TOOL_PENCIL, BTN_TOOL_AIRBRUSH = range(
    0x140, 0x145
)
BTN_TOUCH, BTN_STYLUS, BTN_STYLUS2 = 0x14A, 0x14B, 0x14C

AXES = ABS_X, ABS_Y, ABS_PRESSURE, ABS_TILT_X, ABS_TILT_Y
TOOLS = BTN_TOOL_PEN, BTN_TOOL_RUBBER, BTN_TOOL_BRUSH, BTN_TOOL_PENCIL, BTN_TOOL_AIRBRUSH
USUAL_TILT_DEGREES = 64.0  # either way, for a tablet that does not give its unit


class Axis(NamedTuple):
    least: int
    most: int
    resolution: int = 0  # for a tilt, units in a radian
    value: int | None = None  # when it was described


class DeviceDescription(NamedTuple):
    """A device's axes, and the keys that are down, at one moment."""

    axes: Mapping[int, Axis]
    keys: frozenset[int] = frozenset()


class RawEvent(NamedTuple):
    seconds: float
    type: int
    code: int
    value: int


class Decoder:
    """Positions are fractions of the tablet, from 0 to 1."""

    def __init__(self, description: DeviceDescription) -> None:
        self.is_lost = False  # the kernel dropped events; describe the device again
        self._axes = {
            code: axis for code, axis in description.axes.items() if axis.most > axis.least
        }
        self._values = {code: a.value for code, a in self._axes.items() if a.value is not None}
        self._keys = set(description.keys)
        self._place: tuple[float, float] | None = None  # while in range

    @property
    def in_range(self) -> bool:
        return self._place is not None

    def feed(self, events: Iterable[RawEvent]) -> list[PenSample]:
        samples = []
        for seconds, kind, code, value in events:
            self.is_lost |= (kind, code) == (EV_SYN, SYN_DROPPED)
            if self.is_lost:
                break
            if kind == EV_ABS:
                self._values[code] = value
            elif kind == EV_KEY:
                (self._keys.add if value else self._keys.discard)(code)
            elif (kind, code) == (EV_SYN, SYN_REPORT) and (sample := self._report(seconds)):
                samples.append(sample)
        return samples

    def _report(self, seconds: float) -> PenSample | None:
        seconds = max(seconds, 0.0)
        if self._keys.isdisjoint(TOOLS):
            # A pen that leaves is reported at (0, 0), which is not where it is.
            place, self._place = self._place, None
            return PenSample(*place, seconds, False, hover=False, pressure=0.0) if place else None
        if ABS_X not in self._values or ABS_Y not in self._values:
            return None
        self._place, contact = (self._share(ABS_X), self._share(ABS_Y)), BTN_TOUCH in self._keys
        return PenSample(
            *self._place,
            seconds,
            contact,
            pressure=self._share(ABS_PRESSURE) if ABS_PRESSURE in self._axes else contact / 2,
            tilt_degrees=(self._tilt(ABS_TILT_X), self._tilt(ABS_TILT_Y)),
            barrel=(BTN_STYLUS in self._keys, BTN_STYLUS2 in self._keys),
            eraser=BTN_TOOL_RUBBER in self._keys,
        )

    def _share(self, code: int) -> float:
        axis = self._axes[code]
        share = (self._values.get(code, axis.least) - axis.least) / (axis.most - axis.least)
        return min(max(share, 0.0), 1.0)

    def _tilt(self, code: int) -> float:
        if code not in self._axes or code not in self._values:
            return 0.0
        axis = self._axes[code]
        upright, half = (axis.least + axis.most + 1) // 2, (axis.most - axis.least + 1) / 2
        unit = math.degrees(1 / axis.resolution) if axis.resolution else USUAL_TILT_DEGREES / half
        return min(max((self._values[code] - upright) * unit, -90.0), 90.0)
