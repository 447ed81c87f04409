"""True walking distances to a set of targets, in two bits a cell.

A search only ever asks how the distance changes from a cell to its neighbour. That is by one at
most, so the distance modulo 3 tells it; the fourth value marks the targets. Tables this small stay
in the cache, and the breadth-first search that fills them advances a whole tile at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sketchpath.protocol.arrays import Ints
from sketchpath.services.common.jit.kernels import entry, inlined
from sketchpath.services.planner.jam.graph import (
    EAST,
    NORTH,
    NOWHERE,
    SOUTH,
    TILE_CELLS,
    WEST,
    GraphTiles,
    JamGraph,
    Words,
)

LOW, HIGH = range(2)  # the two words of a tile
TARGET = 3
# [code here, code there] -> the change of distance
SLOPES = np.array([[0, 1, -1, 0], [-1, 0, 1, -1], [1, -1, 0, 0], [0, 1, 0, 0]], np.int64)

NO_BITS, ONE, ALL_BITS = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)
WEST_EDGE, EAST_EDGE = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
ROW, ACROSS, DOWN = np.uint64(8), np.uint64(7), np.uint64(56)  # shifts: a row, and edge to edge


class Wave(NamedTuple):
    """Scratch for `flood`. Rows 0 and 1 take turns as this level and the next."""

    unseen: Words
    fronts: Words  # [turn, tile]
    active: NDArray[np.uint32]  # [turn, index] -> a tile with a front


def new_tables(tiles: GraphTiles, rows: int) -> Words:
    """[row, tile, word]. Until it is flooded, a row has every cell for a target."""
    return np.full((rows, len(tiles.free), 2), ALL_BITS)


def new_wave(tiles: GraphTiles) -> Wave:
    count = len(tiles.free)
    return Wave(tiles.free.copy(), np.zeros((2, count), np.uint64), np.zeros((2, count), np.uint32))


@inlined
def code_at(tables: Words, row: int, cell: int) -> int:
    line, tile = np.uint64(row), np.uint64(cell) // np.uint64(TILE_CELLS)
    bit = np.uint64(cell) % np.uint64(TILE_CELLS)
    low, high = tables[line, tile, LOW] >> bit & ONE, tables[line, tile, HIGH] >> bit & ONE
    return int(np.int64(low | high << ONE))


@inlined
def slope(tables: Words, row: int, cell: int, neighbour: int) -> int:
    """-1 if the neighbour is nearer to the targets, 1 if it is farther, else 0."""
    here, there = code_at(tables, row, cell), code_at(tables, row, neighbour)
    change: int = SLOPES[np.uint64(here), np.uint64(there)]
    return change


@entry
def distance_from(graph: JamGraph, tables: Words, row: int, cell: int) -> int:
    """Found by walking downhill. NOWHERE if no target can be reached."""
    steps = 0
    while code_at(tables, row, cell) != TARGET:
        before = cell
        for index in range(graph.degrees[before]):
            neighbour = graph.neighbours[before, index] + 0
            if slope(tables, row, before, neighbour) < 0:
                cell = neighbour
        if cell == before:
            return NOWHERE
        steps += 1
    return steps


@entry
def flood(tiles: GraphTiles, targets: Ints, table: Words, wave: Wave) -> None:
    """Fill one row of the tables."""
    for tile in range(len(table)):
        table[tile, LOW] = table[tile, HIGH] = NO_BITS
        wave.unseen[tile] = tiles.free[tile]
    count = np.uint64(0)
    for index in range(len(targets)):
        home, bit = np.uint32(targets[index] // TILE_CELLS), np.uint64(targets[index] % TILE_CELLS)
        count = _reach(wave, np.uint64(0), count, home, ONE << bit)
    for level in range(len(table) * TILE_CELLS):
        count = _advance(tiles, table, wave, level, count)
        if count == 0:
            break


@inlined
def _advance(
    tiles: GraphTiles, table: Words, wave: Wave, level: int, count: np.uint64
) -> np.uint64:
    """Write down the front of this level, and return how many tiles the next one has."""
    code = level % 3 if level else TARGET
    low, high = ALL_BITS if code & 1 else NO_BITS, ALL_BITS if code & 2 else NO_BITS
    turn, after, added = np.uint64(level & 1), np.uint64(~level & 1), np.uint64(0)
    for index in range(count):
        tile = wave.active[turn, index]
        front = wave.fronts[turn, tile]
        wave.fronts[turn, tile] = NO_BITS
        table[tile, LOW] |= front & low
        table[tile, HIGH] |= front & high
        within = (front & ~WEST_EDGE) >> ONE | (front & ~EAST_EDGE) << ONE
        added = _reach(wave, after, added, tile, within | front >> ROW | front << ROW)
        added = _reach(wave, after, added, tiles.beside[tile, WEST], (front & WEST_EDGE) << ACROSS)
        added = _reach(wave, after, added, tiles.beside[tile, EAST], (front & EAST_EDGE) >> ACROSS)
        added = _reach(wave, after, added, tiles.beside[tile, NORTH], front << DOWN)
        added = _reach(wave, after, added, tiles.beside[tile, SOUTH], front >> DOWN)
    return added


@inlined
def _reach(
    wave: Wave, turn: np.uint64, count: np.uint64, tile: np.uint32, bits: np.uint64
) -> np.uint64:
    # Without branches, since whether anything is new cannot be predicted.
    new, known = bits & wave.unseen[tile], wave.fronts[turn, tile]
    wave.unseen[tile] ^= new
    wave.fronts[turn, tile] = known | new
    wave.active[turn, count] = tile
    return count + np.uint64((known == NO_BITS) & (new != NO_BITS))
