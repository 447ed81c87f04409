import json
import re

import numpy as np
import pytest
from scipy import ndimage

from sketchpath.maps.units import to_units
from sketchpath.protocol.errors import BadInput
from tests.maps.samples import WALLS, packed, tile_layer, tmj, tmx, tmx_of

FLAGS = 0xF0000000


def walls_of(terrain):
    return {(x, y) for y, x in np.argwhere(~terrain.walkable).tolist()}


@pytest.mark.parametrize("form", ["csv", "xml", "", "zlib", "gzip", "zstd"])
def test_every_encoding_gives_the_walls_whatever_the_flip_flags(read, form):
    tiles = WALLS * np.uint32(7) | np.uint32(FLAGS)
    for write in (tmx,) if form == "xml" else (tmx, tmj):
        assert np.array_equal(read(write(tiles, form)).walkable, ~WALLS)


def test_a_layer_or_a_group_is_chosen_by_name_and_offsets_add_up(read, caplog):
    one = np.arange(15).reshape(3, 5) == 0
    group = f'<group name="Town" offsetx="32" offsety="8">{tile_layer(one, name="Houses")}</group>'
    file = tmx_of(tile_layer(np.ones((3, 5)), name="Ground") + group)
    for name in "houses", "Town", "Town/Houses":
        assert walls_of(read(file, collision_layer=name)) == {(2, 1)}
    assert read(file).walkable.all()
    assert re.search("no walls were found.*--collision-layer.*'Ground', 'Town/Houses'", caplog.text)
    with pytest.raises(BadInput, match="did you mean 'Ground'"):
        read(file, collision_layer="Gruond")


def test_an_infinite_map_reaches_as_far_as_its_chunks_and_keeps_its_pixels(read):
    chunks = [
        {"x": x, "y": -2, "width": 2, "height": 2, "data": packed([0, 0, 0, 1], "zlib")}
        for x in (-4, 2)
    ]
    layer = {"name": "collision", "encoding": "base64", "compression": "zlib", "chunks": chunks}
    size = {"width": 30, "height": 20, "tilewidth": 16, "tileheight": 8}
    xml = "".join(
        '<chunk x="{x}" y="{y}" width="2" height="2">{data}</chunk>'.format(**c) for c in chunks
    )
    xml = f'<layer name="collision"><data encoding="base64" compression="zlib">{xml}</data></layer>'
    for file in (
        json.dumps({"infinite": True, "layers": [layer], **size}).encode(),
        tmx_of(xml, more='infinite="1"'),
    ):
        terrain = read(file)
        assert (terrain.width, terrain.height, terrain.walkable.sum()) == (8, 2, 5)
        assert terrain.walkable[1, 2:7].all()
        assert to_units(terrain.units, np.zeros((1, 2))).tolist() == [[-56, -12]]


@pytest.mark.parametrize(
    ("shape", "cells"),
    [
        ('x="16" y="8" width="32" height="8">', {(1, 1), (2, 1)}),
        ('x="30" y="1" width="4" height="1">', {(1, 0), (2, 0)}),
        ('x="16" y="0" width="16" height="16" rotation="90">', {(0, 0), (0, 1)}),
        ('gid="3" x="16" y="16" width="16" height="8">', {(1, 1)}),
        ('x="0" y="0"><polygon points="0,0 30,0 0,15"/>', {(0, 0), (1, 0), (0, 1)}),
        ('x="8" y="20"><polyline points="0,0 32,0"/>', {(0, 2), (1, 2), (2, 2)}),
        ('x="17" y="9" width="14" height="6"><ellipse/>', {(1, 1)}),
        ('x="20" y="4"><point/>', set()),
        ('x="-90" y="0" width="16" height="8">', set()),
        ('template="crate.tx" x="64" y="16">', {(4, 2)}),
    ],
)
def test_an_object_blocks_the_cells_that_it_reaches_into(read, tmp_path, shape, cells):
    (tmp_path / "crate.tx").write_text('<template><object width="16" height="8"/></template>')
    layer = f'<objectgroup name="Collisions"><object {shape}</object></objectgroup>'
    assert walls_of(read(tmx_of(layer))) == cells


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (tmx_of("", more='orientation="round"'), "'round' is none of"),
        (tmx(WALLS).replace(b"0,0,1,", b"0,1,"), "only 14 tiles"),
        (
            tmx(WALLS, "zlib").replace(
                packed(WALLS, "zlib").encode(), packed(np.zeros(10**6), "zlib").encode()
            ),
            "more tiles",
        ),
        (b'<!DOCTYPE map [<!ENTITY a "b">]><map/>', "entities"),
        (b"<tileset/>", "found <tileset>"),
    ],
    ids=range(5),
)
def test_a_fault_is_named(read, file, cause):
    with pytest.raises(BadInput, match=cause):
        read(file)


ROOM = np.pad(np.zeros((1, 3), int), 1, constant_values=1)


@pytest.mark.parametrize(
    ("name", "is_wall"),
    [
        *((name, True) for name in ("Piano collision", "COLLIDERS", "WallLayer", "Obstacles 2")),
        *((name, True) for name in ("Castle walls", "not walkable", "Impassable")),
        *((name, False) for name in ("Decor (no collision)", "NoCollide", "non-colliding")),
        *((name, False) for name in ("collisionless", "Wall shadows", "Swallows", "walkable")),
    ],
)
def test_a_layers_name_says_whether_it_is_walls(read, name, is_wall):
    assert read(tmx_of(tile_layer(ROOM, name=name))).walkable.sum() == (3 if is_wall else 15)


def test_what_was_taken_as_walls_is_said(read, caplog):
    layers = tile_layer(ROOM, name="Walls") + tile_layer(1 - ROOM, name="Decor (no collision)")
    terrain = read(tmx_of(layers))
    assert (terrain.walkable.sum(), terrain.about["walls"]) == (3, "all of 'Walls'")
    assert "taken as walls: all of 'Walls'" in caplog.text


def test_a_property_makes_a_layer_or_an_object_solid(read):
    solid = '<properties><property name="collides" type="bool" value="true"/></properties>'
    layer = tile_layer(np.arange(15).reshape(3, 5) == 0, name="Trees").replace(
        "<data", solid + "<data"
    )
    box = 'y="0" width="16" height="8"'
    objects = f'<object x="16" {box} type="Wall"/><object x="32" {box}>{solid}</object>'
    objects = (
        f'<objectgroup name="Things">{objects}<object x="48" {box} type="Exit"/></objectgroup>'
    )
    assert walls_of(read(tmx_of(layer + objects))) == {(0, 0), (1, 0), (2, 0)}


def infinite(**layers):
    chunk = '<layer name="{}"><data encoding="csv"><chunk width="16" height="16">{}</chunk></data></layer>'  # noqa: E501
    listed = {name: ",".join(map(str, tiles.astype(int).flat)) for name, tiles in layers.items()}
    return tmx_of("".join(chunk.format(*each) for each in listed.items()), more='infinite="1"')


def test_the_void_around_an_infinite_map_is_not_ground(read):
    floor = np.zeros((16, 16), bool)
    floor[3:10, 3:6] = floor[7:10, 3:12] = True  # an L
    walls = ndimage.binary_dilation(floor, np.ones((3, 3))) & ~floor
    for file in infinite(Walls=walls), infinite(Ground=floor), infinite(Ground=floor, Walls=walls):
        assert np.array_equal(read(file).walkable, floor)
    walls[10, 4] = False  # a door, and no floor to tell the inside by
    walkable = read(infinite(Walls=walls)).walkable
    assert walkable[floor].all()
    assert not (walkable[11:].any() or walkable[:, 13:].any())


@pytest.mark.parametrize("index", ["odd", "even"])
@pytest.mark.parametrize("axis", ["x", "y"])
@pytest.mark.parametrize(
    ("orientation", "side", "cells"), [("staggered", 0, 1), ("hexagonal", 4, 4)]
)
def test_a_shifted_tile_and_an_object_on_its_middle_block_the_same_place(
    read, orientation, side, cells, axis, index
):
    more = f'orientation="{orientation}" staggeraxis="{axis}" staggerindex="{index}" '
    more += f'hexsidelength="{side}"'
    blank = read(tmx_of(tile_layer(np.zeros((3, 5))), more=more))
    assert blank.walkable.sum() == 15 * cells
    assert ndimage.label(blank.walkable)[1] == 1
    for row, column in np.ndindex(3, 5):
        shift = ((row if axis == "y" else column) + (index == "even")) % 2 / 2
        x = 8 + ((column + shift) * 16 if axis == "y" else column * (16 + side) / 2)
        y = 4 + (row * (8 + side) / 2 if axis == "y" else (row + shift) * 8)
        dot = f'<object x="{x - 0.5}" y="{y - 0.5}" width="1" height="1"/>'
        by_object = read(tmx_of(f'<objectgroup name="Walls">{dot}</objectgroup>', more=more))
        by_tile = read(
            tmx_of(tile_layer(np.arange(15).reshape(3, 5) == row * 5 + column), more=more)
        )
        assert walls_of(by_tile) == walls_of(by_object)
        assert by_tile.walkable.sum() == 14 * cells
