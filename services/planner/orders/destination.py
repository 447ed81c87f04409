"""What an order asks of agents of one shape in one connected part of the ground."""

from dataclasses import dataclass

import numpy as np

from sketchpath.protocol.arrays import Ints, unpack_floats, unpack_ints
from sketchpath.protocol.values import Kind, Order, Point
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.strokes.viability import Viable, make_viable
from sketchpath.services.common.world.grid import FENCED, cells_at, cells_under, footprints
from sketchpath.services.common.world.state import WorldState

NOTABLE_DETOUR_CELLS = 6


@dataclass(frozen=True)
class Destination:
    """A route to walk, or else the cells of an area."""

    route: Viable | None
    inside: Ints
    shortfall: str = ""  # why the agents cannot get there, if they cannot
    diversion: str = ""  # why they do not go the way that was drawn, if they do not
    at: Point | None = None


def destination_of(world: WorldState, order: Order, kind: Kind, part: int) -> Destination:
    ground = world.ground
    grid, parts = ground.grid(kind), ground.parts(kind)
    if order.route:
        return _along(world, order, kind, part)
    if not order.area:
        return Destination(None, np.flatnonzero(parts == part).astype(np.int32))
    area = unpack_ints(order.area, 2)
    cells = cells_at(grid, area)
    inside = cells[parts[cells] == part]
    inside = inside[np.isin(footprints(grid, inside), cells).all(axis=1)]
    if len(inside):
        return Destination(None, inside)
    x, y = area[np.abs(area - area.mean(axis=0)).sum(axis=1).argmin()].tolist()
    route = make_viable(ground, kind, part, np.array([[x, y]], np.float64))
    reason = _why_not(world, kind, int(route.cells[-1]), (x, y), "the area")
    return Destination(route, inside, reason, at=(x, y))


def _along(world: WorldState, order: Order, kind: Kind, part: int) -> Destination:
    drawn = unpack_floats(order.route, 2)
    # Agents whose way has closed wait where it is cut; that is where it is likeliest to open.
    as_given = order.ground_version == world.ground_version or len(drawn) == 1
    route = make_viable(world.ground, kind, part, drawn, approach_end=as_given)
    x, y = drawn[-1].round(2).tolist()
    nothing = np.zeros(0, np.int32)
    if not route.reaches_end:
        reason = _why_not(world, kind, int(route.cells[-1]), (x, y), "the end of the route")
        return Destination(route, nothing, reason, at=(x, y))
    added_cells = arc_lengths(route.points)[-1] - arc_lengths(drawn)[-1]
    if as_given and added_cells > NOTABLE_DETOUR_CELLS:
        cause = f"too narrow for {kind.size}x{kind.size}" if kind.size > 1 else "blocked"
        return Destination(route, nothing, diversion=f"the drawn way is {cause}; going round")
    return Destination(route, nothing)


def _why_not(world: WorldState, kind: Kind, reached: int, goal: Point, what: str) -> str:
    from scipy import ndimage

    ground = world.ground
    small = Kind(moves=kind.moves)
    target = cells_under(ground.grid(small), goal)
    parts = ground.parts(small)
    if kind.size > 1 and parts[target] == parts[reached]:
        return f"no way to {what} is wide enough for {kind.size}x{kind.size}"
    if kind.body == "humanoid" and parts[target] == parts[reached]:
        return f"no pose gets past the props on any way to {what}"
    unfenced = ndimage.label(ground.conditions(kind.moves) <= FENCED)[0].ravel()
    if world.fences and unfenced[target] == unfenced[reached]:
        return f"{what} is fenced off"
    return f"no way leads to {what}"
