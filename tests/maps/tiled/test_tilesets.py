import json

import numpy as np
import pytest

from tests.maps.samples import tile_layer, tmj, tmx_of
from tests.maps.tiled.test_collision import walls_of

ACROSS, DOWN, DIAGONAL = 1 << 31, 1 << 30, 1 << 29


def shapes(*objects):
    return "<objectgroup>" + "".join(f"<object {each}/>" for each in objects) + "</objectgroup>"


def marked(name, value):
    return f'<properties><property name="{name}" value="{value}"/></properties>'


def tileset(tile, size=(16, 8), inner="", more=""):
    head = f'<tileset firstgid="5" tilewidth="{size[0]}" tileheight="{size[1]}" {more}>'
    return f'{head}{inner}<tile id="2">{tile}</tile></tileset>'


def ground(flips=0):
    """The tile that the tileset describes is at (2, 1)."""
    return np.where(np.arange(15).reshape(3, 5) == 7, 7 | flips, 5)


WHOLE = shapes('width="16" height="8"')


@pytest.mark.parametrize(
    ("tile", "is_solid"),
    [
        (WHOLE, True),
        (shapes('x="-0.4" y="-0.2" width="17" height="8.6"'), True),
        (shapes('x="6" y="2" width="2" height="2"'), True),
        ('<objectgroup><object><polyline points="0,0 16,0"/></object></objectgroup>', True),
        ('<objectgroup><object x="3" y="3"><point/></object></objectgroup>', False),
        (shapes('width="16" height="8" type="sensor"'), False),
        (marked("collides", "false") + WHOLE, False),
        *(
            (marked(name, "true"), True)
            for name in ("collides", "isSolid", "Blocked", "ge_collide")
        ),
        *((marked(name, "false"), True) for name in ("walkable", "can_walk")),
        (marked("Passable", "F"), True),
        (marked("type", "wall"), True),
        (marked("solid", "0"), False),
        (marked("walkable", "true"), False),
        (marked("sensor", "false"), False),
        (marked("wallColour", "red"), False),
    ],
)
def test_a_tile_is_solid_by_its_shapes_or_its_properties(read, tile, is_solid):
    terrain = read(tmx_of(tileset(tile) + tile_layer(ground(), name="Ground")))
    assert walls_of(terrain) == ({(2, 1)} if is_solid else set())


@pytest.mark.parametrize(
    ("flips", "offset", "cells"),
    [
        (0, 0, {(2, 1)}),
        (ACROSS, 0, {(3, 1)}),
        (DOWN, 0, {(2, 0)}),
        (0, -16, {(1, 1)}),
        (DIAGONAL, 0, {(2, 0)}),  # it stands 16 wide and 32 high, and its third quarter is solid
    ],
)
def test_a_large_tiles_shape_is_flipped_and_offset_with_it(read, flips, offset, cells):
    lower_left = shapes(
        'y="8" width="16" height="8"' if flips != DIAGONAL else 'x="16" y="8" width="8" height="8"'
    )
    large = tileset(lower_left, (32, 16), f'<tileoffset x="{offset}" y="0"/>')
    assert walls_of(read(tmx_of(large + tile_layer(ground(flips), name="Trees")))) == cells


@pytest.mark.parametrize(
    ("alignment", "cells"), [("unspecified", {(2, 1)}), ("topright", {(0, 2)})]
)
def test_a_tile_object_has_its_tiles_shape_at_its_own_size(read, alignment, cells):
    corner = 'y="4"' if alignment == "unspecified" else 'y="0"'
    small = tileset(shapes(f'{corner} width="8" height="4"'), more=f'objectalignment="{alignment}"')
    placed = '<objectgroup><object gid="7" x="32" y="16" width="32" height="16"/></objectgroup>'
    assert walls_of(read(tmx_of(small + placed))) == cells


@pytest.mark.parametrize(
    "described",
    [
        {"tiles": [{"id": 2, "properties": [{"name": "solid", "type": "bool", "value": True}]}]},
        {"tiles": [{"id": 2, "objectgroup": {"objects": [{"width": 16, "height": 8}]}}]},
        {"tiles": [{"id": 2, "class": "Wall"}]},
        {"tileproperties": {"2": {"collides": True}}},
        {"tiles": {"2": {"objectgroup": {"objects": [{"width": 16, "height": 8}]}}}},
    ],
)
def test_json_tilesets_of_every_age_are_read_embedded_or_not(read, tmp_path, described):
    document = json.loads(tmj(ground()).replace(b"collision", b"Ground"))
    (tmp_path / "set.tsj").write_text(json.dumps(described))
    for listed in described, {"source": "set.tsj"}:
        file = json.dumps(document | {"tilesets": [{"firstgid": 5, **listed}]})
        assert walls_of(read(file.encode())) == {(2, 1)}


def test_a_template_brings_its_own_tileset_and_a_missing_one_is_named(read, tmp_path, caplog):
    (tmp_path / "sets").mkdir()
    (tmp_path / "sets/a.tsx").write_text(tileset(WHOLE))
    (tmp_path / "sets/rock.tx").write_text(
        '<template><tileset firstgid="1" source="a.tsx"/><object gid="3"/></template>'
    )
    rock = '<objectgroup><object template="sets/rock.tx" x="16" y="8"/></objectgroup>'
    assert walls_of(read(tmx_of('<tileset firstgid="1" source="lost.tsx"/>' + rock))) == {(1, 0)}
    assert "lost.tsx: cannot be read" in caplog.text


def test_a_named_layer_is_all_that_counts(read):
    file = tmx_of(
        tileset(WHOLE) + tile_layer(ground(), name="A") + tile_layer(np.zeros((3, 5)), name="B")
    )
    assert walls_of(read(file, collision_layer="B")) == set()
