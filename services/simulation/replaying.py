"""Going back in time: to zero, or to a moment of a revised shot. Later commands are given again."""

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol import changes, commands
from sketchpath.protocol.arrays import pack_ints, unpack_ints
from sketchpath.protocol.codec import pack, unpack
from sketchpath.protocol.messages import SCRIPT, Submit
from sketchpath.protocol.state import IDLE, Snapshot
from sketchpath.protocol.values import TICKS_PER_SECOND, Event
from sketchpath.services.common.people import NOBODY
from sketchpath.services.common.script.playing import ALL_STEPS, timed_commands
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation.history import Given, History
from sketchpath.services.simulation.transaction import Refused, Transaction


def restart(transaction: Transaction, history: History, start: Snapshot) -> History:
    world = transaction.world
    _leap(transaction, replace(start, cameras=world.cameras), world.controls.paused)
    return History(
        to_replay=sorted(history.all_given() + history.to_replay, key=lambda each: each.tick)
    )


def revise(transaction: Transaction, command: commands.Revise) -> History:
    """The selections stay as they are, since they are the editors' and not the shot's."""
    world, moment = transaction.world, unpack(command.moment, Snapshot, trusted=True)
    if moment.terrain_hash != world.terrain_hash:
        raise Refused("the shot is on another map")
    given = [Given(*timed) for timed in timed_commands(command.script, world)]
    holders = dict(zip(world.ids.tolist(), world.agents["selected"].tolist(), strict=True))
    ids = unpack_ints(moment.agents["id"]).tolist()
    agents = moment.agents | {"selected": pack_ints([holders.get(agent, 0) for agent in ids])}
    people = [replace(person, undoable=0, redoable=0) for person in world.people.values()]
    moment = replace(moment, agents=agents, groups=[*world.groups.values()], people=people)
    _leap(transaction, moment, paused=True, applied={SCRIPT: ALL_STEPS})
    past = sum(each.tick <= moment.tick for each in given)
    return History(given=given[:past], to_replay=given[past:])


def _leap(
    transaction: Transaction, to: Snapshot, paused: bool, applied: dict[str, int] | None = None
) -> None:
    world = transaction.world
    snapshot = replace(
        to,
        terrain=None,
        sequence=world.sequence,
        ground_version=max(world.ground_version, to.ground_version) + 1,
        last_order=max(world.last_order, to.last_order),
        controls=changes.Controls(paused, world.controls.speed),
        applied=list((world.applied | (applied or {})).items()),
    )
    transaction.add(changes.Restarted(pack(snapshot)))


def giving_way(submit: Submit, tick: int, world: WorldState, history: History) -> Submit:
    """An order that a person gave earlier leaves out those who are busy with a newer one."""
    command = submit.command
    if submit.person == NOBODY or not (history.drawn and isinstance(command, commands.Assign)):
        return submit
    newer = [key for key, order in world.orders.items() if order.group in history.drawn]
    is_busy = np.isin(world.agents["order"], newer) & (world.agents["phase"] != IDLE)
    busy = set(world.ids[is_busy].tolist())
    if not (left_out := [a for each in command.assignments for a in each.agents if a in busy]):
        return submit
    rest = [
        replace(each, agents=agents, resume=each.resume if agents == each.agents else b"")
        for each in command.assignments
        if (agents := [agent for agent in each.agents if agent not in busy])
    ]
    words = f"the new order replaces an older one at {tick / TICKS_PER_SECOND:.1f} s"
    notice = Event("notice", left_out, reason=words)
    narrowed = replace(command, assignments=rest) if rest else None
    return replace(submit, command=narrowed, notices=[notice])
