"""One journal entry in the making. Each change is applied as it is added."""

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol import changes
from sketchpath.protocol._codes import code_of
from sketchpath.protocol._few import distinct, is_among
from sketchpath.protocol.arrays import Longs, pack_ints
from sketchpath.protocol.commands import Command
from sketchpath.protocol.plans import DEPART
from sketchpath.protocol.state import FINISHING, STUCK, UNPLANNED
from sketchpath.protocol.values import Event
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.common.world.teams import checksum_of
from sketchpath.services.simulation.cutting import last_rows_after_cut


class Refused(Exception):
    """The command is not carried out, for this reason. Raise it before changing anything."""


class Transaction:
    def __init__(self, world: WorldState, command: Command | None) -> None:
        self.world = world
        self.changes: list[changes.Change] = []
        self.events: list[Event] = []
        self._command = command

    def add(self, change: changes.Change) -> None:
        self.world.change(change, self._command)
        self.changes.append(change)

    def update(self, column: changes.Column, slots: Longs, values: ArrayLike) -> None:
        """Set a column for these agents, to one value or to one each."""
        if not len(slots):
            return
        world, values = self.world, np.asarray(values, np.int32)
        differs = world.agents[column][slots] != values
        if len(slots := slots[differs]):
            changed = values[differs] if values.ndim else values
            world._update(column, slots, changed)  # what the change does, without unpacking it
            agents = pack_ints(world.ids[slots])
            self.changes.append(changes.Updated(column, agents, pack_ints(changed)))

    def set_controls(self, **values: float) -> None:
        controls = msgspec.structs.replace(self.world.controls, **values)
        if controls != self.world.controls:
            self.add(controls)

    def make_home(self, slots: Longs) -> None:
        """Where these agents' plans end is now their home."""
        y, x = np.divmod(self.world.resting_cells()[slots], self.world.terrain.width)
        self.update("home_x", slots, x)
        self.update("home_y", slots, y)

    def cut(self, slots: Longs, last_rows: Longs | None = None) -> None:
        """End these plans at these rows, or at once, and whatever other plans that obstructs."""
        world = self.world
        if not len(slots):
            return
        if (world.plans.rows[world.plans.end[slots] - 1, DEPART] <= world.tick).all():
            return
        last = last_rows_after_cut(world, slots, last_rows)
        shortened = (last < world.plans.end - 1).nonzero()[0]
        if len(shortened):
            ticks = world.plans.rows[last[shortened] + 1, DEPART]
            self.add(changes.Cut(pack_ints(world.ids[shortened]), pack_ints(ticks)))
            planned = is_among(world.agents["phase"][shortened], (FINISHING, STUCK))
            self.update("phase", shortened[planned], UNPLANNED)

    def recall(self, slots: Longs) -> None:
        """End these agents' errands and steering."""
        world = self.world
        busy = world.errands.keys() | world.steered.keys()
        if busy and (agents := sorted(busy.intersection(world.ids[slots].tolist()))):
            self.add(changes.Recalled(pack_ints(agents)))

    def retry_stuck(self) -> None:
        self.update("phase", (self.world.agents["phase"] == STUCK).nonzero()[0], UNPLANNED)

    def report(self, event: Event) -> None:
        """Tell of those agents about which this was not the last thing told."""
        checksum = checksum_of(event.event, event.reason)
        slots = self.world.slots(event.agents)
        news = slots[self.world.agents["told"][slots] != checksum]
        if len(news):
            self.update("told", news, checksum)
            self.tell(event, distinct(news))

    def tell(self, event: Event, slots: Longs) -> None:
        """Once for each order that these agents have."""
        world, by_ticket = self.world, dict[int, list[int]]()
        rows = zip(world.ids[slots].tolist(), world.agents["order"][slots].tolist(), strict=True)
        for agent, key in rows:
            order = world.orders.get(key)
            by_ticket.setdefault(order.ticket if order else 0, []).append(agent)
        code = code_of(event.reason)
        for ticket, agents in by_ticket.items():
            told = msgspec.structs.replace(event, agents=agents, order=ticket, code=code)
            self.events.append(told)
