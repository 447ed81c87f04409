"""Who is doing what a person has just taught, so that they can be lit up."""

import numpy as np

from sketchpath.protocol import behaviours
from sketchpath.protocol.arrays import Bools
from sketchpath.protocol.commands import Store
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.state import IDLE, State
from sketchpath.services.common.documents.minds import BEHAVIOUR, Minds, behaviours_of
from sketchpath.services.common.people import seat_of


class JustTaught:
    def __init__(self, state: State) -> None:
        self._known = behaviours_of(state)
        self._keys: dict[int, set[tuple[str, str]]] = {}  # by person, of the latest lesson

    def hear(self, entry: Entry, state: State) -> None:
        known, submit = self._known, entry.submit
        if submit and isinstance(submit.command, Store) and not entry.refusal:
            documents = {each.key: each for each in submit.command.documents}
            if behaviours.DOCUMENT in documents:
                self._known = behaviours.behaviours_in(documents)
                news = {each.key for each in self._known if each not in known}
                self._keys[seat_of(submit.person)] = news
        elif entry.sequence == state.sequence:  # an undo may have changed them
            self._known = behaviours_of(state)

    def names(self, person: int) -> list[str]:
        return [each.name for each in self._known if each.key in self._keys.get(person, ())]

    def doers(self, person: int, state: State, minds: Minds) -> Bools:
        """By slot."""
        if not (keys := self._keys.get(person)):
            return np.zeros(len(state.ids), np.bool_)
        numbers = [number for number, each in enumerate(minds.behaviours) if each.key in keys]
        is_free = state.agents["phase"] == IDLE
        return np.asarray(np.isin(minds.table[:, BEHAVIOUR], numbers) & is_free)
