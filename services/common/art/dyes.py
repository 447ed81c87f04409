"""Each kind's colour, for the window, the minimap, the page and the exports."""

import re
from collections.abc import Mapping

import numpy as np

from sketchpath.protocol.arrays import Longs
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Kind
from sketchpath.services.common.art.palette import KINDS, TEAMS, Colour

NAMED: dict[str, Colour] = {
    "red": (204, 44, 44),
    "blue": KINDS[0],
    "green": (20, 120, 60),
    "yellow": (244, 208, 40),
    "orange": KINDS[1],
    "purple": (132, 64, 190),
    "pink": KINDS[2],
    "brown": (122, 80, 46),
    "black": KINDS[3],
    "white": KINDS[4],
    "grey": (136, 140, 148),
    "gray": (136, 140, 148),
}


def colours_of(kinds: Mapping[str, Kind]) -> list[Colour]:
    """A kind's `colour`, else one that its name has as a word, else one that no other has."""
    own = [_own_colour(name, kind) for name, kind in kinds.items()]
    free = [colour for colour in KINDS if colour not in own] or list(KINDS)
    others = (free[number % len(free)] for number in range(len(own)))
    return [colour or next(others) for colour in own]


def team_colours(state: State) -> Longs:
    """By slot, a place in TEAMS. It is -1 while all are of team 0, and kinds' colours show."""
    teams = state.agents["team"].astype(np.int64)
    return teams % len(TEAMS) if teams.any() else np.full(len(teams), -1)


def _own_colour(name: str, kind: Kind) -> Colour | None:
    if kind.colour:
        red, green, blue = bytes.fromhex(kind.colour[1:])
        return red, green, blue
    words = (word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name))
    return next((NAMED[word] for word in words if word in NAMED), None)
