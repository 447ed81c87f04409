"""The mesh that the agents of one kind share, and the strides that make it walk."""

import numpy as np

from sketchpath.exports.gltf.builder import Builder
from sketchpath.exports.gltf.scenery import linear
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.values import Kind
from sketchpath.services.common.art import models
from sketchpath.services.common.art.meshes import DYE, PAINT, POINT, SWING, Mesh
from sketchpath.services.viewer.features.creatures.bodies import body_name, resting_mesh

STRIDES_PER_CELL, BOB_CELLS = 0.55, 0.05  # as in the window
STILL_CELLS_PER_SECOND = 0.05
# The weights of the two morph targets, at each quarter of a stride.
QUARTERS = np.array([(0.0, 0.0), (1.0, 0.0), (0.0, 0.0), (0.0, 1.0)])
TO_GLTF = [1, 2, 0]


def mesh_of(kind: Kind) -> Mesh:
    if kind.body != "figure" and (animal := body_name(kind)):
        return resting_mesh(animal)
    return models.figure(models.model_name(kind), models.FINE)


def can_walk(kind: Kind) -> bool:
    return kind.body == "figure" and bool(mesh_of(kind).vertices[:, SWING].any())


def add_figure(
    builder: Builder, name: str, kind: Kind, cell: float, materials: tuple[int, int], walks: bool
) -> int:
    """`materials` are the kind's own, and the one that shows the vertices' colours."""
    mesh, scale = mesh_of(kind), kind.size * cell
    swing, still = mesh.vertices[:, SWING], np.zeros(len(mesh.vertices))
    strides = [np.column_stack([side * swing, still, still + BOB_CELLS]) for side in (1, -1)]
    targets = [stride[:, TO_GLTF] * scale for stride in strides] if walks else []
    points = mesh.vertices[:, POINT][:, TO_GLTF] * scale
    return add_dyed(builder, name, mesh, materials, targets, POSITION=points)


def add_dyed(
    builder: Builder,
    name: str,
    mesh: Mesh,
    materials: tuple[int, int],
    targets: list[Floats],
    **attributes: np.ndarray,
) -> int:
    """A primitive for the parts that have the kind's colour, and another for the rest."""
    is_dyed, parts = mesh.vertices[mesh.triangles[:, 0], DYE] > 0, []
    painted = attributes | {"COLOR_0": linear(mesh.vertices[:, PAINT])}
    for material, chosen, given in zip(
        materials, (is_dyed, ~is_dyed), (attributes, painted), strict=True
    ):
        if chosen.any():
            used, triangles = np.unique(mesh.triangles[chosen], return_inverse=True)
            own = {key: values[used] for key, values in given.items()}
            parts.append(builder.primitive(material, triangles, [t[used] for t in targets], **own))
    return builder.mesh_of(name, parts)


def stride_keys(track: Floats, agent: int) -> tuple[Floats, Floats]:
    """Seconds and weights: a key at each quarter of a stride, and feet together at each rest."""
    seconds, cells = track[:, 0], np.hypot(*np.diff(track[:, 1:3], axis=0).T)
    moves = np.r_[False, cells > STILL_CELLS_PER_SECOND * np.diff(seconds), False]
    quarters = np.r_[0, np.cumsum(cells)] * 4 * STRIDES_PER_CELL + agent * 0.618 * 4 % 4
    times, weights = [seconds[:1]], [QUARTERS[:1]]
    for first, last in np.flatnonzero(np.diff(moves)).reshape(-1, 2):
        own = np.s_[first : last + 1]
        passed = np.arange(np.ceil(quarters[first] + 0.5), quarters[last] - 0.5)
        times.append(np.r_[seconds[first], np.interp(passed, quarters[own], seconds[own])])
        times.append(seconds[last : last + 1])
        weights += [QUARTERS[:1], QUARTERS[passed.astype(int) % 4], QUARTERS[:1]]
    return np.concatenate(times), np.concatenate(weights)
