"""Floor plans, height maps and ROS maps."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

from sketchpath.maps.terrain import Surface
from sketchpath.maps.units import to_cells, to_units
from sketchpath.protocol.errors import BadInput
from tests.maps.samples import ROS, WALLS, npy, picture, plan

RAMP = np.tile(np.linspace(0, 1, 18), (4, 1))


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGB", "RGBA", "I;16"])
def test_a_plan_is_the_same_in_any_mode(read, mode):
    file = picture(np.uint16(~WALLS) * 65535) if mode == "I;16" else plan(WALLS, mode)
    assert np.array_equal(read(file).walkable, ~WALLS)


def test_a_transparent_background_is_paper_and_invert_swaps_ink_and_paper(read):
    ink = np.zeros((*WALLS.shape, 4), np.uint8)
    ink[WALLS, 3] = 255
    assert np.array_equal(read(picture(ink)).walkable, ~WALLS)
    assert np.array_equal(read(plan(WALLS), invert=True).walkable, WALLS)


def test_a_soft_scan_is_a_plan_and_landscapes_are_not(read):
    scan = Image.fromarray(np.uint8(np.kron(~WALLS, np.ones((40, 40))) * 210 + 20))
    assert (
        read(picture(np.asarray(scan.filter(ImageFilter.BoxBlur(2))), kind="JPEG")).about["format"]
        == "floor-plan"
    )
    y, x = np.mgrid[-1:1:64j, -1:1:64j]
    island = (1 - 3 * np.hypot(x, y)).clip(0) * 255
    for land in island, RAMP * 12, 200 + RAMP * 55:
        assert read(picture(np.uint8(land))).about["format"] == "height-map"
    assert read(plan(WALLS), read_as="height-map").heights.max() > 0


def test_merged_pixels_keep_thin_walls_and_the_lower_left_origin(read):
    terrain = read(plan(WALLS), pixels_per_cell=2, resolution=0.1)
    assert terrain.walkable.tolist() == [[False, False, True], [True, True, False]]
    assert to_units(terrain.units, np.zeros((1, 2)))[0] == pytest.approx([0.1, 0.2])


@pytest.mark.parametrize(
    "file",
    [
        picture(np.uint8((RAMP * 255).round())),
        picture(np.uint8((RAMP * 255).round()), "RGBA"),
        picture(np.uint8((RAMP * 255).round()), "P"),
        picture(np.uint16((RAMP * 65535).round())),
        npy(RAMP),
        npy(np.asfortranarray(RAMP.astype(">f4"))),
    ],
    ids=range(6),
)
def test_heights_water_and_slope(read, file):
    terrain = read(file, height_scale=17, water_level=2.5)
    assert np.allclose(terrain.heights, RAMP * 17, atol=1e-4)
    assert (terrain.surface[:, :3] == Surface.WATER).all()
    assert terrain.walkable[:, 3:].all()
    assert not read(file, height_scale=17, max_slope=44).walkable.any()


def test_a_step_blocks_both_its_sides_wherever_it_is(read):
    for row in 1, 64, 65, 129:
        step = np.tile(np.arange(130)[:, None] >= row, 2) * 3.0
        assert np.flatnonzero(~read(npy(step)).walkable[:, 0]).tolist() == [row - 1, row]


def test_sixteen_bits_are_all_kept(read):
    heights = read(picture(np.uint16([[1000, 1001, 1002]])), height_scale=6553.5).heights
    assert heights[0] == pytest.approx([100, 100.1, 100.2])


def test_a_mask_blocks_and_must_fit(read, tmp_path):
    for mask in plan(WALLS), npy(WALLS):
        (tmp_path / "mask").write_bytes(mask)
        assert np.array_equal(
            read(npy(np.zeros((3, 5))), mask=str(tmp_path / "mask")).walkable, ~WALLS
        )
    with pytest.raises(BadInput, match="mask is 5 x 3, but the map is 3 x 5; are x and y swapped"):
        read(npy(np.zeros((5, 3))), mask=str(tmp_path / "mask"))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        ([[{}]], "object"),
        ([1, 2], "shape"),
        ([[0, np.nan]], r"\[0, 1\]"),
        ([[1e6]], "--height-scale"),
    ],
)
def test_an_array_that_is_no_map_is_refused(read, array, cause):
    with pytest.raises(BadInput, match=cause):
        read(npy(np.array(array)))


@pytest.mark.parametrize(
    ("old", "new", "free"),
    [
        ("", "", [0, 0, 0, 1]),
        ("negate: 0", "Negate:\ttrue", [1, 0, 0, 0]),
        ("0.196", "0,25", [0, 0, 1, 1]),
        ("0.196", "6e-1\nmode: scale", [0, 1, 1, 1]),
        ("0.196", "0.196\nmode: raw", [1, 0, 0, 0]),
    ],
)
def test_a_ros_map_is_free_only_below_its_threshold(read, tmp_path, old, new, free):
    (tmp_path / "map.pgm").write_bytes(b"P2\n# CREATOR: map_saver\n4 1\n255\n0 128 205 254\n")
    assert read(ROS.replace(old, new).encode()).walkable[0].tolist() == free


def test_a_flat_16_bit_height_map_is_ground_and_not_a_plan_of_walls(read):
    terrain = read(b"P5\n3 2\n65535\n" + bytes(12))
    assert terrain.about["format"] == "height-map"
    assert terrain.walkable.all()


def test_a_ros_map_has_metres_from_its_turned_origin(read, tmp_path):
    (tmp_path / "map.pgm").write_bytes(plan(WALLS, kind="PPM"))
    corners = np.array([[0.0, 2], [4, 0]])
    assert to_units(read(ROS.encode()).units, corners).tolist() == [[-1.75, 1.25], [0.25, 2.25]]
    turned = read(ROS.replace("0.0]", f"{np.pi / 2}]").encode()).units
    assert np.allclose(to_units(turned, corners), [[-2.25, 1.25], [-3.25, 3.25]])
    assert np.allclose(to_cells(turned, to_units(turned, corners)), corners)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("image:", "Our lab, floor 2\n\nimage:"),
        ("map.pgm", "/home/robot/maps/map.pgm"),
        ("map.pgm", r"C:\maps\map.pgm"),
        ("[-2.0, 1.0, 0.0]", "[-2,0; 1,0; 0]"),
        ("[-2.0, 1.0, 0.0]", "[-2,0, 1,0, 0,0]"),
        ("[-2.0, 1.0, 0.0]", "[-2,1, 0]"),
    ],
)
def test_a_ros_map_is_the_same_however_it_was_saved(read, tmp_path, old, new):
    (tmp_path / "map.pgm").write_bytes(plan(WALLS, kind="PPM"))
    assert old in ROS
    saved, clean = read(ROS.replace(old, new).encode()), read(ROS.encode())
    assert saved.units == clean.units
    assert np.array_equal(saved.walkable, clean.walkable)


def test_a_ros_fault_names_its_key(read):
    with pytest.raises(BadInput, match=r"at image: .*map\.pgm"):
        read(ROS.encode())
    with pytest.raises(BadInput, match="did you mean 'free_thresh'"):
        read(ROS.replace("thresh", "tresh").encode())
    with pytest.raises(BadInput, match="'resolution' is missing"):
        read(b"image: map.pgm\n")
