import copy

import numpy as np
import pytest

from sketchpath.exports.run import ExportSettings, Run
from sketchpath.exports.solution import solution_run
from sketchpath.exports.trajectories import RunHistory
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.values import TICKS_PER_SECOND
from tests.support.checks import Outcome, positions
from tests.support.rig import terrain_of

RING = [(1, 1), (2, 1), (2, 2), (1, 2)]
CORNER = [(1, 1), (2, 1), (3, 1), (4, 1), (4, 2), (4, 3), (4, 4)]


def smoothed(outcome):
    """Separation, walls and speed are checked on the way."""
    result = copy.copy(outcome)
    result.tracks = {
        life.agent: life.track
        for life in Run(outcome.history, ExportSettings(smooth=True)).lives("")
    }
    for agent, track in result.tracks.items():
        assert np.array_equal(track[[0, -1]], outcome.tracks[agent][[0, -1]])
    result.check()
    return result


def walking(rows, *paths):
    terrain, points = terrain_of(rows), np.array(paths, np.int32).transpose(1, 0, 2)
    return Outcome(Scene("test"), terrain, RunHistory(*solution_run(terrain, points, None)))


def jerk(outcome):
    seconds = np.arange(outcome.history.tick) / TICKS_PER_SECOND
    return sum(
        np.nansum(np.diff(positions(t, seconds), 2, axis=0) ** 2) for t in outcome.tracks.values()
    )


def test_a_crowd_gets_smoother_and_stays_apart(busy_run):
    assert jerk(smoothed(busy_run[1])) < 0.6 * jerk(busy_run[1])


@pytest.mark.parametrize(("beside", "least", "most"), [(".", 0.25, 0.45), ("@", 0.08, 0.15)])
def test_a_corner_is_rounded_and_less_so_at_a_wall(beside, least, most):
    rows = ["......", "......", f"...{beside}..", "......", "......", "......"]
    assert least < smoothed(walking(rows, CORNER)).nearest(0, (4, 1)) < most


def test_agents_that_have_no_room_to_spare_are_not_brought_nearer():
    ring = walking(["...."] * 4, *([RING[(n + step) % 4] for step in range(9)] for n in range(4)))
    assert smoothed(ring).nearest(0, (2, 1)) < 0.01
