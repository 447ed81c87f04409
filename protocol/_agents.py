"""Agents of a state, as it would take to add them again."""

from .arrays import Ints, Longs
from .state import THOUSANDTHS, State
from .values import Agent


def agents_on(state: State, slots: Longs, cells: Ints) -> list[Agent]:
    """`cells` has an (x, y) for each of the slots."""
    names, agents = list(state.kinds), state.agents
    columns = state.ids, agents["kind"], agents["team"], agents["speed"], agents["hold"]
    rows = zip(cells.tolist(), *(column[slots].tolist() for column in columns), strict=True)
    return [
        Agent(key, (x, y), names[kind] or None, team, speed / THOUSANDTHS or None, bool(hold))
        for (x, y), key, kind, team, speed, hold in rows
    ]
