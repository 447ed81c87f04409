import numpy as np
from PIL import Image

from sketchpath.exports.tracks import CAPTION_PIXELS, EARLY, LATE, write_track_picture
from sketchpath.maps.terrain import Terrain


def test_a_track_runs_from_light_to_dark_where_the_agent_went(tmp_path):
    track = np.array([(t, 5 + t, 10, 0) for t in range(41)], float)
    write_track_picture(Terrain.flat(np.zeros((30, 50), np.uint8)), {7: track}, tmp_path / "t.png")
    picture = np.asarray(Image.open(tmp_path / "t.png")).astype(int)
    scale = picture.shape[1] // 50
    assert picture.shape[0] == 30 * scale + CAPTION_PIXELS
    for x, colour in ((6, EARLY), (44, LATE)):
        assert np.abs(picture[int(10.5 * scale), int((x + 0.5) * scale)] - colour).max() < 40
    assert picture[20 * scale, 25 * scale].argmax() == 1  # grass


def test_a_huge_map_is_cut_to_the_part_that_was_used(tmp_path):
    track = np.array([(0, 2990, 5, 0), (1, 2999, 0, 0)], float)
    terrain = Terrain.flat(np.zeros((2000, 3000), np.uint8))
    write_track_picture(terrain, {1: track}, tmp_path / "t.png")
    assert max(Image.open(tmp_path / "t.png").size) < 1300


def test_with_no_agents_it_is_the_map(tmp_path):
    write_track_picture(Terrain.flat(np.zeros((1, 1), np.uint8)), {}, tmp_path / "t.png")
    assert Image.open(tmp_path / "t.png").format == "PNG"
