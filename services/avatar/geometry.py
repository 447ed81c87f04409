"""Vectors as tuples, which kernels keep in registers, and the distance between two segments."""

from sketchpath.services.common.jit.kernels import inlined

Vector = tuple[float, float, float]
TINY = 1e-12


@inlined
def along(origin: Vector, direction: Vector, length: float) -> Vector:
    x, y, z = origin
    return x + direction[0] * length, y + direction[1] * length, z + direction[2] * length


@inlined
def mixed(first: Vector, share: float, second: Vector, other_share: float) -> Vector:
    return along((first[0] * share, first[1] * share, first[2] * share), second, other_share)


@inlined
def dot(first: Vector, second: Vector) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@inlined
def between(start: Vector, end: Vector, other_start: Vector, other_end: Vector) -> Vector:
    """The shortest line from the second segment to the first."""
    u, v = along(end, start, -1.0), along(other_end, other_start, -1.0)
    w = along(start, other_start, -1.0)
    uu, vv = max(dot(u, u), TINY), max(dot(v, v), TINY)
    uv, uw, vw = dot(u, v), dot(u, w), dot(v, w)
    s = _share((uv * vw - vv * uw) / max(uu * vv - uv * uv, TINY))
    t = _share((uv * s + vw) / vv)
    s = _share((uv * t - uw) / uu)
    return along(along(w, u, s), v, -t)


@inlined
def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)
