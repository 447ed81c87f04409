"""The people who direct a run: their colours and names, and whose agents are whose."""

import numpy as np

from sketchpath.protocol._people import FIRST_PAGE as FIRST_PAGE
from sketchpath.protocol._people import NOBODY as NOBODY
from sketchpath.protocol._people import WINDOW as WINDOW
from sketchpath.protocol._people import seat_of as seat_of
from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.protocol.state import IDLE, State
from sketchpath.services.common.art import palette

PAGE_NAMES = tuple(palette.PEOPLE)


def name_of(person: int) -> str:
    if person < FIRST_PAGE:
        return "The window" if person == WINDOW else "A program"
    return PAGE_NAMES[(person - FIRST_PAGE) % len(PAGE_NAMES)]


def colour_of(person: int) -> palette.Colour:
    return palette.PEOPLE.get(name_of(person), palette.SELECTED)


def selected_by(state: State, person: int) -> Bools:
    return np.asarray(state.agents["selected"] == seat_of(person))


def directors_of(state: State) -> Ints:
    """For each agent, the person whose order it is still carrying out, or NOBODY."""
    found = np.full(len(state.ids), NOBODY, np.int32)
    for key, order in state.orders.items():
        if order.person != NOBODY:
            found[state.agents["order"] == key] = order.person
    found[state.agents["phase"] == IDLE] = NOBODY
    return found


def stopped_by(state: State, person: int) -> Ints:
    """The ids that this person's Stop is for: the selection, or all who are nobody else's."""
    if len(selection := state.selection_of(person)):
        return selection
    is_free = np.isin(directors_of(state), (NOBODY, seat_of(person)))
    is_mine = directors_of(state) == seat_of(person)
    return np.asarray(state.ids[is_mine | (is_free & (state.agents["selected"] == NOBODY))])
