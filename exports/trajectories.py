"""A run's history, read from its journal, and written as the files of `--out`."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.exports import journal as journal_file
from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.protocol.changes import Restarted
from sketchpath.protocol.commands import Act, Pose, Propose
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.plans import ARRIVE, DEPART, Z_PER_CELL, X, Z
from sketchpath.protocol.state import Snapshot, State
from sketchpath.protocol.values import TICKS_PER_SECOND, Event, Motion


class RunHistory(State):
    """A state that forgets no step, and no agent."""

    def __init__(self, snapshot: Snapshot, journal: Iterable[Entry] = ()) -> None:
        super().__init__(snapshot)
        for entry in journal:
            self.apply(entry)

    def apply(self, entry: Entry) -> None:
        super().apply(entry)
        if any(isinstance(change, Restarted) for change in entry.changes):
            self.start = self.snapshot()
        else:
            self.journal.append(entry)
        self.events += [(entry.tick, event) for event in entry.events]
        command = entry.submit.command if entry.submit else None
        if entry.refusal and not isinstance(command, Propose | Act | Pose):
            self.events.append((entry.tick, Event("notice", reason=entry.refusal)))

    def tracks(self, motion: Motion | None = None) -> dict[int, Floats]:
        """For each agent, rows of (seconds, x, y, z) of its centre, over its life so far."""
        return {agent: np.concatenate(tracks) for agent, tracks in self.lives(motion).items()}

    def lives(self, motion: Motion | None = None) -> dict[int, list[Floats]]:
        """As `tracks`, with a track for each time that an id was given out."""
        if (motion or self.motion) == "natural":
            from sketchpath.exports.body_tracks import body_lives  # it loads numba

            return body_lives(self.start, self.journal, self.tick)
        living = {agent: [self._track(agent, self.tick)] for agent in self._plans}
        agents = sorted(self._ended.keys() | living.keys())
        return {a: self._ended.get(a, []) + living.get(a, []) for a in agents}

    def _load(self, snapshot: Snapshot) -> None:
        """A restart begins the history anew."""
        super()._load(snapshot)
        self.start, self.journal = snapshot, list[Entry]()
        self.events: list[tuple[int, Event]] = []
        self._plans: dict[int, list[Ints]] = {}
        self._lives: dict[int, tuple[int, int]] = {}  # the tick of birth, and the size
        self._ended: dict[int, list[Floats]] = defaultdict(list)
        self._follow(np.arange(len(self.ids)))

    def _follow(self, slots: Longs) -> None:
        for slot, size in zip(slots, self.sizes[slots].tolist(), strict=True):
            agent = int(self.ids[slot])
            self._plans[agent], self._lives[agent] = [self.plans.of(slot).copy()], (self.tick, size)

    def _add_agents(self, born: Ints) -> None:
        super()._add_agents(born)
        self._follow(self.slots(born[:, 0]))

    def _remove_agents(self, slots: Longs) -> None:
        for agent in self.ids[slots].tolist():
            self._ended[agent].append(self._track(agent, self.tick))
            del self._plans[agent]
        super()._remove_agents(slots)

    def _cut_plans(self, slots: Longs, ends: Longs) -> None:
        for slot, end in zip(slots, ends, strict=True):
            parts, dropped = self._plans[int(self.ids[slot])], int(self.plans.end[slot] - end)
            while dropped:
                last = parts.pop()
                if dropped < len(last):
                    parts.append(last[:-dropped].copy())
                dropped -= min(dropped, len(last))
        super()._cut_plans(slots, ends)

    def _extend_plans(self, slots: Longs, counts: Longs, steps: Ints, aims: ArrayLike) -> None:
        ends = np.cumsum(counts).tolist()
        for agent, count, end in zip(self.ids[slots].tolist(), counts.tolist(), ends, strict=True):
            self._plans[agent].append(steps[end - count : end])
        super()._extend_plans(slots, counts, steps, aims)

    def _track(self, agent: int, end_tick: int) -> Floats:
        plan, (born_tick, size) = np.concatenate(self._plans[agent]), self._lives[agent]
        ticks = plan[:, [DEPART, ARRIVE]].ravel()[1:]
        places = np.repeat(plan[:, X : Z + 1], 2, axis=0)[:-1]
        marks = np.unique(
            np.r_[born_tick, ticks[(ticks > born_tick) & (ticks < end_tick)], end_tick]
        )
        x, y, z = (np.interp(marks, ticks, axis) for axis in places.T)
        middle = (size - 1) / 2
        return np.column_stack([marks / TICKS_PER_SECOND, x + middle, y + middle, z / Z_PER_CELL])


def write_run(history: RunHistory, folder: Path) -> None:
    journal_file.write_journal(
        history.start, history.journal, history.tick, folder / journal_file.NAME
    )
    with write_atomically(folder / "trajectories.csv") as file:
        file.write(b"agent,t,x,y,z\n")
        for agent, track in history.tracks().items():
            rows = (f"{agent},%.3f,%.10g,%.10g,%.10g\n" * len(track)) % tuple(
                (track.round(4) + 0).flat
            )
            file.write(rows.encode())
    with write_atomically(folder / "events.jsonl") as file:
        for tick, event in history.events:
            file.write(json.dumps(_as_json(tick, event)).encode() + b"\n")


def _as_json(tick: int, event: Event) -> dict[str, object]:
    details: dict[str, object] = {"gesture": event.gesture, "reason": event.reason, "at": event.at}
    details |= {"order": event.order, "code": event.code}
    given = {key: value for key, value in details.items() if value}
    return {"t": tick / TICKS_PER_SECOND, "event": event.event, **given, "agents": event.agents}
