import json

import numpy as np
import pytest
import trimesh

from sketchpath.maps import mesh_files
from sketchpath.maps.formats import read_map
from sketchpath.maps.scenes import load_scene
from sketchpath.maps.units import to_units
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.sources import MapOptions


def box(low, high):
    return trimesh.creation.box(bounds=[low, high])


def yard():
    """y is up. A floor from (100, -6) to (120, 6), a house, a thin wall, a kerb and a ramp."""
    ramp = [(114, 2, 2), (114, 2, 6), (120, 5, 6), (120, 5, 2)]
    scene = trimesh.Scene([box((100, 1, -6), (120, 2, 6)), box((102, 2, -4), (106, 6, 0))])
    scene.add_geometry(box((108, 2, -6), (109, 2.2, 6)))
    scene.add_geometry(trimesh.Trimesh(ramp, [(0, 1, 2), (0, 2, 3)]))
    shift = trimesh.transformations.translation_matrix((110.1, 2, -6))
    scene.add_geometry(box((0, 0, 0), (0.1, 2, 8)), transform=shift)
    return scene


def save(scene, path):
    if path.suffix == ".gltf":
        for name, data in trimesh.exchange.gltf.export_gltf(scene).items():
            (path if name.endswith(".gltf") else path.parent / name).write_bytes(data)
    else:
        scene.export(path)
    return path


@pytest.mark.parametrize("suffix", [".glb", ".gltf", ".obj"])
def test_the_top_surface_gives_heights_and_walls_are_shut(tmp_path, suffix):
    terrain = load_scene(str(save(yard(), tmp_path / f"yard{suffix}"))).terrain
    assert (terrain.width, terrain.height) == (20, 12)
    assert terrain.heights[[0, 3, 0, 10], [0, 3, 8, 16]] == pytest.approx([2, 6, 2.2, 3.25])
    shut = np.zeros((12, 20), bool)
    shut[2:6, 2:6], shut[3:5, 3:5], shut[:8, 10], shut[8, 16:] = True, False, True, True
    assert np.array_equal(~terrain.walkable, shut)


def test_a_cell_lies_where_blender_shows_it(tmp_path):
    terrain = read_map(save(yard(), tmp_path / "a.glb"), MapOptions(resolution=0.5))
    place = to_units(terrain.units, np.array([(1.0, 2.0, terrain.heights[2, 1])]))
    assert place[0] == pytest.approx([100.75, 4.75, 2])


def test_z_may_be_up_and_the_steepest_slope_is_a_choice(tmp_path):
    upright = read_map(save(yard(), tmp_path / "a.obj"))
    turned = yard().apply_transform(trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0)))
    path = save(turned, tmp_path / "b.obj")
    assert np.array_equal(read_map(path, MapOptions(up="z")).surface, upright.surface)
    assert not read_map(path, MapOptions(up="z", max_slope=20)).walkable[8:, 14:].any()


def test_where_there_is_no_mesh_nobody_walks(tmp_path):
    path = save(
        trimesh.Scene([box((0, 0, 0), (3, 1, 2)), box((5, 0, 0), (7, 1, 2))]), tmp_path / "a.glb"
    )
    assert read_map(path).walkable[0].tolist() == [True] * 3 + [False] * 2 + [True] * 2


def test_the_buffers_of_a_gltf_count_as_inputs(tmp_path):
    loaded = load_scene(str(save(yard(), tmp_path / "a.gltf")))
    assert {str(path) for path in tmp_path.iterdir()} == set(loaded.inputs)


TRIANGLE = "v 0 0 0\nv 0 0 {0}\nv {0} 0 0\nf 1 2 {1}\n"
HEAD = {"asset": {"version": "2.0"}}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.obj", TRIANGLE.format(9, 7), "damaged"),
        ("a.obj", TRIANGLE.format("nan", 3), "not a finite number"),
        ("a.obj", TRIANGLE.format(90000, 3), "--resolution of at least 22"),
        ("a.obj", "v 0 0 0\nv 1 0 0\n", "no faces"),
        ("a.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n", "check --up"),
        ("a.glb", "glTF\2\0\0\0torn", "damaged"),
        ("a.gltf", json.dumps(HEAD | {"accessors": [{"count": 2**31}]}), "the limit is 4,000,000"),
        ("a.gltf", json.dumps(HEAD | {"buffers": [{"uri": "b.bin"}]}), "b.bin: cannot be read"),
        ("a.gltf", json.dumps(HEAD | {"extensionsRequired": ["KHR_draco_mesh"]}), "compressed"),
    ],
)
def test_a_broken_or_huge_mesh_is_refused_with_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadInput, match=cause):
        load_scene(str(tmp_path / name))


def test_every_instance_counts_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(mesh_files, "MOST_TRIANGLES", 40)
    with pytest.raises(BadInput, match="50 triangles"):
        read_map(save(yard(), tmp_path / "a.glb"))
