"""Handing a knot of agents to the jam solver, and timing the moves that it finds."""

from collections.abc import Callable, Mapping

import numpy as np

from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.services.common.world.grid import Grid, cells_at, footprints, places_of
from sketchpath.services.planner.jam.moves import order_of_moves
from sketchpath.services.planner.proposal import ProposalBuilder

MARGINS_CELLS = (6, 16, 48)
MOST_AGENTS = 600
BUDGET_AGENT_STEPS = 300_000


def untangle(
    draft: ProposalBuilder,
    grid: Grid,
    targets: Mapping[int, Ints],
    outcome_for: Callable[[int], int],
    margins: tuple[int, ...] = MARGINS_CELLS,
    around: Ints | None = None,
) -> bool:
    """Bring each of these slots to one of its cells, moving whoever is near as needed.

    Only agents of one cell take part; larger ones are walls here. It tries a small window first.
    Given cells to keep the window `around`, it passes over targets that lie outside.
    """
    wanted = np.concatenate([draft.cells[list(targets)], *targets.values()])
    wanted = wanted if around is None else around
    places, table = places_of(grid, wanted), grid.standable.reshape(-1, grid.width)
    tried = None
    for margin in margins:
        low = np.maximum(places.min(axis=0) - margin, 0)
        high = np.minimum(places.max(axis=0) + margin + 1, table.shape[::-1])
        if tried == (tried := (*low, *high)):
            break
        free, slots = _window(draft, grid, low, high)
        if len(slots) > MOST_AGENTS or (around is None and not set(targets) <= set(slots)):
            break
        goals = [
            places_of(grid, targets[slot]) - low if slot in targets else None for slot in slots
        ]
        if around is not None:
            goals = [
                g if g is not None and ((g >= 0) & (g < high - low)).all() else None for g in goals
            ]
        starts = (places_of(grid, draft.cells[slots]) - low).astype(np.int32)
        goals = [None if goal is None else goal.astype(np.int32) for goal in goals]
        moves = order_of_moves(free, starts, goals, int(wanted[0]), BUDGET_AGENT_STEPS)
        draft.spend(BUDGET_AGENT_STEPS // (4 if moves is None else 100))
        if moves is not None:
            for index, cell in zip(moves[:, 0], cells_at(grid, moves[:, 1:] + low), strict=True):
                slot = slots[index]
                draft.walk(slot, np.array([cell]), outcome_for(slot))
            return True
    return False


def _window(draft: ProposalBuilder, grid: Grid, low: Ints, high: Ints) -> tuple[Bools, list[int]]:
    """The ground that agents can use in the window, and the slots of those who can move on it."""
    y, x = np.mgrid[low[1] : high[1], low[0] : high[0]]
    cells = y * grid.width + x
    free, keepers = grid.standable[cells], draft.keepers(grid, cells)
    slots = []
    for slot in np.unique(keepers[keepers >= 0]).tolist():
        if draft.grid(slot) is grid and grid.standable[draft.cells[slot]]:
            slots.append(slot)
        else:
            free &= ~np.isin(cells, footprints(draft.grid(slot), draft.cells[slot]))
    return free, slots
