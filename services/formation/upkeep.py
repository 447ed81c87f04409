"""What a formation needs next, unasked. It is read from the state alone, so undo needs no path."""

import math

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol._targets import Places, target_of
from sketchpath.protocol.arrays import Bools, Longs, pack_ints, unpack_floats, unpack_ints
from sketchpath.protocol.commands import Assign, Assignment
from sketchpath.protocol.state import IDLE, UNPLANNED, State
from sketchpath.protocol.values import Document, Order, Placement
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.common.world.marching import pose_of, radius_of, track_of, turned, wrapped
from sketchpath.services.formation import mending
from sketchpath.services.formation.document import AGENT, Formation, X, Y, table_of
from sketchpath.services.formation.room import NoRoom, Room
from sketchpath.services.formation.troop import Troop

CRAMPED_SHARE = 0.4  # of the places at a march's end are on ground that is not free


class Upkeep:
    def __init__(self, ground: Ground, document: Document, formation: Formation) -> None:
        self._ground, self._state = ground, ground.state
        self._document, self._formation = document, formation
        self._orders = [o for o in self._state.orders.values() if o.document == document.key]
        self._members = np.isin(self._state.agents["order"], [o.id for o in self._orders])
        self.is_cramped = False

    def command(self, tick: float) -> Assign | None:
        if not self._members.any():
            return None
        state, order = self._state, max(self._orders, key=lambda order: order.id)
        busy = (state.agents["phase"][state.agents["order"] == order.id] != IDLE).any()
        marching = bool(order.route and busy)
        members = self._members if marching else self._members | self._newcomers(order)
        troop = Troop(self._ground, np.flatnonzero(members), tick)
        same = np.array_equal(np.sort(self._formation.table[:, AGENT]), troop.ids)
        match target_of(order):
            case Places(are_given=True) as places if same and len(self._orders) == 1:
                if marching or not self._is_blocked(order, places):
                    return None
        try:
            formation, assignment = (
                self._march(order, troop, same) if marching else self._stand(order, troop, same)
            )
        except NoRoom:
            self.is_cramped = True
            return disband(state, self._document)
        formation = replace(formation, bystanders=self._bystanders(formation, order, troop))
        document = formation.as_document(self._document.key, self._document.version + 1)
        return Assign([replace(assignment, document=document.key)], [document], state.last_order)

    def _bystanders(self, formation: Formation, order: Order, troop: Troop) -> list[int]:
        """Those who have left or stand in it unasked; not those who may be on their way to join."""
        state, left = self._state, np.setdiff1d(self._formation.table[:, AGENT], troop.ids)
        found = np.union1d(left, mending.with_bystanders(formation, troop).bystanders)
        coming = mending.still_coming(state) & self._may_join(order)
        return list(state.ids[np.isin(state.ids, found) & ~coming].tolist())

    def _newcomers(self, order: Order) -> Bools:
        """Those that were put down in it, or have since been sent there. A group joins as one."""
        state = self._state
        at_rest = (state.agents["phase"] == IDLE) & ~mending.still_coming(state)
        return mending.standing_in(self._formation, state, at_rest & self._may_join(order))

    def _may_join(self, order: Order) -> Bools:
        state, formation = self._state, self._formation
        orders = state.agents["order"]
        keys = [
            key
            for key, other in state.orders.items()
            if other.document or isinstance(target_of(other), Places)
        ]
        taken = np.isin(orders, keys)
        stood_by = np.isin(state.ids, formation.bystanders)
        just_left = np.isin(state.ids, formation.table[:, AGENT])
        return np.asarray(~taken & ~just_left & (~stood_by | (orders > order.id)))

    def _is_blocked(self, order: Order, target: Places) -> bool:
        """Whether a place has been closed or fenced since it was given."""
        state = self._state
        if order.ground_version == state.ground_version:
            return False
        closed = pack_ints([cell for cell, is_closed in state.edits.items() if is_closed])
        barred = unpack_ints(b"".join([closed, *(f.cells for f in state.fences.values())]), 2)
        places, row = target.table[:, X : Y + 1], state.terrain.width
        return bool(np.isin(places @ (1, row), barred @ (1, row)).any())

    def _stand(self, order: Order, troop: Troop, same: bool) -> tuple[Formation, Assignment]:
        formation, state = self._formation, self._state
        positions = state.homes()[troop.slots].astype(np.int64)
        unplanned = state.agents["phase"][troop.slots] == UNPLANNED
        known, rows = mending.rows_of(formation.table, troop.ids)
        listed = self._on_ground(formation, rows[:, X : Y + 1].astype(np.int64))
        positions[known & unplanned] = listed[unplanned[known]]
        if same and troop.room.holds(listed).all():  # as after an undo
            cells, roles = listed, rows[:, -1].astype(np.int64)
        else:
            formation, self.is_cramped = mending.closed_up(formation, troop, positions)
            cells = self._on_ground(formation, formation.table[:, X : Y + 1].astype(np.int64))
            roles = mending.roles_of(formation)
        placement = Placement(pack_ints(table_of(troop.ids, cells, roles)))
        staging = replace(order.staging, delay=0.0, stagger=0.0, patrol=False)
        return formation, Assignment(troop.ids.tolist(), staging=staging, placement=placement)

    def _march(self, order: Order, troop: Troop, same: bool) -> tuple[Formation, Assignment]:
        formation = self._formation
        known, rows = mending.rows_of(formation.table, troop.ids)
        centre, turn = troop.cells.mean(axis=0), formation.turn
        if known.sum() > 1:
            centre, turn = pose_of(rows[:, X : Y + 1], troop.cells[known])
        offsets = turned(troop.cells - np.rint(centre).astype(np.int64), -turn)
        if not same:
            offsets[known] = rows[:, X : Y + 1]
            formation = mending.closed_up_on_the_march(formation, troop, offsets)
        ranks, roles = formation.table[:, X : Y + 1].astype(np.int64), mending.roles_of(formation)
        chosen = np.arange(len(ranks))
        small = np.flatnonzero(troop.sizes == troop.sizes.min())  # these may have traded places
        alike = Troop(self._ground, troop.slots[small], troop.tick)
        chosen[small] = small[alike.choose(alike.cells, turned(ranks[small], turn), roles[small])]
        ranks, roles, standing = ranks[chosen], roles[chosen], self._standing(troop)
        progress = int(unpack_ints(standing, 4)[0, 1])
        track = track_of(unpack_floats(order.route, 2), progress, centre, radius_of(ranks))
        front = _front(formation, float(track.headings[0]) - turn)
        x, y = np.rint(track.points[-1]).tolist()
        formation = replace(
            formation,
            ranks=pack_ints(table_of(troop.ids, ranks, roles)),
            centre=(x, y),
            turn=wrapped(float(track.headings[-1]) - front),
            front=front,
        )
        wanted = self._on_ground(formation, ranks)
        room = troop.room
        if not troop.can_reach(track.points[-1]):  # the places wait there for the way to open
            room = Room(np.ones_like(room.free))
        self.is_cramped = bool((~room.holds(wanted)).mean() > CRAMPED_SHARE)
        places = table_of(troop.ids, room.seat(wanted, troop.sizes), roles)
        return formation, Assignment(
            troop.ids.tolist(),
            order.route,
            remainder=order.remainder,
            staging=replace(order.staging, keep_together=True, speed_variation=0.0),
            resume=standing,
            placement=Placement(pack_ints(places), pack_ints(ranks), front),
        )

    def _standing(self, troop: Troop) -> bytes:
        """All go on from where the middle one has got to."""
        state = self._state
        progress = int(np.median(state.progress(troop.tick)[troop.slots]))
        wait = max(int(state.agents["earliest"][troop.slots].min() - troop.tick), 0)
        return pack_ints([(agent, progress, wait, 0) for agent in troop.ids.tolist()])

    @staticmethod
    def _on_ground(formation: Formation, ranks: Longs) -> Longs:
        return np.asarray(turned(ranks, formation.turn) + np.rint(formation.centre), np.int64)


def disband(state: State, document: Document) -> Assign | None:
    """Its agents go on as a plain group, or stay where they are."""
    assignments = []
    for order in state.orders.values():
        if order.document == document.key:
            ours = state.agents["order"] == order.id
            route = order.route if (state.agents["phase"][ours] != IDLE).any() else b""
            area = b"" if route else pack_ints(state.homes()[ours])
            standing = [
                (a, p, 0, 0) for a, p in zip(state.ids, state.progress(state.tick), strict=True)
            ]
            resume = pack_ints(standing)
            assignments.append(Assignment(state.ids[ours].tolist(), route, area, resume=resume))
    return Assign(assignments, follows=state.last_order) if assignments else None


def _front(formation: Formation, heading: float) -> float:
    """Of the sides that will do, the one nearest to the heading."""
    if formation.front is None:
        return wrapped(heading)
    return wrapped(heading + wrapped(formation.front - heading, math.tau / formation.fronts))
