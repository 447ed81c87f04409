"""Four times a second, all behaving agents think; what they decide becomes one act."""

import numpy as np

from sketchpath.protocol.arrays import Bools
from sketchpath.protocol.commands import Act
from sketchpath.protocol.errands import Errands
from sketchpath.protocol.state import IDLE, State
from sketchpath.protocol.values import Kind
from sketchpath.services.behaviour.engine.beat import Beat
from sketchpath.services.behaviour.engine.conduct import Conduct
from sketchpath.services.behaviour.engine.feeding import scattered
from sketchpath.services.behaviour.engine.perception import Senses
from sketchpath.services.behaviour.engine.repertoire import routine_of
from sketchpath.services.behaviour.engine.steering import Steersman
from sketchpath.services.behaviour.engine.targets import Surfaces, Targets
from sketchpath.services.common.documents import minds
from sketchpath.services.common.documents.minds import (
    A_PROP,
    AN_AGENT,
    BEHAVIOUR,
    GAIT,
    NOTHING,
    TARGET,
)
from sketchpath.services.common.documents.sentence import held_in, sentences_in
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.common.world.warm_up_scene import tiny_snapshot

BEAT_TICKS = 10
AHEAD_TICKS = BEAT_TICKS + 16  # a plan that ends sooner cannot wait for the next beat's errand


class Engine:
    """It keeps nothing that matters: the minds are in the state's documents."""

    def __init__(self, ground: Ground) -> None:
        self._ground, self._surfaces = ground, Surfaces(ground)

    def wake_tick(self, tick: int) -> int | None:
        return (tick // BEAT_TICKS + 1) * BEAT_TICKS if self._behaving().any() else None

    def think(self, tick: int) -> Act | None:
        state = self._ground.state
        header = state.documents.get(minds.DOCUMENT)
        if header and header.version // BEAT_TICKS == tick // BEAT_TICKS:
            return None
        if not (behaving := self._behaving()).any():
            return Act(dropped=minds.keys_in(state)) if header else None
        beat = Beat(self._ground, tick)
        errands, destroyed = self._decide(beat, behaving)
        documents = beat.minds.documents(behaving, tick)
        return Act(
            errands,
            documents,
            dropped=sorted(set(minds.keys_in(state)) - {each.key for each in documents}),
            destroyed=[code - AN_AGENT for code in destroyed if code < A_PROP],
            consumed=[code - A_PROP for code in destroyed if code >= A_PROP],
            fed=scattered(beat, np.flatnonzero(beat.is_feeding)),
            follows=state.last_order,
        )

    def _behaving(self) -> Bools:
        state = self._ground.state
        taught = {behaviour.key[0] for behaviour in minds.behaviours_of(state)}
        return np.array([name.casefold() in taught for name in state.kinds])[state.agents["kind"]]

    def _decide(self, beat: Beat, behaving: Bools) -> tuple[Errands, list[int]]:
        state, behaviours, is_free = beat.state, beat.minds.behaviours, _free(beat)
        beat.table[~is_free, BEHAVIOUR : TARGET + 1] = NOTHING
        # A window's clock may lag, so a gait is kept for a beat after its last step.
        has_rested = beat.is_resting & (beat.end_ticks + BEAT_TICKS <= beat.tick)
        beat.table[~is_free | has_rested, GAIT] = NOTHING
        targets, errands, destroyed = Targets(beat, self._surfaces), Errands(), set[int]()
        is_due = (beat.end_ticks <= beat.tick + AHEAD_TICKS) & ~beat.has_errand
        for place, (name, kind) in enumerate(state.kinds.items()):
            slots = np.flatnonzero(behaving & is_free & (state.agents["kind"] == place))
            if not len(slots):
                continue
            numbers = minds.numbers_for(name, behaviours)
            routines = [routine_of(behaviours[number], number, kind) for number in numbers]
            conduct = Conduct(beat, targets, Senses(beat, targets, kind), routines)
            conduct.think(slots)
            destroyed |= conduct.destroyed
            steersman = Steersman(beat, targets, kind)
            for deed, doers in conduct.deeds(slots[is_due[slots]]):
                if deed.steering != "none":
                    errands += steersman.errands(deed, doers)
        return errands, sorted(destroyed & _destructible(beat) if destroyed else ())


def warm_up() -> None:
    """Compiles, or loads from the cache, every kernel that the engine uses."""
    ground = Ground(State(tiny_snapshot()))
    ground.parts(Kind())
    ground.searcher.way(ground.grid(Kind()), 0, 1)


def _free(beat: Beat) -> Bools:
    """Who is not under an order, in a sentence or being steered."""
    state = beat.state
    is_held = np.isin(state.ids, [*held_in(state.documents), *state.steered])
    return np.asarray((state.agents["phase"] == IDLE) & ~is_held)


def _destructible(beat: Beat) -> set[int]:
    """What exists, and is not being pointed at by a user."""
    state, sentences = beat.state, sentences_in(beat.state.documents).values()
    things = [clause.target for each in sentences for clause in each.clauses]
    things += [each.tap.thing for each in sentences if each.tap]
    props = state.props.keys() - {thing.id for thing in things if thing and thing.is_prop}
    agents = set(state.ids.tolist()) - set(held_in(state.documents))
    return {AN_AGENT + agent for agent in agents} | {A_PROP + prop for prop in props}
