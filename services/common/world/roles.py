"""Formations as a screen shows them: each agent's role, and the places that are still to fill."""

import numpy as np

from sketchpath.protocol.arrays import Ints, unpack_ints
from sketchpath.protocol.state import IDLE, UNPLANNED, State

NO_ROLE = -1


def roles_of(state: State) -> Ints:
    """By slot. Agents may trade places on the way, so the place that one ends on decides."""
    roles = np.full(len(state.ids), NO_ROLE, np.int32)
    for order in state.orders.values():
        if order.placement and order.placement.places:
            agents, x, y, listed = unpack_ints(order.placement.places, 4).T
            ours = np.flatnonzero(state.agents["order"] == order.id)
            _, given, rows = np.intersect1d(state.ids[ours], agents, return_indices=True)
            roles[ours[given]] = listed[rows]
            ours, width = ours[state.agents["phase"][ours] != UNPLANNED], state.terrain.width
            homes = state.homes()[ours] @ (1, width)
            _, there, rows = np.intersect1d(homes, y * width + x, return_indices=True)
            roles[ours[there]] = listed[rows]
    return np.where(roles == NO_ROLE, roles, roles.clip(0, 1))


def places_to_fill(state: State) -> Ints:
    """(x, y, role), of the formations that are under way."""
    busy = np.unique(state.agents["order"][state.agents["phase"] != IDLE]).tolist()
    placements = [order.placement for key, order in state.orders.items() if key in busy]
    return unpack_ints(b"".join(each.places for each in placements if each), 4)[:, 1:]
