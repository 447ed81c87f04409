"""Going by waypoints: onto the network, from one to the next, and off it to the goal."""

from collections.abc import Callable

from sketchpath.services.behaviour.scouts.network import Network
from sketchpath.services.common.documents.scouting import NOWHERE

Finder = Callable[[int, int], list[int]]  # the waypoints from one to another, or none


def by_table(network: Network, first: int, last: int) -> list[int]:
    """At each waypoint, the next-hop table says which comes next."""
    hops, visited = network.next_hops(last), [first]
    while visited[-1] not in (last, NOWHERE):
        visited.append(int(hops[visited[-1]]))
    return visited if visited[-1] == last else []


def legs_by(network: Network, start: int, goal: int, find: Finder) -> list[int]:
    """The cells to go by, with the goal last. None at all if waypoints do not link them."""
    first, last = network.nearest(start), network.nearest(goal)
    visited = [] if NOWHERE in (first, last) else find(first, last)
    cells = [start, *network.graph.cells[visited].tolist(), goal]
    # A short cut could break a rule that was drawn, such as a one-way link.
    may_cut = network.is_by_sight_alone
    if (may_cut or first == last) and network.sees(start, goal):
        return [goal]
    while may_cut and len(cells) > 3 and network.sees(start, cells[2]):
        del cells[1]
    while may_cut and len(cells) > 3 and network.sees(cells[-3], goal):
        del cells[-2]
    return cells[1:] if visited else []
