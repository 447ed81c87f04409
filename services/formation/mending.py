"""Keeping a formation whole: when agents die, leave or join, or the ground closes under it."""

import numpy as np
import shapely
from msgspec.structs import replace
from scipy.spatial import KDTree

from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs, pack_ints
from sketchpath.protocol.state import IDLE, STUCK, State
from sketchpath.protocol.values import OUTLINE
from sketchpath.services.common.world.marching import turned
from sketchpath.services.formation.document import ROLE, Formation, X, Y, table_of
from sketchpath.services.formation.places import PlaceLayout
from sketchpath.services.formation.room import Room
from sketchpath.services.formation.templates import listed, rotated
from sketchpath.services.formation.troop import Troop

WITHIN_CELLS = 1.0  # of a line or a place, an agent stands in the formation
# An agent that is this share of the spacing from its new place stays where it is.
OUTLINE_SLACK, INSIDE_SLACK = 0.3, 0.45
DENSE_SPACING = 2.2  # in a filled shape this close, one cell off does not show
ON_LINE_CELLS = 0.8


def standing_in(formation: Formation, state: State, candidates: Bools) -> Bools:
    """Which of the candidates have their homes in the formation."""
    table, centre, found = formation.table, np.array(formation.centre), candidates.copy()
    cells, homes = centre + turned(table[:, X : Y + 1], formation.turn), state.homes()
    found &= ((homes >= cells.min(axis=0) - 1) & (homes <= cells.max(axis=0) + 1)).all(axis=1)
    if found.any():
        figure = formation.figure(centre, formation.turn, formation.scale_for(len(table)))
        points = shapely.points(homes[found])
        within = shapely.dwithin(figure.ink, points, WITHIN_CELLS)
        within |= KDTree(cells).query(homes[found])[0] <= WITHIN_CELLS
        if formation.behind is None:
            within |= shapely.contains(figure.inside, points)
        found[found] = within
    return found


def with_bystanders(formation: Formation, troop: Troop) -> Formation:
    ids = troop.state.ids
    others = ~np.isin(ids, troop.ids)
    former = np.isin(ids, formation.bystanders) | standing_in(formation, troop.state, others)
    return replace(formation, bystanders=ids[others & former].tolist())


def still_coming(state: State) -> Bools:
    """The agents of every order that some are still carrying out."""
    orders, phase = state.agents["order"], state.agents["phase"]
    return np.isin(orders, orders[(phase != IDLE) & (phase != STUCK)])


def closed_up(formation: Formation, troop: Troop, positions: Longs) -> tuple[Formation, bool]:
    """Laid out anew on the ground, for agents at these positions. Also says if it is cramped."""
    centre, turn = np.array(formation.centre), formation.turn
    layout = formation.lay_out(len(positions), troop.room, centre, turn, troop.pitch)
    cells, roles = _with_few_moves(layout, troop, positions, troop.room)
    behind = formation.behind and listed([rotated(np.array([formation.behind]), turn)])[0][0]
    lines = formation.figure(np.zeros(2), turn, 1.0).lines
    mended = replace(
        formation,
        lines=[[(x, y) for x, y in line.round(3).tolist()] for line in lines],
        ranks=pack_ints(table_of(troop.ids, cells - centre.astype(np.int64), roles)),
        spacing=layout.spacing,
        turn=0.0,
        behind=behind,
        front=None if formation.front is None else formation.front + turn,
    )
    return mended, layout.is_cramped


def closed_up_on_the_march(formation: Formation, troop: Troop, offsets: Longs) -> Formation:
    """The same on open ground, for agents at these offsets from its centre."""
    reach = np.abs(formation.table[:, X : Y + 1]).max() * len(offsets) / len(formation.table)
    middle = np.full(2, int(min(2 * reach + 2 * np.sqrt(len(offsets)) * troop.pitch + 8, 4096)))
    room = Room(np.ones(2 * middle, np.bool_))
    layout = formation.lay_out(len(offsets), room, middle.astype(np.float64), 0.0, troop.pitch)
    cells, roles = _with_few_moves(layout, troop, offsets + middle, room)
    ranks = pack_ints(table_of(troop.ids, cells - middle, roles))
    return replace(formation, ranks=ranks, spacing=layout.spacing)


def rows_of(table: Ints, agents: Ints) -> tuple[Bools, Ints]:
    """Which of the agents the table has, and their rows."""
    table = table[np.argsort(table[:, 0], kind="stable")]
    known = np.isin(agents, table[:, 0])
    return known, table[np.searchsorted(table[:, 0], agents[known])]


def roles_of(formation: Formation) -> Longs:
    return formation.table[:, ROLE].astype(np.int64)


def _with_few_moves(
    layout: PlaceLayout, troop: Troop, positions: Longs, room: Room
) -> tuple[Longs, Longs]:
    chosen = troop.choose(positions, layout.cells, layout.roles)
    cells, roles = layout.cells[chosen], layout.roles[chosen]
    on_outline = roles == OUTLINE
    slack: Floats = layout.spacing * np.where(on_outline, OUTLINE_SLACK, INSIDE_SLACK)
    if not on_outline.all() and layout.spacing <= DENSE_SPACING:
        slack = slack.clip(1.0)
    ink = shapely.MultiLineString(layout.lines)
    shapely.prepare(ink)
    stays = (np.hypot(*(cells - positions).T) <= slack) & room.holds(positions) & (troop.pitch == 1)
    stays &= shapely.dwithin(ink, shapely.points(positions), ON_LINE_CELLS) == on_outline
    stays |= (cells == positions).all(axis=1)
    order = np.argsort(~stays, kind="stable")
    cells[order] = room.seat(np.where(stays[:, None], positions, cells)[order], troop.sizes[order])
    return cells, roles
