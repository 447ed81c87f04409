"""What holds for every reader."""

import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sketchpath.maps.agent_table import read_agent_table
from sketchpath.maps.formats import read_map
from sketchpath.maps.scenario import read_agents
from sketchpath.maps.scenes import load_scene
from sketchpath.maps.solutions import read_solution
from sketchpath.maps.writers import writer_for
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import decode_text
from sketchpath.protocol.values import Units
from tests.maps import samples
from tests.maps.samples import WALLS, WRITERS

ONE_FOLDER = [HealthCheck.function_scoped_fixture]
SHAPES = '<objectgroup name="walls"><object x="8" y="4" width="20" height="9" rotation="5"><ellipse/></object><object x="1"><polygon points="0,0 30,2 9,20"/></object></objectgroup>'  # noqa: E501
MAPS = {name: write(WALLS) for name, write in WRITERS.items()} | {
    "npy": samples.npy(WALLS * 2.5),
    "ros": samples.ROS.encode(),
    "tmx objects": samples.tmx_of(SHAPES),
}
OTHERS = {
    "table": (b"id,x,y\n1,0,0\n2,3,1\n", lambda path: read_agent_table(path, Units())),
    "scenario": (b"version 1\n0\tm\t5\t3\t0\t0\t3\t1\t4\n", lambda path: read_agents(path, ~WALLS)),
    "steps": (b"0:(0,0),(3,1),\n1:(1,0),(3,1),\n", read_solution),
    "paths": (b"Agent 0: (0,0)->(0,1)->\nAgent 1: (1,3)->\n", read_solution),
    "scene": (b'{"map": "map.pgm", "scatter": [{"count": 2}]}', lambda path: load_scene(str(path))),
}
SPLINTERS = st.binary(max_size=3) | st.sampled_from(
    [b"-", b"99999999999", b"1e999", b"nan", b'"', b"\n", b",", b"0"]
)
EDITS = st.lists(
    st.tuples(st.integers(0, 1000), st.integers(0, 3), SPLINTERS), min_size=1, max_size=3
)


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=20, suppress_health_check=ONE_FOLDER)
@given(walls=arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_any_grid_is_read_back_by_its_content(read, name, walls):
    assert np.array_equal(read(WRITERS[name](walls)).walkable, ~walls)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*MAPS, *OTHERS])
@settings(max_examples=60, suppress_health_check=ONE_FOLDER)
@given(edits=EDITS, cut=st.booleans())
def test_a_damaged_file_is_read_or_refused_by_name_and_never_crashes(tmp_path, name, edits, cut):
    data, reader = OTHERS.get(name) or (MAPS[name], read_map)
    for place, dropped, splinter in edits:
        at = place % (len(data) + 1)
        data = data[:at] + splinter + (b"" if cut else data[at + dropped :])
    (tmp_path / "map.pgm").write_bytes(MAPS["pgm"])
    (path := tmp_path / "damaged").write_bytes(data)
    try:
        reader(path)
    except BadInput as error:
        assert str(error).startswith(str(tmp_path))


@pytest.mark.parametrize("name", ["movingai", "tmx", "tmj", "terrain", "ros"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_text_from_windows_gives_the_same_map(read, tmp_path, name, encoding):
    (tmp_path / "map.pgm").write_bytes(MAPS["pgm"])
    text = MAPS[name].decode().replace("\n", " \t\r\n") + "\r\n\r\n"
    assert np.array_equal(read(text.encode(encoding)).walkable, ~WALLS)


def test_a_movingai_header_may_have_a_title_and_any_case_and_order(read):
    rows = MAPS["movingai"].split(b"map\n")[1]
    assert np.array_equal(
        read(b"Our hall\nWIDTH\t5\nHeight 3\nType octile\nMAP\n" + rows).walkable, ~WALLS
    )
    with pytest.raises(BadInput, match="swapped"):
        read(b"type octile\nheight 5\nwidth 3\nmap\n" + rows)


@pytest.mark.parametrize("title", ["[Level 1]", "<draft>", "Map", "Type of hall", "Image: hall"])
def test_a_title_does_not_make_a_movingai_map_something_else(read, title):
    data = title.encode() + b"\n" + MAPS["movingai"]
    assert np.array_equal(read(data).walkable, ~WALLS)
    with pytest.raises(BadInput, match="line 6: the row has 6 cells"):
        read(data.replace(b"\nmap\n", b"\nmap\n."))


def png_claiming(side):
    header = b"IHDR" + struct.pack(">II", side, side) + MAPS["png"][24:29]
    return MAPS["png"][:12] + header + struct.pack(">I", zlib.crc32(header)) + MAPS["png"][33:]


@pytest.mark.parametrize("side", [4097, 10**6])
def test_a_claim_beyond_the_limit_is_refused_before_memory_is_taken(read, side):
    padding = b" " * 8_000_000
    claims = [
        b"type octile\nheight %d\nwidth %d\nmap\n" % (side, side) + padding,
        MAPS["glest"][:8] + struct.pack("<2i", side, side) + MAPS["glest"][16:] + padding,
        png_claiming(side),
        b"P5\n%d %d\n255\n" % (side, side) + padding,
        MAPS["npy"].replace(b"(3, 5), }" + b" " * 12, (b"(%d, %d), }" % (side, side)).ljust(21)),
        samples.tmx_of("", side, side) + padding,
        MAPS["tmj"].replace(b'"width": 5', b'"width": %d' % side),
    ]
    read(MAPS["tmj"])  # its imports are not the claim's doing
    for claim in claims:
        tracemalloc.start()
        with pytest.raises(BadInput, match="4096"):
            read(claim)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 4_000_000, claim[:20]


def test_an_option_that_does_not_apply_is_not_passed_over(read):
    with pytest.raises(BadInput, match=r"--water-level does not apply.*movingai"):
        read(MAPS["movingai"], water_level=1)


@pytest.mark.parametrize("suffix", [".map", ".terrain", ".png", ".yaml"])
def test_a_converted_map_reads_back(read, tmp_path, suffix):
    (tmp_path / "map.pgm").write_bytes(MAPS["pgm"])
    terrain, out = read(MAPS["ros"]), tmp_path / f"é #1 out{suffix}"
    writer_for(out)(terrain, out)
    assert np.array_equal(read_map(out).walkable, ~WALLS)
    assert read_map(out).units == (terrain.units if suffix in (".terrain", ".yaml") else Units())


@pytest.mark.parametrize("text", ["", "1,2", "é", "x,kind\n1,naïve \N{EN DASH} €\n", "\x1b[0m Río"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_even_the_shortest_text_is_decoded_exactly(text, encoding):
    assert decode_text(text.encode(encoding), "a") == text
    assert decode_text(("\ufeff" + text).encode("utf-16-be"), "a") == text


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf", b"\xff\xfe"])
def test_empty_text_such_as_a_glest_maps_missing_title_brings_no_warning(data, caplog):
    assert (decode_text(data, "a"), caplog.text) == ("", "")


def test_the_league_of_robot_runners_stations_are_walkable(read):
    terrain = read(b"type octile\nheight 1\nwidth 4\nmap\nE.S@\n")
    assert terrain.walkable.tolist() == [[True, True, True, False]]


def test_a_solution_may_give_headings(tmp_path):
    (path := tmp_path / "paths").write_text("0:(0,0,X_PLUS),(3,1),\n1:(1,0,Y_MINUS),(3,2,X_MINUS),")
    assert read_solution(path).tolist() == [[[0, 0], [3, 1]], [[1, 0], [3, 2]]]


@pytest.mark.parametrize("yaw", ["nan", "-nan", ".NaN", "-nan(ind)"])
def test_a_ros_yaw_that_is_no_number_is_zero(read, tmp_path, yaw):
    (tmp_path / "map.pgm").write_bytes(MAPS["pgm"])
    assert read(samples.ROS.replace("0.0]", yaw + "]").encode()).units == read(MAPS["ros"]).units
    with pytest.raises(BadInput, match="origin"):
        read(samples.ROS.replace("-2.0", yaw).encode())


@pytest.mark.parametrize(("threshold", "walkable"), [("0.196", 1), ("0.25", 3)])
def test_unknown_pixels_that_become_floor_are_warned_of(
    read, tmp_path, caplog, threshold, walkable
):
    (tmp_path / "map.pgm").write_bytes(samples.picture(np.uint8([[0, 205, 205, 254]]), kind="PPM"))
    assert read(samples.ROS.replace("0.196", threshold).encode()).walkable.sum() == walkable
    assert ("free_thresh 0.25, the 2 grey pixels" in caplog.text) == (walkable == 3)


def test_pixels_and_cells_are_limited_separately(read, tmp_path):
    (tmp_path / "map.pgm").write_bytes(wide := samples.plan(np.eye(20, 5000, dtype=bool)))
    for data in wide, MAPS["ros"]:
        assert read(data, pixels_per_cell=10).walkable.shape == (2, 500)
        with pytest.raises(BadInput, match=r"5000 x 20 cells.*--pixels-per-cell 2 or more"):
            read(data)
    with pytest.raises(BadInput, match="over 160,000,000 pixels"):
        read(png_claiming(13_000), pixels_per_cell=10)
