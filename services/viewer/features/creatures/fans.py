"""What one agent is looking out for, as fans on the ground."""

from typing import NamedTuple

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.behaviours import Percept
from sketchpath.protocol.state import State
from sketchpath.services.common.art.palette import Colour, unit
from sketchpath.services.common.documents.minds import BEHAVIOUR, STAGE, Minds, numbers_for, telling
from sketchpath.services.common.people import WINDOW
from sketchpath.services.viewer.render.polylines import on_ground

COLOURS = ((255, 190, 60), (255, 120, 120), (130, 220, 140), (110, 190, 245), (214, 160, 255))
DEGREES_PER_PIECE, MOST_RINGS = 5, 24
ACTIVE_ALPHA = 0.2


class Fan(NamedTuple):
    percept: Percept
    colour: Colour
    is_active: bool  # of the behaviour under way


def own_numbers(state: State, minds: Minds, slot: int) -> list[int]:
    return numbers_for(list(state.kinds)[int(state.agents["kind"][slot])], minds.behaviours)


def watched_slot(state: State, minds: Minds) -> int | None:
    """The first selected agent that has behaviours."""
    taught = np.array([bool(numbers_for(name, minds.behaviours)) for name in state.kinds])
    slots = np.flatnonzero(taught[state.agents["kind"]] & (state.agents["selected"] == WINDOW))
    return int(slots[0]) if len(slots) else None


def fans_of(state: State, minds: Minds, slot: int, ticks: float) -> list[Fan]:
    """Those of its stage and the next, and those with which its wanted behaviours could begin."""
    fans, doing = [], minds.alternative_of(slot)
    for place, number in enumerate(own_numbers(state, minds, slot)):
        behaviour, is_active = minds.behaviours[number], minds.table[slot, BEHAVIOUR] == number
        if doing and is_active:
            percepts, stages = doing.percepts, behaviour.stages[minds.table[slot, STAGE] + 1 :]
        elif minds.intentions(np.array([slot]), number, ticks)[0] >= behaviour.threshold:
            percepts, stages = behaviour.ground, behaviour.stages
        else:
            continue
        coming = [p for stage in stages[:1] for each in stage.alternatives for p in each.percepts]
        colour = COLOURS[place % len(COLOURS)]
        fans += [Fan(p, colour, bool(is_active)) for p in dict.fromkeys(telling(percepts + coming))]
    return fans


def rim_of(percept: Percept, centre: Floats, heading: float, size: int) -> Floats:
    """How far off the centre of a target of one cell may be, since gaps count from the edges."""
    is_round, half = percept.range_degrees >= 360, percept.range_degrees / 2
    spread = np.linspace(-half, half, 3 + 2 * int(half / DEGREES_PER_PIECE))
    angles = np.radians(spread + (-90 if is_round else percept.axis_degrees + np.degrees(heading)))
    units = np.column_stack([np.cos(angles), np.sin(angles)])
    edges, low, high = (size + 1) / 2, np.zeros(len(units)), np.full(len(units), 2.0 * size + 1)
    high += percept.radius
    for _ in range(16):  # bisection, for where the gap along each direction is the radius
        middle = (low + high) / 2
        gaps = np.hypot(*(np.abs(units) * middle[:, None] - edges).clip(0).T)
        low, high = np.where(gaps <= percept.radius, (middle, high), (low, middle))
    return np.asarray(centre + units * low[:, None])


def patches_of(fan: Fan, centre: Floats, rim: Floats, terrain: Terrain) -> Floats:
    """Rows of four corners that follow the ground, and RGBA."""
    shares = np.linspace(0, 1, min(MOST_RINGS, 2 + int(fan.percept.radius)))[:, None, None]
    points = within(terrain, (centre + shares * (rim - centre)).reshape(-1, 2))
    grid = points.reshape(len(shares), len(rim), 3)
    corners = np.concatenate([grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]], axis=-1)
    rows = corners.reshape(-1, 12)
    return np.hstack([rows, np.tile((*unit(fan.colour), ACTIVE_ALPHA), (len(rows), 1))])


def within(terrain: Terrain, points: Floats) -> Floats:
    """On the ground, and no further out than the map's edge."""
    return on_ground(terrain, points.clip(-0.5, (terrain.width - 0.5, terrain.height - 0.5)))
