"""A state that also keeps its ground and its reservation table up to date."""

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol import changes, commands
from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.protocol.plans import COLUMNS, X, Y, spread
from sketchpath.protocol.state import REMEMBERED_TICKS, Snapshot, State
from sketchpath.services.common.world.clearance import Body
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.common.world.reservations import Footprints, Pieces, Reservations


class WorldState(State):
    footprints: Footprints

    def _load(self, snapshot: Snapshot) -> None:
        super()._load(snapshot)
        self.ground = Ground(self)
        self.kind_list = list(self.kinds.values())
        layers = 2 if any(kind.moves == "fly" for kind in self.kind_list) else 1
        self.reservations = Reservations(layers * self.ground.cells)
        self._followers: tuple[Longs, Longs, Floats] | None = None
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
            rows = [
                (key, o.leader, o.within) for key, o in self.orders.items() if o.leader is not None
            ]
            keys, leaders, within = np.array(sorted(rows)).reshape(-1, 3).T
            slots = (
                np.flatnonzero(np.isin(self.agents["order"], keys))
                if rows
                else np.zeros(0, np.int64)
            )
            theirs = np.searchsorted(keys, self.agents["order"][slots])
            self._followers = slots, leaders[theirs].astype(np.int64), within[theirs]
        return self._followers

    def change(self, change: changes.Change, command: commands.Command | None = None) -> None:
        super().change(change, command)
        if isinstance(change, changes.Updated) and change.column == "order":
            self._followers = None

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

    def _add_agents(self, born: Ints) -> None:
        super()._add_agents(born)
        self.reservations.occupy(self.footprints, self._whole(self.slots(born[:, 0])))

    def _remove_agents(self, slots: Longs) -> None:
        self.reservations.vacate(self.footprints, self._whole(slots))
        super()._remove_agents(slots)

    def _keep(self, slots: Longs) -> None:
        super()._keep(slots)
        self._measure()
        self._followers = None

    def _cut_plans(self, slots: Longs, ends: Longs) -> None:
        self.reservations.shorten(self.footprints, self._whole(slots)._replace(first=ends - 1))
        super()._cut_plans(slots, ends)

    def _extend_plans(self, slots: Longs, counts: Longs, steps: Ints, aims: ArrayLike) -> None:
        super()._extend_plans(slots, counts, steps, aims)
        self.reservations.forget_before(self.tick - REMEMBERED_TICKS)
        added = self._whole(slots)
        self.reservations.extend(self.footprints, added._replace(first=added.end - counts - 1))
