"""The debug view: who holds which cells, how the last stroke was treated, and the services."""

from collections.abc import Sequence

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats, Ints
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.art import palette
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.common.strokes.painting import footprints
from sketchpath.services.viewer.render.polylines import on_ground
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.layers import Layer, Sprite, polyline
from sketchpath.services.viewer.ui.vitals import Vitals
from sketchpath.services.viewer.ui.widgets import Table

OCCUPIED, RESERVED = palette.PANEL, palette.KINDS[2]
Stage = tuple[str, Floats]


def held_cells(state: State, tick: int) -> Ints:
    """The cells that each agent's step or rest at this tick is entered under."""
    plans = state.plans
    current = plans.current(tick)
    step, before = plans.rows[current], plans.rows[np.maximum(current - 1, plans.first)]
    target, source = step[:, X : Y + 1], before[:, X : Y + 1]
    elapsed, length = tick - step[:, DEPART], step[:, ARRIVE] - step[:, DEPART]
    diagonal = (target != source).all(axis=1) & (elapsed < length)
    holds = (
        (target, np.ones(len(target), np.bool_)),
        (source, elapsed < length),
        (np.column_stack([source[:, 0], target[:, 1]]), diagonal),
        (np.column_stack([target[:, 0], source[:, 1]]), diagonal),
    )
    return np.concatenate([footprints(cells[held], state.sizes[held]) for cells, held in holds])


def squares(terrain: Terrain, cells: Ints, half_width: float, colour: palette.Colour) -> Floats:
    """Cells as the renderer's accents."""
    look = np.tile((half_width, *palette.unit(colour), 0.8), (len(cells), 1))
    return np.column_stack([cells, terrain.top[cells[:, 1], cells[:, 0]], look])


def debug_cells(session: Session) -> list[Floats]:
    settings, tick, found = session.settings, int(session.ticks), []
    ahead = round(settings.reserved_ahead_seconds * TICKS_PER_SECOND)
    if settings.shows("occupied"):
        found.append(squares(session.rig.terrain, held_cells(session.state, tick), 0.47, OCCUPIED))
    if settings.shows("reserved"):
        cells = held_cells(session.state, tick + ahead)
        found.append(squares(session.rig.terrain, cells, 0.36, RESERVED))
    return found


def stage_lines(session: Session, stages: Sequence[Stage], scale: float) -> list[Layer]:
    """Each later stage is thinner, so that all show where they agree."""
    if not session.settings.shows("stages"):
        return []
    lines: list[Layer] = []
    for index, (_, points) in enumerate(stages):
        pixels = to_pixels(session.rig.camera, on_ground(session.rig.terrain, points))
        lines.append(polyline(pixels, (1.5 * (len(stages) - index) - 0.5) * scale, _colour(index)))
    return lines


def debug_table(session: Session, vitals: Vitals, stages: Sequence[Stage], scale: float) -> Sprite:
    settings = session.settings
    rows: list[tuple[palette.Colour | None, tuple[str, ...]]] = [
        (None, ("service", "health", "latency"))
    ]
    for role in vitals.roles():
        status, seconds = vitals.status(role, session.now), vitals.latency_seconds.get(role)
        colour = palette.AREA if status == "ready" else palette.TROUBLE
        rows.append(
            (colour, (role, status, "-" if seconds is None else f"{seconds * 1000:.0f} ms"))
        )
    rows += [(None, ("shown", "", "")), (palette.FENCE, ("fenced", "hatched", ""))]
    if settings.shows("occupied"):
        rows.append((OCCUPIED, ("occupied", "now", "")))
    if settings.shows("reserved"):
        rows.append((RESERVED, ("reserved", f"in {settings.reserved_ahead_seconds:g} s", "")))
    for index, (name, points) in enumerate(stages if settings.shows("stages") else ()):
        rows.append((_colour(index), (name, f"{len(points):,} points", "")))
    return Sprite(Table(tuple(rows)), 10 * scale, 50 * scale, scale)


def _colour(stage: int) -> palette.Colour:
    return palette.STAGES[stage % len(palette.STAGES)]
