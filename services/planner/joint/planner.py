"""The joint planner: it takes every traveller a few steps further, whenever its plan runs short."""

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs
from sketchpath.protocol.plans import ARRIVE, X, Y
from sketchpath.protocol.state import IDLE, UNPLANNED
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.world.ground import shape_of
from sketchpath.services.common.world.scout_orders import led_slots
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.common.world.teams import yielding_to
from sketchpath.services.planner.joint.escorts import escorts_at
from sketchpath.services.planner.joint.gathered import are_still_gathered
from sketchpath.services.planner.joint.rounds import TURN_STEPS, Round, play_round
from sketchpath.services.planner.joint.stalls import Stalls
from sketchpath.services.planner.joint.travellers import (
    AIMED_AT,
    END,
    FIRST,
    FOLLOWING,
    IN_LANE,
    LEADER,
    NO_CELL,
    NO_RECORD,
    ON_ARRIVAL,
    PUSHES,
    RECORD,
    RECORD_TICK,
    RESTING,
    RETURNING,
    ROLE,
    ROUND,
    SEEKING,
    Team,
    Travellers,
)
from sketchpath.services.planner.ledger import OUTCOME
from sketchpath.services.planner.proposal import ProposalBuilder

ROUND_TICKS = 5
FEW_TRAVELLERS, FAR_ROWS = 8, 512  # so few are planned far ahead, where that can be done
SIGHT_TICKS = 10  # a follower makes for where its leader will be this much later


class JointPlanner:
    def __init__(self, world: WorldState) -> None:
        self._world, self.travellers = world, Travellers(world.ids)
        self._stalls = Stalls(self.travellers)
        self._guards: dict[int, Ints | None] = {}  # by team, as they stood in its latest round
        shapes = [shape_of(kind) for kind in world.kind_list]
        self._shapes = np.array([shapes.index(shape) for shape in shapes])
        self._round, self._round_tick, self._is_round_over = 0, -ROUND_TICKS, True

    @property
    def roles(self) -> Longs:
        self.travellers.align(self._world.ids)
        return self.travellers.table[:, ROLE]

    @property
    def paces(self) -> Floats:
        """By slot."""
        return TICKS_PER_SECOND / self._world.speeds

    def release(self, slots: Longs | slice) -> None:
        """Their orders have changed."""
        self.roles[slots] = RESTING

    def interrupt(self, slots: Longs) -> None:
        """Their plans were cut, and so no longer end where they are on their guides."""
        roles, table = self.roles, self.travellers.table
        table[slots, END], table[slots, AIMED_AT] = table[slots, FIRST], NO_CELL
        table[slots, RECORD], table[slots, RECORD_TICK] = NO_RECORD, self._world.tick
        table[slots[roles[slots] == FOLLOWING], ROUND] = 0  # so that each has a turn soon
        roles[slots[roles[slots] == IN_LANE]] = RESTING

    def end_planning_ahead(self, tick: int) -> None:
        self._round_tick = min(self._round_tick, tick)

    def note_command(self) -> None:
        self._stalls.history.clear()
        self.travellers.table[:, PUSHES] = 0

    def away_from_home(self, cells: Ints, homes: Ints, phase: Ints) -> Longs:
        """Without those whom an errand gives a new home, or on whose home a scout has paused."""
        away = (cells != homes) & (phase != UNPLANNED) & (self.roles == RESTING)
        if away.any():
            away[self._world.slots(list(self._world.errands))] = False
            away &= ~np.isin(homes, cells[led_slots(self._world)])
        return np.flatnonzero(away)

    def send_home(self, draft: ProposalBuilder) -> None:
        away = self.away_from_home(draft.cells, draft.homes, draft.phase)
        if len(away) and (stays := are_still_gathered(draft, self.travellers, away)).any():
            draft.conclude(away[stays], commands.SETTLED)
            away = away[~stays]
        if len(away):
            paces = self.paces[away]
            self.travellers.enlist(away, RETURNING, draft.homes[away], paces, draft.start_tick)
            self.travellers.table[away, ON_ARRIVAL] = commands.ASIDE

    def wake_tick(self) -> int | None:
        """When there will next be something to plan, if nothing happens meanwhile."""
        roles, table, world = self.roles, self.travellers.table, self._world
        if not roles.any():
            return None
        if not self._is_round_over or len(self._stalls.slots):
            return 0
        ends = world.plans.rows[world.plans.end - 1, ARRIVE]
        waits = self._are_waiting(world.agents["phase"])
        if ((table[:, ROUND] == 0) & (roles != RESTING)).any():
            return 0
        if (roles == FOLLOWING).any() and ends.max() + ROUND_TICKS > self._round_tick:
            return self._round_tick + ROUND_TICKS
        if not waits.any():
            return None
        soonest = int(np.maximum(ends, world.agents["earliest"])[waits].min())
        return max(soonest - ROUND_TICKS, self._round_tick + ROUND_TICKS)

    def has_goals_left(self) -> bool:
        """Whether any traveller but a follower is not yet planned to its end."""
        return bool(((self.roles != RESTING) & (self.roles != FOLLOWING)).any())

    def advance(self, draft: ProposalBuilder, tick: int) -> None:
        """`tick` is the time for which it plans. When planning ahead, that is after the start."""
        self.travellers.align(self._world.ids)
        is_round_due = not self._is_round_over or tick >= self._round_tick + ROUND_TICKS
        if not len(self._stalls.slots):
            self._stalls.drop()
            self._play(draft, tick)
        elif is_round_due and self._stalls.gives_way():
            self._play(draft, tick)
        elif not draft.has_conclusions:
            self._stalls.resolve(draft, tick)

    def note_arrivals(self, draft: ProposalBuilder) -> None:
        settled = np.flatnonzero(draft.ledger.agents[OUTCOME] == commands.SETTLED)
        arrived = self._world.ids[settled[draft.phase[settled] != IDLE]]
        self._stalls.history.arrived.update(arrived.tolist())

    def _are_waiting(self, phase: Ints) -> Bools:
        roles = self.roles
        return np.asarray((roles != RESTING) & ((roles != FOLLOWING) | (phase == UNPLANNED)))

    def _play(self, draft: ProposalBuilder, tick: int) -> None:
        world, roles, table = self._world, self.roles, self.travellers.table
        if self._is_round_over and not self._round_tick <= tick < self._round_tick + ROUND_TICKS:
            self._round, self._round_tick = self._round + 1, tick
        self._round = max(self._round, 1)
        due_tick, kinds = tick + 2 * ROUND_TICKS, world.agents["kind"]
        ready = np.maximum(draft.last[:, ARRIVE], world.agents["earliest"])
        is_new = table[:, ROUND] == 0
        due = np.flatnonzero(
            (roles != RESTING) & ((ready < due_tick) | is_new) & (table[:, ROUND] != self._round)
        )
        # Those who have gone longest without progress choose first.
        due = due[np.lexsort((table[due, RECORD_TICK], roles[due] == RETURNING))]
        is_quiet = np.count_nonzero(roles >= SEEKING) <= FEW_TRAVELLERS and FOLLOWING not in roles
        leaders, sightings = self._leaders(tick)
        escorts = escorts_at(world, self.travellers, leaders, self.paces, tick + SIGHT_TICKS)
        shapes, stack = self._shapes[kinds], np.empty(len(roles) + 1, np.int64)
        self._is_round_over = True
        teams = world.agents["team"]
        for shape, side in sorted({*zip(shapes[due].tolist(), teams[due].tolist(), strict=True)}):
            is_ours = (shapes == shape) & (teams == side)
            if not len(movers := np.flatnonzero((teams == side) & (roles != RESTING))):
                continue
            with draft.seen_by(movers):
                self._note_guards(side)
                kind, ours = world.kind_list[shape], is_ours & yielding_to(world, side)
                grid, parts = world.ground.grid(kind), world.ground.parts(kind)
                this = Round(
                    self._round,
                    tick,
                    due_tick,
                    FAR_ROWS if is_quiet else 0,
                    draft.budget,
                    parts,
                    self.paces,
                    leaders,
                    sightings,
                    escorts,
                    stack,
                )
                self.travellers.make_room()
                world.reservations.make_room(4 * (TURN_STEPS + 2 * FAR_ROWS) * grid.size**2)
                team = Team(table, self.travellers.pool, self.travellers.used, ours)
                space, reserved = draft.workspace.space, world.reservations.table
                self._is_round_over &= play_round(
                    grid, reserved, draft.ledger, space, draft.finder, team, this, due[is_ours[due]]
                )

    def _note_guards(self, team: int) -> None:
        """When guards have moved, a follower that could get no nearer looks again."""
        view = self._world.ground.guarded
        now, before = view.cells if view else None, self._guards.get(team)
        if (
            before is not None
            and now is not before
            and (now is None or not np.isin(before, now).all())
        ):
            is_ours = self._world.agents["team"] == team
            self.travellers.table[is_ours & (self.roles == FOLLOWING), AIMED_AT] = NO_CELL
        self._guards[team] = now

    def _leaders(self, tick: int) -> tuple[Longs, Longs]:
        """Each follower's leader, and the cell where each agent is seen."""
        world, table = self._world, self.travellers.table
        if FOLLOWING not in self.roles:
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        seen = world.plans.rows[world.plans.current(tick + SIGHT_TICKS)].astype(np.int64)
        leaders = np.searchsorted(world.ids, table[:, LEADER]).clip(max=len(world.ids) - 1)
        return leaders, seen[:, Y] * world.terrain.width + seen[:, X]
