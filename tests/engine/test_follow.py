"""An order to follow lasts through other changes, and never ends without a word."""

import numpy as np
import pytest

from sketchpath import World
from sketchpath.protocol import commands


def pair():
    world = World(np.ones((30, 40), bool), kinds={"cart": {"size": 2}})
    follower, leader = world.spawn([(5, 6), (6, 6)])
    return world, follower, leader, world.follow([follower], leader)


def codes(world, event):
    return [(each.agents, each.code, each.order) for each in world.events() if each.event == event]


def order_and_undo(world):
    world.order([1], goal=(2, 20))
    world.submit(commands.Undo())


@pytest.mark.parametrize("seconds", [0.3, 5], ids=["under way", "at rest"])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda world: world.block([(28, 1)]), id="block"),
        pytest.param(lambda world: world.fence([(26, 0), (29, 0), (29, 3), (26, 3)]), id="fence"),
        pytest.param(lambda world: world.set([1], speed=5), id="speed"),
        pytest.param(lambda world: world.set([1, 2], team=3), id="team"),
        pytest.param(
            lambda world: world.fence([(0, 0), (5.4, 0), (5.4, 9), (0, 9)]), id="fenced in"
        ),
        pytest.param(order_and_undo, id="undo"),
    ],
)
def test_a_follower_goes_on_following_after_a_change(change, seconds):
    world = World(np.ones((30, 30), bool))
    follower, leader = world.spawn([(2, 2), (6, 6)])
    world.follow([follower], leader)
    world.step(seconds)
    change(world)
    world.step(3)
    world.order([leader], goal=(20, 25))
    world.step(15)
    assert np.linalg.norm(world.xy[0] - (20, 25)) <= 1.5


@pytest.mark.parametrize("seconds", [0.3, 0.5, 1.3, 2.5])
def test_the_world_comes_to_rest_when_the_leader_is_stopped(seconds):
    world, _, leader, _ = pair()
    world.order([leader], goal=(35, 6))
    world.step(seconds)
    world.stop([leader])
    world.step(5)
    assert world.is_idle()


def test_large_followers_walk_round_each_other_to_the_free_side():
    world = World(np.ones((20, 40), bool), kinds={"cart": {"size": 2}})
    leader, carts = (
        world.spawn([(20, 10)]),
        world.spawn([(2, 2), (2, 5), (2, 8), (2, 11)], kind="cart"),
    )
    world.follow(carts, leader[0])
    world.step(40)
    assert {agent for agents, *_ in codes(world, "in_range") for agent in agents} == set(carts)


def test_a_follower_that_a_fence_cuts_off_is_told_so():
    world, follower, leader, number = pair()
    world.teleport(leader, (30, 6))
    world.fence([(20, -1), (23, -1), (23, 31), (20, 31)])
    world.step(20)
    assert codes(world, "stuck") == [([follower], "fenced", number)]


def test_a_redo_whose_leader_has_gone_is_told():
    world, follower, leader, number = pair()
    world.submit(commands.Undo())
    world.remove([leader])
    world.submit(commands.Redo())
    assert codes(world, "stuck") == [([follower], "target_removed", number)]


def test_a_queued_order_whose_leader_has_gone_does_not_spoil_a_saved_scene(tmp_path):
    world, follower, leader, _ = pair()
    world.order([follower], goal=(20, 20))
    world.follow([follower], leader, queue=True)
    world.remove([leader])
    world.save(tmp_path / "saved.json")
    opened = World(tmp_path / "saved.json")
    opened.step(15)
    assert opened.positions()[follower][:2] == (20, 20)
