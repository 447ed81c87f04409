"""Some agents, and what they need of their places."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from sketchpath.protocol._targets import Places, target_of
from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.protocol.plans import X, Y
from sketchpath.protocol.state import UNPLANNED
from sketchpath.protocol.values import INSIDE, OUTLINE
from sketchpath.services.common.strokes.viability import make_viable
from sketchpath.services.common.world.grid import OPEN, cells_at
from sketchpath.services.common.world.ground import NO_PART, Ground
from sketchpath.services.formation.assignment import NO_WISH, assign
from sketchpath.services.formation.room import Room

USUAL_PERCENTILE = 75
WISHES = {None: NO_WISH, "outline": OUTLINE, "inside": INSIDE}


class Troop:
    def __init__(self, ground: Ground, slots: Longs, tick: float) -> None:
        self.state, self.slots, self.tick = ground.state, slots, tick
        self._ground = ground
        self.ids: Ints = self.state.ids[slots]
        self.sizes = self.state.sizes[slots]
        # Places are laid out for the size of most. A few larger ones have the others make room.
        self.pitch = int(np.percentile(self.sizes, USUAL_PERCENTILE, method="lower"))

    @cached_property
    def cells(self) -> Longs:
        """The (x, y) where each could stop."""
        plans = self.state.plans
        return plans.rows[plans.current(self.tick)[self.slots], X : Y + 1].astype(np.int64)

    @cached_property
    def room(self) -> Room:
        """The open ground that most of them can reach, less what others rest on or will."""
        state, kinds = self.state, list(self.state.kinds.values())
        ours = {kinds[number].moves for number in np.unique(state.agents["kind"][self.slots])}
        moves = min(ours, key=("walk", "swim", "fly").index)
        free = self._ground.conditions(moves) == OPEN
        parts = ndimage.label(free)[0]
        if (votes := np.bincount(parts[self.cells[:, 1], self.cells[:, 0]])[1:]).any():
            free = parts == votes.argmax() + 1
        aloft = np.array([kind.moves == "fly" for kind in kinds])[state.agents["kind"]]
        others = (aloft == (moves == "fly")) & ~np.isin(state.ids, self.ids)
        resting = others & (state.agents["phase"] != UNPLANNED)
        for dx, dy in np.ndindex(state.sizes.max(), state.sizes.max()):
            x, y = state.homes()[resting & (state.sizes > max(dx, dy))].T
            free[y + dy, x + dx] = False
        for order in state.orders.values():
            if isinstance(target := target_of(order), Places):
                table = target.table
                _, x, y, _ = table[np.isin(table[:, 0], state.ids[others & ~resting])].T
                free[y, x] = False
        return Room(free)

    def can_reach(self, point: Floats) -> bool:
        """Whether any of them could end a route there, as the planner judges it."""
        if self.room.holds(point[None])[0]:
            return True
        ground, numbers = self._ground, self.state.agents["kind"][self.slots]
        for number, kind in enumerate(self.state.kinds.values()):
            if len(ours := self.cells[numbers == number]):
                parts = np.unique(ground.parts(kind)[cells_at(ground.grid(kind), ours)])
                for part in parts[parts != NO_PART].tolist():
                    if make_viable(ground, kind, part, point[None]).reaches_end:
                        return True
        return False

    def choose(self, positions: Floats | Longs, cells: Longs, roles: Longs) -> Longs:
        """Each one's place, were they at these positions."""
        wishes = np.array([WISHES[kind.role] for kind in self.state.kinds.values()])
        ours = wishes[self.state.agents["kind"][self.slots]]
        return assign(positions.astype(np.float64), cells.astype(np.float64), ours, roles)
