"""Projection, continuity, viability and smoothing."""

import numpy as np
import pytest

from sketchpath.maps.scenes import LoadedScene
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Agent, Camera, Kind
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.strokes.viability import breaks_in
from sketchpath.services.common.world.grid import cells_under
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.sketch.projection import known, project
from sketchpath.services.sketch.treatment import treat
from tests.support.checks import along
from tests.support.rig import circle, open_ground, terrain_of


def ground_of(walkable, heights=None):
    scene = Scene("test", agents=[Agent(1, (0, 0))])
    return Ground(State(LoadedScene(scene, terrain_of(walkable, heights)).snapshot()))


def treated(ground, stroke, lookahead=2.0):
    return treat(ground, np.array([0]), "walk", np.array(stroke, float), lookahead).route


def ridge():
    y, _ = np.mgrid[:60, :40]
    return ground_of(open_ground(40, 60), np.maximum(0, 8 - 1.5 * abs(y - 30.0)))


FROM_THE_SOUTH = Camera(20, 30, 0, 60, 800, 600, 0, 25, 50)


def test_points_in_the_sky_or_off_the_map_are_dropped():
    pixels = np.array([[400, 0], [400, 400], [5, 330]], float)
    hits = project(ridge().terrain, pixels, [(0, FROM_THE_SOUTH)])
    assert np.isnan(hits[:, 0]).tolist() == [True, False, True]


def test_a_stroke_that_passes_behind_a_ridge_stays_one_path():
    ground = ridge()
    ends = to_pixels(FROM_THE_SOUTH, np.array([[20, 50, 0], [20, 1, 0]], float))
    hits = known(project(ground.terrain, np.linspace(*ends, 300), [(0, FROM_THE_SOUTH)]))
    assert np.diff(arc_lengths(hits[:, :2])).max() > 15  # the ground that the ridge hides
    route = treated(ground, hits[:, :2])
    assert np.diff(arc_lengths(route)).max() <= 0.51
    assert abs(route[:, 0] - 20).max() < 0.1  # straight over, however steep
    assert route[[0, -1], 1] == pytest.approx([50, 1], abs=0.1)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("lookahead", [0, 2, 12])
def test_a_route_goes_round_what_is_not_walkable(seed, lookahead):
    random = np.random.default_rng(seed)
    walkable = random.random((40, 40)) > 0.2
    walkable[:2, :] = walkable[:, -2:] = True
    ground, stroke = ground_of(walkable), [[0, 0], *random.uniform(0, 39, (4, 2)), [39, 39]]
    route, grid = treated(ground, stroke, lookahead), ground.grid(Kind())
    assert not len(breaks_in(grid, cells_under(grid, route)))
    assert route[-1].tolist() == [39, 39]


def test_a_route_rejoins_the_stroke_just_beyond_an_obstacle():
    walkable = open_ground(60, 30)
    walkable[5:25, 28:32] = False
    route = treated(ground_of(walkable), [[0, 12], [59, 12]])
    assert all(np.hypot(*(route - (x, 12)).T).min() < 0.6 for x in (*range(27), *range(33, 60)))
    assert route[:, 1].max() < 13  # by the shorter side


def test_smoothing_takes_the_shake_out_of_a_line():
    x = np.arange(0, 50, 0.3)
    shaky = np.column_stack([x, 10 + 0.12 * (-1) ** np.arange(len(x))])
    ground = ground_of(open_ground(60, 20))
    assert arc_lengths(treated(ground, shaky, 0))[-1] > 60
    assert arc_lengths(treated(ground, shaky))[-1] < 51


def test_a_drawn_loop_stays_by_default_and_goes_with_a_long_lookahead():
    stroke = [[0, 10], *circle(20, 8, 2, start=np.pi / 2), [40, 10]]
    ground = ground_of(open_ground(41, 20))
    kept = along(treated(ground, stroke))
    assert max(np.hypot(*(kept - point).T).min() for point in stroke) < 0.4
    assert arc_lengths(treated(ground, stroke, 30))[-1] < 41
