"""Floor plans: dark lines on light paper."""

import numpy as np

from sketchpath.maps.rasters import Picture, any_in_blocks
from sketchpath.maps.terrain import Terrain
from sketchpath.maps.units import picture_units
from sketchpath.protocol.arrays import Bools
from sketchpath.protocol.sources import MapOptions

DARKEST_PAPER, LIGHTEST_INK, SHADE_SPREAD = 192, 96, 17  # of 255
PLAIN_SHARE = 0.75  # the rest may be soft edges and lettering
ROS_UNKNOWN, ROS_SHADES = 205, {0, 205, 254, 255}
SAMPLED_PIXELS = 512  # a side


def looks_like_a_plan(picture: Picture) -> bool:
    """Whether it is mostly one light and one dark shade, as no landscape is."""
    every = max(1, min(picture.greys.shape) // SAMPLED_PIXELS) | 1  # odd, unlike most hatching
    greys = _on_paper(picture)[::every, ::every]
    if picture.white > 255:
        return bool(greys.any() and np.isin(greys, (0, picture.white)).all())
    shares = np.bincount(greys.ravel(), minlength=256) / greys.size
    if set(np.flatnonzero(shares).tolist()) <= ROS_SHADES:
        return True
    paper, ink = (
        np.convolve(part, np.ones(SHADE_SPREAD)).max()
        for part in (shares[DARKEST_PAPER:], shares[:LIGHTEST_INK])
    )
    return bool(paper + ink >= PLAIN_SHARE and paper > 1 - paper - ink + 1e-9)


def obstacles(picture: Picture, invert: bool | None) -> Bools:
    """Dark pixels, or with `invert` light ones. Transparent ones are open."""
    dark = picture.greys <= picture.white // 2
    blocked = ~dark if invert else dark
    unknown = picture.greys == ROS_UNKNOWN
    if unknown.any() and np.isin(picture.greys, list(ROS_SHADES)).all():
        blocked |= unknown  # a robot's map without its YAML
    return blocked if picture.clear is None else blocked & ~picture.clear


def floor_plan(picture: Picture, options: MapOptions) -> Terrain:
    side = options.pixels_per_cell or 1
    blocked = any_in_blocks(obstacles(picture, options.invert), side)
    return Terrain.walled(blocked, picture_units(len(picture.greys), side, options.resolution))


def _on_paper(picture: Picture) -> np.ndarray:
    if picture.clear is None:
        return picture.greys
    return np.where(picture.clear, picture.white, picture.greys)
