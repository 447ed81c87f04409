"""Humanoids near props: a step there begins only if its poses have been accepted.

Poses follow plans, and may come late or never. So a plan is cut before its first step without
them, at the last tick at which a cut can still remove that step. A slow or dead `avatar` service
causes a wait, never a touch.
"""

import bisect

import numpy as np

from sketchpath.protocol import changes, commands
from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs, pack_ints, unpack_ints
from sketchpath.protocol.keyframes import NO_KEYS, TICK, joined, unpack_keys
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y, spread
from sketchpath.protocol.state import tracks_of
from sketchpath.protocol.values import TICKS_PER_SECOND, Event
from sketchpath.services.common.humanoid.contact import NO_POSE
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation import terrain_changes
from sketchpath.services.simulation.cutting import pinned_rows
from sketchpath.services.simulation.transaction import Refused, Transaction

PATIENCE_TICKS = TICKS_PER_SECOND // 2  # one whose poses came too late stands this long
LONGEST_HOLD_TICKS = 10 * TICKS_PER_SECOND


def deadlines(world: WorldState) -> list[int]:
    """The tick, if any, at which a plan must next be cut for want of poses."""
    slots, rows = _unposed(world)
    if not len(slots):
        return []

    def is_last_chance(tick: int) -> bool:
        return bool((pinned_rows(world, tick + 1)[slots] >= rows).any())

    ticks = range(world.tick, int(world.plans.rows[rows, DEPART].min()))
    return [world.tick + bisect.bisect_left(ticks, True, key=is_last_chance)]


def stop_the_unposed(transaction: Transaction) -> None:
    world = transaction.world
    slots, rows = _unposed(world)
    if len(slots) and (due := pinned_rows(world, world.tick + 1)[slots] >= rows).any():
        _hold(transaction, slots[due], rows[due], np.full(due.sum(), PATIENCE_TICKS))


def accept(transaction: Transaction, pose: commands.Pose) -> None:
    world = transaction.world
    tracks, closed = _checked_tracks(pose), _checked_moves(world, pose.closed)
    barred, held = unpack_ints(pose.barred, 3), unpack_ints(pose.held, 4)
    # Cuts change revisions, so everything is matched to the plans first.
    barred_slots, barred_rows, _ = _steps_named(world, barred)
    held_slots, held_rows, found = _steps_named(world, held)
    heads = unpack_ints(pose.tracks, 3)
    slots = world.slots(heads[_is_current(world, heads), 0])
    pinned = pinned_rows(world, world.tick)
    if fitting := [s for s in slots if _fits(world, s, tracks[int(world.ids[s])], pinned[s])]:
        transaction.add(changes.Posed(pack_ints(world.ids[fitting])))
    moves = np.hstack([world.plans.rows[barred_rows - back, X : Y + 1] for back in (1, 0)])
    is_steered = np.isin(world.ids[barred_slots], list(world.steered))
    _halt(transaction, barred_slots[is_steered], barred_rows[is_steered])
    _hold(transaction, held_slots, held_rows, held[found, 3].clip(0, LONGEST_HOLD_TICKS))
    _bar(transaction, moves[~is_steered], closed)
    for report in pose.reports:
        if report.event in ("rerouted", "notice"):
            transaction.report(report)


def _checked_tracks(pose: commands.Pose) -> dict[int, Floats]:
    counts, tracks = unpack_ints(pose.tracks, 3)[:, 2], tracks_of(pose)
    if (counts < 1).any() or counts.sum() != len(unpack_keys(pose.keys)):
        raise Refused("the tracks' counts do not match the key frames")
    if len(tracks) < len(counts) or any((np.diff(k[:, TICK]) <= 0).any() for k in tracks.values()):
        raise Refused("an agent has two tracks, or key frames out of order")
    return tracks


def _checked_moves(world: WorldState, packed: bytes) -> Ints:
    moves, size = unpack_ints(packed, 4), (world.terrain.width, world.terrain.height) * 2
    lengths = np.abs(moves[:, 2:] - moves[:, :2]).max(axis=1)
    if ((moves < 0) | (moves >= size)).any() or (lengths != 1).any():
        raise Refused("a closed move is not between neighbouring cells of the map")
    return moves


def _is_current(world: WorldState, heads: Ints) -> Longs:
    """Those rows of (agent, revision, ...) that are about a humanoid's present plan."""
    rows = np.flatnonzero(np.isin(heads[:, 0], world.ids[world.humanoids]))
    return rows.compress(world.agents["revision"][world.slots(heads[rows, 0])] == heads[rows, 1])


def _steps_named(world: WorldState, heads: Ints) -> tuple[Longs, Longs, Longs]:
    """For rows of (agent, revision, departure): slots, pool rows, and which of them were found."""
    found = _is_current(world, heads)
    slots, ticks = world.slots(heads[found, 0]), np.zeros(len(world.ids), np.int64)
    ticks[slots] = heads[found, 2]
    rows = world.plans.current(ticks)[slots]
    is_step = (rows > world.plans.first[slots]) & (
        world.plans.rows[rows, DEPART] == heads[found, 2]
    )
    return slots[is_step], rows[is_step], found[is_step]


def _fits(world: WorldState, slot: int, track: Floats, pinned: int) -> bool:
    """A track may not take the poses from a step that can no longer be cut."""
    plan = world.plans.rows[world.plans.first[slot] : pinned + 1]
    steps = plan[1:][_are_near(world, plan[:-1], plan[1:]) & (plan[1:, ARRIVE] > world.tick)]
    keys = joined(world.poses.get(int(world.ids[slot]), NO_KEYS), track, forget_tick=0)
    return bool(np.isin(steps[:, [DEPART, ARRIVE]], keys[:, TICK]).all())


def _are_near(world: WorldState, sources: Ints, targets: Ints) -> Bools:
    near = world.ground.near_props().reshape(-1, world.terrain.width)
    return np.asarray(near[sources[:, Y], sources[:, X]] | near[targets[:, Y], targets[:, X]])


def _unposed(world: WorldState) -> tuple[Longs, Longs]:
    """The slots and pool rows of humanoids' first steps that need poses and have none."""
    if not world.ground.needs_poses():
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    plans, humanoids = world.plans, world.humanoids
    upcoming = pinned_rows(world, world.tick)[humanoids] + 1
    rows = spread(upcoming, plans.end[humanoids])
    slots = np.repeat(humanoids, plans.end[humanoids] - upcoming)
    near = _are_near(world, plans.rows[rows - 1], plans.rows[rows])
    rows, slots = rows[near], slots[near]
    # Agent and tick in one number, so that one search serves everyone.
    posed = [agent << 32 | keys[:, TICK].astype(np.int64) for agent, keys in world.poses.items()]
    wanted = world.ids[slots, None].astype(np.int64) << 32 | plans.rows[rows, DEPART : ARRIVE + 1]
    missing = ~np.isin(wanted, np.concatenate([np.zeros(0, np.int64), *posed])).all(axis=1)
    slots, first = np.unique(slots[missing], return_index=True)
    return slots, rows[missing][first]


def _hold(transaction: Transaction, slots: Longs, rows: Longs, ticks: Ints) -> None:
    """Cut before these steps, and have the agents stand for so long where that leaves them."""
    world = transaction.world
    transaction.cut(slots, rows - 1)
    resting = world.plans.last_rows()[slots, ARRIVE].clip(world.tick)
    transaction.update("earliest", slots, resting + ticks)


def _halt(transaction: Transaction, slots: Longs, rows: Longs) -> None:
    """Those who are steered walk up to these steps and stay. They need no way round, so the move
    is not barred: a user who wedges one humanoid does not shut the others out.
    """
    world = transaction.world
    places = world.plans.rows[rows, X : Y + 1].tolist()
    transaction.cut(slots, rows - 1)
    transaction.make_home(slots)
    for agent, (x, y) in zip(world.ids[slots].tolist(), places, strict=True):
        transaction.report(Event("notice", [agent], reason=NO_POSE.format(x, y), at=(x, y)))


def _bar(transaction: Transaction, moves: Ints, closed: Ints) -> None:
    known = {*map(tuple, transaction.world.barred.tolist())}
    if new := sorted({*map(tuple, np.vstack([moves, closed]).tolist())} - known):
        transaction.add(changes.Barred(pack_ints(new)))
        where = (moves if len(moves) else closed)[:, 2:]
        terrain_changes.cut_illegal_plans(transaction, where, NO_POSE)
