"""Compiles, or loads from the cache, every kernel that the simulation uses."""

from protocol import commands
from protocol.arrays import pack_ints
from protocol.messages import Submit
from services.common import intervals
from services.common.rehearsal import tiny_snapshot
from services.simulation.rules import Rules


def warm_up() -> None:
    rules = Rules(tiny_snapshot())
    step = commands.Propose(pack_ints([1, 0, commands.ASIDE, 1]), pack_ints([5, 15, 1, 0, 0, 0]))
    rules.enter(0, Submit("rehearsal", 1, step))
    rules.enter(0, Submit("rehearsal", 2, commands.Stop([1])))
    intervals.repacked(rules.world.reservations.table)
