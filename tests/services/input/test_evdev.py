import itertools

import numpy as np
import pytest

from sketchpath.protocol import codec
from sketchpath.protocol.messages import Pen
from sketchpath.services.input import evdev
from sketchpath.services.input.evdev import Axis, Decoder, DeviceDescription, RawEvent
from sketchpath.services.input.tablets import WHOLE_TABLET

RECORDINGS = {
    # contacts, times that the pen left range, barrel buttons used
    "cintiq-12wx": (2, 2, [False, False]),
    "dth2242": (7, 6, [True, True]),
    "intuos4-drag": (1, 1, [False, False]),
    "dell-canvas": (1, 3, [True, True]),
}


@pytest.fixture
def recorded(data):
    def read(name):
        path = data(f"pen/{name}.events")
        files = [file for file in (path.with_suffix(".desc"), path) if file.exists()]
        lines = [
            line.partition("#")[0].split() for f in files for line in f.read_text().split("\n")
        ]
        axes = {
            int(words[1], 16): Axis(int(words[2]), int(words[3]), *map(int, words[6:]))
            for words in lines
            if words[:1] == ["A:"]
        }
        events = [
            RawEvent(float(words[1]), int(words[2], 16), int(words[3], 16), int(words[4]))
            for words in lines
            if words[:1] == ["E:"]
        ]
        return DeviceDescription(axes), events

    return read


@pytest.fixture
def decoded(recorded):
    def decode(name):
        description, events = recorded(name)
        return Decoder(description).feed(events)

    return decode


def contacts(samples):
    return [list(run) for down, run in itertools.groupby(samples, lambda s: s.contact) if down]


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_has_its_contacts_departures_and_buttons(decoded, name):
    samples = decoded(name)
    barrels = np.array([sample.barrel for sample in samples]).any(axis=0).tolist()
    assert (len(contacts(samples)), sum(not s.hover for s in samples), barrels) == RECORDINGS[name]


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_pen_never_jumps_to_the_corner_and_every_sample_is_a_valid_message(decoded, name):
    samples = decoded(name)
    assert all(0 < sample.x <= 1 and 0 < sample.y <= 1 for sample in samples)
    for before, after in itertools.pairwise(samples):
        assert not before.hover or np.hypot(after.x - before.x, after.y - before.y) < 0.05
    pen = Pen("tablet", WHOLE_TABLET, samples)
    assert codec.decode(codec.encode(pen)) == pen


@pytest.mark.parametrize("name", RECORDINGS)
def test_it_makes_no_difference_where_reads_end(recorded, decoded, name):
    description, events = recorded(name)
    decoder = Decoder(description)
    assert [sample for event in events for sample in decoder.feed([event])] == decoded(name)


def test_the_eraser_is_told_from_the_tip(decoded):
    strokes = contacts(decoded("cintiq-12wx"))
    assert [{sample.eraser for sample in stroke} for stroke in strokes] == [{False}, {True}]


def test_full_pressure_is_one(decoded):
    assert max(sample.pressure for sample in decoded("intuos4-drag")) == 1


def test_tilt_is_in_degrees_whatever_the_range_of_the_axis(decoded):
    assert decoded("cintiq-12wx")[0].tilt_degrees == pytest.approx((-12, 10), abs=0.1)
    assert decoded("intuos4-drag")[0].tilt_degrees == (110 - 64, 44 - 64)
    assert decoded("dth2242")[0].tilt_degrees == (0, 0)  # not reported yet
    hundredths = Axis(-9000, 9000, 5730, 4500)
    axes = {
        evdev.ABS_X: Axis(0, 9, 0, 1),
        evdev.ABS_Y: Axis(0, 9, 0, 1),
        evdev.ABS_TILT_X: hundredths,
    }
    decoder = Decoder(DeviceDescription(axes, frozenset({evdev.BTN_TOOL_PEN})))
    (sample,) = decoder.feed([RawEvent(0, evdev.EV_SYN, evdev.SYN_REPORT, 0)])
    assert sample.tilt_degrees == pytest.approx((45, 0), abs=0.01)
