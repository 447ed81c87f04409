"""Small meshes from simple solids, with no OpenGL in it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.maps.picture import SUN
from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.services.common.art.palette import Colour, unit

POINT, NORMAL, PAINT, DYE, SWING = slice(0, 3), slice(3, 6), slice(6, 9), 9, 10
COLUMNS = 11
SQUARE = np.array([(0, 1, 2), (0, 2, 3)])
Vector = tuple[float, float, float]


class Mesh(NamedTuple):
    """Seen from outside, a triangle's edges have a cross product that points at the viewer."""

    vertices: Floats
    triangles: Longs

    def moved(self, by: Vector = (0, 0, 0), scale: Vector = (1, 1, 1)) -> "Mesh":
        vertices = self.vertices.copy()
        vertices[:, POINT] = vertices[:, POINT] * scale + by
        vertices[:, NORMAL] = _unit_rows(vertices[:, NORMAL] / scale)
        return Mesh(vertices, self.triangles)

    def on_its_side(self) -> "Mesh":
        """Its z axis turned to lie along y."""
        vertices = self.vertices.copy()
        for part in (POINT, NORMAL):
            vertices[:, part] = vertices[:, part][:, [0, 2, 1]] * (1, 1, -1)
        return Mesh(vertices, self.triangles)

    def swinging(self, cells: float, pivot_z: float) -> "Mesh":
        """As a limb: with each stride its lowest point moves this far ahead."""
        vertices, drop = self.vertices.copy(), (pivot_z - self.vertices[:, 2]).clip(0)
        vertices[:, SWING] = cells * drop / drop.max()
        return Mesh(vertices, self.triangles)

    def faceted(self) -> "Mesh":
        vertices = self.vertices[self.triangles.ravel()]
        a, b, c = vertices[:, POINT].reshape(-1, 3, 3).transpose(1, 0, 2)
        vertices[:, NORMAL] = np.repeat(_unit_rows(np.cross(b - a, c - a)), 3, axis=0)
        return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))

    def lit(self) -> Floats:
        """Rows of a point and its colour in the sun."""
        light = 0.68 + 0.42 * (self.vertices[:, NORMAL] @ SUN).clip(-0.25)
        return np.hstack([self.vertices[:, POINT], self.vertices[:, PAINT] * light[:, None]])


def join(*meshes: Mesh) -> Mesh:
    firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    triangles = [mesh.triangles + first for mesh, first in zip(meshes, firsts, strict=False)]
    return Mesh(
        np.concatenate([np.zeros((0, COLUMNS)), *(mesh.vertices for mesh in meshes)]),
        np.concatenate([np.zeros((0, 3), np.int64), *triangles]),
    )


def lathe(profile: Sequence[tuple[float, float]], sides: int, colour: Colour | None) -> Mesh:
    """(radius, z) from the bottom up, turned about z. With no colour it takes the agent's."""
    radius, z = np.array(profile, np.float64).T
    angle = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    outward = np.stack([np.cos(angle), np.sin(angle), np.zeros(sides)], axis=1)
    vertices = np.zeros((len(z), sides, COLUMNS))
    for part, out, up in ((POINT, radius, z), (NORMAL, np.gradient(z), -np.gradient(radius))):
        vertices[..., part] = out[:, None, None] * outward + up[:, None, None] * (0, 0, 1)
    vertices[..., PAINT], vertices[..., DYE] = unit(colour or (0, 0, 0)), colour is None
    triangles = []
    for ring, side in np.ndindex(len(z) - 1, sides):
        here, beside = ring * sides + side, ring * sides + (side + 1) % sides
        if radius[ring]:
            triangles.append((here, beside, beside + sides))
        if radius[ring + 1]:
            triangles.append((here, beside + sides, here + sides))
    return Mesh(vertices.reshape(-1, COLUMNS), np.array(triangles)).moved()


def box(centre: Vector, size: Vector, colour: Colour | None) -> Mesh:
    corner = 0.5**0.5
    cube = lathe([(corner, -0.5), (corner, 0.5), (0, 0.5)], 4, colour)
    return cube.moved(centre, size).faceted()


def quads(corners: Floats, paint: ArrayLike) -> Mesh:
    """From an array of (quad, corner, xyz), with one unit colour for all or one for each."""
    vertices = np.zeros((len(corners), 4, COLUMNS))
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    vertices[..., POINT], vertices[..., NORMAL] = corners, _unit_rows(normals)[:, None]
    vertices[..., PAINT] = np.reshape(paint, (-1, 1, 3))
    triangles = SQUARE + 4 * np.arange(len(corners))[:, None, None]
    return Mesh(vertices.reshape(-1, COLUMNS), triangles.reshape(-1, 3))


def beams(starts: Floats, ends: Floats, thickness: float, colour: Colour) -> Mesh:
    """A square bar from each start to its end, closed at the end."""
    along = _unit_rows(ends - starts)
    aside = _unit_rows(np.cross(along, np.where(np.abs(along[:, 2:]) > 0.9, (1, 0, 0), (0, 0, 1))))
    above = np.cross(along, aside)
    rim = [(aside * a + above * b) * thickness / 2 for a, b in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    faces = [
        [starts + rim[n - 1], starts + rim[n], ends + rim[n], ends + rim[n - 1]] for n in range(4)
    ]
    faces.append([ends + corner for corner in rim])
    return quads(np.concatenate([np.stack(face, axis=1) for face in faces]), unit(colour))


def scattered(mesh: Mesh, places: Floats, scales: Floats, turns: Floats, tints: Floats) -> Mesh:
    """A copy at each place, scaled, turned about z by radians, and with its colours multiplied."""
    vertices = np.tile(mesh.vertices, (len(places), 1, 1))
    cos, sin = np.cos(turns)[:, None], np.sin(turns)[:, None]
    for x in (POINT.start, NORMAL.start):
        east, south = mesh.vertices[:, x], mesh.vertices[:, x + 1]
        vertices[..., x], vertices[..., x + 1] = east * cos - south * sin, east * sin + south * cos
    vertices[..., POINT] = vertices[..., POINT] * scales[:, None, None] + places[:, None]
    vertices[..., PAINT] *= tints[:, None]
    triangles = mesh.triangles + len(mesh.vertices) * np.arange(len(places))[:, None, None]
    return Mesh(vertices.reshape(-1, COLUMNS), triangles.reshape(-1, 3))


def _unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9))
