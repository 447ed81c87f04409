"""The open list of A* and D* Lite: a binary heap of nodes whose keys can change."""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.common.jit.kernels import inlined, kernel

TIE_BITS = 31
LAST_KEY = 2**63 - 1


class Frontier(NamedTuple):
    keys: Longs  # by place, from 1
    nodes: Ints  # by place; place 0 holds the count
    places: Ints  # by node; 0 for one that is not in it


def new_frontier(nodes: int) -> Frontier:
    return Frontier(
        np.zeros(nodes + 2, np.int64), np.zeros(nodes + 2, np.int32), np.zeros(nodes, np.int32)
    )


@inlined
def key_of(first: int, tie_break: int) -> int:
    return first << TIE_BITS | tie_break


@inlined
def least_key(frontier: Frontier) -> int:
    key: int = frontier.keys[1] if frontier.nodes[0] else LAST_KEY
    return key


@inlined
def least_node(frontier: Frontier) -> int:
    node: int = frontier.nodes[1] + 0
    return node


@inlined
def put(frontier: Frontier, node: int, key: int) -> None:
    """Add the node, or give it a new key."""
    place = frontier.places[np.uint64(node)] + 0
    if not place:
        place = frontier.nodes[0] = frontier.nodes[0] + 1
    _settle(frontier, place, node, key)


@inlined
def drop(frontier: Frontier, node: int) -> None:
    place = frontier.places[np.uint64(node)] + 0
    if place:
        last = frontier.nodes[0] + 0
        frontier.nodes[0], frontier.places[np.uint64(node)] = last - 1, 0
        if place != last:
            _settle(frontier, place, frontier.nodes[last] + 0, frontier.keys[last])


@kernel
def _settle(frontier: Frontier, hole: int, node: int, key: int) -> None:
    keys, count = frontier.keys, frontier.nodes[0]
    while hole > 1 and keys[np.uint64(hole >> 1)] > key:
        hole = _fill(frontier, hole, hole >> 1)
    while 2 * hole <= count:
        child = 2 * hole
        child += (child < count) & (keys[np.uint64(child + 1)] < keys[np.uint64(child)])
        if keys[np.uint64(child)] >= key:
            break
        hole = _fill(frontier, hole, child)
    keys[np.uint64(hole)], frontier.nodes[np.uint64(hole)] = key, node
    frontier.places[np.uint64(node)] = hole


@inlined
def _fill(frontier: Frontier, hole: int, source: int) -> int:
    node = frontier.nodes[np.uint64(source)]
    frontier.keys[np.uint64(hole)] = frontier.keys[np.uint64(source)]
    frontier.nodes[np.uint64(hole)], frontier.places[np.uint64(node)] = node, hole
    return source
