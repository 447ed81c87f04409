import av
import numpy as np
import pytest
from PIL import Image

from sketchpath.exports.pictures import waiting_seconds
from sketchpath.exports.run import ExportSettings, Run
from sketchpath.exports.solution import solution_run
from sketchpath.exports.trajectories import RunHistory, write_run
from sketchpath.maps.formats import read_map
from sketchpath.maps.scenario import read_agents
from sketchpath.protocol.commands import Act
from sketchpath.services.common.art import palette
from tests.support.checks import walking_distances
from tests.support.machine import need_opengl
from tests.support.processes import sketchpath
from tests.support.rig import Rig, open_ground, play, terrain_of


def test_the_keepout_mask_holds_the_fences_and_not_the_walls(export):
    mask = read_map(export("mask.yaml", "--cell-size", 0.25))
    assert np.argwhere(~mask.walkable).tolist() == [[y, 17] for y in range(4, 9)]
    assert mask.units.cell_size == (0.25, 0.25)


def test_the_scenario_fits_the_exported_map_and_says_who_is_left_out(export, busy_run, capsys):
    free = read_map(export("a.map")).walkable
    rows = read_agents(export("a.scen"), free)
    assert "1 of 22 agents have no row" in capsys.readouterr().err
    assert (len(rows.lines), rows.starts[0].tolist(), tuple(rows.goals[0])) == (
        21,
        [1, 1],
        busy_run[1].end(1),
    )
    assert rows.lengths[0] == pytest.approx(
        walking_distances(free, 1, 1)[tuple(rows.goals[0][::-1])]
    )


def test_waiting_is_standing_on_the_way_and_not_resting_before_or_after():
    path = np.array([[(0, 0)], [(1, 0)], [(1, 0)], [(1, 0)], [(2, 0)], [(2, 0)]], np.int32)
    run = Run(RunHistory(*solution_run(terrain_of(["..."]), path, None)), ExportSettings())
    assert waiting_seconds(run).tolist() == [[0, 0.5, 0]]
    script = [{"t": t, "order": {"agents": [1], "goal": [x, 0]}} for t, x in ((5, 4), (20, 0))]
    lone = play(["....."], [{"id": 1, "at": [0, 0]}], script)
    assert waiting_seconds(Run(lone.history, ExportSettings())).sum() < 0.2


def test_the_two_pictures_show_the_same_ground_differently(export):
    tracks, heat = Image.open(export("a.png")), Image.open(export("b.png", "--format", "heatmap"))
    assert tracks.size == heat.size
    assert np.abs(np.asarray(tracks, float) - np.asarray(heat)).mean() > 10


def where_the_crowd_is(picture):
    near = np.abs(np.asarray(picture.convert("RGB"), int) - palette.KINDS[0]).max(axis=2) < 60
    return np.median(np.nonzero(near)[1]) / picture.width


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["mp4", "gif"])
def test_a_video_shows_the_crowd_cross_the_picture_in_the_runs_time(busy_run, tmp_path, suffix):
    need_opengl()
    flags = "--fps", 3, "--size", "480x270", "--smooth"
    done = sketchpath("export", busy_run[0], out := tmp_path / f"a.{suffix}", *flags)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    with av.open(out) as video:
        frames = [frame.to_image() for frame in video.decode(video=0)]
        last_row = max(track[-1, 0] for track in busy_run[1].bodies.values())
        assert 0 <= video.duration / av.time_base - last_row < 0.7
    assert where_the_crowd_is(frames[0]) < 0.4 < 0.6 < where_the_crowd_is(frames[-1])


@pytest.mark.slow
def test_food_is_in_a_video_until_it_is_eaten(tmp_path):
    need_opengl()
    rig = Rig(open_ground(8, 6), [], clock="live", props=[{"shape": "food", "at": [4, 3], "id": 1}])
    rig.run_until(lambda: rig.now > 1)
    rig.submit(Act(consumed=[1]))
    write_run(rig.outcome().history, tmp_path / "run")
    done = sketchpath(
        "export", tmp_path / "run", out := tmp_path / "a.mp4", "--fps", 3, "--size", "480x270"
    )
    assert done.returncode == 0, done.stderr
    with av.open(out) as video:
        frames = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
    brown = [int((frame[..., 0] > frame[..., 1] + 15).sum()) for frame in frames]
    assert brown[0] > brown[-1] + 30
