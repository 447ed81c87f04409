import numpy as np
import pytest
from scipy import ndimage

from sketchpath.maps import make_bundled
from sketchpath.maps.formats import BUNDLED
from sketchpath.maps.scenes import load_scene
from sketchpath.maps.terrain import Surface

MAPS = ["valley", "highlands", "islands"]


@pytest.mark.parametrize("name", MAPS)
def test_each_map_has_hills_water_trees_and_a_bridge_that_is_needed(name):
    terrain = load_scene(name).terrain
    assert {Surface.WATER, Surface.TREE, Surface.ROCK, Surface.BRIDGE} <= set(terrain.surface.flat)
    assert np.ptp(terrain.top) > 5

    def largest_part(cells):
        return np.bincount(ndimage.label(cells)[0][cells]).max() / cells.sum()

    assert largest_part(terrain.walkable) > 0.95
    assert largest_part(terrain.surface < Surface.BRIDGE) < 0.75


@pytest.mark.parametrize("name", MAPS)
def test_the_files_are_what_the_script_makes(name):
    made, kept = getattr(make_bundled, name)(), load_scene(name).terrain
    assert (made.surface == kept.surface).mean() > 0.999  # processors round differently
    assert np.abs(made.heights - kept.heights).mean() < 0.001


def test_the_tour_is_the_demo_with_a_script():
    demo, tour = load_scene("demo").scene, load_scene("tour").scene
    assert (len(demo.agents), demo.script) == (100, [])
    assert (tour.agents, len(tour.script)) == (demo.agents, 2)
    assert (BUNDLED / "demo.json").read_text() == make_bundled.format_scene(make_bundled.demo())
