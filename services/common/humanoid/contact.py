"""The collision check before display: how far whole poses are from props."""

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.services.common.humanoid.kinematics import Bodies, body_capsules
from sketchpath.services.common.humanoid.skeleton import REACH

TINY = 1e-12
NO_POSE = "no pose gets past the props at [{}, {}]"  # from the window and the simulation alike


def clearances(bodies: Bodies, props: Floats) -> Floats:
    """Each body's distance from the props' capsules; inf if none is in reach, below 0 in one."""
    found = np.full(len(bodies.ids), np.inf)
    wide = REACH + props[:, 6:]
    low = np.minimum(props[:, :2], props[:, 3:5]) - wide
    high = np.maximum(props[:, :2], props[:, 3:5]) + wide
    roots = bodies.roots[:, None, :2]
    body, prop = np.nonzero(((roots >= low) & (roots <= high)).all(axis=-1))
    if len(body):
        near, place = np.unique(body, return_inverse=True)
        capsules = body_capsules(bodies.take(near))
        np.minimum.at(found, body, gaps(capsules[place], props[prop, None]).min(axis=1))
    return found


def gaps(these: Floats, those: Floats) -> Floats:
    """Between capsules' surfaces. The arrays broadcast."""
    u, v = these[..., 3:6] - these[..., :3], those[..., 3:6] - those[..., :3]
    w = these[..., :3] - those[..., :3]
    uu, vv = np.maximum(_dot(u, u), TINY), np.maximum(_dot(v, v), TINY)
    uv, uw, vw = _dot(u, v), _dot(u, w), _dot(v, w)
    s = ((uv * vw - vv * uw) / np.maximum(uu * vv - uv * uv, TINY)).clip(0, 1)
    t = ((uv * s + vw) / vv).clip(0, 1)
    s = ((uv * t - uw) / uu).clip(0, 1)
    between = w + s[..., None] * u - t[..., None] * v
    return np.asarray(np.sqrt(_dot(between, between)) - these[..., 6] - those[..., 6])


def _dot(these: Floats, those: Floats) -> Floats:
    return np.asarray((these * those).sum(axis=-1))
