"""Compiles, or loads from the cache, every kernel that the simulation uses."""

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_ints
from sketchpath.protocol.messages import Submit
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.warm_up_scene import tiny_snapshot
from sketchpath.services.simulation.rules import Rules


def warm_up() -> None:
    rules = Rules(tiny_snapshot())
    step = commands.Propose(pack_ints([1, 0, commands.ASIDE, 1]), pack_ints([5, 15, 1, 0, 0, 0]))
    rules.enter(0, Submit("rehearsal", 1, step))
    rules.enter(0, Submit("rehearsal", 2, commands.Stop([1])))
    rules.enter(0, Submit("rehearsal", 3, commands.Assign([commands.Assignment([1], leader=2)])))
    intervals.repacked(rules.world.reservations.table)
