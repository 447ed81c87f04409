import json

import numpy as np
import pytest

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


def test_a_layer_or_a_group_is_chosen_by_name_and_offsets_add_up(read):
    one = np.arange(15).reshape(3, 5) == 0
    group = f'<group name="Town" offsetx="32" offsety="8">{tile_layer(one, name="Houses")}</group>'
    file = tmx_of(tile_layer(np.ones((3, 5)), name="Ground") + group)
    for name in "houses", "Town", "Town/Houses":
        assert walls_of(read(file, collision_layer=name)) == {(2, 1)}
    with pytest.raises(BadInput, match=r"--collision-layer.*'Ground', 'Town/Houses'"):
        read(file)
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
        assert (terrain.width, terrain.height, walls_of(terrain)) == (8, 2, {(1, 1), (7, 1)})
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
        (tmx_of("", more='orientation="hexagonal"'), "no square grid"),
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
