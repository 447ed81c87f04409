"""Rounding the corners of tracks, without bringing bodies or walls too near.

Each position moves towards the mean of the track around it in time. At every tick it may move by
half of what the nearest neighbour leaves above the promised separation, and the neighbour by the
other half. Between ticks everything is linear, so the promise holds there too.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sketchpath.exports.progress import progress
from sketchpath.maps.placement import passable
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Bools, Bytes, Floats, Longs
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.values import TICKS_PER_SECOND, Moves

if TYPE_CHECKING:
    from sketchpath.exports.run import Life

SEPARATION_CELLS = 0.705  # the promised 0.7, and room for rounding in the files
OPEN_SHIFT_CELLS = 0.45
WALLSIDE_SHIFT_CELLS = 0.14  # a planned centre keeps 0.5 from a wall, and a body's radius is 0.35
REACH_CELLS = 1.0  # of the way before and behind that the mean takes in
LEVELS = 255  # an allowance is kept in a byte, in these parts of the open shift
BLOCK_POSITIONS = 2**21
MOST_ALLOWANCES = 2**31


def smoothed(
    lives: list["Life"], terrain: Terrain, shut: Bools, near_props: Bools | None = None
) -> Iterator["Life"]:
    """`shut` marks the cells that were ever closed or fenced.

    On those `near_props`, a humanoid keeps to the track that its poses were planned for.
    """
    ticks = _ticks_of_motion(lives)
    if not len(ticks):
        return iter(lives)
    if len(ticks) * len(lives) > MOST_ALLOWANCES:
        raise JobFailed("the run is too long and crowded for --smooth; shorten it with --until")
    allowances = _allowances(lives, ticks)
    open_ground = {
        moves: _open_ground(terrain, shut, moves) for moves in {life.kind.moves for life in lives}
    }
    return (
        replace(
            life, track=_rounded(life, ticks, allowed, open_ground[life.kind.moves], near_props)
        )
        for life, allowed in zip(lives, allowances, strict=True)
    )


def _ticks_of_motion(lives: list["Life"]) -> Longs:
    """Those that begin an interval in which anyone moves. At other times nobody is shifted."""
    spans = [np.zeros((0, 2))]
    for life in lives:
        moves = np.diff(life.track[:, 1:3], axis=0).any(axis=1)
        spans.append(np.column_stack([life.track[:-1, 0], life.track[1:, 0]])[moves])
    pairs = np.unique(np.rint(np.concatenate(spans) * TICKS_PER_SECOND).astype(np.int64), axis=0)
    return np.unique(np.concatenate([np.zeros(0, np.int64), *(np.arange(*p) for p in pairs)]))


def _allowances(lives: list["Life"], ticks: Longs) -> Bytes:
    """By life and tick: how far it may be shifted during the interval that the tick begins."""
    levels = np.empty((len(lives), len(ticks)), np.uint8)
    sizes = np.array([life.kind.size for life in lives])
    flies = np.array([life.kind.moves == "fly" for life in lives])
    spans = np.rint(np.array([life.track[[0, -1], 0] for life in lives]) * TICKS_PER_SECOND)

    def intervals() -> Iterator[tuple[int, Floats]]:
        for block in np.array_split(ticks, 1 + len(ticks) * len(lives) // BLOCK_POSITIONS):
            seconds = np.add.outer(block, (0, 1)) / TICKS_PER_SECOND
            yield from zip(
                block, np.stack([_at(life.track, seconds) for life in lives], 2), strict=True
            )

    for column, (tick, ends) in enumerate(progress(intervals(), len(ticks), "Finding room")):
        alive = np.flatnonzero((spans[:, 0] <= tick + 1) & (tick <= spans[:, 1]))
        room = np.full(len(lives), OPEN_SHIFT_CELLS)
        a, b, gap = _gaps(ends[:, alive], sizes[alive], flies[alive])
        for side in a, b:
            np.minimum.at(room, alive[side], (gap - SEPARATION_CELLS) / 2)
        levels[:, column] = room.clip(0) * (LEVELS / OPEN_SHIFT_CELLS)
    return levels


def _gaps(ends: Floats, sizes: Longs, flies: Bools) -> tuple[Longs, Longs, Floats]:
    """Near pairs, and a distance that their nearest unit bodies keep all through the interval."""
    stride = np.hypot(*(ends[1] - ends[0]).T).max()
    reach = SEPARATION_CELLS + 2 * (OPEN_SHIFT_CELLS + stride) + 2**0.5 * (sizes.max() - 1)
    pairs = KDTree(ends[0], balanced_tree=False).query_pairs(reach, output_type="ndarray")
    a, b = pairs[flies[pairs[:, 0]] == flies[pairs[:, 1]]].T
    apart = ends[:, a] - ends[:, b]
    clear = (np.abs(apart) - ((sizes[a] + sizes[b]) / 2 - 1)[:, None]).clip(0)
    closing = np.hypot(*(apart[1] - apart[0]).T)
    return a, b, (np.hypot(clear[..., 0], clear[..., 1]).sum(axis=0) - closing) / 2


def _open_ground(terrain: Terrain, shut: Bools, moves: Moves) -> Bools:
    """The cells whose eight neighbours are free too."""
    return np.asarray(ndimage.binary_erosion(passable(terrain, moves) & ~shut, np.ones((3, 3))))


def _rounded(
    life: "Life", busy: Longs, allowed: Bytes, open_ground: Bools, near_props: Bools | None
) -> Floats:
    track = life.track
    moves = np.flatnonzero(np.diff(track[:, 1:3], axis=0).any(axis=1))
    if not len(moves):
        return track
    first, last = np.rint(track[[moves[0], moves[-1] + 1], 0] * TICKS_PER_SECOND).astype(int)
    ticks, reach = (
        np.arange(first, last + 1),
        max(1, round(REACH_CELLS * TICKS_PER_SECOND / life.kind.speed)),
    )
    places = _at(track, ticks / TICKS_PER_SECOND)
    # Mirrored through its ends, a track keeps them, and a straight walk stays as it is.
    padded = np.pad(places, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    shifts = ndimage.uniform_filter1d(padded, 2 * reach + 1, axis=0)[reach:-reach] - places
    found = np.searchsorted(busy, ticks).clip(max=len(busy) - 1)
    room = np.where(busy[found] == ticks, allowed[found] * (OPEN_SHIFT_CELLS / LEVELS), 0)
    room = np.minimum(room, _room_from_walls(places, life.kind.size, open_ground))
    if near_props is not None and life.is_humanoid:
        x, y = np.rint(places).astype(np.intp).T
        room[near_props[y, x]] = 0
    shares = np.minimum(1, ndimage.minimum_filter1d(room, 3) / np.hypot(*shifts.T).clip(1e-9))
    # Eased by a mean of minima, which is nowhere above the share itself.
    shares = ndimage.uniform_filter1d(
        ndimage.minimum_filter1d(shares, 2 * reach + 1), 2 * reach + 1
    )
    heights = np.interp(ticks / TICKS_PER_SECOND, track[:, 0], track[:, 3])
    middle = np.column_stack([ticks / TICKS_PER_SECOND, places + shifts * shares[:, None], heights])
    return np.concatenate([track[: moves[0] + 1], middle[1:-1].round(9), track[moves[-1] + 1 :]])


def _room_from_walls(places: Floats, size: int, open_ground: Bools) -> Floats:
    is_open = np.ones(len(places), np.bool_)
    for offset in np.ndindex(size, size):
        x, y = np.rint(places + offset - (size - 1) / 2).astype(np.intp).T
        is_open &= open_ground[y, x]
    return np.where(is_open, OPEN_SHIFT_CELLS, WALLSIDE_SHIFT_CELLS)


def _at(track: Floats, seconds: Floats) -> Floats:
    return np.stack([np.interp(seconds, track[:, 0], track[:, axis]) for axis in (1, 2)], axis=-1)
