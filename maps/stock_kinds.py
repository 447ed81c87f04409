"""Kinds that the window can add to any scene. A saved scene has only those that it uses."""

from sketchpath.protocol.values import Kind

STOCK_KINDS = {
    "scout": Kind(navigation="astar", colour="#00968a"),
    "pigeon": Kind(body="pigeon", colour="#8e96ac"),
}


def with_stock_kinds(kinds: dict[str, Kind]) -> dict[str, Kind]:
    taken = set(map(str.casefold, kinds))
    return kinds | {name: kind for name, kind in STOCK_KINDS.items() if name not in taken}
