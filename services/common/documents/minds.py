"""What each behaving agent wants and does: the engine's documents, which the window reads too.

The document "minds" names the tick and the behaviours that the rows were written for. The rows
follow in "minds.0", "minds.1" and so on, compressed, since the journal gets them at every beat.
"""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import msgspec
import numpy as np

from sketchpath.protocol import behaviours
from sketchpath.protocol.arrays import Bools, Floats, Longs
from sketchpath.protocol.behaviours import MAX_INTENTION, Alternative, Behaviour, Percept, Stage
from sketchpath.protocol.plans import ARRIVE, X, Y
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND, Count, Document, Wire

DOCUMENT, OWNER = "minds", "behaviour"
ROWS_PER_DOCUMENT = 1024  # they fit the size limit even if they do not compress
NOTHING = -1  # in any column: no behaviour, no target, not yet known

# Columns. UNTIL is when the action is over, HEADING is in degrees from +x towards +y, and GAIT is
# the place in ANIMATIONS of the latest errand's. One more follows for each of the scene's
# behaviours: the tick at which its intention was zero.
ID, BEHAVIOUR, STAGE, ALTERNATIVE, BEGAN, UNTIL, TARGET, SHUNNED, SHUNNED_UNTIL = range(9)
HEADING, GAIT, SATED = range(9, 12)
NEVER_SATED = -(2**62)

# A target is one of these, plus an agent's id, a prop's id or a cell's number.
AN_AGENT, A_PROP, A_CELL = 0, 1 << 32, 2 << 32
NUMBER_MASK = A_PROP - 1

HOP_CELLS = 1.5  # how high a kind that does not fly seems to, when its action says so
INFLUENCES = {"destroy": " and destroy it", "feed": " and scatter food"}


class MindsHeader(Wire, frozen=True):
    tick: Count
    parts: Count
    behaviours: list[tuple[str, str, int]]  # each one's key, and a checksum of its stages
    format: Literal[1] = 1


@dataclass(frozen=True)
class Minds:
    """A row for each of the state's slots."""

    behaviours: list[Behaviour]
    table: Longs

    def intentions(self, slots: Longs, number: int, tick: float) -> Floats:
        sated = self.table[slots, SATED + number]
        grown = self.behaviours[number].growth * (tick - sated) / TICKS_PER_SECOND
        return np.where(sated == NEVER_SATED, 0.0, grown.clip(0, MAX_INTENTION))

    def alternative_of(self, slot: int) -> Alternative | None:
        number, stage, alternative = map(int, self.table[slot, BEHAVIOUR : ALTERNATIVE + 1])
        if number == NOTHING:
            return None
        return self.behaviours[number].stages[stage].alternatives[alternative]

    def documents(self, kept: Bools, tick: int) -> list[Document]:
        rows = self.table[kept]
        parts = np.split(rows, range(ROWS_PER_DOCUMENT, len(rows), ROWS_PER_DOCUMENT))
        header = MindsHeader(tick, len(parts), [_signature(each) for each in self.behaviours])
        bodies = {DOCUMENT: msgspec.json.encode(header)}
        bodies |= {f"{DOCUMENT}.{number}": _packed(part) for number, part in enumerate(parts)}
        return [Document(key, OWNER, tick, body) for key, body in bodies.items()]


def behaviours_of(state: State) -> list[Behaviour]:
    """The scene's; none if their document is malformed. The list is shared: do not change it."""
    return _decoded(state.documents.get(behaviours.DOCUMENT))


def numbers_for(kind: str, among: list[Behaviour]) -> list[int]:
    """The places of the behaviours that apply to the kind with this name."""
    return [number for number, each in enumerate(among) if each.key[0] == kind.casefold()]


def telling(percepts: list[Percept]) -> list[Percept]:
    """Those that can fail."""
    return [p for p in percepts if p.type == "target" or (p.type == "terrain" and p.target)]


def aim_of(percepts: list[Percept]) -> Percept | None:
    """The one that finds an action's target: the first for a target, or else for a surface."""
    return min(telling(percepts), key=lambda percept: percept.type != "target", default=None)


def describe(alternative: Alternative) -> str:
    """In a few words, such as "walk to food"."""
    action, aim = alternative.action, aim_of(alternative.percepts)
    name = "its target" if aim is None else aim.target or "an agent"
    name = name if name.isprintable() else repr(name)
    ways = {"pursuit": f" to {name}", "flight": f" from {name}", "wander": " about"}
    verb = action.means if action.means in ("fly", "swim") and action.steering in ways else None
    words = (verb or action.animation) + ways.get(action.steering, f" at {name}" if aim else "")
    return words + INFLUENCES.get(action.influence, "")


def summary(stages: list[Stage]) -> str:
    each = (" or ".join(dict.fromkeys(map(describe, stage.alternatives))) for stage in stages)
    return ", then ".join(each)


def keys_in(state: State) -> list[str]:
    return [key for key in state.documents if key.partition(".")[0] == DOCUMENT]


def read(state: State) -> Minds:
    """Brought up to date with the agents and the behaviours. What is damaged starts afresh."""
    current = behaviours_of(state)
    table = np.full((len(state.ids), SATED + len(current)), NOTHING, np.int64)
    table[:, ID], table[:, SATED:] = state.ids, NEVER_SATED
    with suppress(KeyError, ValueError, msgspec.DecodeError, zlib.error):
        header = msgspec.json.decode(state.documents[DOCUMENT].body, type=MindsHeader)
        bodies = (state.documents[f"{DOCUMENT}.{part}"].body for part in range(header.parts))
        rows = np.concatenate([_unpacked(body, SATED + len(header.behaviours)) for body in bodies])
        rows = rows[np.isin(rows[:, ID], state.ids)]
        table[state.slots(rows[:, ID])] = _carried_over(rows, header, current)
    return Minds(current, table)


def headings(state: State, minds: Minds, tick: float) -> Floats:
    """In radians: along the step under way, or else the way that the mind last turned."""
    steps, is_stepping = steps_under_way(state, tick)
    return np.where(is_stepping, steps, np.radians(minds.table[:, HEADING]))


def steps_under_way(state: State, tick: float) -> tuple[Floats, Bools]:
    """The heading of each agent's step in radians, and who is taking one."""
    plans = state.plans
    current = plans.current(tick)
    step, before = plans.rows[current], plans.rows[np.maximum(current - 1, plans.first)]
    east, south = step[:, X] - before[:, X], step[:, Y] - before[:, Y]
    return np.arctan2(south, east), (step[:, ARRIVE] > tick) & ((east != 0) | (south != 0))


def _carried_over(rows: Longs, header: MindsHeader, current: list[Behaviour]) -> Longs:
    """An edited behaviour keeps its intentions, and those who were at it choose again."""
    table = np.full((len(rows), SATED + len(current)), NEVER_SATED, np.int64)
    table[:, :SATED], table[:, BEHAVIOUR] = rows[:, :SATED], NOTHING
    places = {signature[:2]: place for place, signature in enumerate(header.behaviours)}
    for number, behaviour in enumerate(current):
        if (place := places.get(behaviour.key)) is not None:
            table[:, SATED + number] = rows[:, SATED + place]
            if header.behaviours[place] == _signature(behaviour):
                table[(rows[:, BEHAVIOUR] == place) & _fits(rows, behaviour), BEHAVIOUR] = number
    return table


def _fits(rows: Longs, behaviour: Behaviour) -> Bools:
    counts = np.array([*(len(stage.alternatives) for stage in behaviour.stages), 0])
    room = counts[rows[:, STAGE].clip(-1, len(behaviour.stages))]
    return np.asarray((rows[:, ALTERNATIVE] >= 0) & (rows[:, ALTERNATIVE] < room))


def _signature(behaviour: Behaviour) -> tuple[str, str, int]:
    return *behaviour.key, zlib.crc32(msgspec.json.encode([behaviour.ground, behaviour.stages]))


def _packed(rows: Longs) -> bytes:
    """Byte by byte down the columns: most such runs are of one value."""
    return zlib.compress(rows.astype("<i8").view(np.uint8).T.tobytes(), 3)


def _unpacked(body: bytes, columns: int) -> Longs:
    data = zlib.decompressobj().decompress(body, ROWS_PER_DOCUMENT * columns * 8)
    runs = np.frombuffer(data, np.uint8).reshape(columns * 8, -1)
    return np.ascontiguousarray(runs.T).view("<i8")


@lru_cache(maxsize=2)
def _decoded(document: Document | None) -> list[Behaviour]:
    try:
        return behaviours.behaviours_in({document.key: document} if document else {})
    except msgspec.DecodeError:
        return []
