"""Orders to follow: telling when a follower is in range, and ending them when the leader goes."""

import math
import zlib

import numpy as np

from sketchpath.protocol import changes, commands
from sketchpath.protocol._codes import code_of
from sketchpath.protocol.arrays import Floats, Ints, Longs, pack_ints
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y
from sketchpath.protocol.state import UNPLANNED
from sketchpath.protocol.values import Event
from sketchpath.services.common.jit.kernels import entry, inlined
from sketchpath.services.common.world.reservations import slot_of
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation.cutting import PlanPool, latest_step, pool_of
from sketchpath.services.simulation.transaction import Refused, Transaction

CHECK_TICKS = 5
SLACK_CELLS = 0.5  # a follower that was in range is told again only after it was this far out
IN_RANGE = zlib.crc32(b"in_range") >> 1  # in the column `told`
SAME, CAME, LEFT = range(3)
LEADER_GONE = "the agent that it followed was removed"


def check(world: WorldState, assignment: commands.Assignment) -> None:
    if assignment.route or assignment.area or assignment.placement:
        raise Refused("an order to follow has no route, area or places")
    if not len(world.slots([assignment.leader or 0])):
        raise Refused(f"there is no agent with the id {assignment.leader} to follow")
    if assignment.leader in assignment.agents:
        raise Refused(f"agent {assignment.leader} cannot follow itself")


def followers_of(world: WorldState, leaders: Ints) -> Longs:
    """Their slots."""
    slots, theirs, _ = world.followers()
    return slots[np.isin(theirs, leaders)]


def loss_of_leader(agents: list[int], ticket: int) -> Event:
    """For an order that ends before it has begun."""
    return Event("stuck", agents, reason=LEADER_GONE, order=ticket, code=code_of(LEADER_GONE))


def look_again(transaction: Transaction) -> None:
    """A way may have opened for the followers who have come as near as they could."""
    slots, agents = transaction.world.followers()[0], transaction.world.agents
    is_short = (agents["phase"][slots] != UNPLANNED) & (agents["told"][slots] != IN_RANGE)
    if len(slots := slots[is_short]):  # rebasing has the planner forget their goals
        ids = pack_ints(transaction.world.ids[slots])
        transaction.add(changes.Rebased(ids, pack_ints(np.zeros_like(slots))))
        transaction.update("phase", slots, UNPLANNED)


def note_guards_changed(transaction: Transaction) -> None:
    """While somebody walks, the planner watches the followers' guards itself."""
    if next_check_tick(transaction.world) is None:
        look_again(transaction)


def next_check_tick(world: WorldState) -> int | None:
    """Ranges change only while somebody walks."""
    if (
        len(world.followers()[0])
        and world.plans.rows[world.plans.end - 1, ARRIVE].max() > world.tick
    ):
        return (world.tick // CHECK_TICKS + 1) * CHECK_TICKS
    return None


def note_ranges(transaction: Transaction, slots: Longs) -> None:
    """Of these followers."""
    if not len(slots):
        return
    world, news = transaction.world, np.empty(len(slots), np.int64)
    pool, tick = pool_of(world), world.tick
    if _compare_ranges(pool, *world.leaders(), world.agents["told"], tick, slots, news):
        transaction.update("told", slots[news == LEFT], 0)
        if len(come := slots[news == CAME]):
            transaction.update("told", come, IN_RANGE)
            transaction.tell(Event("in_range"), come)


@entry
def _compare_ranges(
    pool: PlanPool, leaders: Longs, within: Floats, told: Ints, tick: int, slots: Longs, news: Longs
) -> bool:
    """Returns whether there is any news. A gap is between the nearest cells of two footprints."""
    has_news, sizes = False, pool.bodies.sizes
    for index, slot in enumerate(slots):
        leader, squared = slot_of(pool.bodies, leaders[slot]), 0.0
        ours, theirs = latest_step(pool, slot, tick), latest_step(pool, leader, tick)
        for axis in X, Y:
            apart = _middle(pool, slot, ours, axis, tick) - _middle(
                pool, leader, theirs, axis, tick
            )
            squared += max(abs(apart) - (sizes[slot] + sizes[leader]) / 2 + 1, 0.0) ** 2
        spare = within[slot] - math.sqrt(squared)
        if told[slot] == IN_RANGE:
            news[index] = LEFT if spare < -SLACK_CELLS else SAME
        else:
            news[index] = CAME if spare >= -1e-9 else SAME
        has_news |= news[index] != SAME
    return has_news


@inlined
def _middle(pool: PlanPool, slot: int, row: int, axis: int, tick: int) -> float:
    rows = pool.rows
    before = rows[max(row - 1, pool.first[slot]), axis]
    done = (tick - rows[row, DEPART]) / max(rows[row, ARRIVE] - rows[row, DEPART], 1)
    place = before + (rows[row, axis] - before) * min(max(done, 0.0), 1.0)
    return float(place + (pool.bodies.sizes[slot] - 1) / 2)
