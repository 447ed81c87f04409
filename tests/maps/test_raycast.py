import numpy as np
import pytest
from scipy import ndimage

from sketchpath.maps.raycast import cast
from sketchpath.protocol.values import Camera
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA, clip_matrix, rays, to_pixels
from tests.support.rig import open_ground, terrain_of


def hills(seed):
    heights = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(50, 70)), 3) * 40
    return terrain_of(open_ground(70, 50), heights)


def plain_cast(terrain, origin, direction):
    points = origin + direction * np.arange(0, 200, 0.01)[:, None]
    points = points[terrain.contains(points[:, 0], points[:, 1])]
    under = points[:, 2] < terrain.top_at(points[:, 0], points[:, 1])
    return points[under.argmax()] if under.any() and not under[0] else np.full(3, np.nan)


@pytest.mark.parametrize("seed", range(4))
def test_a_ray_meets_the_nearest_ground_as_a_very_fine_march_does(seed):
    terrain, random = hills(seed), np.random.default_rng(seed)
    camera = Camera(35, 25, 0, 60, 800, 600, random.uniform(0, 360), random.uniform(15, 70), 45)
    origins, directions = rays(camera, random.uniform(0, (800, 600), (60, 2)))
    expected = np.array(
        [plain_cast(terrain, *ray) for ray in zip(origins, directions, strict=True)]
    )
    assert not np.isnan(expected).all()
    np.testing.assert_allclose(cast(terrain, origins, directions), expected, atol=0.05)


def test_a_scripted_point_lands_on_its_own_cell_at_any_height():
    points = np.array([[0, 0], [12.25, 40], [69.4, 49.4]])
    np.testing.assert_allclose(
        cast(hills(0), *rays(SCRIPT_CAMERA, points * 10))[:, :2], points, atol=1e-9
    )


@pytest.mark.parametrize("field_of_view", [0, 45])
def test_rays_pixels_and_the_drawing_matrix_agree(field_of_view):
    camera = Camera(10, 20, 3, 40, 1024, 600, 33, 50, field_of_view)
    pixels = np.array([[0, 0], [512, 300], [900, 77]], float)
    origins, directions = rays(camera, pixels)
    points = origins + 25 * directions
    np.testing.assert_allclose(to_pixels(camera, points), pixels, atol=1e-6)
    clip = np.column_stack([points, np.ones(3)]) @ clip_matrix(camera, 1, 100).T
    on_screen = (clip[:, :2] / clip[:, 3:] * (1, -1) + 1) * (512, 300)
    np.testing.assert_allclose(on_screen, pixels, atol=1e-6)
