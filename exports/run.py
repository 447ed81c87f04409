"""A finished run as the writers see it, and opening one from a folder or a recording."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sketchpath.exports import journal
from sketchpath.exports.progress import progress, tell
from sketchpath.exports.trajectories import RunHistory
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.maps.units import in_metres
from sketchpath.protocol import changes
from sketchpath.protocol._cameras import CameraTrack
from sketchpath.protocol.arrays import Bools, Floats, unpack_ints
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_bytes
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.props import Prop
from sketchpath.protocol.state import Snapshot
from sketchpath.protocol.values import TICKS_PER_SECOND, Kind, Motion

Size = tuple[int, int]


@dataclass(frozen=True)
class ExportSettings:
    """None leaves the choice to the format."""

    cell_metres: float | None = None
    fps: float | None = None
    smooth: bool = False
    until_seconds: float | None = None
    size_pixels: Size | None = None
    speed: float = 1.0
    from_seconds: float = 0.0
    camera: str | CameraTrack | None = None  # the name of one of the run's, or another
    clean: bool = False
    walk: bool = False


@dataclass(frozen=True)
class Life:
    """One agent from its birth to its death or the run's end. An id may have several."""

    agent: int
    kind_name: str
    kind: Kind
    track: Floats  # rows of seconds, and the centre's x, y and z in cells

    @property
    def is_humanoid(self) -> bool:
        return self.kind.body == "humanoid"


class PropLife(NamedTuple):
    prop: Prop
    placed_seconds: float
    gone_seconds: float  # infinite if it is there at the end


class Run:
    def __init__(self, whole: RunHistory, settings: ExportSettings) -> None:
        self.settings, self.history = settings, whole
        if settings.until_seconds is not None:
            tick = round(settings.until_seconds * TICKS_PER_SECOND)
            tick = max(whole.start.tick, min(tick, whole.tick))
            entries = [entry for entry in whole.journal if entry.tick <= tick]
            self.history = history_until(whole.start, entries, tick)
        self.first_seconds = max(self.history.start.tick / TICKS_PER_SECOND, settings.from_seconds)
        self.last_seconds = self.history.tick / TICKS_PER_SECOND
        self.motion: Motion = "natural" if settings.smooth else self.history.motion
        if self.motion == "natural" and settings.until_seconds is None:
            ends = (float(life.track[-1, 0]) for life in self.all_lives)
            self.last_seconds = max([self.last_seconds, *ends])  # once the bodies are at rest
        if self.first_seconds > self.last_seconds:
            raise BadInput(
                f"--from {settings.from_seconds:g}: the run ends at {self.last_seconds:g} s"
            )
        self.history.cameras = whole.cameras
        self.camera = _camera(whole.cameras, settings.camera)
        self.terrain = Terrain.from_data(self.history.terrain)
        units, metres = self.terrain.units, settings.cell_metres
        self.units = units if metres is None else in_metres(units, metres)

    @cached_property
    def all_lives(self) -> list[Life]:
        """In order of id."""
        start, kinds = self.history.start, list(self.history.kinds.items())
        columns = (unpack_ints(start.agents.get(name, b"")) for name in ("id", "kind"))
        births = [np.column_stack(list(columns))]
        for entry in self.history.journal:
            born = (change for change in entry.changes if isinstance(change, changes.Born))
            births += [unpack_ints(change.agents, 5)[:, :2] for change in born]
        numbers = defaultdict(list)
        for agent, kind in np.concatenate(births).tolist():
            numbers[agent].append(kind)
        return [
            Life(agent, kinds[kind][0], kinds[kind][1], _since(self.first_seconds, track))
            for agent, tracks in self.history.lives(self.motion).items()
            for kind, track in zip(numbers[agent], tracks, strict=True)
            if track[-1, 0] >= self.first_seconds
        ]

    @cached_property
    def prop_lives(self) -> list[PropLife]:
        """In order of id. One that is taken away and put back has two."""
        standing = {prop.id: (prop, self.first_seconds) for prop in self.history.start.props}
        lives = []
        for entry in self.history.journal:
            seconds = entry.tick / TICKS_PER_SECOND
            for change in entry.changes:
                if isinstance(change, changes.Furnished):
                    lives += [PropLife(*standing.pop(key), seconds) for key in change.removed]
                    standing.update((prop.id, (prop, seconds)) for prop in change.placed)
        lives += [PropLife(*rest, math.inf) for rest in standing.values()]
        lives = [life for life in lives if life.gone_seconds >= self.first_seconds]
        return sorted(lives, key=lambda life: life.prop.id)

    def lives(self, job: str) -> Iterator[Life]:
        return progress(self.all_lives, len(self.all_lives), job)

    def fenced(self) -> Bools:
        """The cells under the fences that stand at the end."""
        cells = np.zeros(self.terrain.surface.shape, np.bool_)
        for fence in self.history.fences.values():
            x, y = unpack_ints(fence.cells, 2).T
            cells[y, x] = True
        return cells

    def edited_terrain(self, closed: int = Surface.ROCK) -> Terrain:
        """With the cells that the run closed and opened."""
        surface = self.terrain.surface.copy()
        for (x, y), is_closed in self.history.edits.items():
            if is_closed == self.terrain.walkable[y, x]:
                surface[y, x] = closed if is_closed else Surface.ROAD
        return Terrain(surface, self.terrain.heights, self.terrain.water_level, self.units)


def _camera(tracks: list[CameraTrack], wanted: str | CameraTrack | None) -> CameraTrack | None:
    if not isinstance(wanted, str):
        return wanted
    if wanted not in (named := {track.name: track for track in tracks}):
        others = f"it has {', '.join(named)}" if named else "its scene has no cameras"
        raise BadInput(f"--camera {wanted}: the run has no such camera; {others}")
    return named[wanted]


def _since(seconds: float, track: Floats) -> Floats:
    if track[0, 0] >= seconds:
        return track
    first = [np.interp(seconds, track[:, 0], column) for column in track.T]
    return np.vstack([first, track[track[:, 0] > seconds]])


def history_until(start: Snapshot, entries: list[Entry], tick: int) -> RunHistory:
    history = RunHistory(start, entries)
    history.tick = max(history.tick, tick)
    return history


def open_history(source: Path, damaged_at: list[int] | None = None) -> RunHistory:
    """`source` is a folder that `--out` wrote, or a recording. Its damage goes in `damaged_at`."""
    if source.is_dir():
        if not (source / journal.NAME).exists():
            raise BadInput(f"{source}: has no {journal.NAME}; give a folder that `run --out` wrote")
        source /= journal.NAME
    head = read_bytes(source, len(journal.SIGNATURE))
    if head == journal.SIGNATURE:
        kept = journal.read_journal(source)
        return history_until(kept.start, kept.entries, kept.last_tick)
    if not head.startswith(b"\x89MCAP"):
        raise BadInput(f"{source}: is neither a folder that `run --out` wrote nor a recording")
    from sketchpath.protocol.recording import journal_of, read_run

    recorded = read_run(source)
    if damaged_at is not None:
        damaged_at += recorded.damaged_at
    try:
        history = RunHistory(*journal_of(recorded.stretches[0]))
    except (ValueError, LookupError, AssertionError) as error:
        raise BadInput(f"{source}: its journal does not fit its scene: {error!r}") from None
    if recorded.damaged_at or recorded.is_torn or any(gap.lost_entries for gap in recorded.gaps):
        flaw = "damaged" if recorded.damaged_at else "not whole"
        first, last = (each.tick / TICKS_PER_SECOND for each in (history.start, history))
        tell(f"{source} is {flaw}; it is good {f'from {first:g} s ' * bool(first)}up to {last:g} s")
    return history
