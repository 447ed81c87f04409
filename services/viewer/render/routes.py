"""The routes of the orders under way, as ribbons on the ground with a ring at each end."""

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats, Ints, unpack_floats
from sketchpath.protocol.state import IDLE, NO_ORDER, State
from sketchpath.protocol.values import Order
from sketchpath.services.common.art import palette
from sketchpath.services.common.art.meshes import SQUARE
from sketchpath.services.common.people import WINDOW, colour_of
from sketchpath.services.common.strokes import stretches
from sketchpath.services.viewer.render import gl
from sketchpath.services.viewer.render.polylines import circle, distances_along, on_ground
from sketchpath.services.viewer.render.view import View

GOAL_RING_CELLS = 1.1
ROUNDINGS = 3
STRENGTH, DIMMED = 0.95, 0.38
MOST_ROUTES = 2048  # two texture rows each; more could not be told apart anyway
NEVER_WALKED = 1e9  # as a point's number; but a route that nobody walks fades whole


def orders_to_show(state: State, finished: bool = False) -> list[Order]:
    """Those that an agent is still carrying out, or has stopped in at a deleted stretch."""
    orders = state.agents["order"]
    busy = set(np.unique(orders[state.agents["phase"] != IDLE]).tolist()) - {NO_ORDER}
    shown = [o for o in state.orders.values() if finished or o.id in busy or o.remainder]
    return sorted(shown, key=lambda order: order.id)[-MOST_ROUTES:]


class Routes:
    def __init__(self) -> None:
        self._program, self._facts = gl.Program("route"), gl.Texture()
        self._orders: list[Order] = []
        self._ribbons: dict[Order, list[Floats]] = {}
        self._batch: gl.Batch | None = None

    def update(self, terrain: Terrain, orders: list[Order]) -> None:
        if orders == self._orders:
            return
        self._orders = orders
        self._ribbons = {o: self._ribbons.get(o) or _ribbons_of(terrain, o) for o in orders}
        if self._batch:
            self._batch.release()
        self._batch = _upload(list(self._ribbons.values()))

    def draw(self, view: View, state: State, progress: Ints | None, seconds: float) -> None:
        if self._batch is None:
            return
        self._facts.write(self._gather_facts(state, progress))
        self._program.use(
            **view.uniforms,
            routes=self._facts.bind(0),
            seconds=float(seconds),
            edge_colour=palette.unit(palette.PANEL),
        )
        self._batch.draw()

    def _gather_facts(self, state: State, progress: Ints | None) -> Floats:
        """Two rows an order, for its route and its remainder, as route.vert reads them."""
        ids = np.array([order.id for order in self._orders])
        place = np.searchsorted(ids, state.agents["order"]).clip(0, len(ids) - 1)
        member = ids[place] == state.agents["order"]
        busy = member & (state.agents["phase"] != IDLE)
        hindmost = np.zeros(len(ids), np.int32)
        if progress is not None:
            hindmost += np.iinfo(np.int32).max
            np.minimum.at(hindmost, place[busy], progress[busy])
        facts = np.zeros((len(ids), 2, 5))
        facts[:, 0, 0] = np.where([order.staging.patrol for order in self._orders], 0, hindmost)
        facts[:, :, 1] = STRENGTH, DIMMED
        facts[:, :, 2:] = [
            [palette.unit(colour_of(order.person) if order.person > WINDOW else palette.TEXT)]
            for order in self._orders
        ]
        selected = place[member & (state.agents["selected"] == WINDOW)]
        facts[selected, 0, 2:] = palette.unit(palette.SELECTED)
        return facts.reshape(-1, 5)


def _ribbons_of(terrain: Terrain, order: Order) -> list[Floats]:
    route, remainder = unpack_floats(order.route, 2), unpack_floats(order.remainder, 2)
    lines = [(route, 0), *((rest, 1) for rest in stretches.split(remainder))]
    ribbons = [_ribbon(terrain, line, row) for line, row in lines if len(line) > 1]
    if len(route):
        ring = _ribbon(terrain, circle(route[-1, 0], route[-1, 1], GOAL_RING_CELLS), row=0)
        ring[..., 7] = NEVER_WALKED
        ribbons.append(ring)
    return ribbons


def _ribbon(terrain: Terrain, line: Floats, row: int) -> Floats:
    """Vertices by (point, side), with the columns that route.vert names."""
    line = line.copy()
    for _ in range(ROUNDINGS):  # a ribbon folds over at a sharp corner
        line[1:-1] = (line[:-2] + 2 * line[1:-1] + line[2:]) / 4
    padded = np.pad(line, ((2, 2), (0, 0)), mode="edge")
    ahead = padded[4:] + padded[3:-1] - padded[1:-3] - padded[:-4]
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True).clip(1e-9)
    along = distances_along(line), np.arange(len(line)), np.full(len(line), row)
    middle = np.column_stack(
        [on_ground(terrain, line), -ahead[:, 1], ahead[:, 0], line[:, 0], *along]
    )
    vertices = np.repeat(middle[:, None], 2, axis=1)
    vertices[..., 5] = -1, 1
    return vertices


def _upload(ribbons_by_order: list[list[Floats]]) -> gl.Batch | None:
    vertices, triangles, count = [], [], 0
    for index, ribbons in enumerate(ribbons_by_order):
        for ribbon in ribbons:
            vertices.append(ribbon.reshape(-1, 9).copy())
            vertices[-1][:, 8] += 2 * index
            firsts = count + 2 * np.arange(len(ribbon) - 1)
            triangles.append(firsts[:, None, None] + np.array([0, 2, 3, 1])[SQUARE])
            count += 2 * len(ribbon)
    if not vertices:
        return None
    return gl.Batch(np.concatenate(vertices), np.concatenate(triangles), (3, 3, 3))
