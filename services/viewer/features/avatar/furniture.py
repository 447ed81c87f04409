"""Props as meshes. A solid one is just its capsules, so what is seen is what bodies avoid."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.props import Prop, Shape, capsules
from sketchpath.protocol.values import TerrainData
from sketchpath.services.common.art.meshes import NORMAL, POINT, Mesh, join, lathe, quads
from sketchpath.services.common.art.palette import Colour
from sketchpath.services.viewer.render.polylines import on_ground, resampled

COLOURS: dict[Shape, Colour] = {
    "beam": (214, 150, 72),
    "branch": (122, 84, 52),
    "pole": (206, 208, 216),
    "door": (168, 66, 50),
}
CRUST, CRUMB = (214, 138, 52), (252, 232, 176)
SIDES = 10
SHADOW_PIECE_CELLS, SHADOW_MARGIN_CELLS = 0.5, 0.03


def capsule_mesh(
    start: Floats, end: Floats, radius: float, colour: Colour | None, sides: int = SIDES
) -> Mesh:
    length = float(np.linalg.norm(end - start))
    angles = np.linspace(0, np.pi / 2, 2 + sides // 5)
    cap = np.column_stack([np.sin(angles), -np.cos(angles)]) * radius
    profile = np.vstack([cap, cap[::-1] * (1, -1) + (0, length)]).round(9)
    vertices, triangles = lathe([(r, z) for r, z in profile.tolist()], sides, colour)
    outward = vertices[:, POINT].copy()
    outward[:, 2] -= outward[:, 2].clip(0, length)
    along = (end - start) / length if length else np.array([0.0, 0.0, 1.0])
    aside = np.cross(along, (1, 0, 0) if abs(along[2]) > 0.9 else (0, 0, 1))
    aside /= np.linalg.norm(aside)
    axes = np.array([aside, np.cross(along, aside), along])
    vertices[:, POINT], vertices[:, NORMAL] = (
        vertices[:, POINT] @ axes + start,
        outward @ axes / radius,
    )
    return Mesh(vertices, triangles)


def solid_mesh(props: Iterable[Prop], terrain: TerrainData) -> Mesh:
    return join(
        *(
            capsule_mesh(row[:3], row[3:6], row[6], COLOURS[prop.shape])
            for prop in props
            for row in capsules([prop], terrain)
        )
    )


@cache
def food_mesh() -> Mesh:
    """A loaf among crumbs, about the origin."""
    lump = [(0.8, 0.0), (1.0, 0.4), (0.7, 0.85), (0.0, 1.0)]
    crumbs = [
        lathe(lump[1::2], 4, CRUMB).moved((x, y, 0), (0.07, 0.07, 0.09))
        for x, y in ((0.26, 0.2), (-0.1, 0.29), (-0.3, -0.18), (0.16, -0.27))
    ]
    return join(lathe(lump, 6, CRUST).moved(scale=(0.26, 0.17, 0.2)), *crumbs)


def shadow_mesh(rows: Floats, terrain: Terrain) -> Mesh:
    """Straight under each capsule: without it nobody can tell where a beam hangs."""
    pieces = []
    for row in rows:
        span, half = row[3:5] - row[:2], row[6] + SHADOW_MARGIN_CELLS
        along = span / length if (length := np.hypot(*span)) > 1e-6 else np.array([1.0, 0.0])
        ends = np.array([row[:2] - along * half, row[3:5] + along * half])
        line, aside = resampled(ends, SHADOW_PIECE_CELLS, 200), along[::-1] * (-half, half)
        left, right = on_ground(terrain, line - aside), on_ground(terrain, line + aside)
        pieces.append(quads(np.stack([left[:-1], left[1:], right[1:], right[:-1]], 1), (0, 0, 0)))
    return join(*pieces)
