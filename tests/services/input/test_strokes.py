import numpy as np
import pytest
from msgspec.structs import replace

from sketchpath.protocol.arrays import unpack_floats
from sketchpath.protocol.messages import Entry, Pen, PenSample, Stroke, Submit
from sketchpath.protocol.replica import RESEND_SECONDS
from sketchpath.protocol.values import Tool
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA
from sketchpath.services.input.core import MOST_SOURCES, Input
from sketchpath.services.input.strokes import (
    BRIDGE_SECONDS,
    GAP_SECONDS,
    MOST_CAMERAS,
    MOST_POINTS,
    SILENCE_SECONDS,
)
from tests.support.rig import Rig, block_of, open_ground

SAMPLE_SECONDS = 0.004


class Hand:
    """Feeds input, and acknowledges each whole stroke as the journal would."""

    def __init__(self):
        self.input, self.now, self.strokes, self.previews = Input("input"), 0.0, [], []
        self.input.replica.state = Rig(open_ground(4, 4), []).world
        self.acknowledges = True

    def wait(self, seconds=0.1):
        self.now += seconds
        for stroke in self.input.poll(self.now):
            (self.strokes if stroke.whole else self.previews).append(stroke)
            if stroke.whole and self.acknowledges:
                sequence = self.input.replica.state.sequence + 1
                self.input.handle(
                    Entry(sequence, 0, Submit("input", stroke.number, None)), self.now
                )

    def at(self, *points, contact=True, source="pen", camera=SCRIPT_CAMERA, tool=None, **more):
        for x, y in points:
            sample = PenSample(x, y, self.now, contact, **more)
            self.input.handle(Pen(source, camera, [sample], tool or Tool()), self.now)
            self.wait(SAMPLE_SECONDS)

    def lift(self, point, **more):
        self.at(point, contact=False, **more)

    def cancel(self):
        self.input.handle(Pen("pen", SCRIPT_CAMERA, [], cancel=True), self.now)

    def lines(self):
        for _ in range(4):
            self.wait()
        return [list(map(tuple, unpack_floats(each.pixels, 2).tolist())) for each in self.strokes]


@pytest.fixture
def hand():
    return Hand()


def test_samples_from_down_to_up_are_one_stroke_without_hover_or_repeats(hand):
    hand.lift((0, 0))
    hand.at((1, 1), (1, 1), (2, 2), (2, 2), (1, 1))
    hand.lift((3, 3))
    hand.lift((9, 9))
    assert hand.lines() == [[(1, 1), (2, 2), (1, 1), (3, 3)]]


def test_a_pen_that_leaves_range_adds_no_point(hand):
    hand.at((50, 50), (60, 50))
    hand.lift((0, 0), hover=False)
    assert hand.lines() == [[(50, 50), (60, 50)]]


def test_a_stroke_keeps_the_tool_and_button_that_it_began_with_and_its_length_in_time(hand):
    hand.at((5, 5), tool=Tool("fence"), barrel=(True, False))
    hand.wait(0.6)
    hand.at((5, 5))
    hand.lift((5, 5))
    assert hand.lines() == [[(5, 5)]]
    (stroke,) = hand.strokes
    assert (stroke.tool.mode, stroke.secondary) == ("fence", True)
    assert stroke.seconds == pytest.approx(0.6 + 2 * SAMPLE_SECONDS)


def test_a_drop_out_is_bridged(hand):
    hand.at((0, 0), (10, 0))
    hand.lift((12, 0))
    hand.at((14, 0), (20, 0))
    hand.lift((20, 0))
    assert hand.lines() == [[(0, 0), (10, 0), (12, 0), (14, 0), (20, 0)]]


def test_a_touch_elsewhere_is_a_new_stroke_however_soon(hand):
    hand.at((0, 0))
    hand.lift((0, 0))
    hand.at((300, 0))
    hand.lift((300, 0))
    assert hand.lines() == [[(0, 0)], [(300, 0)]]


def test_two_taps_that_a_slow_network_delivers_together_stay_two(hand):
    times = [(0.0, True), (0.05, False), (0.2, True), (0.25, False)]
    hand.input.handle(Pen("pen", SCRIPT_CAMERA, [PenSample(5, 5, *each) for each in times]), 0)
    assert hand.lines() == [[(5, 5)], [(5, 5)]]


def test_a_stroke_goes_out_as_soon_as_the_short_bridge_is_over(hand):
    hand.at((0, 0), (10, 0))
    lifted = hand.now
    hand.lift((10, 0))
    hand.wait(hand.input.patience_seconds(hand.now) + 1e-9)
    assert len(hand.strokes) == 1
    assert hand.now - lifted == pytest.approx(BRIDGE_SECONDS)
    assert BRIDGE_SECONDS <= 0.025  # a quarter of the time from pen-up to the first step


def test_cancel_forgets_the_stroke_under_way(hand):
    hand.at((0, 0), (10, 0))
    hand.cancel()
    hand.lift((10, 0))
    assert hand.lines() == []


def test_cancel_just_after_pen_up_leaves_the_finished_stroke(hand):
    hand.at((0, 0), (10, 0))
    hand.lift((10, 0))
    hand.cancel()
    assert hand.lines() == [[(0, 0), (10, 0)]]


@pytest.mark.parametrize("silence", [GAP_SECONDS, SILENCE_SECONDS])
def test_a_stroke_whose_release_was_lost_is_no_part_of_the_next(hand, silence):
    hand.at((0, 0), (10, 0))
    hand.wait(silence)
    hand.at((300, 300), (310, 300))
    hand.lift((310, 300))
    assert hand.lines() == [[(300, 300), (310, 300)]]


def test_a_silent_source_leaves_no_stroke_hanging(hand):
    hand.at((0, 0), (10, 0))
    hand.wait(SILENCE_SECONDS)
    hand.previews.clear()
    assert hand.lines() == []
    assert hand.previews == []


def test_a_stall_in_mid_stroke_does_not_break_it(hand):
    hand.at((0, 0))
    hand.wait(2 * GAP_SECONDS)
    hand.at((10, 0))
    hand.lift((10, 0))
    assert hand.lines() == [[(0, 0), (10, 0)]]


def test_sources_draw_side_by_side_and_a_tablet_is_left_to_the_window(hand):
    for x in (0, 10):
        for y, source in enumerate(("window", "web.1", "tablet")):
            hand.at((x, y), source=source)
    for y, source in enumerate(("window", "web.1", "tablet")):
        hand.lift((10, y), source=source)
    assert hand.lines() == [[(0, 0), (10, 0)], [(0, 1), (10, 1)]]


def test_sources_that_are_done_make_room_for_new_ones(hand):
    for number in range(2 * MOST_SOURCES):
        hand.at((0, 0), source=f"web.{number}")
        hand.lift((0, 0), source=f"web.{number}")
    assert len(hand.lines()) == 2 * MOST_SOURCES


def test_previews_begin_at_pen_down_and_are_few(hand):
    hand.wait(1234.5678)
    hand.at((0, 0))
    assert len(hand.previews) == 1
    hand.at(*((x, 0) for x in range(250)))
    assert 10 <= len(hand.previews) <= 14


def test_a_stroke_is_repeated_until_the_journal_has_it_and_the_next_waits(hand):
    hand.acknowledges = False
    for x in (0, 300):
        hand.at((x, 0))
        hand.lift((x, 0))
    hand.wait(RESEND_SECONDS)
    hand.acknowledges = True
    hand.wait(RESEND_SECONDS)
    hand.lines()
    assert [stroke.number for stroke in hand.strokes] == [1, 1, 1, 2]


def test_a_very_long_stroke_is_thinned_evenly_and_keeps_its_ends(hand):
    count = 6 * MOST_POINTS
    samples = [PenSample(x, 0, 0, contact=x < count) for x in range(count + 1)]
    hand.input.handle(Pen("pen", SCRIPT_CAMERA, samples), 0)
    x = np.array(hand.lines()[0])[:, 0]
    assert (x[0], x[-1]) == (0, count)
    assert len(x) <= MOST_POINTS
    assert np.diff(x).max() <= 2 * count / MOST_POINTS


@pytest.mark.parametrize("points_per_camera", [1, 2, 7])
def test_after_thinning_each_point_still_has_its_own_camera(hand, points_per_camera):
    for x in range(count := 3 * MOST_CAMERAS * points_per_camera):
        camera = replace(SCRIPT_CAMERA, x=x // points_per_camera)
        hand.input.handle(Pen("pen", camera, [PenSample(x, 0, 0, x < count - 1)]), 0)
    (line,), cameras = hand.lines(), hand.strokes[0].cameras
    lengths = np.diff([first for first, _ in cameras], append=len(line))
    assert len(cameras) <= MOST_CAMERAS
    assert np.repeat([camera.x for _, camera in cameras], lengths).tolist() == [
        x // points_per_camera for x, _ in line
    ]


def test_a_drawn_stroke_becomes_an_order_once_even_if_it_arrives_twice():
    def twice(message, _):
        return [0, 0.01] if isinstance(message, Stroke) else [0]

    agents, script = block_of(2, 2, 1, 1), [{"t": 0, "select": "all"}]
    rig = Rig(open_ground(30, 8), agents, script, clock="live", until=8, network=twice)
    rig.run_until(lambda: rig.now > 0.5)
    samples = [PenSample(x, 20, x / 1000, x < 250) for x in range(20, 251, 10)]
    rig.publish(Pen("window", SCRIPT_CAMERA, samples))
    outcome = rig.run(0.02)
    assert outcome.gestures == ["path"]
    assert outcome.end(1) == (25, 2)


def test_a_notice_reaches_the_journal_once():
    rig = Rig(open_ground(4, 4), [], clock="live", until=2)
    for text in ("first", "second"):
        rig.cores["input"].announcer.say(text)
    rig.run_until(lambda: rig.world.controls.finished, 0.02)
    assert [event.reason for entry in rig.journal for event in entry.events] == ["first", "second"]
