"""Errands and steering: short moves that are added to plans."""

import numpy as np
import pytest

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_floats, pack_ints
from sketchpath.protocol.errands import Errands
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y
from sketchpath.protocol.state import State
from tests.support.rig import Rig, block_of, open_ground, play


def live(ground, *cells, **more):
    agents = [{"id": n, "at": at} for n, at in enumerate(cells, 1)]
    return Rig(ground, agents, clock="live", **more)


def finish(rig):
    rig.run_until(lambda: rig.world.is_idle(rig.cores["planner"].replica.ticks(rig.now)), 0.02)
    rig.submit(commands.Finish())
    return rig.outcome()


def send(rig, *errands, **manner):
    return rig.submit(commands.Act(Errands.of(errands, **manner)))


def test_an_errand_goes_round_a_wall_and_a_resting_agent_and_tells_of_no_arrival():
    rig = live(["..@....", "..@....", ".......", "......."], [0, 0], [2, 2])
    send(rig, (1, (5, 0), 1))
    outcome = finish(rig)
    assert [outcome.end(1), outcome.end(2)] == [(5, 0), (2, 2)]
    assert not outcome.history.events


def test_an_errand_to_a_taken_or_walled_in_cell_ends_as_near_as_it_can():
    rig = live(["......@.", "......@@", "........"], [0, 0], [4, 0], [0, 2])
    send(rig, (1, (4, 0), 1), (3, (7, 0), 1))
    outcome = finish(rig)
    assert outcome.end(1) == (3, 0)
    assert outcome.end(3) in {(5, 0), (7, 2)}


def test_an_errand_at_half_speed_takes_twice_as_long():
    rig = live(open_ground(8, 3), [0, 0], [0, 2])
    send(rig, (1, (6, 0), 1), (2, (6, 2), 0.5))
    rig.run_until(lambda: not rig.world.errands)
    steps = [rig.world.plans.of(slot)[1:] for slot in (0, 1)]
    assert [int((rows[:, ARRIVE] - rows[:, DEPART]).sum()) for rows in steps] == [60, 120]


def test_an_exact_errand_keeps_to_its_cells_and_stops_before_whoever_rests_on_them():
    rig = live(open_ground(6, 4), [0, 0], [3, 2])
    send(rig, (1, [(0, 1), (0, 2), (1, 2), (2, 2), (3, 2), (4, 2)], 1), exact=True)
    outcome = finish(rig)
    assert outcome.end(1) == (2, 2)
    assert outcome.nearest(1, (0, 2)) == 0


def test_a_fence_binds_an_errand():
    rig = live(open_ground(8, 3), [0, 1])
    rig.submit(commands.Enclose(pack_ints([(4, y) for y in range(3)])))
    send(rig, (1, (7, 1), 1))
    assert finish(rig).end(1) == (3, 1)


def test_an_order_drops_an_errand_and_shuts_out_others_until_it_is_done():
    rig = live(open_ground(12, 8), [0, 0])
    send(rig, (1, (0, 7), 1))
    rig.submit(commands.Assign([commands.Assignment([1], pack_floats([(0, 0), (9, 0)]))]))
    send(rig, (1, (0, 7), 1))
    assert not rig.world.errands
    rig.run_until(lambda: any(entry.events for entry in rig.journal), 0.02)
    send(rig, (1, (9, 4), 1))
    outcome = finish(rig)
    assert (outcome.nearest(1, (9, 0)), outcome.end(1)) == (0, (9, 4))
    assert outcome.nearest(1, (0, 7)) > 5


@pytest.mark.parametrize("seed", range(3))
def test_random_errands_of_mixed_kinds_beside_a_drawn_order_never_collide(seed):
    random = np.random.default_rng(seed)
    kinds = {"cart": {"size": 2, "speed": 2}, "hare": {"speed": 9}}
    agents = block_of(0, 0, 10, 30) + block_of(0, 6, 6, 6, 31, 3, kind="cart")
    agents += block_of(0, 10, 10, 20, 41, kind="hare")
    rig = Rig(open_ground(20, 16), agents, clock="live", kinds=kinds)
    ids = rig.world.ids
    for turn in range(40):
        last = rig.world.plans.last_rows()
        done = last[:, ARRIVE] < rig.world.tick + 16
        goals = last[done, X : Y + 1] + random.integers(-5, 6, (done.sum(), 2))
        chosen, goals = ids[done], goals.clip(0, (19, 15))
        assert not rig.submit(commands.Act(Errands.towards(chosen, goals, 1))).refusal
        if turn == 10:
            route = pack_floats([(2, 2), (17, 13)])
            rig.submit(commands.Assign([commands.Assignment([1, 2, 3, 4], route)]))
        for _ in range(5):
            rig.turn(0.05)
    outcome = finish(rig)
    assert outcome.agents("arrived") == {1, 2, 3, 4}
    assert not [agent for agent, track in outcome.tracks.items() if len(track) < 3]
    replica = State(rig.start.snapshot)
    for entry in rig.journal:
        replica.apply(entry)
    assert replica.digest() == rig.world.digest()


@pytest.mark.parametrize(
    ("errands", "cause"),
    [
        (Errands.of([(1, (9, 0), 1)]), "leaves the map"),
        (Errands.of([(1, (1, 0), 2)]), "at most the kind's speed"),
        (Errands(pack_ints([1, 3, 1000, 0]), pack_ints([1, 0])), "do not match"),
    ],
)
def test_a_bad_errand_is_refused(errands, cause):
    assert cause in live(open_ground(4, 4), [0, 0]).submit(commands.Act(errands)).refusal


def steer(t, *cells, **more):
    return {"t": t, "steer": {"agent": 1, "cells": cells, **more}}


def test_steering_two_cells_ahead_walks_without_a_pause():
    script = [steer(0.25 * x, [x + 1, 0], [x + 2, 0]) for x in range(8)]
    outcome = play(open_ground(12, 2), [{"id": 1, "at": [0, 0]}], script)
    assert (outcome.end(1), outcome.seconds) == ((9, 0), 2.25)


def test_steering_turns_off_at_the_next_cell_and_no_cells_stop():
    ahead = [[x, 0] for x in range(1, 9)]
    script = [steer(0, *ahead), steer(0.4, [2, 0], *([2, y] for y in range(1, 8))), steer(1.1)]
    outcome = play(open_ground(10, 9), [{"id": 1, "at": [0, 0]}], script)
    assert outcome.end(1) == (2, 3)
    assert outcome.walked(1)[:, 0].max() == 2


def test_one_undo_takes_back_a_spell_of_steering_and_restores_the_order():
    order = {"t": 0, "order": {"agents": [1], "goal": [9, 0]}}
    script = [order, steer(0.1, [1, 1], [1, 2]), steer(0.5, [1, 3]), {"t": 2, "undo": True}]
    outcome = play(open_ground(10, 5), [{"id": 1, "at": [0, 0]}], script)
    assert (outcome.nearest(1, (1, 3)), outcome.end(1)) == (0, (9, 0))
