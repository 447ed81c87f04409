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
from sketchpath.services.planner.jam.large import solver

ORDERS = (
    ([1], Order(1, 1, pack_floats([(x, 0) for x in range(12)]))),  # in a lane, past another
    ([1], Order(1, 1, pack_floats([(2, 2)]))),
    ([1], Order(1, 1, area=pack_ints([(2, 2)]))),
    ([3, 4], Order(1, 1, pack_floats([(7, 2), (8, 2), (9, 2)]))),  # as a block
    ([3, 4], Order(1, 1, pack_floats([(10, 1)]))),
)


def warm_up() -> None:
    for agents, order in ORDERS:
        world = WorldState(tiny_snapshot())
        world.change(changes.Born(pack_ints([(3, 0, 6, 2, 0), (4, 0, 7, 2, 0)])))
        world.change(changes.Ordered(order))
        world.change(changes.Updated("order", pack_ints(agents), pack_ints([1])))
        world.change(changes.Updated("phase", pack_ints(agents), pack_ints([UNPLANNED])))
        Dispatcher(world).propose(0, FULL_BUDGET)
    world = WorldState(tiny_snapshot())
    world.change(
        changes.Sent(Errands.of([(1, (1, 0), 1)]) + Errands.of([(2, (5, 0), 1)], exact=True))
    )
    Dispatcher(world).propose(0, FULL_BUDGET)
    with world.ground.guarding(world.resting_cells()[:1]):
        world.ground.grid(world.kind_list[0])
    intervals.repacked(world.reservations.table)
    moves.warm_up()
    solver.warm_up()
