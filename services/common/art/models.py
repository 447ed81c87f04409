"""The figures and the trees. Each faces +x and comes in three grades, the finest first."""

from functools import cache

from sketchpath.protocol.values import Kind
from sketchpath.services.common.art.meshes import Mesh, box, join, lathe

FINE, PLAIN, COARSE = GRADES = range(3)
SKIN, HAIR, BOOTS = (255, 216, 178), (92, 58, 40), (54, 46, 58)
WOOD, DARK_WOOD, CANVAS = (170, 120, 72), (92, 64, 44), (248, 242, 226)
NEEDLES, LEAVES, HEDGE, STONE = (52, 124, 82), (104, 164, 66), (62, 124, 66), (150, 148, 150)


def model_name(kind: Kind) -> str:
    return {"fly": "bird", "swim": "boat"}.get(kind.moves, "cart" if kind.size > 1 else "walker")


@cache
def figure(name: str, grade: int) -> Mesh:
    return {"walker": _walker, "cart": _cart, "bird": _bird, "boat": _boat}[name](grade)


def _walker(grade: int) -> Mesh:
    if grade == COARSE:
        body = lathe([(0.36, 0.1), (0, 1.45)], 4, None)
        return join(body, lathe([(0.29, 1.1), (0, 1.3)], 4, SKIN))
    legs = [
        lathe([(0.1, 0), (0.13, 0.5)], 3 if grade == PLAIN else 5, BOOTS)
        .moved((0, 0.13 * side, 0))
        .swinging(0.3 * side, pivot_z=0.5)
        for side in (-1, 1)
    ]
    if grade == PLAIN:
        body = lathe([(0.36, 0.36), (0.19, 1.04)], 5, None)
        head = lathe([(0, 0.88), (0.28, 1.17), (0, 1.36)], 4, SKIN).moved((0.03, 0, 0))
        return join(
            *legs, body, head, lathe([(0.24, 1.25), (0, 1.5)], 3, HAIR).moved((-0.06, 0, 0))
        )
    body = lathe([(0.33, 0.38), (0.26, 0.88), (0.08, 1.02)], 8, None).moved(scale=(0.82, 1, 1))
    head = lathe([(0.1, 0.97), (0.22, 1.08), (0.23, 1.27), (0, 1.4)], 8, SKIN).moved((0.03, 0, 0))
    hair = lathe([(0.22, 1.1), (0.25, 1.3), (0.16, 1.43), (0, 1.47)], 8, HAIR).moved((-0.04, 0, 0))
    arms = [
        lathe([(0.07, 0.48), (0.09, 0.86), (0, 0.93)], 4, SKIN)
        .moved((0, 0.33 * side, 0))
        .swinging(-0.26 * side, pivot_z=0.9)
        for side in (-1, 1)
    ]
    return join(*legs, *arms, body, head, hair)


def _cart(grade: int) -> Mesh:
    bed = box((0, 0, 0.3), (0.86, 0.54, 0.16), WOOD)
    if grade == COARSE:
        return join(bed, box((-0.1, 0, 0.52), (0.62, 0.5, 0.3), None))
    sides = 10 if grade == FINE else 6
    roof = lathe([(0, -0.3), (0.27, -0.3), (0.27, 0.3), (0, 0.3)], sides, CANVAS).on_its_side()
    roof.vertices[:, [0, 1, 3, 4]] = roof.vertices[:, [1, 0, 4, 3]] * (1, -1, 1, -1)  # along x
    band = box((-0.11, 0, 0.4), (0.63, 0.58, 0.1), None)
    wheel = lathe([(0, -0.03), (0.17, -0.03), (0.17, 0.03), (0, 0.03)], sides, DARK_WOOD)
    wheels = [wheel.on_its_side().moved((x, y, 0.17)) for x in (-0.26, 0.26) for y in (-0.32, 0.32)]
    driver = _walker(grade + 1).moved((0.32, 0, 0.26), (0.36, 0.36, 0.36))
    return join(bed, band, roof.moved((-0.11, 0, 0.5), (1, 1, 1.15)).faceted(), *wheels, driver)


def _bird(grade: int) -> Mesh:
    spindle = lathe([(0, -0.5), (0.5, 0), (0, 0.5)], 4 if grade else 6, None)
    wings = [
        spindle.moved((-0.05, 0.3 * side, 0.05), (0.42, 0.8, 0.08)).swinging(0.12, pivot_z=1)
        for side in (-1, 1)
    ]
    head = lathe([(0, -0.1), (0.12, 0), (0, 0.12)], 4, CANVAS).moved((0.36, 0, 0.08))
    return join(spindle.moved(scale=(1.1, 0.34, 0.3)), head, *wings)


def _boat(grade: int) -> Mesh:
    hull = lathe([(0.3, 0), (0.5, 0.22), (0, 0.2)], 6 if grade else 10, WOOD)
    sail = lathe([(0.34, 0.3), (0, 1.15)], 4, None).moved((-0.05, 0, 0), (1.3, 0.25, 1))
    return join(hull.moved(scale=(1.05, 0.55, 1)), sail).faceted()


@cache
def pine(grade: int) -> Mesh:
    if grade == COARSE:
        return lathe([(0.8, 0.1), (0, 2.3)], 4, NEEDLES).faceted()
    tiers = [(0.76, 0.45, 1.55), (0.58, 1.1, 2.05), (0.4, 1.65, 2.55)]
    if grade == PLAIN:
        tiers = [(0.78, 0.35, 1.8), (0.54, 1.25, 2.5)]
    cones = [lathe([(r, low), (0, high)], 5 if grade else 7, NEEDLES) for r, low, high in tiers]
    return join(*cones, *_trunk(grade)).faceted()


@cache
def broadleaf(grade: int) -> Mesh:
    crown = {
        FINE: [(0.25, 0.6), (0.74, 1.0), (0.76, 1.5), (0.42, 1.95), (0, 2.05)],
        PLAIN: [(0.45, 0.45), (0.84, 1.35), (0, 2.0)],
        COARSE: [(0.9, 0.5), (0, 1.8)],
    }[grade]
    return join(lathe(crown, (6, 5, 4)[grade], LEAVES), *_trunk(grade)).faceted()


@cache
def bush(grade: int) -> Mesh:
    outline = [(0.5, -0.1), (0.56, 0.45), (0, 0.8)] if grade == FINE else [(0.66, 0), (0, 0.85)]
    return lathe(outline, 4 if grade == COARSE else 5, HEDGE).faceted()


@cache
def boulder(grade: int) -> Mesh:
    outline = [(0.6, -0.2), (0.58, 0.45), (0.3, 0.82), (0, 0.86)]
    return lathe(outline[::2] + outline[-1:] if grade else outline, 5, STONE).faceted()


def _trunk(grade: int) -> list[Mesh]:
    return [lathe([(0.16, -0.4), (0.12, 0.8)], 4, DARK_WOOD)] if grade == FINE else []
