"""Where many ways from all sides would meet at one spot and time, each bends to its right.

They then pass that spot on a ring that has room for them all. A short window of planning would
see the crowd only when it is too late to go round it.
"""

import numpy as np
from numpy.typing import NDArray

from sketchpath.protocol.arrays import Bools, Longs
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.world.grid import Grid, places_of
from sketchpath.services.common.world.grid_search import STRAIGHT
from sketchpath.services.planner.guides.rows import LEFT, cells_of
from sketchpath.services.planner.guides.tracing import trace
from sketchpath.services.planner.joint.travellers import GOAL, KEPT_ABOVE, PACE, Travellers
from sketchpath.services.planner.proposal import WORK_PER_CALL, ProposalBuilder

FEWEST_WAYS, MOST_WAYS = 6, 512
MOMENTS, TILE_CELLS, MEAN_SHIFTS = 48, 4, 3
MEETING_CELLS = 4.0  # from the spot, when the crowd is there
MOST_AGREEMENT = 0.6  # of their headings; those who go one way, or two, need no ring
SPACING_CELLS = 1.6  # between those on the ring
WIDEST_BEND = 0.6  # of the way before or after the spot
OPEN_SHARE, LONGEST_DETOUR = 0.85, 1.2  # of the ground within the ring; of the bend itself
MOST_RINGS = 4


def bend_round_meetings(draft: ProposalBuilder, travellers: Travellers, slots: Longs) -> None:
    """These have one shape, and have just been given their goals."""
    if not FEWEST_WAYS <= len(slots) <= MOST_WAYS:
        return
    grid, table = draft.grid(int(slots[0])), travellers.table
    starts, goals = (
        places_of(grid, cells) @ (1, 1j) for cells in (draft.cells[slots], table[slots, GOAL])
    )
    durations = np.maximum(abs(goals - starts) * table[slots, PACE], 1)
    shares = np.linspace(0, durations.max(), MOMENTS)[:, None] / durations
    tracks = np.where((shares < 1) & (goals != starts), starts + (goals - starts) * shares, np.nan)
    draft.spend(WORK_PER_CALL + tracks.size // 8)
    for _ in range(MOST_RINGS):
        spot, meets = _busiest(tracks, grid.size)
        headings = np.exp(1j * np.angle(goals - starts)[meets])
        if len(headings) < FEWEST_WAYS:
            return
        tracks[:, meets] = np.nan
        radius = len(headings) * (SPACING_CELLS + grid.size - 1) / (2 * np.pi)
        agreement = max(abs(headings.mean()), abs((headings**2).mean()))
        if agreement <= MOST_AGREEMENT and _is_open(grid, spot, radius):
            for slot, start, goal in zip(slots[meets], starts[meets], goals[meets], strict=True):
                _bend(draft, travellers, int(slot), start, goal, spot, radius)


def _busiest(tracks: NDArray[np.complex128], size: int) -> tuple[complex, Bools]:
    """The spot where most are at one moment, and who is near it then. NaN is nowhere."""
    moments, agents = np.nonzero(~np.isnan(tracks))
    if not len(moments):
        return 0j, np.zeros(tracks.shape[1], np.bool_)
    tiles = tracks[moments, agents] / (TILE_CELLS * size)
    keys = (moments << 40) + (tiles.real.astype(np.int64) << 20) + tiles.imag.astype(np.int64)
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    moment, agent = (each[firsts[counts.argmax()]] for each in (moments, agents))
    spot, meets = tracks[moment, agent], np.zeros(tracks.shape[1], np.bool_)
    for _ in range(MEAN_SHIFTS):
        meets = (abs(tracks[max(moment - 1, 0) : moment + 2] - spot) <= MEETING_CELLS * size).any(0)
        if not meets.any():
            break
        spreads = np.nan_to_num(tracks[:, meets].var(axis=1), nan=np.inf)
        moment, spot = spreads.argmin(), tracks[spreads.argmin(), meets].mean()
    return spot, meets


def _is_open(grid: Grid, spot: complex, radius: float) -> bool:
    x, y, reach = round(spot.real), round(spot.imag), int(radius) + 1
    near = np.s_[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
    return bool(grid.standable.reshape(-1, grid.width)[near].mean() >= OPEN_SHARE)


def _bend(
    draft: ProposalBuilder,
    travellers: Travellers,
    slot: int,
    start: complex,
    goal: complex,
    spot: complex,
    radius: float,
) -> None:
    grid, length = draft.grid(slot), abs(goal - start)
    seen = (spot - start) * length / (goal - start)  # along its way, and to the right of it
    room = WIDEST_BEND * min(seen.real, length - seen.real)
    if (offset := min(seen.imag + radius, room)) < 1:
        return
    along = np.linspace(0, length, 2 * int(length) + 2)
    aside = offset * np.sin(np.interp(along, (0, seen.real, length), (0, np.pi / 2, np.pi)))
    curve = start + (along + 1j * aside) * (goal - start) / length
    points, guide = np.column_stack([curve.real, curve.imag]), draft.workspace.guide
    passed = np.full(len(points), draft.progress[slot], np.int32)
    guide = guide[: max(trace(grid, draft.finder, points, passed, 1, guide), 0)]
    draft.spend(WORK_PER_CALL + len(guide))
    if not len(guide) or cells_of(grid, guide)[-1] != travellers.table[slot, GOAL]:
        return
    if guide[0, LEFT] <= LONGEST_DETOUR * STRAIGHT * arc_lengths(points)[-1]:
        travellers.set_guide(slot, guide)
        travellers.table[slot, KEPT_ABOVE] = max(STRAIGHT * (length - seen.real - radius), 1)
