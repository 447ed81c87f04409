"""What each command does. The state is a pure function of the start and the commands."""

import msgspec
import numpy as np

from sketchpath.maps.scenes import births
from sketchpath.protocol import changes, commands
from sketchpath.protocol.arrays import pack_floats, pack_ints, unpack_floats
from sketchpath.protocol.codec import pack
from sketchpath.protocol.commands import is_unasked
from sketchpath.protocol.limits import MAX_AGENTS
from sketchpath.protocol.messages import REPLAY, Entry, Submit
from sketchpath.protocol.state import DEFAULT_KIND, Snapshot
from sketchpath.protocol.values import Agent, Event, Fence
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.grid import footprints
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation import (
    acceptance,
    acting,
    documents,
    furnishing,
    orders,
    posing,
    resuming,
    steering,
    terrain_changes,
)
from sketchpath.services.simulation.history import History, Memento, memento_of, memento_of_stored
from sketchpath.services.simulation.transaction import Refused, Transaction

NOT_REPLAYED = commands.Propose, commands.Pace, commands.Restart, commands.Finish


class Rules:
    """The true state, and the making of the journal's entries."""

    def __init__(self, start: Snapshot) -> None:
        self._start = start
        self.world = WorldState(start)
        self.history = History()

    def next_due_tick(self) -> int | None:
        """When time alone will next change something."""
        _, ticks = orders.arrival_ticks(self.world)
        due = [*ticks.tolist(), *posing.deadlines(self.world)]
        return max(self.world.tick, min(due)) if due else None

    def enter(self, tick: int, submit: Submit | None) -> Entry:
        """Carry out a command at this tick; with none, note what time has brought."""
        world, refusal = self.world, ""
        world.tick = tick
        transaction = Transaction(world, submit.command if submit else None)
        if submit is None:
            posing.stop_the_unposed(transaction)
            orders.note_arrivals(transaction)
        elif submit.command is not None:
            if submit.sender == REPLAY:
                del self.history.to_replay[:1]
            try:
                self._carry_out(transaction, submit.command)
                if not (isinstance(submit.command, NOT_REPLAYED) or is_unasked(submit.command)):
                    self.history.given.append((tick, commands.as_asked(submit.command)))
            except (Refused, ValueError) as error:
                if transaction.changes:
                    raise
                refusal = str(error) if isinstance(error, Refused) else f"bad array: {error}"
        events = [*_echoes(world, submit), *transaction.events]
        entry = Entry(world.sequence + 1, world.tick, submit, refusal, transaction.changes, events)
        world.close(entry)
        return entry

    def _carry_out(self, transaction: Transaction, command: commands.Command) -> None:
        world = self.world
        match command:
            case commands.Propose():
                acceptance.accept(transaction, command)
            case commands.Select(agents):
                _select(transaction, agents)
            case commands.Assign():
                self._assign(transaction, command)
            case commands.Stop(agents):
                self._stop(transaction, agents)
            case commands.Spawn(agents):
                _spawn(transaction, agents)
            case commands.Remove(agents):
                acting.remove(transaction, agents)
            case commands.Block():
                cells = orders.cells_on_map(world, command.cells)
                terrain_changes.set_cells(transaction, cells, command.closed)
            case commands.Enclose():
                self._enclose(transaction, command)
            case commands.Lift(fences):
                self._lift(transaction, fences)
            case commands.Place(props):
                placed = furnishing.checked(world, props)
                self.history.record(transaction, Memento(props_to_remove=[p.id for p in placed]))
                furnishing.furnish(transaction, placed, [])
            case commands.Unplace(keys):
                self._unplace(transaction, keys)
            case commands.Steer():
                self._steer(transaction, command)
            case commands.Act():
                acting.carry_out(transaction, command, acting.check(world, command))
            case commands.Store():
                self._store(transaction, command)
            case commands.Pose():
                posing.accept(transaction, command)
            case commands.Undo():
                self.history.undo(transaction)
            case commands.Redo():
                self.history.redo(transaction)
            case commands.Group(number, store=True):
                transaction.add(changes.Grouped(number, world.selection.tolist()))
            case commands.Group(number):
                if number not in world.groups:
                    raise Refused(f"nothing is stored as group {number}")
                _select(transaction, world.groups[number].agents)
            case commands.Pace():
                transaction.set_controls(paused=command.paused, speed=command.speed)
            case commands.Restart():
                self._restart(transaction)
            case commands.Finish():
                transaction.set_controls(finished=True)

    def _assign(self, transaction: Transaction, command: commands.Assign) -> None:
        world = self.world
        checked = orders.check_assignments(world, command)
        everyone = np.concatenate([np.zeros(0, np.int64), *(slots for slots, *_ in checked)])
        if not checked or len(np.unique(everyone)) < len(everyone):
            raise Refused("each agent must be in exactly one assignment")
        standings = resuming.check(world, command)
        documents.check(world, command)
        if command.follows is None:
            keys = [document.key for document in command.documents]
            self.history.record(transaction, memento_of(world, everyone, keys))
        documents.write(transaction, command.documents)
        for slots, order, shared_points in checked:
            if shared_points:
                orders.amend(transaction, slots, order, shared_points)
            else:
                orders.give(transaction, slots, order)
        resuming.take_up(transaction, standings)
        transaction.retry_stuck()  # whoever was in their way may be leaving

    def _restart(self, transaction: Transaction) -> None:
        world, history = self.world, self.history
        commands_again = sorted(history.given + history.to_replay, key=lambda pair: pair[0])
        self.history = History(to_replay=commands_again)
        snapshot = msgspec.structs.replace(
            self._start,
            terrain=None,
            sequence=world.sequence,
            ground_version=world.ground_version + 1,
            last_order=world.last_order,
            controls=changes.Controls(speed=world.controls.speed),
            applied=list(world.applied.items()),
        )
        transaction.add(changes.Restarted(pack(snapshot)))

    def _stop(self, transaction: Transaction, agents: list[int]) -> None:
        if len(slots := np.unique(self.world.slots(agents))):
            self.history.record(transaction, memento_of(self.world, slots))
            orders.stop(transaction, slots)
            terrain_changes.send_out_of_fences(transaction)

    def _enclose(self, transaction: Transaction, command: commands.Enclose) -> None:
        cells = orders.cells_on_map(self.world, command.cells)
        outline = pack_floats(unpack_floats(command.outline, 2))
        if not len(cells):
            raise Refused("the fence covers no cell of the map")
        fence = Fence(self.world.last_fence + 1, pack_ints(cells), outline, command.closed)
        self.history.record(transaction, Memento(fences_to_lift=[fence.id]))
        terrain_changes.raise_fence(transaction, fence, cells)

    def _lift(self, transaction: Transaction, keys: list[int]) -> None:
        fences = [fence for key, fence in self.world.fences.items() if key in keys]
        if not fences:
            raise Refused("there is no such fence")
        self.history.record(transaction, Memento(fences_to_raise=fences))
        for fence in fences:
            terrain_changes.lift_fence(transaction, fence.id)

    def _unplace(self, transaction: Transaction, keys: list[int]) -> None:
        if not (props := [self.world.props[k] for k in sorted(self.world.props.keys() & keys)]):
            raise Refused("there is no such prop")
        self.history.record(transaction, Memento(props_to_place=props))
        furnishing.furnish(transaction, [], [prop.id for prop in props])

    def _steer(self, transaction: Transaction, command: commands.Steer) -> None:
        slots, cells = steering.check(self.world, command)
        if command.agent not in self.world.steered:  # undo takes back a whole spell of steering
            self.history.record(transaction, memento_of(self.world, slots))
        steering.steer(transaction, slots, cells, command.backwards)

    def _store(self, transaction: Transaction, command: commands.Store) -> None:
        world, act = self.world, command.act or commands.Act()
        acting.check_stored(world, command.documents)
        documents.check_room(world, command.documents + act.documents)
        errands = acting.check(world, act)
        keys = [document.key for document in command.documents]
        self.history.record(transaction, memento_of_stored(world, keys))
        documents.write(transaction, command.documents)
        acting.carry_out(transaction, act, errands)


def _echoes(world: WorldState, submit: Submit | None) -> list[Event]:
    """What the sender asked to have told."""
    if submit is None:
        return []
    gesture = [Event("gesture", world.selection.tolist(), submit.gesture)] if submit.gesture else []
    return gesture + [
        notice if notice.event == "rerouted" else msgspec.structs.replace(notice, event="notice")
        for notice in submit.notices
    ]


def _select(transaction: Transaction, agents: list[int]) -> None:
    ids = transaction.world.ids
    transaction.update("selected", np.arange(len(ids)), np.isin(ids, agents))


def _spawn(transaction: Transaction, agents: list[Agent]) -> None:
    world, terrain = transaction.world, transaction.world.terrain
    if len(world.ids) + len(agents) > MAX_AGENTS:
        raise Refused(f"there can be no more than {MAX_AGENTS} agents")
    ids, taken = set(world.ids.tolist()), set[int]()
    for agent in agents:
        kind, (x, y) = world.kinds.get(agent.kind or DEFAULT_KIND), agent.at
        if kind is None:
            raise Refused(f"agent {agent.id}: the scene has no kind {agent.kind!r}")
        if agent.id in ids:
            raise Refused(f"there is already an agent with the id {agent.id}")
        grid, cell = world.ground.grid(kind), y * terrain.width + x
        if not (0 <= x < terrain.width and 0 <= y < terrain.height and grid.standable[cell]):
            raise Refused(f"agent {agent.id} cannot stand at [{x}, {y}]")
        covered = (footprints(grid, cell) + grid.layer).tolist()
        if taken.intersection(covered) or any(_is_needed(world, cell) for cell in covered):
            raise Refused(f"agent {agent.id}: another agent is at [{x}, {y}], or on its way there")
        ids.add(agent.id)
        taken.update(covered)
    transaction.add(births(world.ground.terrain, world.kinds, agents))


def _is_needed(world: WorldState, cell: int) -> bool:
    table = world.reservations.table
    first, count, _ = table.blocks[cell]
    return bool(count and table.spans[first + count - 1, intervals.UNTIL] > world.tick)
