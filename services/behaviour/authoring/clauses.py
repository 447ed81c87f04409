"""From a subject's actions to stages and percepts, and the defaults for what was left unsaid."""

import math

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.behaviours import (
    MAX_ALTERNATIVES,
    MAX_RADIUS_CELLS,
    MAX_STAGES,
    Action,
    Alternative,
    Percept,
    Stage,
)
from sketchpath.services.behaviour.authoring.gestures import Misfit
from sketchpath.services.behaviour.authoring.sight import Sight
from sketchpath.services.common.documents.sentence import Clause, Thing

LEAST_SIGHT_CELLS, SIGHT_MARGIN = 12.0, 1.5  # it sees this much farther than it was shown
NEAR_CELLS = 1.5
TOUCH_CELLS, TOUCH_DEGREES = 0.4, 40.0  # the paper's percept for eating
SIDE_DEGREES = 90.0  # the fan of an action that was shown for one side
TERRAIN = Percept("terrain", radius=TOUCH_CELLS)
VERBS = {"pursuit": "chase", "flight": "flee", "wander": "wander"}
MOST_NAME_CHARACTERS = 56  # which leaves room for a number


def aimed(clause: Clause, target: Thing | None, sight: Sight) -> Clause:
    """Until there is a stage, the ground percepts follow the target."""
    clause = replace(clause, target=target)
    return clause if clause.stages else replace(clause, ground=[*_in_sight(clause, sight), TERRAIN])


def with_action(clause: Clause, action: Action, sight: Sight) -> Clause:
    """A new stage or, for a like action on another target of the type, an alternative."""
    is_other = _is_alternative(clause, action)
    kept = clause.stages[:-1] if is_other else clause.stages
    others = clause.stages[-1].alternatives if is_other else []
    if len(kept) >= MAX_STAGES or len(others) >= MAX_ALTERNATIVES:
        raise Misfit("a behaviour can hold no more actions")
    if action.steering != "none":
        percepts = _in_sight(clause, sight)
    else:
        percepts = _at_hand(clause, sight, is_other)
    stage = Stage([*others, Alternative(percepts, action)])
    return replace(clause, stages=[*kept, stage], aimed_at=clause.target)


def last_action(clause: Clause) -> Action:
    if not clause.stages:
        raise Misfit("there is no action yet")
    return clause.stages[-1].alternatives[-1].action


def amended(clause: Clause, place: int, **changes: object) -> Clause:
    """With these changes to the actions of one stage."""
    stages = list(clause.stages)
    alternatives = stages[place].alternatives
    stages[place] = Stage([replace(a, action=replace(a.action, **changes)) for a in alternatives])
    return replace(clause, stages=stages)


def name_for(clause: Clause) -> str:
    """Such as "eat food", "flee dog" or "sit"."""
    action = last_action(clause)
    verb = VERBS.get(action.steering, action.animation)
    noun = (clause.target.type or "agent") if clause.target and verb != "wander" else ""
    return f"{verb} {noun}".strip()[:MOST_NAME_CHARACTERS]


def _is_alternative(clause: Clause, action: Action) -> bool:
    target, before = clause.target, clause.aimed_at
    is_another = target and before and target != before and target.type == before.type
    return bool(is_another and clause.stages and last_action(clause).steering == action.steering)


def _in_sight(clause: Clause, sight: Sight) -> list[Percept]:
    """All round, or the kind would notice only what happens to lie on the side that was shown."""
    if not (clause.target and sight.has(clause.target)):
        return []
    gap, axis = _bearing(clause, clause.target, sight)
    farthest = max((p.radius for p in clause.ground if p.target == clause.target.type), default=0)
    radius = max(LEAST_SIGHT_CELLS, farthest, math.ceil(SIGHT_MARGIN * gap))
    return [Percept("target", clause.target.type, min(radius, MAX_RADIUS_CELLS), axis)]


def _at_hand(clause: Clause, sight: Sight, is_alternative: bool) -> list[Percept]:
    """For an action on the spot: the target is where it was when the action was shown."""
    if not (clause.target and sight.has(clause.target)):
        return []
    if clause.stages and not is_alternative and _has_pursued(clause):
        return [Percept("target", clause.target.type, TOUCH_CELLS, 0.0, TOUCH_DEGREES)]
    gap, axis = _bearing(clause, clause.target, sight)
    if gap > NEAR_CELLS and not is_alternative:
        return _in_sight(clause, sight)
    radius = min(round(gap + TOUCH_CELLS, 1), MAX_RADIUS_CELLS)
    return [Percept("target", clause.target.type, radius, axis, SIDE_DEGREES)]


def _has_pursued(clause: Clause) -> bool:
    steerings = (stage.alternatives[-1].action.steering for stage in reversed(clause.stages))
    return next((each for each in steerings if each != "none"), None) == "pursuit"


def _bearing(clause: Clause, target: Thing, sight: Sight) -> tuple[float, float]:
    """The cells between their edges, and the degrees by which the target lies to the right."""
    subject = clause.subject
    here, heading = sight.resting_place(subject), sight.heading(subject)
    if clause.aimed_at and sight.has(clause.aimed_at) and _has_pursued(clause):
        heading = math.atan2(*(sight.place(clause.aimed_at) - here)[::-1])
    offset = sight.resting_place(target) - here
    between = (np.abs(offset) - (sight.size(subject) + sight.size(target)) / 2).clip(0)
    degrees = math.degrees(math.atan2(*offset[::-1]) - heading)
    return float(np.hypot(*between)), float(round((degrees + 180) % 360 - 180))
