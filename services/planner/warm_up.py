"""Compiles, or loads from the cache, every kernel that the live planner uses."""

from sketchpath.protocol import changes
from sketchpath.protocol.arrays import pack_floats, pack_ints
from sketchpath.protocol.errands import Errands
from sketchpath.protocol.state import UNPLANNED
from sketchpath.protocol.values import Order
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.common.world.warm_up_scene import tiny_snapshot
from sketchpath.services.planner.dispatcher import FULL_BUDGET, Dispatcher
from sketchpath.services.planner.jam import moves
from sketchpath.services.planner.search.sipp import Sipp


def warm_up() -> None:
    world = WorldState(tiny_snapshot())
    world.change(changes.Ordered(Order(1, 1, pack_floats([(x, 0) for x in range(3, 12)]))))
    world.change(changes.Updated("order", pack_ints([1]), pack_ints([1])))
    world.change(changes.Updated("phase", pack_ints([1]), pack_ints([UNPLANNED])))
    errands = Errands.of([(1, (1, 0), 1)]) + Errands.of([(2, (5, 0), 1)], exact=True)
    world.change(changes.Sent(errands))
    dispatcher = Dispatcher(world, Sipp())
    for _ in "order", "errands":
        dispatcher.propose(0, FULL_BUDGET)
    intervals.repacked(world.reservations.table)
    moves.warm_up()
