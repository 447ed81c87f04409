"""A run from above: its tracks, and a heat map of waiting."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from sketchpath.exports import tracks
from sketchpath.exports.run import Run
from sketchpath.maps.picture import paint_map
from sketchpath.maps.terrain import Surface
from sketchpath.protocol import changes
from sketchpath.protocol.arrays import Floats, unpack_ints
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.state import FINISHING, UNPLANNED
from sketchpath.protocol.values import TICKS_PER_SECOND

UNDER_ORDERS = (UNPLANNED, FINISHING)


def write_tracks(run: Run, path: Path) -> None:
    walks = {number: life.track for number, life in enumerate(run.lives("Drawing tracks"))}
    terrain = run.edited_terrain()
    terrain.surface[run.fenced()] = Surface.WALL
    tracks.write_track_picture(terrain, walks, path)


def write_heat_map(run: Run, path: Path) -> None:
    terrain, waited = run.edited_terrain(), waiting_seconds(run)
    terrain.surface[run.fenced()] = Surface.WALL
    part, corner = tracks.part_used(terrain, [life.track for life in run.all_lives])
    scale, (left, top) = tracks.pixels_per_cell(part), corner.astype(int)
    picture = ImageEnhance.Color(paint_map(part, scale)).enhance(0.15)
    shown, most = waited[top : top + part.height, left : left + part.width], float(waited.max())
    shades = np.rint(shown / (most or 1) * (tracks.SHADES - 1)).astype(np.intp)
    heat, mask = (
        Image.fromarray(cells).resize(picture.size, Image.Resampling.NEAREST)
        for cells in (np.array(tracks.COLOURS, np.uint8)[shades], shown > 0)
    )
    picture.paste(heat, mask=mask)
    words = f"Waiting by cell, {waited.sum():,.1f} s in all" if most else "Nobody waited"
    with write_atomically(path) as file:
        tracks.with_caption(picture, words, ("0 s", f"{most:,.1f} s")).save(file, "PNG")


def waiting_seconds(run: Run) -> Floats:
    """By cell: the time that agents under an order stood there before they went on."""
    waited, spells = np.zeros(run.terrain.surface.shape), _spells_under_orders(run)
    for life in run.all_lives:
        track = life.track
        moves = np.diff(track[:, 1:3], axis=0).any(axis=1)
        departures, rests_since = track[:-1][moves], np.r_[track[0, 0], track[1:, 0][moves]][:-1]
        x, y = np.rint(departures[:, 1:3]).astype(np.intp).T
        for began, ended in spells[life.agent]:
            seconds = (departures[:, 0] - rests_since.clip(began)).clip(0)
            np.add.at(waited, (y, x), seconds * (departures[:, 0] < ended))
    return waited


def _spells_under_orders(run: Run) -> dict[int, list[list[float]]]:
    """For each agent, pairs of seconds."""
    spells: dict[int, list[list[float]]] = defaultdict(list)
    start = run.history.start.agents
    updates = [(run.first_seconds, start.get("id", b""), start.get("phase", b""))]
    for entry in run.history.journal:
        for change in entry.changes:
            if isinstance(change, changes.Updated) and change.column == "phase":
                updates.append((entry.tick / TICKS_PER_SECOND, change.agents, change.values))
    for seconds, agents, phases in updates:
        ids = unpack_ints(agents)
        busy = np.broadcast_to(np.isin(unpack_ints(phases), UNDER_ORDERS), ids.shape)
        for agent, is_busy in zip(ids.tolist(), busy.tolist(), strict=True):
            was_busy = bool(spells[agent]) and spells[agent][-1][1] == np.inf
            if is_busy and not was_busy:
                spells[agent].append([seconds, np.inf])
            elif was_busy and not is_busy:
                spells[agent][-1][1] = seconds
    return spells
