import math
import subprocess
import sys

import numpy as np
import pytest

from sketchpath.protocol import BadInput, Behaviour, JobFailed, Prop, connect
from sketchpath.protocol.behaviours import Action, Alternative, Percept, Stage
from tests.support.processes import PATIENCE_SECONDS, ROOT
from tests.support.stacks import small_stack

EXTERNAL = "--clock", "external"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with small_stack(tmp_path_factory.mktemp("client"), clock=EXTERNAL) as running:
        yield running


@pytest.fixture
def world(stack):
    """Agents 1 to 3 at the left of an empty field."""
    with connect(stack.join, PATIENCE_SECONDS) as client:
        client.remove(client.positions())
        client.spawn([(2, 2), (2, 4), (2, 6)], ids=[1, 2, 3])
        client.events()
        yield client


def test_orders_by_path_goal_and_area_are_carried_out_and_leave_the_selection(world):
    world.select([2])
    world.order([1], path=[(8, 12), (30, 4)])
    world.order(np.array([2]), goal=(20, 18))
    world.order([3], area=[(9.5, 0.5), (12.5, 0.5), (12.5, 3.5), (9.5, 3.5)])
    world.wait_until_idle(PATIENCE_SECONDS)
    places = world.positions()
    assert (places[1], places[2]) == ((30.0, 4.0, 0.0), (20.0, 18.0, 0.0))
    assert (places[3][0] in (10, 11, 12), places[3][1] in (1, 2, 3)) == (True, True)
    assert sorted(a for e in world.events() if e.event == "arrived" for a in e.agents) == [1, 2, 3]
    assert not world.events()
    assert world.state.selection.tolist() == [2]


def test_a_client_steers_places_food_and_teaches_agents_to_eat_it(world):
    world.steer(1, [(3, 2), (4, 3)])
    world.wait_until_idle(PATIENCE_SECONDS)
    assert world.positions()[1] == (4, 3, 0)
    crumb, pole = world.place([Prop("food", (9, 3)), Prop("pole", (20, 3))])
    seek = Alternative([Percept(target="food")], Action("walk", steering="pursuit"))
    eat = Alternative([Percept(target="food", radius=0.4)], Action("eat", influence="destroy"))
    world.teach([Behaviour(name="forage", threshold=0, stages=[Stage([seek]), Stage([eat])])])
    world.step(10)
    assert list(world.state.props) == [pole]
    world.teach([])
    world.unplace([pole])
    with pytest.raises(JobFailed, match="no such prop"):
        world.unplace([crumb])


def test_time_moves_only_by_steps_and_positions_follow_the_plan(world):
    began = world.time
    world.order([1], goal=(30, 9))
    world.step(0)
    assert world.time == pytest.approx(began)
    plan = np.array(world.plans([1])[1])
    assert plan[-1, 1:].tolist() == [30, 9, 0]
    for frame in range(1, 91):
        world.step(1 / 60)
        assert world.time == pytest.approx(began + frame / 60)
        expected = [np.interp(world.time, plan[:, 0], axis) for axis in plan[:, 1:].T]
        assert world.positions()[1] == pytest.approx(expected)
    world.stop([1])
    world.wait_until_idle(PATIENCE_SECONDS)
    assert 5 < world.positions()[1][0] < 11


def test_fences_and_blocked_cells_are_gone_round_until_they_are_lifted(world):
    def way():
        world.order([1], goal=(20, 2))
        world.step(0)
        return {(point.x, point.y) for point in world.plans()[1]}

    fence = world.fence([(7.5, -1), (9.5, -1), (9.5, 8.5), (7.5, 8.5)])
    world.block(wall := [(14, y) for y in range(12)])
    assert not way() & {*wall, *((x, y) for x in (8, 9) for y in range(9))}
    world.lift(fence)
    world.unblock(wall)
    assert max(y for _, y in way()) <= 3


def test_strokes_select_and_order_as_a_pens_do(world):
    assert world.stroke([(2, 4)]) == "select"
    assert world.stroke([(5, 10), (15, 12), (25, 10)]) == "path"
    world.wait_until_idle(PATIENCE_SECONDS)
    assert world.positions()[2][:2] == (25, 10)


def test_spawn_gives_free_ids_and_a_refusal_is_raised_with_its_reason(world):
    assert world.spawn([(10, 10), (11, 10)]) == [4, 5]
    with pytest.raises(JobFailed, match="another agent is at"):
        world.spawn([(12, 10), (10, 10)])
    assert sorted(world.positions()) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda world: world.order([1]), "one of path, goal and area"),
        (lambda world: world.order([1], goal=(1, 1), path=[(1, 1)]), "one of path"),
        (lambda world: world.order([1], goal=(math.nan, 1)), "not finite"),
        (lambda world: world.order([1], path=[]), "points"),
        (lambda world: world.order([1, 99], goal=(1, 1)), "no agent with the id 99"),
        (lambda world: world.fence([(50, 50), (60, 50), (60, 60)]), "cells of the map"),
        (lambda world: world.block([(40, 0)]), "outside the 40 x 20 map"),
        (lambda world: world.spawn([(9, 9)], ids=[-1]), "malformed"),
        (lambda world: world.stroke([(1, 1)], mode="paint"), "malformed"),
        (lambda world: world.step(-1), "give seconds"),
        (lambda world: world.order(["a"], goal=(1, 1)), "whole numbers"),
        (lambda world: world.remove(3), "whole numbers"),
    ],
)
def test_a_bad_argument_is_refused_before_it_is_sent(world, call, words):
    with pytest.raises(BadInput, match=words):
        call(world)


def test_a_step_is_taken_once_though_the_simulation_is_killed(stack, world):
    began = world.time
    world.order([1], goal=(30, 2))
    world.step(1)
    stack.process("simulation").kill()
    world.step(1)
    assert world.time == pytest.approx(began + 2)
    assert world.positions()[1][0] == pytest.approx(10, abs=0.1)


def example(name, *arguments, **options):
    command = [sys.executable, ROOT / "examples" / name, *map(str, arguments)]
    return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS, **options)


def test_the_game_loop_example_plays_to_its_end(stack, world):
    world.spawn([(3, 3), (3, 5), (4, 4), (35, 15)])
    said = example("game_loop.py", stack.join)
    assert all(word in said for word in ("rerouted", "removed", "arrived"))
    assert math.dist(world.positions()[1][:2], (35, 15)) < 3


def test_a_client_of_only_pyzmq_and_msgpack_gives_an_order_through_curve(tmp_path):
    with small_stack(tmp_path, "--listen", "127.0.0.1:0") as live, connect(live.join) as world:
        assert example("raw_client.py", live.join, 3, 5, 7) == "arrived 5 7\n"
        assert world.positions()[3] == (5, 7, 0)
        with pytest.raises(JobFailed, match="--clock external"):
            world.step(1)
        live.launcher.terminate()
        live.launcher.wait(PATIENCE_SECONDS)
        with pytest.raises(JobFailed, match="the run ended"):
            world.stop([1])
