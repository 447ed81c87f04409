"""Moves that plainly cannot fit: at some point of them there is no room for the trunk and legs."""

import itertools

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol import keyframes
from sketchpath.protocol.arrays import Bools, Floats, Longs
from sketchpath.services.avatar.fitting import find_room
from sketchpath.services.avatar.tracks import track_through
from sketchpath.services.common.humanoid.skeleton import HEADING

Move = tuple[int, int, int, int]  # from x, y to x, y
TILE_CELLS = 8  # moves are judged a square of this side at a time
DIRECTIONS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1)])  # the others are these, reversed
SHARES = np.linspace(0, 1, 9)


class Closures:
    """For one set of props."""

    def __init__(self, terrain: Terrain, props: Floats, near: Bools) -> None:
        self._terrain, self._props, self._near = terrain, props, near
        self._tiles: dict[tuple[int, int], frozenset[Move]] = {}

    def is_closed(self, move: Move) -> bool:
        x, y, to_x, to_y = move
        if (to_y, to_x) < (y, x):
            x, y, to_x, to_y = to_x, to_y, x, y
        return (x, y, to_x, to_y) in self._tile(x // TILE_CELLS, y // TILE_CELLS)

    def is_shut_in(self, x: int, y: int) -> bool:
        """Whether every move from this cell to ground that can be walked on is closed."""
        terrain = self._terrain
        return bool(self._near[y, x]) and all(
            self.is_closed((x, y, x + east, y + south))
            for east, south in np.vstack([DIRECTIONS, -DIRECTIONS]).tolist()
            if terrain.holds(x + east, y + south) and terrain.walkable[y + south, x + east]
        )

    def around(self, x: int, y: int) -> set[Move]:
        """At least those within TILE_CELLS."""
        column, row = x // TILE_CELLS, y // TILE_CELLS
        tiles = itertools.product(range(column - 1, column + 2), range(row - 1, row + 2))
        return {move for tile in tiles for move in self._tile(*tile)}

    def _tile(self, column: int, row: int) -> frozenset[Move]:
        if (column, row) not in self._tiles:
            cells = np.mgrid[:TILE_CELLS, :TILE_CELLS].reshape(2, -1).T
            cells = np.repeat(cells + np.array([column, row]) * TILE_CELLS, len(DIRECTIONS), axis=0)
            moves = np.hstack([cells, cells + np.tile(DIRECTIONS, (TILE_CELLS**2, 1))])
            moves = moves[self._terrain.contains(moves[:, ::2], moves[:, 1::2]).all(axis=1)]
            x, y = moves[:, ::2], moves[:, 1::2]
            moves = moves[self._near[y, x].any(axis=1) & self._terrain.walkable[y, x].all(axis=1)]
            # Facing either way, on either foot.
            for turn, phase in itertools.product((0.0, np.pi), repeat=2):
                moves = moves[self._lack_room(moves, turn, phase)] if len(moves) else moves
            self._tiles[column, row] = frozenset(map(tuple, moves.tolist()))
        return self._tiles[column, row]

    def _lack_room(self, moves: Longs, turn: float, phase: float) -> Bools:
        x, y = moves[:, ::2], moves[:, 1::2]
        east, south = np.diff(x).ravel(), np.diff(y).ravel()
        courses = np.repeat(np.arctan2(south, east), len(SHARES))
        ends = x, y, self._terrain.top[y, x]
        places = [(both[:, :1] + np.diff(both) * SHARES).ravel() for both in ends]
        phases = phase + np.pi * np.outer(np.abs(east) + np.abs(south), SHARES).ravel()
        keys = np.zeros((len(courses), keyframes.COLUMNS))
        keys[:, HEADING] = courses + turn
        has_room = np.zeros(len(keys), np.bool_)
        frames = np.column_stack([*places, phases, courses])
        find_room(track_through(frames, keys, self._props), has_room)
        return np.asarray(~has_room.reshape(len(moves), -1).all(axis=1))
