"""The simulation takes a proposal whole, and only if it is safe."""

import numpy as np
import pytest

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_floats, pack_ints
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y, position
from sketchpath.protocol.values import Agent
from tests.support.checks import closest_approach
from tests.support.rig import Rig, open_ground

ROWS = ["......", "..@...", "......"]


def bare_rig(ground=ROWS, agents=([0, 0], [2, 0]), names=(), **more):
    """With no planner, and its clock at a stand."""
    listed = [{"id": n, "at": at} for n, at in enumerate(agents, 1)]
    for agent, kind in zip(listed, names, strict=False):
        agent["kind"] = kind
    rig = Rig(ground, listed, clock="live", **more)
    del rig.cores["planner"]
    return rig


def proposal(*extensions, revision=0):
    """Each extension is an agent and its (depart, arrive, x, y) steps."""
    heads = [(agent, revision, commands.ASIDE, len(steps)) for agent, *steps in extensions]
    rows = [(*step, 0, 0) for _, *steps in extensions for step in steps]
    return commands.Propose(pack_ints(heads), pack_ints(rows))


def test_an_accepted_plan_moves_its_agent_in_a_straight_line():
    rig = bare_rig()
    assert not rig.submit(proposal((1, (10, 25, 1, 1)))).refusal
    plan = rig.world.plans.of(0)
    assert [position(plan, tick)[:2] for tick in (5, 13, 99)] == [(0, 0), (0.2, 0.2), (1, 1)]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (proposal((1, (0, 9, 1, 0))), "faster"),
        (proposal((1, (0, 14, 1, 1))), "faster"),
        (proposal((1, (0, 20, 0, 2))), "neighbouring"),
        (proposal((1, (0, 10, -1, 0))), "wall"),
        (proposal((2, (0, 10, 2, 1))), "wall"),
        (proposal((2, (0, 15, 3, 1))), "wall"),
        (proposal((1, (0, 10, 1, 0), (9, 19, 1, 1))), "before the one before"),
        (proposal((1, (-5, 10, 1, 0))), "past"),
        (proposal((1, (0, 10, 1, 0), (10, 20, 2, 0))), "another agent holds"),
        (proposal((1, (0, 10, 1, 0)), (2, (500, 510, 1, 0))), "another agent holds"),
        (proposal((1, (0, 10, 1, 0)), revision=1), "changed since"),
        (proposal((1, (0, 10, 1, 0)), (1, (10, 20, 1, 1))), "twice"),
        (proposal((7, (0, 10, 1, 0))), "gone"),
        (proposal((1, (0, 2**30, 1, 0))), "out of range"),
        (commands.Propose(pack_ints([1, 0, 1, 2]), pack_ints([0, 10, 1, 0, 0, 0])), "counts"),
        (commands.Propose(b"odd", b""), "bad array"),
        (commands.Assign([commands.Assignment([1], pack_floats([np.nan, 0]))]), "not finite"),
        (commands.Assign([commands.Assignment([1])]), "route or an area"),
        (commands.Spawn([Agent(5, (2, 0))]), "another agent"),
        (commands.Spawn([Agent(5, (4, 0)), Agent(6, (2, 1))]), "cannot stand"),
        (commands.Spawn([Agent(1, (4, 0))]), "already"),
    ],
)
def test_an_unsound_command_is_refused_and_changes_nothing(command, cause):
    rig = bare_rig()
    entry = rig.submit(command)
    assert cause in entry.refusal
    assert not entry.changes
    both_leave = proposal((1, (0, 10, 1, 0), (10, 20, 2, 0)), (2, (0, 10, 3, 0)))
    assert not rig.submit(both_leave).refusal


@pytest.mark.parametrize(
    ("start", "ticks", "least_wait"), [([1, 0], 10, 0), ([2, 1], 10, 2), ([1, 1], 15, 0)]
)
def test_a_follower_may_set_off_as_soon_as_it_keeps_its_distance_and_no_sooner(
    start, ticks, least_wait
):
    def follows_after(wait):
        rig, step = (
            bare_rig(open_ground(5, 3), (start, [2, 0])),
            (10 + wait, 10 + wait + ticks, 2, 0),
        )
        return not rig.submit(proposal((2, (10, 20, 3, 0)), (1, step))).refusal

    assert follows_after(least_wait)
    assert not follows_after(least_wait - (1 if ticks == 10 else 6))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_accepted_and_however_it_is_cut_agents_stay_apart(seed):
    """Random steps by a reckless planner, in a crowd so dense that cuts run through it."""
    random = np.random.default_rng(seed)
    cells = [[x, y] for x in range(7) for y in range(5) if not (x < 3 and y < 3)]
    agents = [[0, 0], *random.permutation(cells)[:13].tolist()]
    kinds = {"big": {"size": 2, "speed": 3}, "slow": {"speed": 1}, "fast": {"speed": 13}}
    names = ["big", "slow", "slow", "fast", "fast", "fast"]
    rig = bare_rig(open_ground(7, 5), agents, names, kinds=kinds)
    world, accepted = rig.world, 0
    for _ in range(700):
        slot = random.integers(len(agents))
        last, (dx, dy) = world.plans.of(slot)[-1], random.integers(-1, 2, 2)
        depart = max(world.tick + 1, last[ARRIVE]) + random.integers(12)
        arrive = depart + int(np.ceil(40 * np.hypot(dx, dy) / world.kind_of(slot).speed))
        step = slot + 1, (depart, arrive, last[X] + dx, last[Y] + dy)
        accepted += not rig.submit(proposal(step, revision=world.agents["revision"][slot])).refusal
        if random.random() < 0.04:
            started = [
                plan[plan[:, DEPART] <= world.tick][-1, :4].tolist() for plan in plans_of(world)
            ]
            rig.submit(commands.Stop(random.integers(1, 15, 3).tolist()))
            assert all(
                row in plan[:, :4].tolist()
                for row, plan in zip(started, plans_of(world), strict=True)
            )
        rig.turn(0.006)
    assert accepted > 80
    rig.turn(0.5)
    rig.submit(commands.Select([]))
    tracks = rig.outcome().tracks
    assert closest_approach(list(tracks.items())) >= 0.7


def plans_of(world):
    return [world.plans.of(slot) for slot in range(len(world.ids))]
