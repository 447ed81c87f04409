"""The playground, in the real window."""

import json

import numpy as np
import pytest

from sketchpath.exports.motion import shown_poses
from sketchpath.exports.run import ExportSettings, Run, open_history
from sketchpath.protocol import commands
from sketchpath.protocol.props import capsules
from sketchpath.services.common.humanoid.contact import clearances
from sketchpath.services.common.humanoid.skeleton import BEND
from sketchpath.services.viewer.features.avatar.feature import STEER_ROW


def gives(command):
    return lambda entry: isinstance(entry.submit.command, command)


def place_and_save_a_door(game, saved):
    game.tap("build")
    game.tap("door", "build")

    def drag():
        game.press([(26, 13), (26, 16)])
        game.xdotool("mouseup", 1)

    game.journalled(drag, gives(commands.Place))
    game.choose("save")
    game.wait(saved.exists)
    game.tap("file")
    return json.loads(saved.read_text())["props"][-1]


@pytest.mark.slow
def test_a_prop_is_saved_and_the_hero_is_steered_by_keys_pen_and_path_and_ducks(play, tmp_path):
    """One test, since a window takes seconds to open."""
    game = play("playground", "--out", tmp_path / "run", "--save", tmp_path / "saved.json")
    door = place_and_save_a_door(game, tmp_path / "saved.json")
    assert door["shape"] == "door"
    assert np.allclose([*door["at"], door["length"]], [26, 14.5, 3], atol=0.15)

    def hold(down, up, until):
        game.xdotool(*down)
        game.wait(lambda: until(game.client.positions()[1][0]))
        game.journalled(
            lambda: game.xdotool(*up),
            lambda e: gives(commands.Drive)(e) and not any(e.submit.command.velocity),
        )
        return game.rest()[0]

    game.choose("follow")
    game.journalled(lambda: game.xdotool("mousemove", *game.pixels([(4, 10)])[0], "click", 1))
    x, y = hold(("keydown", "w"), ("keyup", "w"), lambda x: x > 9.5)  # under the first lintel
    assert y == 10
    assert hold(("keydown", "s"), ("keyup", "s"), lambda now: now < x - 1)[1] == 10
    assert game.client.state.steered == {1: True}
    x, y = hold(("mousemove", 640, 200, "mousedown", 1), ("mouseup", 1), lambda x: x > 14)
    assert y == 10
    game.tap("draw", further=(STEER_ROW,))
    moves = [word for row in range(540, 330, -15) for word in ("mousemove", 640, row)]
    stroke = "mousemove", 640, 550, "mousedown", 1, *moves, "mouseup", 1
    entry = game.journalled(lambda: game.xdotool(*stroke), lambda entry: entry.submit.gesture)
    assert entry.submit.gesture == "path"
    assert game.rest()[0, 0] > x + 2
    game.close_window()
    assert game.process.wait(60) == 0

    poses = shown_poses(Run(history := open_history(tmp_path / "run"), ExportSettings()))[1].bodies
    assert clearances(poses, capsules(history.props.values(), history.terrain)).min() > 0
    assert poses.keys[np.abs(poses.roots[:, 0] - 9) < 0.5, BEND].max() > 0.3
