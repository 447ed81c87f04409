"""Taking one change to the behaviours or the waypoints back, and keeping those made since."""

from collections.abc import Hashable, Mapping
from typing import TypeVar

from sketchpath.protocol import behaviours, stored
from sketchpath.protocol.values import Cell, Document
from sketchpath.protocol.waypoints import (
    MAX_LINKS,
    MAX_WAYPOINTS,
    Waypoints,
    index_of,
    name_of,
)

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
LINK_FIELDS = "links", "one_way", "unlinked"


def reverted(before: Document | None, after: Document | None, now: Document) -> Document:
    """`now` without the change that made `after` of `before`. None is no document."""
    contents = [
        stored.contents_of({now.key: each})[now.key] if each else None
        for each in (before, after, now)
    ]
    if now.key == behaviours.DOCUMENT:
        kept = _three_way(*({each.key: each for each in known or []} for known in contents))
        return stored.documents_of([*kept.values()][: behaviours.MAX_BEHAVIOURS], None)[0]
    return stored.documents_of(None, _waypoints(*(each or Waypoints() for each in contents)))[0]


def _three_way(before: Mapping[K, V], after: Mapping[K, V], now: Mapping[K, V]) -> dict[K, V]:
    """An item that has been changed again since stays as it is now."""
    merged = {}
    for key in {**now, **before}:
        source = before if now.get(key) == after.get(key) else now
        if key in source:
            merged[key] = source[key]
    return merged


def _waypoints(before: Waypoints, after: Waypoints, now: Waypoints) -> Waypoints:
    versions = before, after, now
    points = list(_three_way(*(dict.fromkeys(each.points, True) for each in versions)))
    names = {point: name_of(index) for index, point in enumerate(points[:MAX_WAYPOINTS])}
    links, one_way, unlinked = (
        [
            (names[first], names[second])
            for first, second in _three_way(*(_by_cells(each, field) for each in versions))
            if first in names and second in names
        ][:MAX_LINKS]
        for field in LINK_FIELDS
    )
    chosen = before if (now.links is None) == (after.links is None) else now
    return Waypoints(list(names), None if chosen.links is None else links, one_way, unlinked)


def _by_cells(placed: Waypoints, field: str) -> dict[tuple[Cell, Cell], bool]:
    """A waypoint's name changes when an earlier one is lifted, and its cell does not."""
    pairs = getattr(placed, field) or []
    return {(placed.points[index_of(a)], placed.points[index_of(b)]): True for a, b in pairs}
