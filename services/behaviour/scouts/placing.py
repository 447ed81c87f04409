"""What a stroke in the `waypoints` mode comes to.

| Stroke | Effect |
| tap on the ground, or on a waypoint | places one, or lifts it |
| from one waypoint to another | the link leads only that way; again, it goes; drawn back, both |
| loop round waypoints, or round none | lifts them, or places some inside automatically |
"""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from sketchpath.maps.polygons import cells_inside, inside
from sketchpath.protocol import stored
from sketchpath.protocol.arrays import Floats, unpack_floats
from sketchpath.protocol.commands import Store
from sketchpath.protocol.messages import Drawing, Preview, Submit
from sketchpath.protocol.values import Cell, Event, Kind
from sketchpath.protocol.waypoints import (
    MAX_LINKS,
    MAX_WAYPOINTS,
    Link,
    Waypoints,
    name_of,
    read_waypoints,
)
from sketchpath.services.behaviour.scouts import covering
from sketchpath.services.behaviour.scouts.network import Network
from sketchpath.services.common.documents.scouting import BY_WAYPOINTS
from sketchpath.services.common.runtime.notices import count_of
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.common.strokes.loop_detection import loop_in
from sketchpath.services.common.world.grid import CLOSED, OPEN, build_grid, places_of
from sketchpath.services.common.world.ground import Ground

GESTURE = "waypoints"
TAP_PIXELS = 8.0
LIFT_PIXELS, LINK_PIXELS = 9.0, 20.0  # how near to a waypoint the pen must be
HINT = "tap to place or lift a waypoint, draw from one to another, or loop round some ground"


class Pointless(Exception):
    """The stroke comes to nothing, for this reason."""


class WaypointStroke:
    def __init__(self, ground: Ground, drawing: Drawing) -> None:
        self._ground, self._drawing, state = ground, drawing, ground.state
        self._placed = read_waypoints(state.documents) or Waypoints()
        self._selection = state.selection_of(drawing.tool.person)
        # They are placed for whoever goes by them.
        users = [state.kind_of(slot) for slot in state.slots(self._selection)]
        users += state.kinds.values()
        self._kind = next((kind for kind in users if kind.navigation in BY_WAYPOINTS), Kind())

    def preview(self) -> Preview:
        head, selection = (self._drawing.source, self._drawing.number), self._selection
        try:
            return Preview(*head, GESTURE, selection.tolist(), words=self._read()[0])
        except Pointless as why:
            return Preview(*head, "ignored", selection.tolist(), words=str(why))

    def answer(self) -> Submit:
        head = self._drawing.sender, self._drawing.number
        try:
            placed = self._read()[1]()
        except Pointless as why:
            return Submit(*head, None, "ignored", [Event("notice", reason=str(why))])
        return Submit(*head, Store(stored.documents_of(None, placed)), GESTURE)

    def _read(self) -> tuple[str, Callable[[], Waypoints]]:
        """What it does, in words, and how to do it."""
        ground = unpack_floats(b"".join(self._drawing.ground), 2)
        screen = unpack_floats(b"".join(self._drawing.screen), 2)
        if not len(ground) or not len(screen):
            raise Pointless("the stroke is off the map")
        if np.hypot(*np.ptp(screen, axis=0)) <= TAP_PIXELS:
            if (tapped := self._waypoint_at(ground[0], screen[0], LIFT_PIXELS)) is not None:
                return f"lift {name_of(tapped)}", lambda: self._without({tapped})
            cell = self._free_cell(ground[0])
            return f"place {name_of(len(self._placed.points))}", lambda: self._with([cell])
        if loop_in(screen):
            points = np.array(self._placed.points, np.float64).reshape(-1, 2)
            if caught := set(np.flatnonzero(inside(ground, points)).tolist()):
                return f"lift {count_of(len(caught), 'waypoint')}", lambda: self._without(caught)
            return "place waypoints inside", lambda: self._with(self._covering(ground))
        first, last = (self._waypoint_at(ground[end], screen[end], LINK_PIXELS) for end in (0, -1))
        if first is None or last is None or first == last:
            raise Pointless(HINT)
        words, linked = self._relinked(first, last)
        return words, lambda: linked

    def _waypoint_at(self, point: Floats, pixel: Floats, reach_pixels: float) -> int | None:
        if not self._placed.points:
            return None
        points, camera = np.array(self._placed.points, np.float64), self._drawing.camera
        if (is_under := (points == np.rint(point)).all(axis=1)).any():
            return int(is_under.argmax())
        if camera is None:
            return None
        shown = to_pixels(camera, np.column_stack([points, self._ground.terrain.top_at(*points.T)]))
        gaps = np.nan_to_num(np.hypot(*(shown - pixel).T), nan=np.inf)
        return int(gaps.argmin()) if gaps.min() <= reach_pixels else None

    def _free_cell(self, point: Floats) -> Cell:
        x, y = np.rint(point).astype(int).tolist()
        if not self._ground.terrain.holds(x, y):
            raise Pointless("the stroke is off the map")
        if self._ground.conditions(self._kind.moves)[y, x] != OPEN:
            raise Pointless("a waypoint needs open ground")
        return x, y

    def _covering(self, loop: Floats) -> list[Cell]:
        terrain, whole = self._ground.terrain, self._ground.grid(self._kind)
        x, y = cells_inside(loop, terrain.width, terrain.height).T
        conditions = np.full((terrain.height, terrain.width), CLOSED, np.uint8)
        conditions[y, x] = self._ground.conditions(self._kind.moves)[y, x]
        grid = build_grid(conditions, whole.z, whole.size, whole.layer)
        if not len(cells := covering.cover(grid)):
            raise Pointless("there is no open ground in the loop")
        return [(x, y) for x, y in places_of(grid, cells).tolist()]

    def _with(self, cells: list[Cell]) -> Waypoints:
        points = list(dict.fromkeys(self._placed.points + cells))
        if len(points) > MAX_WAYPOINTS:
            raise Pointless(
                f"that would be {len(points):,} waypoints; {MAX_WAYPOINTS:,} can be kept"
            )
        return replace(self._placed, points=points)

    def _without(self, lifted: set[int]) -> Waypoints:
        return _only(self._placed, [n for n in range(len(self._placed.points)) if n not in lifted])

    def _relinked(self, first: int, last: int) -> tuple[str, Waypoints]:
        grid, link = self._ground.grid(self._kind), (name_of(first), name_of(last))

        def leads(waypoints: Waypoints) -> tuple[bool, bool]:
            """There, and back."""
            links = Network(grid, _only(waypoints, [first, last])).links.tolist()
            return [0, 1] in links, [1, 0] in links

        one_way, unlinked = (
            [each for each in links if {*each} != {*link}]
            for links in (self._placed.one_way, self._placed.unlinked)
        )
        if max(len(one_way), len(unlinked)) + 2 > MAX_LINKS:
            raise Pointless(f"no more than {MAX_LINKS:,} links can be drawn")
        plain = replace(self._placed, one_way=one_way, unlinked=unlinked)
        there, back = leads(self._placed)
        if there and not back:
            return "unlink {} and {}".format(*link), replace(plain, unlinked=[*unlinked, link])
        if back and not there:
            both = [] if all(leads(plain)) else [link, link[::-1]]
            return "link {} and {} both ways".format(*link), replace(plain, one_way=one_way + both)
        return "one way from {} to {}".format(*link), replace(plain, one_way=[*one_way, link])


def _only(placed: Waypoints, kept: list[int]) -> Waypoints:
    """Just these, lettered anew, with the links between them."""
    names = {name_of(old): name_of(new) for new, old in enumerate(kept)}

    def renamed(links: list[Link]) -> list[Link]:
        return [(names[a], names[b]) for a, b in links if a in names and b in names]

    links = renamed(placed.links) if placed.links is not None and kept else None
    points = [placed.points[index] for index in kept]
    return Waypoints(points, links, renamed(placed.one_way), renamed(placed.unlinked))
