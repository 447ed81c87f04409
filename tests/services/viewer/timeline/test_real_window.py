import json

import pytest

from sketchpath.protocol.commands import Revise
from sketchpath.services.viewer.features.timeline import panel
from sketchpath.services.viewer.ui.toolbar import lay_out
from tests.services.viewer.conftest import SIZE
from tests.support.processes import sketchpath
from tests.support.rig import block_of

pytestmark = pytest.mark.slow


def test_a_bar_is_dragged_and_saved_with_the_mouse_and_the_recording_verifies(play, tmp_path):
    script = [{"t": 5, "order": {"agents": "all", "goal": [30, 10]}}]
    game = play({"agents": block_of(5, 9, 2, 4), "script": script}, "--record", tmp_path / "a.mcap")

    def is_revised(entry):
        return isinstance(entry.submit.command, Revise)

    game.journalled(lambda: game.tap("timeline"), is_revised)
    ceiling = lay_out(SIZE, frozenset(), (60, 40)).ceiling
    y = round(ceiling - panel.HEIGHT + panel.RULER + panel.KEYS + panel.LANE / 2)
    second = (SIZE[0] - 60) // 20
    drag = "mousemove", 30 + 6 * second, y, "mousedown", 1, "mousemove", 30 + 8 * second, y
    game.journalled(lambda: game.xdotool(*drag, "mouseup", 1), is_revised)
    game.choose("save")
    game.wait((saved := tmp_path / "scene-saved.json").exists)
    assert [step["t"] for step in json.loads(saved.read_text())["script"]] == [7]
    game.close_window()
    assert game.process.wait(60) == 0
    verified = sketchpath("log", "verify", tmp_path / "a.mcap")
    assert verified.returncode == 0, verified.stdout + verified.stderr
