"""The triangles of a `.glb`, `.gltf` or `.obj` file, as trimesh reads them."""

import io
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec
import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_bytes, read_text

GLB, GLB_JSON_AT = b"glTF", 20
GLTF_KEY = "asset"
OBJ_VERTEX = re.compile(r"^v[ \t]+[-+.\d]", re.M)
MOST_TRIANGLES = 4_000_000
COMPRESSIONS = "draco", "meshopt"


class Accessor(msgspec.Struct):
    count: int = 0


class Claims(msgspec.Struct, rename="camel"):
    """What a glTF file says of itself, which is checked before its buffers are read."""

    accessors: list[Accessor] = []
    extensions_required: list[str] = []


class Buffers:
    """The files that a `.gltf` names. They count among the job's inputs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, name: str) -> bytes:
        return read_bytes(self._folder / unquote(name))

    __getitem__ = get


def is_obj(head: str, path: Path) -> bool:
    return path.suffix.lower() == ".obj" or bool(OBJ_VERTEX.search(head))


def read_triangles(path: Path, name: str) -> Floats:
    """[triangle, corner, axis], with every node's transform applied. `name` is the format's."""
    import trimesh  # slow to import

    data = read_bytes(path) if name == "glb" else read_text(path).encode()
    try:
        _check_claims(data, name, path)
        files: Any = Buffers(path.parent)
        scene = trimesh.load_scene(
            io.BytesIO(data), name, resolver=files, process=False, skip_materials=True
        )
        placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
        meshes = [
            (matrix, mesh)
            for matrix, key in placed
            if isinstance(mesh := scene.geometry[key], trimesh.Trimesh) and len(mesh.faces)
        ]
        _check_count(sum(len(mesh.faces) for _, mesh in meshes), path)
        parts = [_placed(np.asarray(m.vertices), np.asarray(m.faces), at) for at, m in meshes]
    except BadInput:
        raise
    except Exception as error:  # trimesh raises whatever its parsing runs into
        cause = f"{type(error).__name__}: {error}"[:160]
        raise BadInput(f"{path}: the mesh is damaged, or is no {name} file ({cause})") from None
    if not parts:
        raise BadInput(f"{path}: the mesh has no faces")
    corners = np.concatenate(parts)
    if not np.isfinite(corners).all():
        raise BadInput(f"{path}: a vertex of the mesh is not a finite number")
    return corners


def _placed(vertices: Floats, faces: Any, matrix: Floats) -> Floats:
    is_mirrored = np.linalg.det(matrix[:3, :3]) < 0
    points = vertices @ matrix[:3, :3].T + matrix[:3, 3]
    return np.asarray(points[faces[:, ::-1] if is_mirrored else faces])


def _check_claims(data: bytes, name: str, path: Path) -> None:
    if name == "obj":
        _check_count(data.count(b"\nf "), path)
        return
    if name == "glb":
        data = data[GLB_JSON_AT : GLB_JSON_AT + int.from_bytes(data[12:16], "little")]
    claims = msgspec.json.decode(data, type=Claims)
    for needed in claims.extensions_required:
        if any(word in needed for word in COMPRESSIONS):
            raise BadInput(f"{path}: the mesh is compressed with {needed}; export it without")
    _check_count(max((each.count for each in claims.accessors), default=0) // 3, path)


def _check_count(triangles: int, path: Path) -> None:
    if triangles > MOST_TRIANGLES:
        raise BadInput(
            f"{path}: the mesh has {triangles:,} triangles or more, and the limit is "
            f"{MOST_TRIANGLES:,}; export only the ground and the walls, or decimate it"
        )
