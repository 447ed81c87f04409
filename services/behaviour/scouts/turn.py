"""One scout's turn: an errand along the cells that its style has chosen, a wait, or the end.

Styles know nothing of other agents. A scout whose next cell is kept waits for one who will move on.
It goes round one who will not, and if there is no short way, has the planner get it past. Scouts
that wait for each other in a ring leave that to the one with the lowest id.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.plans import ARRIVE, X, Y
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.behaviour.scouts.destination import ScoutGoal
from sketchpath.services.behaviour.scouts.mind import ARRIVED, REASONS, WALKING
from sketchpath.services.behaviour.scouts.schedule import BEAT_TICKS
from sketchpath.services.behaviour.scouts.scout import Scout
from sketchpath.services.behaviour.scouts.traffic import Traffic
from sketchpath.services.common.documents.scouting import NOBODY
from sketchpath.services.common.world.grid import pace_of
from sketchpath.services.common.world.ground import Ground

ERRAND_SECONDS, LEAST_ERRAND_CELLS, MOST_ERRAND_CELLS = 0.8, 2, 128
LOOK_PAST_CELLS = 48  # how far its style runs on, to show others what to step aside from
REJOIN_CELLS = 64  # pushed or cut back further than this, it begins afresh
INSISTING_BEATS = 3  # between tries that fail, each of which costs the planner dear
# What an errand adds to the setbacks, by whether it insists and whether the scout has stood still.
# Each new cell of its style's way clears them, so only one that gets nowhere gives up.
SETBACKS = {(False, False): 1, (False, True): 1, (True, False): 5, (True, True): 20}
MOST_SETBACKS = 200
ENCLOSED = "the ground has closed all round"
NO_SEAT = "there is no room for it at the goal"
NO_ROOM = "others are in the way, and there is no room to pass"


@dataclass(frozen=True)
class Move:
    """With no cells and no ending, it waits."""

    cells: tuple[int, ...] = ()
    insists: bool = False
    has_arrived: bool = False
    trouble: str = ""  # why it gives up

    @property
    def is_last(self) -> bool:
        return self.has_arrived or bool(self.trouble)


@dataclass(frozen=True)
class ScoutTurn:
    ground: Ground
    traffic: Traffic
    scout: Scout
    slot: int
    tick: int
    speed: float
    awaited_by: Callable[[int], int]  # the slot that a slot waits for, or NOBODY

    def take(self) -> Move:
        scout, before = self.scout, self.scout.outing
        here, move = self._here, self._decide()
        setbacks = scout.outing.setbacks
        if move.cells:
            setbacks += SETBACKS[move.insists, before.sent_from == here]
        if move.cells and setbacks > MOST_SETBACKS:
            move = Move(has_arrived=True) if here in self._seats else Move(trouble=NO_ROOM)
        if move.cells and not move.insists:
            scout.drop_crumbs(list(move.cells), self._ready_tick, pace_of(self.speed))
        beats = INSISTING_BEATS if move.insists and before.sent_from == here else 1
        retry_tick = (self.tick // BEAT_TICKS + beats) * BEAT_TICKS
        if move.is_last and self._ready_tick > self.tick:
            move, retry_tick = Move(), self._ready_tick  # it is told when it is seen to be so
        scout.outing = replace(
            scout.outing, sent_from=here, setbacks=setbacks, retry_tick=retry_tick
        )
        return move

    @property
    def _here(self) -> int:
        return self._end_of(self.slot)

    @property
    def _ready_tick(self) -> int:
        return max(self.tick, int(self.ground.state.plans.of(self.slot)[-1, ARRIVE]))

    @property
    def _destination(self) -> ScoutGoal:
        return ScoutGoal(self.ground, self.slot)

    @property
    def _seats(self) -> Ints:
        return self._destination.seats(self.traffic, self._destination.goal(self._here))

    @property
    def _errand_cells(self) -> int:
        return max(math.ceil(self.speed * ERRAND_SECONDS), LEAST_ERRAND_CELLS)

    def _end_of(self, slot: int) -> int:
        row = self.ground.state.plans.of(slot)[-1]
        return int(row[Y] * self.ground.terrain.width + row[X])

    def _decide(self) -> Move:
        scout, here, state = self.scout, self._here, self.ground.state
        grid = self.ground.grid(state.kind_of(self.slot))
        scout.remember()
        if scout.outing.order == state.agents["order"][self.slot]:
            self._catch_up()
        scout.outing = replace(scout.outing, aim=0, blocker=NOBODY)
        if not grid.standable[here]:  # it walks out as anyone would
            scout.lay_aside(int(state.agents["order"][self.slot]), here)
            near = self.ground.searcher.flood(grid, [here])
            if not len(exits := near[grid.standable[near]]):
                return Move(trouble=ENCLOSED)
            free = self.traffic.keepers(self.slot, exits) == NOBODY
            return self._along(self.traffic.way_to(exits[free.argmax()]))
        if not self._is_outing_good():
            self._begin()
        scout.look_ahead(self._errand_cells)
        if scout.status < WALKING and scout.memory.since != state.ground_version:
            scout.doubt(state.ground_version)
            self._begin()
            scout.look_ahead(self._errand_cells)
        return self._onward()

    def _catch_up(self) -> None:
        """An errand may have ended short, or others may have pushed it on."""
        outing, here = self.scout.outing, self._here
        if outing.aim and outing.ahead[outing.aim - 1] == here:
            self.scout.reach(outing.aim)
        elif here != outing.behind[-1] and here in outing.ahead:
            self.scout.reach(outing.ahead.index(here) + 1)

    def _is_outing_good(self) -> bool:
        state, outing = self.ground.state, self.scout.outing
        if outing.order != state.agents["order"][self.slot] or not outing.notes:
            return False
        if outing.ground != state.ground_version and not self.scout.can_go_on(state.ground_version):
            return False
        found = self._way_back()
        if found and found[0] and self.scout.status != ARRIVED:  # it may be pushed onto the goal
            return self.scout.goal not in (self._here, *found[0])
        return found is not None

    def _begin(self) -> None:
        state, order, here = self.ground.state, self._destination.order, self._here
        agent = int(state.ids[self.slot])
        chance = np.random.SeedSequence([state.seed % 2**64, agent, order.given_tick])
        seed, goal = (
            int(chance.generate_state(1)[0]),
            self._destination.lane_end(self.traffic, here),
        )
        self.scout.begin(order.id, state.ground_version, here, goal, seed)

    def _way_back(self) -> tuple[list[int], int] | None:
        """The cells to its style's way, and how many of those ahead it then has behind it."""
        outing, here = self.scout.outing, self._here
        if here == outing.behind[-1]:
            return [], 0
        grid = self.ground.grid(self.ground.state.kind_of(self.slot))
        cells, searcher = [outing.behind[-1], *outing.ahead], self.ground.searcher
        near = searcher.flood(grid, [here], within_cells=REJOIN_CELLS, until=cells)
        if not len(met := near[np.isin(near, cells)]):
            return None
        return self.traffic.way_to(met[0]), cells.index(met[0])

    def _onward(self) -> Move:
        scout, traffic, slot, here = self.scout, self.traffic, self.slot, self._here
        back, passed = self._way_back() or ([], 0)
        way = back + scout.outing.ahead[passed:]
        if not way or self._must_look_past(int(traffic.blockers(slot, here, way[:1])[0])):
            scout.look_ahead(passed + LOOK_PAST_CELLS)
        ahead = scout.outing.ahead[passed:]
        if scout.status == ARRIVED and self._needs_a_seat(back, ahead):
            scout.reach(len(scout.outing.ahead))
            return self._to_a_seat()
        if scout.status < WALKING and (traffic.keepers(slot, ahead) != NOBODY).all():
            return Move(trouble=REASONS[scout.status])
        if not (way := back + ahead):
            return Move(has_arrived=True)
        move, count = self._through(way)
        if move.insists and here in self._seats:
            return Move(has_arrived=True)
        if move.insists and here in ahead:  # a dead end: it would only push in and come back
            scout.reach(passed + ahead.index(here) + 1)
            return Move()
        scout.outing = replace(scout.outing, aim=max(passed + count - len(back), 0))
        return move

    def _must_look_past(self, blocker: int) -> bool:
        """In a queue it need not, and the cells would be journalled again at every turn."""
        if blocker == NOBODY:
            return False
        return not self._queues_behind(blocker) or self._must_insist(blocker)

    def _needs_a_seat(self, back: list[int], ahead: list[int]) -> bool:
        """Whether its way is as good as walked, and the goal is not to be had."""
        traffic, goal, way = self.traffic, self.scout.goal, [self._here, *back, *ahead]
        if back and not ahead:
            return True
        if traffic.keepers(self.slot, goal) == NOBODY and not traffic.is_left_home(goal)[0]:
            return False
        if (traffic.keepers(self.slot, way[self._errand_cells :]) != NOBODY).all():
            return True
        return bool(np.isin(way[: self._errand_cells], self._seats).any())

    def _to_a_seat(self) -> Move:
        here, destination = self._here, self._destination
        way = destination.way_to_a_seat(self.traffic, here, destination.goal(here))
        if way is None:
            return Move(trouble=NO_SEAT)
        return self._along(way) if way else Move(has_arrived=True)

    def _along(self, way: list[int]) -> Move:
        return self._through(way)[0]

    def _through(self, way: list[int]) -> tuple[Move, int]:
        """The move along a way from here, and how many of the way's cells it is to pass."""
        here, traffic, way = self._here, self.traffic, way[:MOST_ERRAND_CELLS]
        blockers = traffic.blockers(self.slot, here, way)
        if blockers[0] == NOBODY:
            count = min(int(np.append(blockers != NOBODY, True).argmax()), self._errand_cells)
            return Move(tuple(way[:count])), count
        must_insist = self._must_insist(blocker := int(blockers[0]))
        if (must_insist or not self._queues_behind(blocker)) and (
            detour := traffic.detour(self.slot, here, way)
        ):
            return Move(tuple(detour[0])), detour[1]
        if must_insist:
            return Move(tuple(way), insists=True), 0
        blocker_id, cell = int(self.ground.state.ids[blocker]), self._end_of(blocker)
        self.scout.outing = replace(self.scout.outing, blocker=blocker_id, blocker_cell=cell)
        return Move(), 0

    def _queues_behind(self, blocker: int) -> bool:
        """Scouts that all overtake each other cross ways, and a crowd of them takes far longer."""
        if not self.traffic.is_led[blocker] or self.awaited_by(blocker) == self.slot:
            return False
        return self.ground.state.kind_of(blocker).speed >= self.speed

    def _must_insist(self, blocker: int) -> bool:
        state = self.ground.state
        if self._ready_tick > self.tick or state.plans.of(blocker)[-1, ARRIVE] > self.tick:
            return False
        is_late = state.agents["earliest"][blocker] > self.tick + TICKS_PER_SECOND
        if is_late or not self.traffic.is_led[blocker]:
            return True
        ring = {self.slot}
        while blocker != NOBODY and blocker not in ring:
            ring.add(blocker)
            blocker = self.awaited_by(blocker)
        return blocker == self.slot == min(ring)
