"""What an order asks of agents of one shape in one connected part of the ground."""

from dataclasses import dataclass, replace

import numpy as np

from sketchpath.protocol._codes import GUARDED
from sketchpath.protocol._targets import Path, target_of
from sketchpath.protocol.arrays import Ints, Longs, unpack_floats, unpack_ints
from sketchpath.protocol.plans import AIMS_PER_CELL
from sketchpath.protocol.values import Kind, Order, Point
from sketchpath.services.common.strokes.continuity import arc_lengths, close_gaps
from sketchpath.services.common.strokes.viability import Viable, make_viable
from sketchpath.services.common.world.grid import (
    FENCED,
    OPEN,
    build_grid,
    cells_at,
    cells_under,
    footprints,
    places_of,
)
from sketchpath.services.common.world.ground import parts_in
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.guides.rows import OFF_X, OFF_Y, PASSED, cells_of
from sketchpath.services.planner.proposal import ProposalBuilder

NOTABLE_DETOUR_CELLS = 6
LOOP_GAP_CELLS, LOOP_GAP_SHARE = 4.0, 0.15  # a patrol whose ends are so near goes round and round


@dataclass(frozen=True)
class Destination:
    """A route to walk, or else the cells of an area."""

    route: Viable | None
    inside: Ints
    shortfall: str = ""  # why the agents cannot get there, if they cannot
    diversion: str = ""  # why they do not go the way that was drawn, if they do not
    at: Point | None = None


def destination_of(world: WorldState, order: Order, kind: Kind, part: int) -> Destination:
    """Where only guards are in the way, it ends where the way is cut, and so they wait there."""
    ground, found = world.ground, _destination(world, order, kind, part)
    if found.shortfall != GUARDED:
        return found
    is_ours = ground.parts(kind) == part
    cells = world.resting_cells()[world.agents["order"] == order.id]
    start = int(np.append(cells[is_ours[cells]], is_ours.argmax())[0])
    with ground.guarding(np.zeros(0, np.int32)):
        grid, unguarded = (
            ground.grid(kind),
            _destination(world, order, kind, ground.parts(kind)[start]),
        )
        if unguarded.shortfall:
            return replace(found, shortfall=unguarded.shortfall)
        if unguarded.route and isinstance(target_of(order), Path):
            points = unpack_floats(order.route, 2)
        else:
            end = (
                unguarded.route.cells[-1]
                if unguarded.route
                else unguarded.inside[len(unguarded.inside) // 2]
            )
            way = ground.searcher.way(grid, start, int(end))
            assert way is not None, "both cells are in one connected part"
            points = np.asarray(places_of(grid, way[is_ours[way]][-1:]) + (kind.size - 1) / 2)
    return replace(found, route=make_viable(ground, kind, part, points, approach_end=False))


def is_guarded(world: WorldState, order: Order, kind: Kind, part: int) -> bool:
    """Whether it falls short, on ground with guards."""
    return _destination(world, order, kind, part).shortfall == GUARDED


def _destination(world: WorldState, order: Order, kind: Kind, part: int) -> Destination:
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
    reason = why_not(world, kind, int(route.cells[-1]), (x, y), "the area")
    return Destination(route, inside, reason, at=(x, y))


def _along(world: WorldState, order: Order, kind: Kind, part: int) -> Destination:
    drawn = unpack_floats(order.route, 2)
    # Agents whose way has closed wait where it is cut; that is where it is likeliest to open.
    as_given = order.ground_version == world.ground_version or len(drawn) == 1
    route = make_viable(world.ground, kind, part, drawn, approach_end=as_given)
    x, y = drawn[-1].round(2).tolist()
    nothing = np.zeros(0, np.int32)
    if not route.reaches_end:
        reason = why_not(world, kind, int(route.cells[-1]), (x, y), "the end of the route")
        return Destination(route, nothing, reason, at=(x, y))
    added_cells = arc_lengths(route.points)[-1] - arc_lengths(drawn)[-1]
    if as_given and added_cells > NOTABLE_DETOUR_CELLS:
        cause = f"too narrow for {kind.size}x{kind.size}" if kind.size > 1 else "blocked"
        return Destination(route, nothing, diversion=f"the drawn way is {cause}; going round")
    return Destination(route, nothing)


def route_to_walk(
    draft: ProposalBuilder, order: Order, kind: Kind, part: int, route: Viable, slots: Longs
) -> tuple[Viable, Ints]:
    """With the way to a go-to's point, or a patrol's way back. Also each member's progress."""
    grid, progress = draft.world.ground.grid(kind), draft.progress[slots]
    if len(route.points) == 1 or not isinstance(target_of(order), Path):
        places = places_of(grid, draft.cells[slots])
        middle = slots[np.hypot(*(places - np.median(places, axis=0)).T).argmin()]
        way = draft.way(grid, draft.cells[middle], route.cells[-1], route.progress[-1])
        if len(way):
            points = way[:, :2] + way[:, OFF_X : OFF_Y + 1] / AIMS_PER_CELL + (grid.size - 1) / 2
            route = Viable(points, cells_of(grid, way), way[:, PASSED].copy(), 0, route.reaches_end)
        return route, np.zeros_like(progress)
    drawn = unpack_floats(order.route, 2)
    if not order.staging.patrol or progress.max() < len(drawn):
        return route, progress
    arc = arc_lengths(drawn)
    is_loop = np.hypot(*(drawn[-1] - drawn[0])) <= max(LOOP_GAP_CELLS, LOOP_GAP_SHARE * arc[-1])
    back = close_gaps(drawn[[-1, 0]]) if is_loop else drawn[::-1]
    lap = make_viable(draft.world.ground, kind, part, np.concatenate([back[:-1], drawn]))
    # The way back counts as the route's last point, which here sorts before its first.
    passed = lap.progress - (len(back) - 1)
    passed = np.where(passed > 0, passed, len(drawn)).astype(np.int32)
    passed[arc_lengths(lap.points) < 1e-6] = len(drawn)  # a closed loop's way back has no length
    return replace(lap, progress=passed), progress


def why_not(world: WorldState, kind: Kind, reached: int, goal: Point, what: str) -> str:
    if world.ground.guarded:
        return GUARDED  # unless the same holds without them
    ground = world.ground
    small = Kind(moves=kind.moves)
    target = cells_under(ground.grid(small), goal)
    parts = ground.parts(small)
    if kind.size > 1 and parts[target] == parts[reached]:
        return f"no way to {what} is wide enough for {kind.size}x{kind.size}"
    if kind.body == "humanoid" and parts[target] == parts[reached]:
        return f"no pose gets past the props on any way to {what}"
    if world.fences:
        conditions = ground.conditions(kind.moves)
        conditions[conditions == FENCED] = OPEN
        unfenced = parts_in(build_grid(conditions, ground.heights(small), 1, 0))
        if unfenced[target] == unfenced[reached]:
            return f"{what} is fenced off"
    return f"no way leads to {what}"
