"""The calls that `World` and `Client` share. Every test runs against both."""

import json
import math

import numpy as np
import pytest

from sketchpath import BadInput, Behaviour, JobFailed, Prop, Staging, World, connect
from sketchpath.protocol import commands
from sketchpath.protocol.behaviours import Action, Alternative, Percept, Stage
from tests.support.processes import PATIENCE_SECONDS
from tests.support.stacks import small_stack

STARTS = [(2, 2), (2, 4), (2, 6)]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with small_stack(tmp_path_factory.mktemp("calls"), clock=("--clock", "external")) as running:
        yield running


@pytest.fixture(params=["World", pytest.param("Client", marks=pytest.mark.slow)])
def world(request):
    """Agents 1 to 3 at the left of an empty field."""
    if request.param == "World":
        opened = World(np.ones((20, 40), bool))
    else:
        opened = connect(request.getfixturevalue("stack").join, PATIENCE_SECONDS)
    with opened:
        opened.remove(opened.ids)
        opened.spawn(STARTS, ids=[1, 2, 3])
        opened.events()
        yield opened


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


def test_a_program_steers_places_food_and_teaches_agents_to_eat_it(world):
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
        (lambda world: world.order([2**70], goal=(1, 1)), "no agent with the id"),
        (lambda world: world.order([1, 2], goals=[(1, 1)]), "goals: there are 1 for 2"),
        (lambda world: world.order([1, 1], goals=[(1, 1), (2, 2)]), "named twice"),
        (lambda world: world.order([1], goals=[(1, 1)], goal=(1, 1)), "goals"),
        (lambda world: world.order([1], goals=(1, 1)), "goals"),
        (lambda world: world.order([1], goal=(1, 1), staging=Staging(delay=-1)), "staging.*delay"),
        (lambda world: world.order([1], goal=(1, 1), staging=Staging(math.nan)), "staging.*delay"),
        (lambda world: world.order([1], goal=(1, 1), staging="slowly"), "staging"),
        (lambda world: world.spawn([(9, 9)], kind="knight"), "kind: the scene has no kind"),
        (lambda world: world.spawn([(9, 9)], kind=["knight"]), "kind"),
        (lambda world: world.spawn([(9, 9), (9, 90)]), r"at: .*\[9, 90\]"),
        (lambda world: world.spawn((9, 9)), "at: give"),
        (lambda world: world.lift(77), "fence"),
        (lambda world: world.lift("first"), "fence"),
        (lambda world: world.place([Prop("tank", (1, 1))]), "props"),
        (lambda world: world.place(7), "props"),
        (lambda world: world.unplace(["a"]), "props"),
        (lambda world: world.steer(1, 5), "cells"),
        (lambda world: world.steer([1], [(3, 2)]), "agent"),
        (lambda world: world.teach(["forage"]), "behaviours"),
        (lambda world: world.submit("stop"), "command"),
        (lambda world: world.step("1"), "step: give seconds"),
        (lambda world: world.step(math.nan), "step: give seconds"),
        (lambda world: world.wait_until_idle("soon"), "timeout"),
        (lambda world: world.save(None), "path"),
        (lambda world: world.save("a\0b"), "cannot be written"),
        (lambda world: world.order(world.ids > 0, goal=(9, 9)), "ids: .* not true and false"),
        (lambda world: world.remove([np.True_]), "ids: .* not true and false"),
        (lambda world: world.order([1], goal=np.array([1j, 1])), "goal"),
        (lambda world: world.order([], goal=5), "goal"),
    ],
)
def test_a_bad_argument_is_refused_before_it_is_sent(world, call, words):
    before = world.state.digest(), world.time
    with pytest.raises(BadInput, match=words):
        call(world)
    assert (world.state.digest(), world.time) == before


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda world: world.spawn([(9, 9), (9, 9)]), r"another agent is at \[9, 9\]"),
        (lambda world: world.spawn([(9, 9)], ids=[1]), "already an agent with the id 1"),
        (lambda world: world.place([Prop("beam", (800, 4))]), "off the map"),
        (lambda world: world.unplace([77]), "no such prop"),
    ],
)
def test_what_the_simulation_refuses_is_bad_input_too(world, call, words):
    with pytest.raises(BadInput, match=words):
        call(world)
    assert (world.ids.tolist(), world.state.props) == ([1, 2, 3], {})


def test_points_may_come_from_any_iterable_and_an_order_may_name_nobody(world):
    new = world.spawn(zip([9, 10], [9, 9], strict=True)) + world.spawn({(11, 9)})
    world.order(world.ids[world.xy[:, 0] > 30], goal=(1, 1))
    assert world.is_idle()
    world.order(new, goals=((x, 12) for x in range(9, 12)))
    world.wait_until_idle(PATIENCE_SECONDS)
    assert [world.positions()[key][:2] for key in new] == [(9, 12), (10, 12), (11, 12)]


def test_each_agent_goes_to_a_goal_of_its_own(world):
    world.order([], goals=[])
    world.order(np.array([3, 1, 2]), goals=np.array([(30, 2), (30, 6), (20, 15)]))
    world.wait_until_idle(PATIENCE_SECONDS)
    assert world.ids.tolist() == [1, 2, 3]
    assert world.xy.tolist() == [[30, 6], [20, 15], [30, 2]]


def test_the_arrays_show_where_the_bodies_are_and_how_they_move(world):
    world.order([3], goal=(2, 19))
    world.step(1.6)
    before = world.xy
    assert world.velocity == pytest.approx(np.array([(0, 0), (0, 0), (0, 4)]), abs=0.3)
    assert world.heading[2] == pytest.approx(90, abs=5)
    world.step(0.01)
    assert (world.xy - before) / 0.01 == pytest.approx(world.velocity, abs=0.3)
    world.wait_until_idle(PATIENCE_SECONDS)
    world.step(2)
    assert not world.velocity.any()
    assert world.heading[2] == pytest.approx(90, abs=5)
    world.xy[:] = world.ids[:] = 0  # the caller's own copies
    assert (world.ids[2], *world.xy[2]) == (3, 2, 19)
    world.remove(world.ids)
    shapes = [array.shape for array in (world.ids, world.xy, world.velocity, world.heading)]
    assert shapes == [(0,), (0, 2), (0, 2), (0,)]


def test_numpy_values_serve_wherever_plain_ones_do(world):
    (new,) = world.spawn(np.array([[9.0, 9.0]]), ids=np.array([8], np.uint8))
    world.order((np.int64(new),), goal=np.float32([12, 9]), staging=Staging(np.float32(0.5)))
    world.steer(np.int32(1), np.array([(3, 2)]), np.False_)
    world.lift(np.int64(world.fence(np.array([(30, 1, 0), (33, 1, 0), (33, 4, 0)]))))
    world.unplace(np.array(world.place(Prop("food", at) for at in np.array([(5, 15)]))))
    world.submit(commands.Select(np.array([2])))
    world.step(np.float32(5))
    assert (world.positions()[new], world.positions()[1]) == ((12, 9, 0), (3, 2, 0))
    assert (world.state.selection.tolist(), world.state.fences) == ([2], {})


def test_a_saved_scene_goes_on_from_that_moment_and_spares_another_map(world, tmp_path):
    (tmp_path / "kept.terrain").write_text("someone else's")
    world.order([1], path=[(10, 12), (30, 12)])
    world.step(2)
    for _ in range(2):
        world.save(tmp_path / "kept.json")
    assert (tmp_path / "kept.terrain").read_text() == "someone else's"
    assert len(list(tmp_path.iterdir())) == 3
    assert json.loads((tmp_path / "kept.json").read_text())["format"] == 1
    again = World(tmp_path / "kept.json")
    assert math.dist(again.positions()[1], world.positions()[1]) < 1
    again.step(20)
    assert again.xy.tolist() == [[30, 12], [2, 4], [2, 6]]


def test_waiting_for_a_patrol_to_rest_runs_out_of_time(world):
    world.order([1], path=[(5, 5), (15, 5)], staging=Staging(patrol=True))
    with pytest.raises(TimeoutError, match="come to rest"):
        world.wait_until_idle(0.05)


@pytest.mark.slow
def test_a_world_and_a_stack_give_the_same_positions_for_the_same_calls(tmp_path):
    def play(world):
        world.order([1, 2, 3], path=[(10, 14), (20, 4), (34, 10)])
        world.order([4, 5], goals=[(30, 2), (25, 18)])
        for frame in range(200):
            if frame == 50:
                world.block([(22, y) for y in range(12)])
                world.order([6], goal=(38, 1))
            world.step(1 / 30)
            yield world.positions(), world.xy.tolist(), world.events()

    with small_stack(tmp_path, clock=("--clock", "external")) as live, connect(live.join) as client:
        assert list(play(client)) == list(play(World(tmp_path / "test.json")))


def test_a_game_places_sets_drives_and_queues(world):
    newcomers = world.spawn(near=(2, 4), count=2, team=3)
    assert np.hypot(*(world.xy[3:] - (2, 4)).T).tolist() == [1, 1]
    world.set(newcomers[:1], team=4, speed=8, hold=True)
    world.teleport(1, (30, 10))
    assert (world.teams.tolist(), world.xy[0].tolist()) == ([0, 0, 0, 4, 3], [30, 10])
    world.drive(1, (4, 0))
    first = world.order([3], goal=(10, 10))
    second = world.order([3], goal=(10, 15), queue=True, facing=180)
    world.step(10)
    assert (world.positions()[1], world.positions()[3]) == ((39, 10, 0), (10, 15, 0))
    assert [(e.event, e.order) for e in world.events()] == [("arrived", first), ("arrived", second)]
    assert world.heading[2] == pytest.approx(180)
