"""A state that also keeps its ground and its reservation table up to date."""

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.plans import X, Y
from sketchpath.protocol.state import REMEMBERED_TICKS, Snapshot, State
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.common.world.reservations import Body, Reservations


class WorldState(State):
    def _load(self, snapshot: Snapshot) -> None:
        super()._load(snapshot)
        self.ground = Ground(self)
        self.kind_list = list(self.kinds.values())
        layers = 2 if any(kind.moves == "fly" for kind in self.kind_list) else 1
        self.reservations = Reservations(layers * self.ground.cells)
        for slot in range(len(self.ids)):
            self._must_occupy(slot, self.plans.of(slot))

    def prepare(self, parts: bool = False) -> None:
        """Do now what the first order would otherwise wait for."""
        for number in np.unique(self.agents["kind"]):
            (self.ground.parts if parts else self.ground.grid)(self.kind_list[number])

    def body(self, slot: int) -> Body:
        kind = self.kind_list[self.agents["kind"][slot]]
        return Body(int(self.ids[slot]), kind.size, self.ground.layer(kind), self.terrain.width)

    def rest(self, slot: int) -> Ints:
        """The plan's last row, as a plan."""
        return self.plans.of(slot)[-1:]

    def resting_cells(self) -> Ints:
        last = self.plans.last_rows()
        return np.asarray(last[:, Y] * self.terrain.width + last[:, X])

    def home_cells(self) -> Ints:
        return np.asarray(self.agents["home_y"] * self.terrain.width + self.agents["home_x"])

    def layers(self) -> Ints:
        layers = np.array([self.ground.layer(kind) for kind in self.kind_list], np.int32)
        return layers.take(self.agents["kind"])

    def _add_agents(self, born: Ints) -> None:
        super()._add_agents(born)
        for slot in self.slots(born[:, 0]):
            self._must_occupy(slot, self.plans.of(slot))

    def _remove_agents(self, slots: Longs) -> None:
        for slot in slots:
            self.reservations.vacate(self.body(slot), self.plans.of(slot))
        super()._remove_agents(slots)

    def _cut_plans(self, slots: Longs, ends: Longs) -> None:
        for slot, end in zip(slots, ends, strict=True):
            dropped = self.plans.rows[end - 1 : self.plans.end[slot]]
            self.reservations.vacate(self.body(slot), dropped)
        super()._cut_plans(slots, ends)
        for slot in slots:
            self._must_occupy(slot, self.rest(slot))

    def _extend_plans(self, slots: list[int], steps: list[Ints]) -> None:
        self.reservations.forget_before(self.tick - REMEMBERED_TICKS)
        for slot in slots:
            self.reservations.vacate(self.body(slot), self.rest(slot))
        for slot, added in zip(slots, steps, strict=True):
            self._must_occupy(slot, np.concatenate([self.rest(slot), added]))
        super()._extend_plans(slots, steps)

    def _must_occupy(self, slot: int, plan: Ints) -> None:
        if not self.reservations.occupy(self.body(slot), plan):
            raise RuntimeError(f"agent {self.ids[slot]}'s accepted plan conflicts with another")
