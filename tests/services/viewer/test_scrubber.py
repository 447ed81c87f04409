import math
import subprocess

import psutil
import pytest
from PIL import ImageGrab

from sketchpath.protocol.messages import Clock, Pen, Seek
from sketchpath.services.common.art import palette
from sketchpath.services.viewer.ui import scrubber
from sketchpath.services.viewer.ui.toolbar import lay_out
from tests.support.processes import LAUNCHER, ROOT, wait_for

SAMPLE = ROOT / "tests" / "protocol" / "samples" / "recording-1.mcap"


def test_dragging_on_the_time_line_seeks_and_nothing_can_be_drawn(hand):
    assert not scrubber.scrubber_layers(hand.session, hand.pointer.layout)
    hand.viewer.handle(Clock(0, 0, 0, playhead=(0, 800)), hand.now)
    layout = hand.pointer.layout
    (left, right), y = scrubber.track_in(layout), scrubber.box_in(layout).centre[1]
    assert scrubber.scrubber_layers(hand.session, layout)
    hand.drag(((left + right) / 2, y), (right + 300, 50), (left + (right - left) / 4, y))
    hand.drag((600, 300), (700, 300))
    assert [round(one.ticks) for one in hand.sent if isinstance(one, Seek)] == [400, 800, 200, 200]
    assert not any(isinstance(one, Pen) for one in hand.sent)


@pytest.mark.slow
def test_the_replay_window_plays_a_recording_and_ends_when_asked(screen, tmp_path):
    def xdotool(*words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=screen, capture_output=True, check=False).stdout.split()

    def windows():
        children = psutil.Process(replay.pid).children()
        return [w for c in children for w in xdotool("search", "--onlyvisible", "--pid", c.pid)]

    def knob_at(share):
        """Whether the time line is yellow up to about there, and no farther."""
        picture = ImageGrab.grab(xdisplay=screen["DISPLAY"]).convert("RGB")
        row = [picture.getpixel((x, round(y))) for x in range(round(left), round(right))]
        played = [x for x, colour in enumerate(row) if math.dist(colour, palette.SELECTED) < 30]
        return abs(max(played, default=-99) - share * (right - left)) < 15

    def is_paused():
        """The knob is at the end a moment sooner, and a click then would leave it playing."""
        picture = ImageGrab.grab(xdisplay=screen["DISPLAY"]).convert("RGB")
        row = round(layout.rows[0].box.centre[1])
        button = [(x, row) for x in range(1280) if layout.button_at(x, row) == "pause"]
        return any(math.dist(picture.getpixel(at), palette.SELECTED) < 30 for at in button)

    layout = lay_out((1280, 800), frozenset(), (40, 20))
    (left, right), y = scrubber.track_in(layout), scrubber.box_in(layout).centre[1]
    with subprocess.Popen([*LAUNCHER, "replay", SAMPLE], env=screen) as replay:
        try:
            window, *_ = wait_for(windows, "the window")
            xdotool("windowmove", int(window), 0, 0)
            wait_for(lambda: knob_at(1) and is_paused(), "the end of the recording")
            xdotool("mousemove", round(left + (right - left) / 4), round(y), "click", 1)
            wait_for(lambda: knob_at(0.25), "the leap back")
            ImageGrab.grab(xdisplay=screen["DISPLAY"]).save(tmp_path / "replay.png")
        finally:
            replay.terminate()
    assert replay.returncode == 0
