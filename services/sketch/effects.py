"""The command that each gesture stands for."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sketchpath.maps.polygons import cells_inside
from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs, pack_floats, pack_ints
from sketchpath.protocol.limits import MAX_REGION_CELLS
from sketchpath.protocol.values import Event, Moves
from sketchpath.services.common.strokes.continuity import arc_lengths, resample
from sketchpath.services.sketch.amendments import Amendment
from sketchpath.services.sketch.routes import comes_round
from sketchpath.services.sketch.situation import Situation
from sketchpath.services.sketch.treatment import Treatment, treat

OUTLINE_SPACING_CELLS, MOST_OUTLINE_POINTS = 0.5, 4000
BLOCKED_END = "the stroke ends on blocked ground; going as near as possible"


class Pointless(Exception):
    """The gesture comes to nothing, for this reason."""


@dataclass(frozen=True)
class Effect:
    command: commands.Command | None
    notices: list[Event] = field(default_factory=list)
    stages: list[tuple[str, Floats]] = field(default_factory=list)


def tapped_selection(situation: Situation) -> Bools:
    tapped = np.arange(len(situation.selected)) == situation.agent_at_start
    return np.asarray(situation.selected ^ tapped if situation.stroke.tool.add else tapped)


def encircled_selection(situation: Situation) -> Bools:
    return np.asarray(situation.encircled | (situation.selected & situation.stroke.tool.add))


def empty_selection(situation: Situation) -> Bools:
    return np.zeros(len(situation.selected), np.bool_)


def go_to(situation: Situation) -> Effect:
    goal, staging = pack_floats(situation.on_ground[-1]), situation.stroke.tool.staging
    agents = situation.state.ids[situation.selected].tolist()
    return Effect(
        commands.Assign(
            [commands.Assignment(agents, goal, staging=staging, queue=situation.stroke.tool.add)]
        )
    )


def follow(situation: Situation) -> Effect:
    tool, state = situation.stroke.tool, situation.state
    assignments, notices, stages = [], [], []
    for moves, slots in _by_way_of_moving(situation, np.flatnonzero(situation.selected)):
        done = treat(situation.ground, slots, moves, situation.on_ground, tool.lookahead_cells)
        agents, stages = state.ids[slots].tolist(), done.stages
        assignments.append(
            commands.Assignment(
                agents, pack_floats(done.route), staging=tool.staging, queue=tool.add
            )
        )
        if done.ends_on_blocked_ground:
            x, y = situation.on_ground[-1].round(2).tolist()
            notices.append(Event("rerouted", agents, reason=BLOCKED_END, at=(x, y)))
    return Effect(commands.Assign(assignments), notices, stages)


def amend(find: Callable[[Situation], list[Amendment]]) -> Callable[[Situation], Effect]:
    def effect(situation: Situation) -> Effect:
        assignments, stages = [], []
        for amendment in find(situation):
            walk, parting = amendment.walk, amendment.parting
            behind = walk.behind(parting)
            if not len(slots := walk.slots if comes_round(walk.order) else behind):
                continue
            added = np.concatenate([walk.points[parting : parting + 1], amendment.drawn])
            added = np.concatenate([added, amendment.rejoined[:1]])
            moves, lookahead = (
                situation.state.kind_of(slots[0]).moves,
                situation.stroke.tool.lookahead_cells,
            )
            done = Treatment(added, [])
            if len(added) > 1:
                done = treat(situation.ground, slots, moves, added, lookahead)
            route = np.concatenate([walk.points[:parting], done.route, amendment.rejoined[1:]])
            stages = done.stages
            resume = _next_lap(situation, amendment, route) if len(behind) < len(slots) else b""
            assignments.append(
                commands.Assignment(
                    situation.state.ids[slots].tolist(),
                    pack_floats(route),
                    remainder=pack_floats(amendment.remainder),
                    staging=walk.order.staging,
                    shared_points=0 if resume else max(parting, 1),
                    resume=resume,
                )
            )
        if not assignments:
            raise Pointless("they have all passed that place already")
        return Effect(commands.Assign(assignments), stages=stages)

    return effect


def _next_lap(situation: Situation, amendment: Amendment, route: Floats) -> bytes:
    """Where a patrol stands on its amended route, when some are past the change for this lap."""
    walk, state = amendment.walk, situation.state
    left = (len(walk.points) - walk.progress).clip(0, len(amendment.rejoined))
    progress = np.where(walk.progress <= amendment.parting + 1, walk.progress, len(route) - left)
    waits = (state.agents["earliest"][walk.slots] - state.tick).clip(0)
    rows = state.ids[walk.slots], progress, waits, np.zeros_like(waits)
    return pack_ints(np.column_stack(rows))


def fill_area(situation: Situation) -> Effect:
    area, staging = pack_ints(_cells_in_loop(situation)), situation.stroke.tool.staging
    agents = situation.state.ids[situation.selected].tolist()
    return Effect(commands.Assign([commands.Assignment(agents, area=area, staging=staging)]))


def fence_loop(situation: Situation) -> Effect:
    cells = pack_ints(_cells_in_loop(situation))
    return Effect(
        commands.Enclose(cells, _outline(situation, situation.loop_on_ground), closed=True)
    )


def fence_line(situation: Situation) -> Effect:
    if not 0 < len(cells := situation.cells_crossed) <= MAX_REGION_CELLS:
        raise Pointless("the stroke is too long" if len(cells) else "the stroke is off the map")
    outline = _outline(situation, situation.line)
    return Effect(commands.Enclose(pack_ints(cells), outline, closed=False))


def lift(situation: Situation) -> Effect:
    return Effect(commands.Lift(situation.fences_touched))


def _cells_in_loop(situation: Situation) -> Ints:
    terrain, loop = situation.ground.terrain, situation.loop_on_ground
    cells = cells_inside(loop, terrain.width, terrain.height) if len(loop) > 2 else loop[:0]
    if not 0 < len(cells) <= MAX_REGION_CELLS:
        raise Pointless("the loop is too large" if len(cells) else "the loop holds no cell")
    return np.asarray(cells, np.int32)


def _outline(situation: Situation, points: Floats) -> bytes:
    terrain = situation.ground.terrain
    points = resample(points, MOST_OUTLINE_POINTS).clip(
        -0.5, (terrain.width - 0.5, terrain.height - 0.5)
    )
    count = int(arc_lengths(points)[-1] / OUTLINE_SPACING_CELLS) + 2
    return pack_floats(resample(points, min(count, MOST_OUTLINE_POINTS)))


def _by_way_of_moving(situation: Situation, slots: Longs) -> list[tuple[Moves, Longs]]:
    ways = [kind.moves for kind in situation.state.kinds.values()]
    theirs = np.array(ways)[situation.state.agents["kind"][slots]]
    return [(way, slots[theirs == way]) for way in dict.fromkeys(ways) if (theirs == way).any()]
