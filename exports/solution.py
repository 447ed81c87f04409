"""A MAPF solution as a run, step for step.

It lets agents follow nose to tail and rotate, which the simulation's reservations forbid. So it
never meets the simulation: it becomes a first state that already holds every plan.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from sketchpath.maps.placement import standing_heights
from sketchpath.maps.scenes import LoadedScene
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol import changes, state
from sketchpath.protocol.arrays import Ints, pack_floats, pack_ints
from sketchpath.protocol.codec import pack
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.opening import Opening
from sketchpath.protocol.plans import ARRIVE, X, Y
from sketchpath.protocol.recording import OPENING, Record, RecordingWriter
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.state import Snapshot
from sketchpath.protocol.values import TICKS_PER_SECOND, Agent, Event, Kind, Order

STEP_TICKS = round(TICKS_PER_SECOND / Kind().speed)
MOST_ROUTES = 24  # that can be told apart in the window; with more, only the goals are marked


def solution_run(
    terrain: Terrain, points: Ints, last_tick: int | None
) -> tuple[Snapshot, list[Entry]]:
    """`points` is (x, y) by step and agent. An agent's id is its number, from 0."""
    agents = [Agent(number, (x, y)) for number, (x, y) in enumerate(points[0].tolist())]
    start = LoadedScene(Scene("solution", agents=agents, motion="grid"), terrain).snapshot()
    heights, ids = standing_heights(terrain, "walk", 1), np.arange(len(agents))
    plans = [_plan(points[:, agent], heights) for agent in ids]
    first = 0 if len(plans) <= MOST_ROUTES else -1
    columns = {
        "order": ids + 1,
        "phase": np.full(len(ids), state.FINISHING),
        "home_x": points[-1, :, 0],
        "home_y": points[-1, :, 1],
    }
    start = replace(
        start,
        agents=start.agents | {name: pack_ints(column) for name, column in columns.items()},
        plan_rows=pack_ints(np.concatenate(plans)),
        plan_lengths=pack_ints([len(plan) for plan in plans]),
        orders=[
            Order(n, n, pack_floats(plan[first:, X : Y + 1])) for n, plan in enumerate(plans, 1)
        ],
        last_order=len(plans),
    )
    entries = _arrivals(plans)
    if last_tick is not None and last_tick < entries[-1].tick:
        entries = [entry for entry in entries if entry.tick <= last_tick]
        entries.append(Entry(len(entries) + 1, last_tick))
    return start, entries


def write_recording(start: Snapshot, entries: list[Entry], path: Path) -> None:
    """For the player, which gives the window its pause, steps and scrubber."""
    with write_atomically(path) as file:
        writer = RecordingWriter(file)
        writer.add(Record(OPENING, 0, pack(Opening(start, replace(start, terrain=None), [], b""))))
        for entry in entries:
            writer.add(Record("journal", 0, pack(entry)))
        writer.finish()


def _plan(path: Ints, heights: Ints) -> Ints:
    steps = np.r_[0, np.flatnonzero(np.diff(path, axis=0).any(axis=1)) + 1]
    (x, y), arrive = path[steps].T, steps * STEP_TICKS
    columns = [(arrive - STEP_TICKS).clip(0), arrive, x, y, heights[y, x], np.arange(len(steps))]
    return np.column_stack(columns).astype(np.int32)


def _arrivals(plans: list[Ints]) -> list[Entry]:
    arriving = defaultdict(list)
    for agent, plan in enumerate(plans):
        arriving[int(plan[-1, ARRIVE])].append(agent)
    return [
        Entry(
            sequence,
            tick,
            changes=[changes.Updated("phase", pack_ints(agents), pack_ints([state.IDLE]))],
            events=[Event("arrived", agents)],
        )
        for sequence, (tick, agents) in enumerate(sorted(arriving.items()), 1)
    ]
