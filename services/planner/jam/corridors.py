"""Passing in corridors, where pushing alone goes back and forth for ever.

An agent that must get past another backs away to the nearest junction and draws the other after
it. There the two change places (Okumura, "Improving LaCAM for Scalable Eventually Optimal
Multi-Agent Pathfinding", 2023).
"""

from sketchpath.services.common.jit.kernels import inlined
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.jam.crowd import JamAgents, detour, satisfies
from sketchpath.services.planner.jam.graph import NOWHERE

DEAD_END, JUNCTION = -1, -2  # what `_onward` answers in place of a cell


@inlined
def partner_to_pass(crowd: JamAgents, agent: int, wanted: int) -> int:
    """The agent for which this one should back away from the cell it wants, or NOBODY."""
    here = crowd.here[agent]
    if wanted == here:
        return NOBODY
    partner, ahead = NOBODY, crowd.occupant[wanted]
    undecided = ahead != NOBODY and crowd.bound_for[ahead] == NOWHERE
    if undecided and _must_pass(crowd, agent, ahead, here, wanted):
        partner = ahead
    elif _onward(crowd, here, wanted) != JUNCTION or satisfies(crowd.goals, agent, wanted):
        partner = _follower_to_let_by(crowd, agent, wanted)
    if partner != NOBODY and _junction_behind(crowd, here, wanted):
        return partner
    return NOBODY


@inlined
def _follower_to_let_by(crowd: JamAgents, agent: int, wanted: int) -> int:
    """A neighbour that would have to pass the agent if it went in first."""
    here = crowd.here[agent]
    for side in range(crowd.graph.degrees[here]):
        cell = crowd.graph.neighbours[here, side]
        follower: int = crowd.occupant[cell]
        follows = follower != NOBODY and cell != wanted
        if follows and _must_pass(crowd, follower, agent, here, wanted):
            return follower
    return NOBODY


@inlined
def _onward(crowd: JamAgents, behind: int, cell: int) -> int:
    """The only way on from `cell`. A niche in which an agent has settled is no way."""
    onward = DEAD_END
    for side in range(crowd.graph.degrees[cell]):
        neighbour = crowd.graph.neighbours[cell, side] + 0
        if neighbour == behind:
            continue
        if crowd.graph.degrees[neighbour] == 1:
            settler = crowd.occupant[neighbour]
            if settler != NOBODY and satisfies(crowd.goals, settler, neighbour):
                continue
        if onward != DEAD_END:
            return JUNCTION
        onward = neighbour
    return onward


@inlined
def _must_pass(crowd: JamAgents, pusher: int, pushed: int, behind: int, ahead: int) -> bool:
    """Whether pushing, from `behind` to `ahead` and on, would leave the two in the wrong order."""
    goals = crowd.goals
    if goals.rows[pusher] == goals.rows[pushed]:
        return False
    crowded = 1
    while detour(goals, pusher, behind, ahead) < 0:
        onward = _onward(crowd, behind, ahead)
        if onward == JUNCTION:
            return False
        if onward == DEAD_END:
            if goals.loose[pushed]:
                return True
            break
        behind, ahead = ahead, onward
        crowded += crowd.occupant[ahead] != NOBODY
    arrived = satisfies(goals, pusher, behind)
    if not arrived and detour(goals, pusher, behind, ahead) >= 0:
        return False
    if detour(goals, pushed, ahead, behind) < 0:
        return True
    if not goals.loose[pushed] or (crowd.here[pusher] == behind and arrived):
        return False
    return not _has_room(crowd, behind, ahead, crowded)


@inlined
def _has_room(crowd: JamAgents, behind: int, ahead: int, agents: int) -> bool:
    """Whether so many agents, and those they meet, can be pushed into `ahead` and beyond."""
    for _ in range(len(crowd.occupant)):
        agents -= 1
        onward = _onward(crowd, behind, ahead)
        if agents == 0 or onward == JUNCTION:
            return True
        if onward == DEAD_END:
            break
        behind, ahead = ahead, onward
        agents += crowd.occupant[ahead] != NOBODY
    return False


@inlined
def _junction_behind(crowd: JamAgents, here: int, wanted: int) -> bool:
    previous, cell = wanted, here
    for _ in range(len(crowd.occupant)):
        onward = _onward(crowd, previous, cell)
        if onward == JUNCTION:
            return True
        if onward in (DEAD_END, wanted):
            break
        previous, cell = cell, onward
    return False
