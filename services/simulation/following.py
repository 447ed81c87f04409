"""Orders to follow: telling when a follower is in range, and ending them when the leader goes."""

import zlib

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.values import Event
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation.transaction import Refused, Transaction

CHECK_TICKS = 5
SLACK_CELLS = 0.5  # a follower that was in range is told again only after it was this far out
IN_RANGE = zlib.crc32(b"in_range") >> 1  # in the column `told`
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


def next_check_tick(world: WorldState) -> int | None:
    """Ranges change only while somebody walks."""
    if (
        len(world.followers()[0])
        and world.plans.rows[world.plans.end - 1, ARRIVE].max() > world.tick
    ):
        return (world.tick // CHECK_TICKS + 1) * CHECK_TICKS
    return None


def note_ranges(transaction: Transaction) -> None:
    world = transaction.world
    slots, leaders, within = world.followers()
    if not len(slots):
        return
    leaders, sizes = np.searchsorted(world.ids, leaders), world.footprints.sizes
    centres = world.positions(world.tick)
    spans = (sizes[slots] + sizes[leaders]) / 2 - 1
    gaps = np.hypot(*(np.abs(centres[slots, :2] - centres[leaders, :2]) - spans[:, None]).clip(0).T)
    was_in_range = world.agents["told"][slots] == IN_RANGE
    transaction.update("told", slots[was_in_range & (gaps > within + SLACK_CELLS)], 0)
    if len(come := slots[~was_in_range & (gaps <= within + 1e-9)]):
        transaction.update("told", come, IN_RANGE)
        transaction.tell(Event("in_range"), come)
