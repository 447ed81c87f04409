"""Depth-first search of one part's configuration-time roadmap: figure 5 of Hsu and Li.

From each node it goes on to the neighbour nearest the goal function that is clear. Where none is,
it looks for a new neighbour and adds that to the roadmap; failing that, it backtracks. Unlike the
paper's, it checks a neighbour only when its turn comes, and starts with the queue's path on its
stack, so that a frame with nothing in the way costs one check.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Longs
from sketchpath.services.avatar import parts
from sketchpath.services.avatar.graphs import ARM_GRAPH, SIMPLE_WAIST_NODES, WAIST_GRAPH
from sketchpath.services.avatar.limbs import Angles
from sketchpath.services.avatar.parts import JOINTS, angles_of, goal_of, squared_distance
from sketchpath.services.avatar.surroundings import WalkTrack
from sketchpath.services.avatar.sweep import (
    CENTRE,
    KEY_MARGIN_CELLS,
    SWEPT_MARGIN_CELLS,
    LimbMotion,
    is_clear,
    stance_at,
)
from sketchpath.services.common.humanoid.skeleton import LEAST, MOST
from sketchpath.services.common.jit.kernels import inlined, kernel

MOST_FRAMES = 12  # of a queue
MOST_NODES = 400
NONE = -1
UNKNOWN, FITS, CLOSED = range(3)  # a node in a time slice; closed if it collides or was visited
NODE_COUNT, CHECKS_LEFT, SAMPLES_LEFT, CHANCE = range(4)
SAMPLES_PER_DEAD_END = 4


class Effort(NamedTuple):
    waist_nodes: int  # the most that one search may check
    arm_nodes: int
    samples: int  # the most that it may draw for new nodes
    attempts: int  # at a waist that leaves the arms a way
    is_simple: bool = False  # the waist only bows or only twists, and gets no new nodes
    backtracks: bool = True


class SearchWindow(NamedTuple):
    """Frames of a track. The head's key is fixed, and those up to `known` are clear."""

    head: int
    known: int
    last: int


class Carried(NamedTuple):
    """An arm that the waist's search must find room for, held still from a frame on."""

    side: int  # CENTRE for none
    since: int
    angles: Angles


class Roadmap(NamedTuple):
    """Room for one search. Rows of `marks`, `costs`, `path` and `listed` are depths."""

    nodes: Floats
    marks: Longs
    costs: Floats  # of the untried neighbours of the path's node at the depth before
    listed: Bools  # whether those costs are worked out
    path: Longs
    counts: Longs
    saved: Floats  # the queue's keys, for when a search fails


def new_roadmap() -> Roadmap:
    depths = MOST_FRAMES + 1
    return Roadmap(
        np.zeros((MOST_NODES, JOINTS)),
        np.zeros((depths, MOST_NODES), np.int64),
        np.zeros((depths, MOST_NODES)),
        np.zeros(depths, np.bool_),
        np.zeros(depths, np.int64),
        np.zeros(4, np.int64),
        np.zeros((depths, len(LEAST))),
    )


@kernel
def search(
    track: WalkTrack,
    roadmap: Roadmap,
    window: SearchWindow,
    part: int,
    carried: Carried,
    effort: Effort,
) -> tuple[bool, int]:
    """Writes the part's path into the keys, and gives the last frame that it left as it was.

    If there is none, gives False and the first frame that it could not reach.
    """
    _begin(track, roadmap, window, part, effort)
    depth = kept = deepest = window.known - window.head
    while depth < window.last - window.head:
        node = _next_node(track, roadmap, window.head, depth + 1, part, carried)
        if node != NONE:
            depth += 1
            roadmap.path[depth], roadmap.marks[depth, node] = node, CLOSED
            if depth < MOST_FRAMES:
                roadmap.listed[depth + 1] = False
            deepest = max(deepest, depth)
        elif depth == 0 or roadmap.counts[CHECKS_LEFT] <= 0 or not effort.backtracks:
            return False, window.head + deepest + 1
        else:
            depth -= 1
            kept = min(kept, depth)
    for depth in range(kept + 1, window.last - window.head + 1):
        parts.set_angles(track.keys, window.head + depth, part, _node(roadmap, roadmap.path[depth]))
    return True, window.head + kept


@inlined
def uniform(roadmap: Roadmap) -> float:
    """From 0 to 1, by Knuth's 64-bit linear congruence."""
    roadmap.counts[CHANCE] = roadmap.counts[CHANCE] * 6364136223846793005 + 1442695040888963407
    return float((roadmap.counts[CHANCE] >> 33 & 0xFFFFFF) / 0x1000000)


@kernel
def _begin(
    track: WalkTrack, roadmap: Roadmap, window: SearchWindow, part: int, effort: Effort
) -> None:
    """The roadmap is the queue's keys, the goals, and the part's activity graph."""
    counts = roadmap.counts
    counts[NODE_COUNT], counts[SAMPLES_LEFT] = 0, effort.samples
    counts[CHECKS_LEFT] = effort.waist_nodes if part == CENTRE else effort.arm_nodes
    for depth in range(window.last - window.head + 1):
        roadmap.listed[depth] = False
        _add(roadmap, goal_of(track, window.head + depth, part))
        if window.head + depth <= window.known:
            node = _add(roadmap, angles_of(track.keys, window.head + depth, part))
            roadmap.path[depth], roadmap.marks[depth, node] = node, CLOSED
    graph = WAIST_GRAPH if part == CENTRE else ARM_GRAPH
    if part == CENTRE and effort.is_simple:
        graph, counts[SAMPLES_LEFT] = graph[:SIMPLE_WAIST_NODES], 0
    for row in range(len(graph)):
        _enhance(roadmap, (graph[row, 0], graph[row, 1], graph[row, 2], graph[row, 3]))


@kernel
def _next_node(
    track: WalkTrack, roadmap: Roadmap, head: int, depth: int, part: int, carried: Carried
) -> int:
    """The best neighbour at this depth that has yet to be tried, or else a new one."""
    span, before = head + depth, _node(roadmap, roadmap.path[depth - 1])
    reach, costs = parts.reach_of(track, span, part), roadmap.costs[depth]
    is_fresh = not roadmap.listed[depth]
    if is_fresh:
        _list_neighbours(roadmap, depth, before, reach, goal_of(track, span, part))
    while roadmap.counts[CHECKS_LEFT] > 0:
        node = _cheapest(costs, roadmap.counts[NODE_COUNT])
        if node == NONE:
            break
        costs[node] = np.inf
        if _can_go(track, roadmap, span, depth, part, node, carried):
            return node
    for _ in range(min(SAMPLES_PER_DEAD_END, roadmap.counts[SAMPLES_LEFT]) if is_fresh else 0):
        if roadmap.counts[NODE_COUNT] == MOST_NODES:
            break
        roadmap.counts[SAMPLES_LEFT] -= 1
        node = _enhance(roadmap, _sample(roadmap, part, before, reach))
        if _can_go(track, roadmap, span, depth, part, node, carried):
            return node
        roadmap.counts[NODE_COUNT] -= 1
    return NONE


@inlined
def _list_neighbours(
    roadmap: Roadmap, depth: int, before: Angles, reach: Angles, goal: Angles
) -> None:
    roadmap.listed[depth] = True
    for node in range(roadmap.counts[NODE_COUNT]):
        angles = _node(roadmap, node)
        is_open = roadmap.marks[depth, node] != CLOSED and parts.is_within(before, angles, reach)
        roadmap.costs[depth, node] = squared_distance(angles, goal) if is_open else np.inf


@inlined
def _cheapest(costs: Floats, count: int) -> int:
    best, least = NONE, np.inf
    for node in range(count):
        if costs[node] < least:
            best, least = node, costs[node]
    return best


@kernel
def _can_go(
    track: WalkTrack,
    roadmap: Roadmap,
    span: int,
    depth: int,
    part: int,
    node: int,
    carried: Carried,
) -> bool:
    roadmap.counts[CHECKS_LEFT] -= 1
    before, after = _node(roadmap, roadmap.path[depth - 1]), _node(roadmap, node)
    if roadmap.marks[depth, node] == UNKNOWN:
        is_free = parts.part_fits(track, span, part, after, KEY_MARGIN_CELLS)
        roadmap.marks[depth, node] = FITS if is_free else CLOSED
    if roadmap.marks[depth, node] == CLOSED:
        return False
    if carried.side != CENTRE and span >= carried.since:
        first, last = stance_at(track, span - 1, before), stance_at(track, span, after)
        motion = LimbMotion(span, carried.side, first, last, carried.angles, carried.angles)
        if not is_clear(track, motion, KEY_MARGIN_CELLS):
            return False
    return parts.part_is_clear(track, span, part, before, after, SWEPT_MARGIN_CELLS)


@inlined
def _sample(roadmap: Roadmap, part: int, before: Angles, reach: Angles) -> Angles:
    first, second = _draw(roadmap, part, 0, before, reach), _draw(roadmap, part, 1, before, reach)
    if part == CENTRE:
        return first, second, 0.0, 0.0
    third, fourth = _draw(roadmap, part, 2, before, reach), _draw(roadmap, part, 3, before, reach)
    return first, second, third, fourth


@inlined
def _draw(roadmap: Roadmap, part: int, joint: int, before: Angles, reach: Angles) -> float:
    column = parts.column_of(part) + joint
    angle = before[joint] + (2 * uniform(roadmap) - 1) * reach[joint]
    return float(min(max(angle, LEAST[column]), MOST[column]))


@inlined
def _add(roadmap: Roadmap, angles: Angles) -> int:
    """As `_enhance`, unless the roadmap has this node."""
    for node in range(roadmap.counts[NODE_COUNT]):
        if _node(roadmap, node) == angles:
            return node
    return _enhance(roadmap, angles)


@inlined
def _enhance(roadmap: Roadmap, angles: Angles) -> int:
    """Adds a node. Every later expansion in any time slice finds it, if it is within reach."""
    node: int = roadmap.counts[NODE_COUNT]
    roadmap.counts[NODE_COUNT] += 1
    for joint in range(JOINTS):
        roadmap.nodes[node, joint] = angles[joint]
    for depth in range(MOST_FRAMES + 1):
        roadmap.marks[depth, node], roadmap.costs[depth, node] = UNKNOWN, np.inf
    return node


@inlined
def _node(roadmap: Roadmap, node: int) -> Angles:
    nodes = roadmap.nodes
    return nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3]
