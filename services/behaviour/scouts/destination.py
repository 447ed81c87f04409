"""Where an order sends a scout, and where it rests if others got there first."""

import numpy as np

from sketchpath.protocol._targets import Area, target_of
from sketchpath.protocol.arrays import Bools, Ints, unpack_floats
from sketchpath.protocol.plans import X, Y
from sketchpath.protocol.values import Order
from sketchpath.services.behaviour.scouts.traffic import Traffic
from sketchpath.services.common.documents.scouting import CROWD_AGENTS, NOBODY, SEATS_PER_AGENT
from sketchpath.services.common.world.grid import cells_at, cells_under, footprints, places_of
from sketchpath.services.common.world.grid_search import STRAIGHT
from sketchpath.services.common.world.ground import Ground

SPARE_CELLS = 64
SHUFFLE_CELLS, ROUND_CELLS = 3, 12  # how far it looks for a better seat, and beyond the goal
ALL_MOVES = 255
LANE_SEATS = 0.75  # the share of the seats on which lanes end; the rest are for who finds it taken


class ScoutGoal:
    def __init__(self, ground: Ground, slot: int) -> None:
        state, self._ground, self._slot = ground.state, ground, slot
        self._kind = state.kind_of(slot)
        self._grid = ground.grid(self._kind)
        self.order: Order = state.orders[int(state.agents["order"][slot])]
        self._target = target_of(self.order)

    def goal(self, here: int) -> int:
        """The cell to make for. It may be one that cannot be reached."""
        grid = self._grid
        match self._target:
            case Area() as area:
                middle, cells = area.cells.mean(axis=0), self._inside(area)
            case _:
                middle, size = unpack_floats(self.order.route, 2)[0], grid.size
                near = np.array(list(np.ndindex(2 * size + 1, 2 * size + 1))) - size
                cells = cells_under(grid, middle + near)
        wanted = int(cells_under(grid, middle))
        if grid.standable[wanted] and not isinstance(self._target, Area):
            return wanted
        parts = self._ground.parts(self._kind)
        if not len(cells := cells[grid.standable[cells]]):
            return wanted
        gaps = np.square(places_of(grid, cells) + (grid.size - 1) / 2 - middle).sum(axis=1)
        return int(cells[np.lexsort([gaps, parts[cells] != parts[here]])[0]])

    def lane_end(self, traffic: Traffic, here: int) -> int:
        """The seat that lies among the seats as it stands in its crowd.

        Ways to one cell merge into a single file, which a crowd takes very long to pass along.
        """
        state, grid, goal = self._ground.state, self._grid, self.goal(here)
        crowd = traffic.is_led & (state.agents["order"] == self.order.id)
        if crowd.sum() < CROWD_AGENTS or not grid.standable[goal]:
            return goal
        seats = self.seats(traffic, goal)
        seats = seats[: int(LANE_SEATS * len(seats))]
        if len(seats := seats[grid.moves[seats] == ALL_MOVES]) < crowd.sum():
            return goal  # among walls, who stopped short of the goal would shut the others out
        standing, places = state.plans.last_rows()[crowd, X : Y + 1], places_of(grid, seats)
        offset = (places_of(grid, here) - standing.mean(axis=0)) / standing.std(axis=0).clip(1)
        wanted = places.mean(axis=0) + offset * places.std(axis=0)
        return int(seats[np.square(places - wanted).sum(axis=1).argmin()])

    def seats(self, traffic: Traffic, goal: int) -> Ints:
        """The cells on which it has arrived, nearest to the goal first. Some may be taken."""
        state, grid = self._ground.state, self._grid
        fellows = state.agents["order"] == self.order.id
        # Two large agents keep each other off more cells than they cover.
        wanted = SEATS_PER_AGENT * int(np.square(state.sizes[fellows] + grid.size - 1).sum())
        area = self._inside(self._target) if isinstance(self._target, Area) else None
        most = wanted + SPARE_CELLS
        while True:
            near = self._ground.searcher.flood(grid, [goal], most=most)
            keepers = traffic.keepers(self._slot, near)
            is_free: Bools = (keepers == NOBODY) | traffic.will_leave[keepers]
            is_free &= ~traffic.is_left_home(near)
            fits = np.ones(len(near), np.bool_) if area is None else np.isin(near, area)
            seats = np.flatnonzero(fits & (is_free | fellows[keepers]))
            is_enough = len(seats) >= wanted and is_free[seats].any()
            if is_enough or len(near) < most or (area is not None and fits.sum() == len(area)):
                break
            most *= 4
        free = seats[is_free[seats]]
        within = free[free <= seats[:wanted][-1]] if len(free) else free
        return near[within if len(within) else free[:1]]

    def way_to_a_seat(self, traffic: Traffic, here: int, goal: int) -> list[int] | None:
        """As near to a taken goal as it can get. Empty if it is there, and None with no seat."""
        grid, searcher, seats = self._grid, self._ground.searcher, self.seats(traffic, goal)
        if not len(seats):
            return None
        # In the open it soon settles, since others can go round. By a wall it could shut them out.
        is_in_the_open = grid.moves[here] == ALL_MOVES and here in seats
        searcher.flood(grid, [here], until=[goal])
        far_cells = int(searcher.cost_of(goal)) / STRAIGHT + ROUND_CELLS
        near = traffic.flood(self._slot, here, SHUFFLE_CELLS if is_in_the_open else far_cells)
        if is_in_the_open:  # from a seat by a wall it would look further, and come back this way
            near = near[grid.moves[near] == ALL_MOVES]
        if not (is_near := np.isin(seats, near)).any():
            near = searcher.flood(grid, [here], until=seats)
            return traffic.way_to(near[np.isin(near, seats)][0])
        if seats[best := int(is_near.argmax())] != here:
            return traffic.way_to(seats[best])
        # Who is on a better seat beside it has not settled, and may yet move up.
        beside = searcher.flood(grid, [here], within_cells=1)
        better: list[int] = seats[:best][np.isin(seats[:best], beside)].tolist()
        return [] if is_in_the_open else better[:1]

    def _inside(self, area: Area) -> Ints:
        """The cells that put the whole of its footprint inside."""
        cells = cells_at(self._grid, area.cells)
        inside = cells[self._grid.standable[cells]]
        return np.asarray(inside[np.isin(footprints(self._grid, inside), cells).all(axis=1)])
