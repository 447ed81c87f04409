"""The minds, read again only when they have changed, and the animation that each agent shows."""

import numpy as np

from sketchpath.protocol import behaviours
from sketchpath.protocol.arrays import Bools, Longs
from sketchpath.protocol.behaviours import ANIMATIONS, Action
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.state import State
from sketchpath.services.common.documents import minds
from sketchpath.services.common.documents.minds import ALTERNATIVE, BEHAVIOUR, GAIT, NOTHING, Minds
from sketchpath.services.common.documents.sentence import shown_animations

STAND, WALK, FLY = (ANIMATIONS.index(name) for name in ("stand", "walk", "fly"))


class MindReader:
    def __init__(self) -> None:
        self._source: object = None
        self._minds = Minds([], np.zeros((0, minds.SATED), np.int64))
        self._on_the_spot: Longs | None = None

    def minds(self, state: State) -> Minds:
        documents = state.documents.get(minds.DOCUMENT), state.documents.get(behaviours.DOCUMENT)
        if documents != self._source or not np.array_equal(self._minds.table[:, 0], state.ids):
            self._source, self._minds, self._on_the_spot = documents, minds.read(state), None
        return self._minds

    def animations(self, state: State, ticks: float, is_stepping: Bools) -> Longs:
        """Each slot's place in ANIMATIONS. A flier with nothing else to show flies."""
        gaits = self.minds(state).table[:, GAIT]
        is_on_its_way = state.plans.last_rows()[:, ARRIVE] > ticks
        shown = np.where(is_on_its_way, NOTHING, self._still())
        shown = np.where(is_stepping | (is_on_its_way & (gaits == FLY)), gaits, shown)
        for agent, animation in shown_animations(state, ticks).items():
            (slot,) = state.slots([agent])
            is_gait = animation in behaviours.NAVIGATING_ANIMATIONS
            is_shown = is_gait or (animation != "stand" and not is_stepping[slot])
            shown[slot] = ANIMATIONS.index(animation) if is_shown else NOTHING
        flies = np.array([kind.moves == "fly" for kind in state.kinds.values()])
        plain = np.where(flies[state.agents["kind"]], FLY, np.where(is_stepping, WALK, STAND))
        return np.where(shown == NOTHING, plain, shown)

    def _still(self) -> Longs:
        if self._on_the_spot is None:
            places = self._minds.table[:, BEHAVIOUR : ALTERNATIVE + 1] @ (1 << 16, 1 << 8, 1)
            _, firsts, sorts = np.unique(places, return_index=True, return_inverse=True)
            doing = map(self._minds.alternative_of, firsts.tolist())
            shown = [_at_rest(each.action) if each else NOTHING for each in doing]
            self._on_the_spot = np.array(shown, np.int64)[sorts]
        return self._on_the_spot


def _at_rest(action: Action) -> int:
    if action.steering == "none":
        return ANIMATIONS.index(action.animation)
    return FLY if "fly" in (action.animation, action.means) else STAND
