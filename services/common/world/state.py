"""A state that also keeps its ground and its reservation table up to date."""

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol import changes, commands
from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.protocol.plans import COLUMNS, X, Y, spread
from sketchpath.protocol.state import REMEMBERED_TICKS, Snapshot, State
from sketchpath.protocol.values import Order
from sketchpath.services.common.world.clearance import Body
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.common.world.reservations import Footprints, Pieces, Reservations

NO_LEADER = -1


class WorldState(State):
    footprints: Footprints

    def _load(self, snapshot: Snapshot) -> None:
        super()._load(snapshot)
        self.ground = Ground(self)
        self.kind_list = list(self.kinds.values())
        layers = 2 if any(kind.moves == "fly" for kind in self.kind_list) else 1
        self.reservations = Reservations(layers * self.ground.cells)
        self._followers: tuple[Longs, Longs, Floats] | None = None
        self._leaders: tuple[Longs, Floats] | None = None  # by slot: an id, and how near to keep
        self.pinned: tuple[int, Longs] | None = None  # `cutting.py` keeps a tick's rows here
        self._timed = {key for key, order in self.orders.items() if _is_timed(order)}
        self._measure()
        self.reservations.occupy(self.footprints, self._whole(np.arange(len(self.ids))))

    def prepare(self, parts: bool = False) -> None:
        """Do now what the first order would otherwise wait for."""
        for number in np.unique(self.agents["kind"]):
            (self.ground.parts if parts else self.ground.grid)(self.kind_list[number])

    def body(self, slot: int) -> Body:
        ids, sizes, layers, width = self.footprints
        return Body(int(ids[slot]), int(sizes[slot]), int(layers[slot]), width)

    def rest(self, slot: int) -> Ints:
        """The plan's last row, as a plan."""
        return self.plans.of(slot)[-1:]

    def resting_cells(self) -> Ints:
        last = self.plans.last_rows()
        return np.asarray(last[:, Y] * self.terrain.width + last[:, X])

    def home_cells(self) -> Ints:
        return np.asarray(self.agents["home_y"] * self.terrain.width + self.agents["home_x"])

    def layers(self) -> Ints:
        return self.footprints.layers

    def followers(self) -> tuple[Longs, Longs, Floats]:
        """The slots of those who follow, their leaders' ids, and how near each is to keep."""
        if self._followers is None:
            leaders, within = self.leaders()
            slots = (leaders != NO_LEADER).nonzero()[0]
            self._followers = slots, leaders[slots], within[slots]
        return self._followers

    def leaders(self) -> tuple[Longs, Floats]:
        """By slot: the id of the agent that it follows or NO_LEADER, and how near it is to keep."""
        if self._leaders is None:
            self._leaders = np.full(len(self.ids), NO_LEADER), np.zeros(len(self.ids))
            if any(order.leader is not None for order in self.orders.values()):
                self._note_leaders(np.arange(len(self.ids)))
        return self._leaders

    def timed_orders(self) -> list[Order]:
        """The patrols, and those with marks."""
        self._timed = {key for key in self._timed if key in self.orders}
        return [self.orders[key] for key in sorted(self._timed)]

    def change(self, change: changes.Change, command: commands.Command | None = None) -> None:
        super().change(change, command)
        if isinstance(change, changes.Ordered) and _is_timed(change.order):
            self._timed.add(change.order.id)

    def pieces_of(self, slots: Longs, counts: Longs, steps: Ints) -> Pieces:
        """Extensions as plans: for each agent the row where it rests, and its share of `steps`."""
        end = np.cumsum(counts + 1)
        first, rows = end - counts - 1, np.empty((len(steps) + len(slots), COLUMNS), np.int32)
        rows[first] = self.plans.rows[self.plans.end[slots] - 1]
        rows[spread(first + 1, end)] = steps
        return Pieces(slots, rows, first, end)

    def _whole(self, slots: Longs) -> Pieces:
        return Pieces(slots, self.plans.rows, self.plans.first[slots], self.plans.end[slots])

    def _measure(self) -> None:
        layers = np.array([self.ground.layer(kind) for kind in self.kind_list], np.int32)
        layers = layers.take(self.agents["kind"])
        self.footprints = Footprints(self.ids, self.sizes, layers, self.terrain.width)

    def _update(self, column: changes.Column, slots: Longs, values: Ints) -> None:
        super()._update(column, slots, values)
        if column == "order":
            self._followers = None
            self._note_leaders(slots)

    def _note_leaders(self, slots: Longs) -> None:
        if self._leaders:
            leaders, within = self._leaders
            for slot, key in zip(slots.tolist(), self.agents["order"][slots].tolist(), strict=True):
                if (order := self.orders.get(key)) and order.leader is not None:
                    leaders[slot], within[slot] = order.leader, order.within
                else:
                    leaders[slot] = NO_LEADER

    def _add_agents(self, born: Ints) -> None:
        super()._add_agents(born)
        self.reservations.occupy(self.footprints, self._whole(self.slots(born[:, 0])))

    def _remove_agents(self, slots: Longs) -> None:
        self.reservations.vacate(self.footprints, self._whole(slots))
        super()._remove_agents(slots)

    def _keep(self, slots: Longs) -> None:
        super()._keep(slots)
        self._measure()
        self._followers = self.pinned = None
        if self._leaders:  # newborns are in the slots beyond
            leaders, within = self._leaders
            is_old = slots < len(leaders)
            self._leaders = np.full(len(slots), NO_LEADER), np.zeros(len(slots))
            self._leaders[0][is_old] = leaders[slots[is_old]]
            self._leaders[1][is_old] = within[slots[is_old]]

    def _cut_plans(self, slots: Longs, ends: Longs) -> None:
        lost = Pieces(slots, self.plans.rows, ends - 1, self.plans.end[slots])
        self.reservations.shorten(self.footprints, lost)
        super()._cut_plans(slots, ends)

    def _extend_plans(self, slots: Longs, counts: Longs, steps: Ints, aims: ArrayLike) -> None:
        super()._extend_plans(slots, counts, steps, aims)
        self.pinned = None
        self.reservations.forget_before(self.tick - REMEMBERED_TICKS)
        added = self._whole(slots)
        self.reservations.extend(self.footprints, added._replace(first=added.end - counts - 1))


def _is_timed(order: Order) -> bool:
    return bool(order.route and (order.staging.patrol or order.marks))
