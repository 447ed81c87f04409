"""Behaviours as the engine runs them: with every default filled in, and each action's aim found."""

from dataclasses import dataclass

from sketchpath.protocol.behaviours import (
    ANIMATIONS,
    NAVIGATING_ANIMATIONS,
    Action,
    Alternative,
    Behaviour,
    Influence,
    Percept,
    Steering,
)
from sketchpath.protocol.values import Kind
from sketchpath.services.common.documents.minds import aim_of, telling

WALKING_SHARE = 0.5  # of the kind's speed; running and flying take all of it
EATING_SECONDS, RESTING_SECONDS, WANDERING_SECONDS, FLEEING_SECONDS = 1.5, 3.0, 5.0, 10.0
# A pursuit gets this long, and the time to cross the percept's radius so many times.
PURSUIT_SECONDS, PURSUIT_RADII = 4.0, 2.0
VARIETY = 0.3  # a default duration is up to this share longer or shorter


@dataclass(frozen=True)
class Deed:
    """An alternative. Percepts that always hold are left out."""

    aim: Percept | None  # it finds the target
    others: list[Percept]
    waits_to_perceive: bool  # it has percepts of its own, and so can cut the stage before short
    steering: Steering
    influence: Influence
    seconds: float
    variety: float
    speed_share: float
    gait: int  # the place in ANIMATIONS of what shows while it moves


@dataclass(frozen=True)
class Routine:
    """A behaviour, for one kind."""

    number: int  # its place among the scene's
    threshold: float
    growth: float
    ground: Deed  # only its percepts count
    stages: list[list[Deed]]

    @property
    def is_urgent(self) -> bool:
        return any(deed.steering == "flight" for deed in self.stages[0])


def routine_of(behaviour: Behaviour, number: int, kind: Kind) -> Routine:
    ground = _deed(Alternative(behaviour.ground), None, kind)
    aim, stages = ground.aim, []
    for stage in behaviour.stages:
        stages.append([_deed(alternative, aim, kind) for alternative in stage.alternatives])
        aim = next((deed.aim for deed in stages[-1] if deed.aim), aim)
    return Routine(number, behaviour.threshold, behaviour.growth, ground, stages)


def _deed(alternative: Alternative, earlier_aim: Percept | None, kind: Kind) -> Deed:
    action, percepts = alternative.action, telling(alternative.percepts)
    aim, steering = aim_of(percepts), action.steering
    if steering in ("pursuit", "flight") and not (aim := aim or earlier_aim):
        steering = "wander"
    gait = action.animation if action.animation in NAVIGATING_ANIMATIONS else "walk"
    gait = "fly" if action.means == "fly" else gait
    share = WALKING_SHARE if gait == "walk" else 1.0
    return Deed(
        aim=aim,
        others=[percept for percept in percepts if percept is not aim],
        waits_to_perceive=bool(percepts),
        steering=steering,
        influence=action.influence,
        seconds=action.seconds or _default_seconds(action, steering, aim, kind.speed * share),
        variety=0.0 if action.seconds else VARIETY,
        speed_share=share,
        gait=ANIMATIONS.index(gait),
    )


def _default_seconds(
    action: Action, steering: Steering, aim: Percept | None, speed: float
) -> float:
    if steering == "pursuit" and aim:
        return PURSUIT_SECONDS + PURSUIT_RADII * aim.radius / speed
    still = EATING_SECONDS if action.animation == "eat" else RESTING_SECONDS
    return {"wander": WANDERING_SECONDS, "flight": FLEEING_SECONDS}.get(steering, still)
