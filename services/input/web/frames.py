"""The state as a page needs it, in parts. A frame holds the parts that the page has not got.

Arrays are base64 of the same little-endian bytes as on the bus.
"""

import numpy as np

from sketchpath.protocol.arrays import pack_floats, pack_ints
from sketchpath.protocol.state import IDLE, STUCK, State
from sketchpath.protocol.values import TICKS_PER_SECOND, Order
from sketchpath.services.common.documents.minds import behaviours_of
from sketchpath.services.common.documents.sentence import hint_in, ink_of, marks_of, sentence_in
from sketchpath.services.common.world.roles import places_to_fill, roles_of

Parts = dict[str, object]
SENTENCE_FIELDS = "awaits_icon", "is_begun", "editing"


def standing_parts(state: State) -> Parts:
    """What only an entry of the journal can change."""
    agents, terrain = state.agents, state.terrain
    sentence = sentence_in(state.documents)
    columns = state.ids, agents["kind"], state.sizes, agents["selected"], agents["phase"] == STUCK
    return {
        "map": {"width": terrain.width, "height": terrain.height, "hash": state.terrain_hash},
        "crowd": pack_ints(np.column_stack(columns)),
        "edits": pack_ints([(x, y, closed) for (x, y), closed in state.edits.items()]),
        "fences": list(state.fences.values()),
        "orders": _shown_orders(state),
        "roles": pack_ints(roles_of(state)),
        "places": pack_ints(places_to_fill(state)),
        "groups": sorted(state.groups),
        "controls": state.controls,
        "food": [prop.at for prop in state.props.values() if prop.shape == "food"],
        "behaviours": list({each.name: each.icon for each in behaviours_of(state)}.items()),
        "sentence": {"hint": hint_in(state)} | {n: getattr(sentence, n) for n in SENTENCE_FIELDS},
    }


def moving_parts(state: State, orders: list[Order], ticks: float) -> Parts:
    agents, progress = state.agents, state.progress(ticks)
    walks = []  # for each order: the points that all have behind them, and whether it is selected
    for order in orders:
        ours = agents["order"] == order.id
        behind = progress[ours & (agents["phase"] != IDLE)].min(initial=2**30)
        walks.append((0 if order.staging.patrol else behind, agents["selected"][ours].any()))
    return {
        "positions": pack_floats(state.positions(ticks)[:, :2]),
        "walks": pack_ints(walks),
        "ink": ink_of(state, ticks),
        "marks": marks_of(state, ticks),
        "seconds": round(ticks / TICKS_PER_SECOND, 1),
    }


def _shown_orders(state: State) -> list[Order]:
    busy = set(np.unique(state.agents["order"][state.agents["phase"] != IDLE]).tolist())
    return [order for key, order in sorted(state.orders.items()) if key in busy or order.remainder]
