"""What each command does. The state is a pure function of the start and the commands."""

import msgspec
import numpy as np

from sketchpath.protocol import changes, commands, stored
from sketchpath.protocol._few import distinct
from sketchpath.protocol.arrays import Longs, pack_floats, pack_ints, unpack_floats
from sketchpath.protocol.messages import REPLAY, SCRIPT, Entry, Submit
from sketchpath.protocol.state import Snapshot
from sketchpath.protocol.values import Agent, Event, Fence
from sketchpath.services.common.people import NOBODY
from sketchpath.services.common.script.writing import is_a_step
from sketchpath.services.common.world.state import NO_LEADER, WorldState
from sketchpath.services.simulation import (
    acceptance,
    acting,
    documents,
    following,
    furnishing,
    marks,
    orders,
    posing,
    queuing,
    repeats,
    replaying,
    resuming,
    selecting,
    spawning,
    steering,
    terrain_changes,
    traits,
)
from sketchpath.services.simulation.history import Given, History
from sketchpath.services.simulation.mementos import (
    Memento,
    memento_of,
    memento_of_cells,
    memento_of_removal,
    memento_of_stored,
)
from sketchpath.services.simulation.transaction import Refused, Transaction


class Rules:
    """The true state, and the making of the journal's entries."""

    def __init__(self, start: Snapshot) -> None:
        self._start = start
        self.world = WorldState(start)
        self.history = History()
        self._person = NOBODY  # whose command is being carried out

    def next_due_tick(self) -> int | None:
        """When time alone will next change something."""
        _, ticks = orders.arrival_ticks(self.world)
        due = [*ticks.tolist(), *posing.deadlines(self.world)]
        if self.world.queues:
            due += queuing.giving_up(self.world)[1].tolist()
        if (pacing := marks.next_check_tick(self.world)) is not None:
            due.append(pacing)
        due += filter(None, [following.next_check_tick(self.world)])
        return max(self.world.tick, min(due)) if due else None

    def enter(self, tick: int, submit: Submit | None) -> Entry:
        """Carry out a command at this tick; with none, note what time has brought."""
        world, refusal = self.world, ""
        world.tick = tick
        transaction = Transaction(world, submit.command if submit else None)
        if submit and submit.sender == REPLAY:
            del self.history.to_replay[:1]
        if submit is None:
            posing.stop_the_unposed(transaction)
            orders.note_arrivals(transaction)
            marks.keep_pace(transaction)
            following.note_ranges(transaction, world.followers()[0])
        elif submit.command is not None:
            self._person, last_order = submit.person, world.last_order
            try:
                self._carry_out(transaction, submit.command)
                if is_a_step(submit.command):
                    asked = commands.as_asked(submit.command)
                    self.history.note(transaction, Given(tick, asked, submit.person))
                    if submit.person != NOBODY and submit.sender not in (SCRIPT, REPLAY):
                        self.history.drawn += range(last_order + 1, world.last_order + 1)
            except (Refused, ValueError) as error:
                if transaction.changes:
                    raise
                refusal = str(error) if isinstance(error, Refused) else f"bad array: {error}"
        if not refusal:
            queuing.begin_next(transaction)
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
                selecting.select(transaction, self._person, agents)
            case commands.Assign():
                self._assign(transaction, command)
            case commands.Stop(agents):
                self._stop(transaction, agents)
            case commands.Spawn(agents, near):
                self._spawn(transaction, agents, near)
            case commands.Set():
                traits.set_traits(transaction, command)
            case commands.Teleport():
                spawning.teleport(transaction, command)
            case commands.Drive():
                self._drive(transaction, command)
            case commands.Remove(agents):
                self._remove(transaction, agents)
                documents.drop(transaction, _lessons(command.dropped))
            case commands.Block():
                self._block(transaction, command)
            case commands.Enclose():
                self._enclose(transaction, command)
            case commands.Lift(fences):
                self._lift(transaction, fences)
            case commands.Place(props):
                placed = furnishing.checked(world, props)
                self._record(transaction, Memento(props_to_remove=[p.id for p in placed]))
                furnishing.furnish(transaction, placed, [])
            case commands.Unplace(keys):
                self._unplace(transaction, keys)
                documents.drop(transaction, _lessons(command.dropped))
            case commands.Steer():
                self._steer(transaction, command)
            case commands.Act():
                acting.carry_out(transaction, command, acting.check(world, command))
            case commands.Store():
                self._store(transaction, command)
            case commands.Pose():
                posing.accept(transaction, command)
            case commands.Undo():
                self.history.undo(transaction, self._person)
            case commands.Redo():
                self.history.redo(transaction, self._person)
            case commands.Group():
                selecting.use_group(transaction, self._person, command)
            case commands.Pace():
                transaction.set_controls(paused=command.paused, speed=command.speed)
            case commands.Restart():
                self.history = replaying.restart(transaction, self.history, self._start)
            case commands.Revise():
                self.history = replaying.revise(transaction, command)
            case commands.Finish():
                transaction.set_controls(finished=True)

    def _assign(self, transaction: Transaction, command: commands.Assign) -> None:
        world = self.world
        news, repeated = repeats.split(world, command.assignments)
        if news:
            command = msgspec.structs.replace(command, assignments=news)
        elif command.assignments and not command.documents:
            renumbered = repeats.renumbered(world, repeated, repeated[0].ticket)
            self._record(transaction, memento_of(world, renumbered))  # even nothing can be undone
            repeats.share_ticket(transaction, repeated, repeated[0].ticket)
            return
        checked = orders.check_assignments(world, command)
        everyone = np.concatenate([slots for slots, *_ in checked] or [np.zeros(0, np.int64)])
        if not checked or len(distinct(everyone)) < len(everyone):
            raise Refused("each agent must be in exactly one assignment")
        standings, is_queued = resuming.check(world, command), queuing.check(world, command)
        documents.check(world, command)
        if command.follows is None:
            selecting.tell_owners(transaction, self._person, everyone, "gave an order to")
            keys = [document.key for document in command.documents]
            renumbered = repeats.renumbered(world, repeated, checked[0][1].ticket)
            self._record(transaction, memento_of(world, np.union1d(everyone, renumbered), keys))
        documents.write(transaction, command.documents)
        for slots, order, shared_points in checked:
            order = msgspec.structs.replace(order, person=self._author(command, slots))
            if command.follows is not None:
                present = world.orders.get(int(world.agents["order"][slots].max()), order)
                order = msgspec.structs.replace(order, ticket=present.ticket)
            if is_queued:
                transaction.add(changes.Queued(pack_ints(world.ids[slots]), order))
            elif shared_points:
                orders.amend(transaction, slots, order, shared_points)
            else:
                if command.follows is None:
                    queuing.clear(transaction, slots)
                orders.give(transaction, slots, order)
        if news and command.follows is None:
            repeats.share_ticket(transaction, repeated, checked[0][1].ticket)
        resuming.take_up(transaction, standings)
        for slots, order, _ in checked:
            marks.check_speed(transaction, order, slots)
        if any(order.leader is not None for _, order, _ in checked):
            following.note_ranges(transaction, everyone[world.leaders()[0][everyone] != NO_LEADER])
        transaction.retry_stuck()  # whoever was in their way may be leaving

    def _author(self, command: commands.Assign, slots: Longs) -> int:
        """What a service orders of its own accord stays the order of whoever began it."""
        if command.follows is None:
            return self._person
        present = self.world.orders.get(int(self.world.agents["order"][slots].max()))
        return present.person if present else NOBODY

    def _record(self, transaction: Transaction, memento: Memento) -> None:
        self.history.record(transaction, self._person, memento)

    # Undo passes over what scripts and clients add, remove and block: their `undo` never meant it.

    def _spawn(self, transaction: Transaction, agents: list[Agent], near: bool) -> None:
        spawning.spawn(transaction, agents, near)
        if self._person != NOBODY and agents:
            self._record(transaction, Memento(to_remove=[agent.id for agent in agents]))

    def _remove(self, transaction: Transaction, agents: list[int]) -> None:
        slots = distinct(self.world.slots(agents))
        selecting.tell_owners(transaction, self._person, slots, "removed")
        if self._person != NOBODY and len(slots):
            self._record(transaction, memento_of_removal(self.world, slots))
        acting.remove(transaction, agents)

    def _block(self, transaction: Transaction, command: commands.Block) -> None:
        cells = orders.cells_on_map(self.world, command.cells)
        if self._person != NOBODY and len(cells):
            self._record(transaction, memento_of_cells(self.world, cells))
        terrain_changes.set_cells(transaction, cells, command.closed)

    def _stop(self, transaction: Transaction, agents: list[int]) -> None:
        if len(slots := distinct(self.world.slots(agents))):
            selecting.tell_owners(transaction, self._person, slots, "stopped")
            self._record(transaction, memento_of(self.world, slots))
            queuing.clear(transaction, slots)
            orders.stop(transaction, slots)
            terrain_changes.send_out_of_fences(transaction)

    def _enclose(self, transaction: Transaction, command: commands.Enclose) -> None:
        cells = orders.cells_on_map(self.world, command.cells)
        outline = pack_floats(unpack_floats(command.outline, 2))
        if not len(cells):
            raise Refused("the fence covers no cell of the map")
        fence = Fence(self.world.last_fence + 1, pack_ints(cells), outline, command.closed)
        self._record(transaction, Memento(fences_to_lift=[fence.id]))
        terrain_changes.raise_fence(transaction, fence, cells)

    def _lift(self, transaction: Transaction, keys: list[int]) -> None:
        fences = [fence for key, fence in self.world.fences.items() if key in keys]
        if not fences:
            raise Refused("there is no such fence")
        self._record(transaction, Memento(fences_to_raise=fences))
        for fence in fences:
            terrain_changes.lift_fence(transaction, fence.id)

    def _unplace(self, transaction: Transaction, keys: list[int]) -> None:
        if not (props := [self.world.props[k] for k in sorted(self.world.props.keys() & keys)]):
            raise Refused("there is no such prop")
        self._record(transaction, Memento(props_to_place=props))
        furnishing.furnish(transaction, [], [prop.id for prop in props])

    def _steer(self, transaction: Transaction, command: commands.Steer) -> None:
        slots, cells = steering.check(self.world, command)
        if command.agent not in self.world.steered:  # undo takes back a whole spell of steering
            self._record(transaction, memento_of(self.world, slots))
        queuing.clear(transaction, slots)
        steering.steer(transaction, slots, cells, command.backwards)

    def _drive(self, transaction: Transaction, command: commands.Drive) -> None:
        slots, _ = steering.check(self.world, commands.Steer(command.agent))
        if command.agent not in self.world.steered:
            self._record(transaction, memento_of(self.world, slots))
        queuing.clear(transaction, slots)
        steering.drive(transaction, slots, command)

    def _store(self, transaction: Transaction, command: commands.Store) -> None:
        world, act = self.world, command.act or commands.Act()
        acting.check_stored(world, command.documents)
        documents.check_room(world, command.documents + act.documents)
        errands = acting.check(world, act)
        keys = [document.key for document in command.documents]
        self._record(transaction, memento_of_stored(world, keys, command.documents))
        documents.write(transaction, command.documents)
        acting.carry_out(transaction, act, errands)


def _lessons(keys: list[str]) -> list[str]:
    return [key for key in keys if key not in stored.KEYS]


def _echoes(world: WorldState, submit: Submit | None) -> list[Event]:
    """What the sender asked to have told."""
    if submit is None:
        return []
    selection = world.selection_of(submit.person).tolist() if submit.gesture else []
    return [Event("gesture", selection, submit.gesture)] * bool(submit.gesture) + [
        notice if notice.event == "rerouted" else msgspec.structs.replace(notice, event="notice")
        for notice in submit.notices
    ]
