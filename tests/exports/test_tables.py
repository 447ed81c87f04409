import dataclasses

import numpy as np
import pytest

from sketchpath.exports.trajectories import write_run
from sketchpath.protocol.values import Units
from tests.support.checks import positions
from tests.support.rig import play, terrain_of


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True)


def test_frames_lie_on_the_tracks_for_as_long_as_each_agent_lives(export, busy_run):
    rows, tracks = table(export("a.csv", "--fps", 7)), busy_run[1].bodies
    assert set(rows["agent"]) == tracks.keys()
    for agent, track in tracks.items():
        own = rows[rows["agent"] == agent]
        assert (np.diff(own["frame"]) == 1).all()
        assert np.allclose(own["t"], own["frame"] / 7, atol=1e-6)
        expected = positions(track, own["t"].clip(max=track[-1, 0]))
        assert np.allclose(np.column_stack([own["x"], own["y"]]), expected, atol=1e-4)
        assert agent == 3 or (own["x"][-1], own["y"][-1]) == tuple(track[-1, 1:3])
    assert (rows["t"][rows["agent"] == 3].max(), rows["frame"][rows["agent"] == 50].min()) == (
        1,
        15,
    )


def test_positions_and_headings_are_in_the_maps_units_and_axes(export, tmp_path):
    units = Units("m", (0.5, 0.5), (-0.5, 4.5), (10, 20), y_up=True)
    terrain = dataclasses.replace(terrain_of(["..."] * 5), units=units)
    script = [{"t": 1, "order": {"agents": "all", "goal": [1, 4]}}, {"t": 4, "select": "all"}]
    write_run(play(terrain, [{"id": 1, "at": [1, 0]}], script).history, tmp_path / "run")
    rows = table(export("a.csv", source=tmp_path / "run"))
    assert rows[["x", "y"]][[0, -1]].tolist() == [(10.75, 22.25), (10.75, 20.25)]
    assert set(rows["heading"]) == {270}  # before, during and after the walk
    rows = table(export("b.csv", "--cell-size", 2, "--until", 0.5, source=tmp_path / "run"))
    assert rows[["t", "x", "y"]][-1].tolist() == (0.5, 13, 29)


@pytest.mark.slow
def test_pedpy_loads_its_text_in_metres(export, busy_run):
    pedpy = pytest.importorskip("pedpy")  # .ci/lowest cannot have it
    loaded = pedpy.load_trajectory(trajectory_file=export("a.txt", "--fps", 25, "--cell-size", 0.4))
    assert (loaded.frame_rate, loaded.data.id.nunique()) == (25, 22)
    end = loaded.data[loaded.data.id == 1].iloc[-1]
    assert (end.x, end.y) == pytest.approx(np.multiply(busy_run[1].end(1), 0.4))
