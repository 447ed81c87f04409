"""The humanoid as a mesh for each joint. Nothing stands out of its capsules by more than 5 mm."""

from functools import cache

import numpy as np

from sketchpath.services.common.art.meshes import Mesh, join, lathe
from sketchpath.services.common.art.models import CANVAS, COARSE, HAIR, SKIN
from sketchpath.services.common.art.palette import Colour
from sketchpath.services.common.humanoid import skeleton
from sketchpath.services.common.humanoid.skeleton import CAPSULES, HEAD, JOINTS, WAIST, Offset
from sketchpath.services.viewer.features.avatar.furniture import capsule_mesh

SIDES = (14, 6, 4)  # by grade
TROUSERS, EYES = (58, 62, 84), (36, 30, 40)
COLOURS = {  # by the last word of a capsule's name; the rest is shirt, in the agent's colour
    **dict.fromkeys(("pelvis", "thigh", "shin"), TROUSERS),
    **dict.fromkeys(("neck", "head", "forearm"), SKIN),
    "foot": CANVAS,
}
PROUD_CELLS = 0.004


@cache
def joint_meshes(grade: int) -> list[Mesh]:
    """In the order of `JOINTS`, each in its joint's frame."""
    parts: list[list[Mesh]] = [[] for _ in JOINTS]
    for name, joint, start, end, radius in CAPSULES:
        colour = COLOURS.get(name.rpartition("_")[2])
        parts[joint].append(_part(start, end, radius, colour, SIDES[grade]))
    if grade != COARSE:
        parts[HEAD] += _hair_and_eyes(SIDES[grade])
        parts[WAIST] += _shirt(SIDES[grade])
    return [join(*meshes) for meshes in parts]


def _hair_and_eyes(sides: int) -> list[Mesh]:
    (head,) = (capsule for capsule in CAPSULES if capsule.name == "head")
    hair = _part(head.start, head.end, head.radius - PROUD_CELLS / 4, HAIR, sides)
    size, z = head.radius / 6, (head.start[2] + head.end[2]) / 2
    x, y = (head.radius + PROUD_CELLS - size) * np.array([np.cos(0.4), np.sin(0.4)])
    eyes = [_part((x, s * y, z - size / 2), (x, s * y, z), size, EYES, 5) for s in (-1, 1)]
    angles, radius = np.linspace(0.3, np.pi / 2, 5), head.radius + PROUD_CELLS
    outline = np.column_stack([np.cos(angles), np.sin(angles)]).round(9) * radius
    crown = lathe([(out, up) for out, up in outline.tolist()], sides, HAIR).moved(head.end)
    return [hair.moved((-PROUD_CELLS, 0, 0)), crown, *eyes]


def _shirt(sides: int) -> list[Mesh]:
    """A stripe down the chest and the spine shows how the trunk is twisted."""
    radius = 0.024
    depth = np.sqrt(skeleton.CHEST_RADIUS**2 - skeleton.CHEST_SIDE**2) + PROUD_CELLS - radius
    low, high = skeleton.CHEST_BOTTOM, skeleton.CHEST_TOP
    return [_part((x, 0, low), (x, 0, high), radius, CANVAS, sides // 2) for x in (-depth, depth)]


def _part(start: Offset, end: Offset, radius: float, colour: Colour | None, sides: int) -> Mesh:
    ends = np.array([start, end], np.float64)
    return capsule_mesh(ends[0], ends[1], radius, colour, sides)
