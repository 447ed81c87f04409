"""The jointed bodies. Each faces +x and comes in three grades, the finest first."""

from functools import cache
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.values import Kind
from sketchpath.services.common.art import models
from sketchpath.services.common.art.meshes import (
    DYE,
    NORMAL,
    POINT,
    SWING,
    Mesh,
    Vector,
    join,
    lathe,
)
from sketchpath.services.common.art.models import COARSE, FINE
from sketchpath.services.common.art.palette import Colour

HIND, FORE, HEAD, TAIL, WING, TRUNK = 0, 2, 4, 5, 6, 7  # a right limb is one after its left
SIDES = (-1, 1)
SLATE, DARK_SLATE, WHITE, CREAM = (150, 160, 184), (84, 92, 118), (246, 244, 238), (244, 226, 190)
SHEEN, CORAL, INK, TAN, BROWN = (
    (58, 128, 122),
    (236, 112, 88),
    (30, 26, 32),
    (204, 140, 72),
    (110, 68, 40),
)
GOLD = (255, 132, 36)
HIPS: dict[str, Vector] = {
    "pigeon": (0, 0, 0.26),
    "dove": (0, 0, 0.26),
    "dog": (-0.3, 0, 0.5),
    "fish": (0, 0, 0),
    "walker": (0, 0, 0.45),
}


class Part(NamedTuple):
    mesh: Mesh
    joint: int = TRUNK
    pivot: Vector = (0, 0, 0)
    coarsest: int = COARSE  # the last grade that has it


def body_name(kind: Kind) -> str | None:
    """None for those that have no joints here: carts, boats, plain birds and humanoids."""
    if kind.body == "pigeon" and kind.moves == "fly":
        return "dove"
    name = models.model_name(kind) if kind.body == "figure" else kind.body
    return name if name in HIPS else None


@cache
def body(name: str, grade: int) -> tuple[Floats, Longs]:
    """Rows of point, normal, paint, dye, pivot and joint; and the triangles."""
    if name == "walker":
        return _walker(grade)
    sides = (8, 5, 3)[grade]
    makers = {"dog": _dog, "fish": _fish, "pigeon": _pigeon, "dove": _dove}
    parts = [part for part in makers[name](sides) if grade <= part.coarsest]
    whole = join(*(part.mesh for part in parts))
    joints = [np.tile((*part.pivot, part.joint), (len(part.mesh.vertices), 1)) for part in parts]
    return np.hstack([whole.vertices[:, : DYE + 1], np.concatenate(joints)]), whole.triangles


def resting_mesh(name: str, grade: int = FINE) -> Mesh:
    """An animal standing with its wings folded, for exports that have no joints."""
    vertices, triangles = body(name, grade)
    still = np.column_stack([vertices[:, : DYE + 1], np.zeros(len(vertices))])
    return Mesh(still, triangles[vertices[triangles[:, 0], -1] != WING])


def _walker(grade: int) -> tuple[Floats, Longs]:
    """The plain figure, with a joint wherever it swings."""
    vertices, triangles = models.figure("walker", grade)
    _, y, z = vertices[:, POINT].T
    joints = np.tile((0.0, 0.0, 0.0, TRUNK), (len(vertices), 1))
    swings = vertices[:, SWING] != 0
    for limb, is_limb, pivot_z in ((FORE, swings, 0.9), (HIND, swings & (z < 0.2), 0.5)):
        joints[is_limb, 2], joints[is_limb, 3] = pivot_z, limb + (y[is_limb] > 0)
    joints[(z > 0.95) & (vertices[:, DYE] == 0)] = (0, 0, 1, HEAD)
    return np.hstack([vertices[:, : DYE + 1], joints]), triangles


def _pigeon(sides: int, coat: Colour = SLATE, tips: Colour = DARK_SLATE) -> list[Part]:
    neck, few = (0.16, 0, 0.44), max(3, sides // 2)
    parts = [
        Part(_egg((-0.02, 0, 0.38), (0.36, 0.22, 0.22), sides, coat, pitch=0.3)),
        Part(
            _egg((0.21, 0, 0.56), (0.2, 0.13, 0.13), sides, SHEEN if coat == SLATE else coat, 1.2),
            HEAD,
            neck,
            1,
        ),
        Part(
            _egg((0.28, 0, 0.73), (0.135, 0.115, 0.115), sides, tips if coat == SLATE else coat),
            HEAD,
            neck,
        ),
        Part(_cone((0.38, 0, 0.72), 0.14, (0.04, 0.04), 3, CORAL, -0.15), HEAD, neck, 1),
        Part(_cone((-0.62, 0, 0.3), 0.44, (0.17, 0.035), 4, tips, 0.12), TAIL, (-0.25, 0, 0.33)),
    ]
    for side in SIDES:
        hip, shoulder = (0.0, 0.09 * side, 0.26), (0.05, 0.1 * side, 0.47)
        limb = HIND + (side > 0)
        parts += [
            Part(_leg(hip, 0.028, 3, CORAL), limb, hip, 1),
            Part(_cone((-0.03, 0.09 * side, 0.02), 0.17, (0.05, 0.02), 4, CORAL), limb, hip, FINE),
            Part(_egg((0.34, 0.085 * side, 0.77), (0.026,) * 3, 3, INK), HEAD, neck, FINE),
            Part(
                _egg((-0.12, 0.17 * side, 0.41), (0.32, 0.07, 0.13), few, tips, 0.3), coarsest=FINE
            ),
            Part(
                _egg((0.0, 0.36 * side, 0.47), (0.22, 0.42, 0.04), max(4, sides // 4 * 4), coat),
                WING,
                shoulder,
            ),
            Part(
                _egg((-0.1, 0.62 * side, 0.47), (0.19, 0.36, 0.02), min(sides, 6), tips),
                WING,
                shoulder,
                FINE,
            ),
        ]
    return parts


def _dove(sides: int) -> list[Part]:
    return _pigeon(sides, WHITE, (218, 220, 228))


def _dog(sides: int) -> list[Part]:
    neck, rump, few = (0.28, 0, 0.64), (-0.4, 0, 0.64), max(3, sides // 2)
    parts = [
        Part(_egg((-0.04, 0, 0.58), (0.5, 0.21, 0.22), sides, TAN, 0.06)),
        Part(_egg((0.24, 0, 0.58), (0.21, 0.19, 0.23), sides, CREAM), coarsest=FINE),
        Part(_egg((0.37, 0, 0.76), (0.08, 0.165, 0.165), sides, None, 0.9), HEAD, neck, 1),
        Part(_egg((0.47, 0, 0.9), (0.21, 0.18, 0.18), sides, TAN), HEAD, neck),
        Part(_egg((0.66, 0, 0.85), (0.16, 0.095, 0.085), sides, CREAM), HEAD, neck, 1),
        Part(_egg((0.8, 0, 0.88), (0.042,) * 3, 4, INK), HEAD, neck, FINE),
        Part(_egg((-0.6, 0, 0.8), (0.24, 0.055, 0.055), few, BROWN, -0.85), TAIL, rump, 1),
    ]
    for side in SIDES:
        for limb, x in ((HIND, -0.33), (FORE, 0.25)):
            top = (x, 0.12 * side, 0.52)
            parts.append(Part(_leg(top, 0.085, few, TAN), limb + (side > 0), top))
            paw = _egg((x + 0.03, top[1], 0.04), (0.09, 0.065, 0.05), 4, CREAM)
            parts.append(Part(paw, limb + (side > 0), top, FINE))
        parts += [
            Part(
                _egg((0.42, 0.18 * side, 0.88), (0.17, 0.04, 0.08), few, BROWN, 1.3), HEAD, neck, 1
            ),
            Part(_egg((0.61, 0.09 * side, 0.97), (0.028,) * 3, 3, INK), HEAD, neck, FINE),
        ]
    return parts


def _fish(sides: int) -> list[Part]:
    """It lies in the water's surface, with its back out."""
    waist = (-0.12, 0, 0)
    parts = [
        Part(_egg((0.06, 0, 0.04), (0.42, 0.17, 0.17), sides, GOLD)),
        Part(_egg((0.2, 0, 0.12), (0.16, 0.11, 0.1), sides, WHITE), coarsest=1),
        Part(_egg((-0.06, 0, 0.22), (0.18, 0.02, 0.1), 4, None, -0.3), coarsest=1),
        Part(_cone((-0.64, 0, 0.08), 0.44, (0.19, 0.13), 4, GOLD), TAIL, waist),
    ]
    for side in SIDES:
        parts += [
            Part(_egg((0.14, 0.21 * side, 0.06), (0.08, 0.13, 0.02), 4, WHITE), coarsest=FINE),
            Part(_egg((0.36, 0.09 * side, 0.11), (0.03,) * 3, 3, INK), coarsest=FINE),
        ]
    return parts


def _egg(
    centre: Vector, radii: Vector, sides: int, colour: Colour | None, pitch: float = 0
) -> Mesh:
    turns = np.linspace(0, np.pi, 3 + (sides - 3) * 4 // 5 + (sides == 5))
    outline = [(round(float(np.sin(turn)), 9), float(-np.cos(turn))) for turn in turns]
    ball = _pitched(lathe(outline, sides, colour), -np.pi / 2)
    return _pitched(ball.moved(scale=radii), pitch).moved(centre)


def _cone(
    base: Vector,
    length: float,
    radii: tuple[float, float],
    sides: int,
    colour: Colour,
    pitch: float = 0,
) -> Mesh:
    cone = _pitched(lathe([(0, 0), (1, 0.08), (0, 1)], sides, colour), -np.pi / 2)
    return _pitched(cone.moved(scale=(length, *radii)), pitch).moved(base).faceted()


def _leg(top: Vector, radius: float, sides: int, colour: Colour) -> Mesh:
    return lathe([(0.65 * radius, -top[2]), (radius, 0.05)], sides, colour).moved(top)


def _pitched(mesh: Mesh, radians: float) -> Mesh:
    """Nose up."""
    cos, sin, vertices = np.cos(radians), np.sin(radians), mesh.vertices.copy()
    for part in (POINT, NORMAL):
        vertices[:, part] = vertices[:, part] @ np.array([(cos, 0, sin), (0, 1, 0), (-sin, 0, cos)])
    return Mesh(vertices, mesh.triangles)
