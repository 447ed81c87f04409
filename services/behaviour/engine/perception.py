"""Fan-shaped percepts: whether they hold for each of many agents, and which target they find."""

import math

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Longs
from sketchpath.protocol.behaviours import Percept, Steering
from sketchpath.protocol.limits import MAX_AGENT_SIZE_CELLS
from sketchpath.protocol.values import Kind
from sketchpath.services.behaviour.engine.beat import Beat, Luck, bearings, turns_between
from sketchpath.services.behaviour.engine.repertoire import Deed
from sketchpath.services.behaviour.engine.targets import Targets, Things, gaps_between
from sketchpath.services.common.documents.minds import (
    BEHAVIOUR,
    NOTHING,
    SHUNNED,
    SHUNNED_UNTIL,
    TARGET,
)
from sketchpath.services.common.world.grid import cells_at
from sketchpath.services.common.world.ground import NO_PART

NEIGHBOURS = (8, 64, 512, 4096)  # looked at in turn, while the nearer are all outside the fan
MOST_PAIRS = 2**18  # at once
SLACK_CELLS, SLACK_RADIANS = 1e-6, 0.01  # headings are kept in whole degrees
# A pursuer keeps its target this many radii and cells away, since the way round may lead off.
TRACKING_RADII, TRACKING_CELLS = 1.25, 2.0
CLAIM_CELLS = 4.0  # a target seems this much further for each who is after it already
WHIM_CELLS = 3.0  # and up to this much further by chance, so that neighbours choose differently
SHARING_ROUNDS = 3


class Senses:
    """Of the agents of one kind."""

    def __init__(self, beat: Beat, targets: Targets, kind: Kind) -> None:
        self._beat, self._targets, self._kind = beat, targets, kind
        self._reachable: dict[tuple[Things, int], Things] = {}

    def check(self, deed: Deed, slots: Longs, under_way: bool = False) -> tuple[Bools, Longs]:
        """For whom its percepts hold, and their targets. Each prefers the target that it has."""
        targets, holds = self._beat.table[slots, TARGET], np.ones(len(slots), np.bool_)
        if deed.aim and len(slots):
            targets = self._find(deed.aim, deed.steering, slots, targets, under_way)
            holds = targets != NOTHING
        for percept in deed.others:
            if len(asked := slots[holds]):
                found = self._find(percept, "none", asked, targets[holds], False)
                holds[holds] = found != NOTHING
        return holds, targets

    def _find(
        self, percept: Percept, steering: Steering, slots: Longs, had: Longs, under_way: bool
    ) -> Longs:
        things = self._targets.of(percept)
        places = things.places_of(had)
        is_kept = places != NOTHING
        gaps, is_in_fan = self._view(percept, things, slots[is_kept], places[is_kept, None])
        if under_way and steering == "pursuit":
            is_in_fan = gaps <= percept.radius * TRACKING_RADII + TRACKING_CELLS
        elif under_way and steering == "flight":  # one knows what is at one's back
            is_in_fan = gaps <= percept.radius + SLACK_CELLS
        is_kept[is_kept] = is_in_fan[:, 0]
        found = np.where(is_kept, had, NOTHING)
        is_looking = ~is_kept | (steering == "flight")  # a nearer danger takes over
        if percept.type == "terrain" and steering != "flight":
            underfoot = self._targets.underfoot(percept, slots)
            found = np.where(underfoot == NOTHING, found, underfoot)
            is_looking &= underfoot == NOTHING
        if is_looking.any():
            search = self._search_reachable if steering == "pursuit" else self._search
            seen = search(percept, things, slots[is_looking])
            found[is_looking] = np.where(seen == NOTHING, found[is_looking], seen)
        if percept.type == "terrain" and steering == "flight":
            found = np.where(found == NOTHING, self._targets.underfoot(percept, slots), found)
        return found

    def _search_reachable(self, percept: Percept, things: Things, slots: Longs) -> Longs:
        ground, found = self._beat.ground, np.full(len(slots), NOTHING)
        parts = ground.parts(self._kind)[cells_at(ground.grid(self._kind), self._beat.ends[slots])]
        for part in np.unique(parts[parts != NO_PART]).tolist():
            if (things, part) not in self._reachable:
                self._reachable[things, part] = self._targets.within_reach(things, self._kind, part)
            here = parts == part
            found[here] = self._share_out(percept, self._reachable[things, part], slots[here])
        return found

    def _share_out(self, percept: Percept, things: Things, slots: Longs) -> Longs:
        """Of those who pick the same target at once, all but the first think again."""
        found, rows = np.full(len(slots), NOTHING), np.arange(len(slots))
        claimed = self._beat.table[self._beat.table[:, BEHAVIOUR] != NOTHING, TARGET]
        for _ in range(SHARING_ROUNDS):
            found[rows] = self._search(percept, things, slots[rows], np.sort(claimed))
            rows = rows[found[rows] != NOTHING]
            picked, firsts = np.unique(found[rows], return_index=True)
            claimed, rows = np.append(claimed, picked), np.delete(rows, firsts)
            if not len(rows):
                break
        return found

    def _search(
        self, percept: Percept, things: Things, slots: Longs, claims: Longs | None = None
    ) -> Longs:
        """The nearest in each agent's fan or, given everyone's claims, the best to go after."""
        found, rows = np.full(len(slots), NOTHING), np.arange(len(slots))
        reach = percept.radius + math.sqrt(0.5) * (self._kind.size + MAX_AGENT_SIZE_CELLS) + 0.01
        for count in NEIGHBOURS if len(things.codes) else ():
            count, undecided = min(count, len(things.codes)), []
            for some in np.array_split(rows, 1 + len(rows) * count // MOST_PAIRS):
                centres = self._beat.centres[slots[some]]
                places = things.tree.query(centres, count, distance_upper_bound=reach)[1]
                places = np.reshape(places, (len(some), count))
                found[some] = self._best(percept, things, slots[some], places, claims)
                undecided.append(some[places[:, -1] < len(things.codes)])
            rows = np.concatenate(undecided)
            rows = rows[found[rows] == NOTHING]
            if not len(rows) or count == len(things.codes):
                break
        return found

    def _best(
        self, percept: Percept, things: Things, slots: Longs, places: Longs, claims: Longs | None
    ) -> Longs:
        beat, exists = self._beat, places < len(things.codes)
        places = np.where(exists, places, 0)
        codes = things.codes[places]
        costs, is_seen = self._view(percept, things, slots, places)
        is_seen &= exists & (codes != beat.state.ids[slots, None])
        if claims is not None:
            shunned, until = beat.table[slots, SHUNNED], beat.table[slots, SHUNNED_UNTIL]
            is_seen &= codes != np.where(until > beat.tick, shunned, NOTHING)[:, None]
            rivals = np.searchsorted(claims, codes, "right") - np.searchsorted(claims, codes)
            whims = WHIM_CELLS * beat.chance(slots, Luck.TARGET, codes)
            costs = np.where(costs > 0, costs + whims + CLAIM_CELLS * rivals, 0)
        best = np.where(is_seen, costs, np.inf).argmin(axis=1)
        return np.where(is_seen.any(axis=1), codes[np.arange(len(slots)), best], NOTHING)

    def _view(
        self, percept: Percept, things: Things, slots: Longs, places: Longs
    ) -> tuple[Floats, Bools]:
        """How far off each agent's row of things is, and which of them lie in its fan."""
        offsets = things.squares.centres[places] - self._beat.centres[slots, None]
        gaps = gaps_between(offsets, things.squares.sizes[places] + self._kind.size)
        is_in_fan = gaps <= percept.radius + SLACK_CELLS
        if percept.range_degrees < 360:
            axes = self._beat.headings[slots, None] + math.radians(percept.axis_degrees)
            half = math.radians(percept.range_degrees) / 2 + SLACK_RADIANS
            is_in_fan &= (turns_between(bearings(offsets), axes) <= half) | ~offsets.any(axis=-1)
        return gaps, is_in_fan
