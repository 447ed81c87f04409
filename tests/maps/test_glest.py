import numpy as np
import pytest

from sketchpath.maps.formats import read_map
from sketchpath.maps.scenes import load_scene
from sketchpath.maps.terrain import Surface
from sketchpath.protocol.errors import BadInput
from tests.maps.samples import glest


@pytest.mark.parametrize(
    ("name", "walkable", "deep", "start"),
    [
        ("four_rivers.gbm", 2210, 453, (54, 54)),
        ("over_the_bridge.mgm", 4494, 810, (10, 53)),
        ("meteor.mgm", 10120, 4100, (25, 107)),
    ],
)
def test_real_maps_have_the_reference_counts_and_agents_at_the_start(
    data, name, walkable, deep, start
):
    terrain = read_map(path := data(f"glest/{name}"))
    assert (terrain.walkable.sum(), (terrain.surface == Surface.WATER).sum()) == (walkable, deep)
    assert terrain.starts[0] == start
    places = [agent.at for agent in load_scene(str(path)).scene.agents]
    assert np.hypot(*(np.median(places, axis=0) - start)) < 5


def test_heights_are_smoothed_but_not_across_a_cliff(read):
    step = np.tile([4.0, 4, 4, 13, 13, 13], (300, 1))  # more rows than are worked on at once
    gentle, sheer = read(glest(step, factor=150)), read(glest(step, factor=150, cliff=5))
    assert gentle.walkable.all()
    assert np.allclose(gentle.heights[1:-1] * 2 * 1.5, [4, 4, 7, 10, 13, 13])
    assert np.allclose(sheer.heights * 2 * 1.5, step)
    assert (sheer.walkable[1:-1] == [1, 1, 0, 0, 1, 1]).all()
    assert sheer.walkable[[0, -1]].all()


def test_shallows_and_undergrowth_can_be_walked_through(read):
    assert read(glest([[2.4, 2.6, 9]], water=4)).walkable.tolist() == [[False, True, True]]
    terrain = read(glest(np.ones((1, 14)), np.arange(-1, 13)))
    assert (np.flatnonzero(terrain.walkable) - 1).tolist() == [-1, 0, 4, 5]
    assert terrain.about["title"] == "Río"


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (glest(np.ones((4, 4)))[:-1], "cut short"),
        (glest(np.ones((4, 4)), factor=0), "height factor"),
        (glest([[1, np.nan]]), r"cell \(1, 0\)"),
        (b"\3" + glest([[1]])[1:], "version 1 or 2, not 3"),
    ],
    ids=range(4),
)
def test_a_fault_is_named(read, file, cause):
    with pytest.raises(BadInput, match=cause):
        read(file)
