"""Each person's undo and redo. Neither overrules what someone else has done since."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from sketchpath.protocol import changes
from sketchpath.protocol.codec import pack, unpack
from sketchpath.protocol.commands import Command
from sketchpath.protocol.values import Count, Event
from sketchpath.services.common import people
from sketchpath.services.common.people import NOBODY, WINDOW, seat_of
from sketchpath.services.common.runtime.notices import count_of
from sketchpath.services.simulation import furnishing, selecting
from sketchpath.services.simulation.mementos import Memento, agents_in, restore, yielding_to
from sketchpath.services.simulation.transaction import Refused, Transaction

DEPTH = 100
MOST_UNPACKED = 256  # commands; a game gives hundreds a second, for hours
MOST_PAGES = 64  # beyond these, the person who has done nothing for longest is forgotten


class Given(NamedTuple):
    """What a person or a script asked for."""

    tick: Count
    command: Command
    person: Count = NOBODY


class Stacks(msgspec.Struct):
    undoable: list[Memento] = []
    redoable: list[Memento] = []


class History(Stacks):
    """What the simulation knows beyond the state. Its own stacks are the window's."""

    given: list[Given] = []
    to_replay: list[Given] = []  # the same, from before a restart
    drawn: list[Count] = []  # the ids of the orders that people have given since then
    pages: list[tuple[Count, Stacks]] = []  # by person; the one who acted last is last
    earlier: list[bytes] = []  # what came before `given`, compressed

    def all_given(self) -> list[Given]:
        parts = (unpack(zlib.decompress(part), list[Given], trusted=True) for part in self.earlier)
        return [*(each for part in parts for each in part), *self.given]

    def note(self, transaction: Transaction, given: Given) -> None:
        """The command has been carried out."""
        self.given.append(given)
        if len(self.given) >= MOST_UNPACKED:
            self.earlier, self.given = [*self.earlier, zlib.compress(pack(self.given))], []
        if seat_of(given.person) != WINDOW:
            ours = given.person, self._stacks_of(given.person)
            self.pages = [*(page for page in self.pages if page[0] != given.person), ours]
        if len(self.pages) > MOST_PAGES:
            person, stacks = self.pages.pop(0)
            self._make_final(person, stacks.undoable)
            selecting.select(transaction, person, [])
            transaction.add(changes.Person(person))

    def record(self, transaction: Transaction, person: int, memento: Memento) -> None:
        stacks = self._stacks_of(person)
        stacks.undoable.append(replace(memento, sequence=transaction.world.sequence))
        self._make_final(person, stacks.undoable[:-DEPTH])
        stacks.undoable, stacks.redoable = stacks.undoable[-DEPTH:], []
        self._show(transaction, person)

    def undo(self, transaction: Transaction, person: int) -> None:
        stacks = self._stacks().get(seat_of(person), Stacks())
        self._move(transaction, person, stacks.undoable, stacks.redoable, "undo")

    def redo(self, transaction: Transaction, person: int) -> None:
        stacks = self._stacks().get(seat_of(person), Stacks())
        self._move(transaction, person, stacks.redoable, stacks.undoable, "redo")

    def _move(
        self,
        transaction: Transaction,
        person: int,
        source: list[Memento],
        target: list[Memento],
        verb: str,
    ) -> None:
        if not source:
            raise Refused(f"there is nothing to {verb}")
        furnishing.check_room(transaction.world, source[-1].props_to_place)
        memento = source.pop()
        for other, stacks in self._others(person):
            later = [each for each in stacks.undoable if each.sequence > memento.sequence]
            named, memento = len(agents_in([memento])), yielding_to(memento, later)
            if left := named - len(agents_in([memento])):
                words = f"{count_of(left, 'agent')} left to {people.name_of(other)}'s later order"
                transaction.events.append(Event("notice", reason=words, person=seat_of(person)))
        reverse = restore(transaction, memento)
        target.append(replace(reverse, sequence=transaction.world.sequence))
        self._show(transaction, person)

    def _make_final(self, person: int, dropped: list[Memento]) -> None:
        """These can no longer be undone, so others' earlier ones yield to them for good."""
        for _, stacks in self._others(person) if dropped else ():
            for stack in stacks.undoable, stacks.redoable:
                stack[:] = [
                    yielding_to(each, [one for one in dropped if one.sequence > each.sequence])
                    for each in stack
                ]

    def _stacks(self) -> dict[int, Stacks]:
        return {WINDOW: self, **dict(self.pages)}

    def _others(self, person: int) -> Iterable[tuple[int, Stacks]]:
        return [each for each in self._stacks().items() if each[0] != seat_of(person)]

    def _stacks_of(self, person: int) -> Stacks:
        if seat_of(person) not in self._stacks():
            self.pages.append((person, Stacks()))
        return self._stacks()[seat_of(person)]

    def _show(self, transaction: Transaction, person: int) -> None:
        stacks, had = self._stacks_of(person), transaction.world.person(person)
        counts = {"undoable": len(stacks.undoable), "redoable": len(stacks.redoable)}
        if had.number == WINDOW:
            transaction.set_controls(**counts)
        else:
            transaction.add(replace(had, **counts))
