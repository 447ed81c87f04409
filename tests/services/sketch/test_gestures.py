"""Each row of the gesture table, as a scripted stroke through `input` and `sketch`."""

import numpy as np
import pytest

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import unpack_floats
from sketchpath.protocol.messages import Pen, PenSample, Preview
from sketchpath.protocol.values import Camera
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA, to_pixels
from tests.support.checks import positions
from tests.support.rig import Rig, block_of, circle, open_ground, play

GROUP = block_of(4, 19, 2, 4)
OTHER = block_of(50, 35, 1, 1, first_id=9)
SELECT = {"t": 0, "select": [1, 2, 3, 4]}
ROUTE = {"t": 0, "stroke": [[5, 20], [70, 20]]}


def run(*steps, agents=GROUP + OTHER, **more):
    return play(open_ground(80, 40), agents, [{"t": 0} | step for step in steps], **more)


def selection(outcome):
    return outcome.events("gesture")[-1].agents


def all_pass(outcome, point, agents=(1, 2, 3, 4), within=3):
    return all(outcome.nearest(agent, point) <= within for agent in agents)


def none_enters(outcome, point, radius, agents=(1, 2, 3, 4)):
    return all(outcome.nearest(agent, point) > radius for agent in agents)


def test_a_tap_on_an_agent_selects_it():
    outcome = run(SELECT, {"stroke": [[50.3, 35.2]]})
    assert (outcome.gestures, selection(outcome)) == (["select"], [9])


def test_a_tap_with_the_add_switch_adds_or_removes():
    outcome = run(SELECT, {"stroke": [[50, 35]], "add": True}, {"stroke": [[4, 19]], "add": True})
    assert [event.agents for event in outcome.events("gesture")] == [[1, 2, 3, 4, 9], [2, 3, 4, 9]]


def test_a_long_press_sends_the_selection_there():
    outcome = run(SELECT, {"stroke": [[30, 5]], "hold": 0.6})
    assert outcome.gestures == ["goto"]
    assert outcome.have_gathered([1, 2, 3, 4], 30, 5)


def test_a_tap_on_the_ground_clears_the_selection():
    outcome = run(SELECT, {"stroke": [[30, 5]]})
    assert (outcome.gestures, selection(outcome)) == (["clear"], [])


def test_a_loop_that_starts_on_a_selected_agent_is_walked():
    outcome = run(SELECT, {"stroke": circle(15, 20, 10, start=np.pi)})
    assert outcome.gestures == ["path"]
    assert all_pass(outcome, (25, 20))


def test_an_open_stroke_that_starts_near_a_selected_agent_is_a_new_path_and_no_edit():
    outcome = run(SELECT, ROUTE, {"stroke": [[7.5, 20], [20, 5], [40, 20]]})
    assert outcome.gestures == ["path", "path"]
    assert outcome.have_gathered([1, 2, 3, 4], 40, 20)


def test_a_loop_round_agents_selects_exactly_those_inside():
    outcome = run({"select": [9]}, {"stroke": circle(4.5, 19.5, 2.5, turns=0.93)})
    assert (outcome.gestures, selection(outcome)) == (["select"], [1, 2, 3, 4])


def test_circling_twice_is_one_loop():
    assert selection(run({"stroke": circle(4.5, 19.5, 3, turns=2)})) == [1, 2, 3, 4]


def test_a_concave_loop_leaves_out_those_in_its_hollow():
    agents = block_of(10, 10, 3, 9, spacing=8)
    horseshoe = [[7, 7], [13, 7], [13, 23], [23, 23], [23, 7], [29, 7], [29, 29], [7, 29], [7, 7.5]]
    assert selection(run({"stroke": horseshoe}, agents=agents)) == [1, 3, 4, 6, 7, 8, 9]


def test_an_empty_loop_with_no_selection_is_a_fence_that_binds_later_paths():
    outcome = run({"stroke": circle(30, 20, 6)}, SELECT, ROUTE)
    assert outcome.gestures == ["fence", "path"]
    assert none_enters(outcome, (30, 20), 5.5)
    assert outcome.have_gathered([1, 2, 3, 4], 70, 20)


def test_an_open_stroke_across_a_fence_lifts_it():
    outcome = run({"stroke": circle(30, 20, 6)}, {"stroke": [[20, 10], [30, 17]]}, SELECT, ROUTE)
    assert outcome.gestures == ["fence", "lift", "path"]
    assert all_pass(outcome, (30, 20))


def test_anything_else_with_no_selection_is_ignored_with_a_hint():
    outcome = run(ROUTE)
    assert outcome.gestures == ["ignored"]
    assert "circle some agents" in outcome.events("notice")[0].reason


def test_a_loop_across_the_route_deletes_that_part_and_keeps_the_rest_dimmed():
    outcome = run(SELECT, ROUTE, {"t": 1, "stroke": circle(40, 20, 5)})
    assert outcome.gestures == ["path", "delete"]
    assert all(33 <= outcome.end(agent)[0] <= 35 for agent in (1, 2, 3, 4))
    (order,) = outcome.history.orders.values()
    assert unpack_floats(order.remainder, 2)[[0, -1], 0] == pytest.approx([45, 70], abs=1)


@pytest.mark.parametrize("centre", [(30, 8), (70, 20)], ids=["off the route", "round its end"])
def test_any_other_loop_is_an_area(centre):
    outcome = run(SELECT, ROUTE, {"t": 1, "stroke": circle(*centre, 4)})
    assert outcome.gestures == ["path", "area"]
    assert all(np.hypot(*np.subtract(outcome.end(a), centre)) <= 4 for a in (1, 2, 3, 4))


def test_a_stroke_from_the_routes_end_appends():
    outcome = run(SELECT, ROUTE, {"t": 3, "stroke": [[70.5, 19], [70, 4]]})
    assert outcome.gestures == ["path", "append"]
    assert all_pass(outcome, (70, 20), within=4)
    assert outcome.have_gathered([1, 2, 3, 4], 70, 4)
    assert outcome.seconds < (65 + 16) / 4 + 4  # nobody went back to the start


def test_appending_up_to_a_dimmed_rest_joins_it_on_again():
    bridge = {"t": 2, "stroke": [[35, 20], [40, 8], [48, 20]]}
    outcome = run(SELECT, ROUTE, {"t": 1, "stroke": circle(40, 20, 5)}, bridge)
    assert outcome.gestures == ["path", "delete", "append"]
    assert all_pass(outcome, (40, 8), within=4)
    assert outcome.have_gathered([1, 2, 3, 4], 70, 20)


@pytest.mark.parametrize("direction", [1, -1])
def test_oversketching_replaces_the_part_between_in_either_direction(direction):
    arch = [[29, 22], [32, 12], [40, 8], [48, 12], [51, 22]][::direction]
    outcome = run(SELECT, ROUTE, {"t": 2, "stroke": arch})
    assert outcome.gestures == ["path", "edit"]
    assert all_pass(outcome, (40, 8))
    assert none_enters(outcome, (40, 20), 5)
    assert outcome.have_gathered([1, 2, 3, 4], 70, 20)


def test_an_edit_applies_only_to_those_that_have_not_passed_it():
    agents = [{"id": 1, "at": [5, 20], "kind": "fast"}, {"id": 2, "at": [4, 20], "kind": "slow"}]
    arch = {"t": 5, "stroke": [[20, 20], [25, 8], [30, 20]]}
    kinds = {"fast": {"speed": 8}, "slow": {"speed": 1}}
    outcome = run({"select": "all"}, ROUTE, arch, agents=agents, kinds=kinds)
    assert outcome.gestures == ["path", "edit"]
    assert outcome.nearest(1, (25, 8)) > 8 > 4 > outcome.nearest(2, (25, 8))
    assert outcome.have_gathered([1, 2], 70, 20)


def test_an_edit_changes_only_the_route_that_it_touches():
    other = {"order": {"agents": [9], "path": [[50, 35], [5, 35]]}}
    arch = {"t": 1, "stroke": [[30, 20], [40, 8], [50, 20]]}
    outcome = run(SELECT, ROUTE, other, {"select": "all"}, arch)
    assert outcome.gestures == ["path", "edit"]
    assert outcome.end(9) == (5, 35)


def test_any_other_stroke_is_a_new_path_that_agents_first_walk_to():
    outcome = run(SELECT, ROUTE, {"t": 1, "stroke": [[30, 4], [15, 4]]})
    assert outcome.gestures == ["path", "path"]
    assert all_pass(outcome, (30, 4))
    assert outcome.have_gathered([1, 2, 3, 4], 15, 4)


def test_in_fence_mode_agents_caught_in_a_loop_walk_out():
    outcome = run(SELECT, {"stroke": circle(6, 20, 5), "mode": "fence"})
    assert outcome.gestures == ["fence"]
    assert all(5 <= np.hypot(*np.subtract(outcome.end(a), (6, 20))) < 8 for a in (1, 2, 3, 4))


def test_in_fence_mode_a_line_binds_plans_under_way():
    outcome = run(SELECT, ROUTE, {"t": 2, "stroke": [[36, 8], [44, 32]], "mode": "fence"})
    assert outcome.gestures == ["path", "fence"]
    assert none_enters(outcome, (40, 20), 0.9)
    assert all(np.ptp(outcome.tracks[agent][:, 2]) > 11 for agent in (1, 2, 3, 4))
    assert outcome.agents("rerouted") == outcome.agents("arrived") == {1, 2, 3, 4}


def test_in_fence_mode_a_tap_lifts_a_fence_and_those_fenced_off_go_on():
    fence, tap = {"stroke": [[40, -3], [40, 43]]}, {"t": 20, "stroke": [[40.6, 5]]}
    outcome = run(fence | {"mode": "fence"}, SELECT, ROUTE, tap | {"mode": "fence"})
    assert outcome.gestures == ["fence", "path", "lift"]
    assert "fenced off" in outcome.events("stuck")[0].reason
    assert outcome.have_gathered([1, 2, 3, 4], 70, 20)


def test_in_area_mode_a_loop_is_an_area_whatever_it_holds():
    outcome = run(SELECT, {"stroke": circle(50, 35, 3), "mode": "area"})
    assert (outcome.gestures, selection(outcome)) == (["area"], [1, 2, 3, 4])
    assert all(np.hypot(*np.subtract(outcome.end(a), (50, 35))) <= 3 for a in (1, 2, 3, 4))


@pytest.mark.parametrize("mode", ["path", "fence", "area"])
@pytest.mark.parametrize(
    "stroke",
    [
        pytest.param([], id="empty"),
        pytest.param([[-50, -50]], id="one point off the map"),
        pytest.param([[-50, -50], [-1e9, 7]], id="off the map"),
        pytest.param(circle(40, 20, 1e6), id="round the whole map"),
        pytest.param([[30, 30]] * 50, id="one point many times"),
        pytest.param(np.random.default_rng(0).uniform(-9, 90, (100_000, 2)).tolist(), id="noise"),
    ],
)
def test_no_stroke_stops_a_service(stroke, mode):
    outcome = run(SELECT, {"stroke": stroke, "mode": mode}, {"stroke": [[50, 35]]}, until=1)
    assert len(outcome.gestures) == 2
    assert selection(outcome) == [9]


def test_a_stroke_of_100000_points_is_followed():
    stroke = np.linspace([5, 20], [70, 30], 100_000).tolist()
    assert run(SELECT, {"stroke": stroke}).have_gathered([1, 2, 3, 4], 70, 30)


def live_rig(agents):
    rig = Rig(open_ground(80, 40), agents, clock="live")
    rig.overhear = Preview
    rig.run_until(lambda: rig.cores["sketch"].is_ready and rig.cores["planner"].is_ready)
    return rig


def move_pen(rig, points, camera=SCRIPT_CAMERA, seconds=0.02):
    for point in points:
        x, y = to_pixels(camera, np.array([[*point, 0.0]]))[0].tolist()
        rig.publish(Pen("window", camera, [PenSample(x, y, rig.now, contact=True)]))
        rig.turn(seconds)


def lift_pen(rig, camera=SCRIPT_CAMERA):
    before = rig.world.applied.get("input", 0)
    rig.publish(Pen("window", camera, [PenSample(0, 0, rig.now, contact=False, hover=False)]))
    rig.run_until(lambda: rig.world.applied.get("input", 0) > before)


def test_an_agent_inside_the_loop_at_pen_down_or_at_pen_up_is_selected_as_highlighted():
    rig = live_rig([{"id": n, "at": at} for n, at in enumerate([[20, 20], [8, 22], [8, 35]], 1)])
    for agent, y in ((1, 20), (2, 22), (3, 35)):
        route = np.float32([[70, y]]).tobytes()
        rig.submit(commands.Assign([commands.Assignment([agent], route)]))
    move_pen(rig, circle(20, 20, 5) + [[25, 20]] * 3, seconds=0.06)
    highlighted = rig.heard[-1]
    lift_pen(rig)
    assert rig.world.selection.tolist() == highlighted.agents == [1, 2]
    assert highlighted.gesture == "select"
    assert positions(rig.outcome().tracks[1], [rig.world.tick / 40])[0, 0] > 26


def test_panning_in_mid_stroke_keeps_each_point_on_the_ground_it_was_drawn_on():
    rig = live_rig(GROUP)
    rig.submit(commands.Select([1, 2, 3, 4]))
    for x in range(5, 71):
        camera = Camera(x, 20, 0, 30, 800, 600, 20, 50, 45)  # the pen barely moves on the screen
        move_pen(rig, [(x, 20 + x / 20)], camera)
    lift_pen(rig, camera)
    route = unpack_floats(next(iter(rig.world.orders.values())).route, 2)
    assert route[[0, -1]] == pytest.approx(np.array([[5, 20.25], [70, 23.5]]), abs=0.1)


ARC = [[30, 20], [35, 10], [45, 10], [50, 20]]
CUT = {"stroke": circle(40, 20, 5)}


def westmost_after(outcome, seconds):
    return min(outcome.tracks[n][outcome.tracks[n][:, 0] >= seconds, 1].min() for n in range(1, 5))


@pytest.mark.parametrize(("end", "goal"), [((46, 20), (70, 20)), ((46, 5), (46, 5))])
def test_a_path_from_those_waiting_at_a_gap_joins_the_dimmed_rest_if_it_ends_there(end, goal):
    outcome = run(SELECT, ROUTE, CUT, {"t": 20, "stroke": [[35, 20], [40, 10], list(end)]})
    assert outcome.gestures == ["path", "delete", "path"]
    assert all_pass(outcome, (40, 10), within=4)
    assert outcome.have_gathered([1, 2, 3, 4], *goal)


@pytest.mark.parametrize(
    ("change", "seconds", "westmost"),
    [(CUT, 20, 31), ({"stroke": ARC}, 10, 27), ({"stroke": ARC}, 17, 52)],
)
def test_undoing_an_amendment_keeps_what_was_walked_since(change, seconds, westmost):
    outcome = run(SELECT, ROUTE, change, {"t": seconds, "undo": True})
    assert westmost_after(outcome, seconds) >= westmost
    assert outcome.have_gathered([1, 2, 3, 4], 70, 20)


@pytest.mark.parametrize(
    "steps", [({"stroke": ARC}, {"undo": True}), ({"undo": True}, {"redo": True})]
)
def test_a_restored_order_keeps_its_start_time(steps):
    later = [step | {"t": t} for t, step in enumerate(steps, start=1)]
    outcome = run(SELECT, ROUTE | {"staging": {"delay": 10}}, *later)
    assert all(positions(outcome.tracks[n], [10])[0, 0] <= 5 for n in range(1, 5))
    assert outcome.have_gathered([1, 2, 3, 4], 70, 20)


@pytest.mark.parametrize("seconds", [9, 14])
def test_a_patrol_is_edited_behind_its_walkers_for_the_next_lap(seconds):
    patrol, edit = ROUTE | {"staging": {"patrol": True}}, {"t": seconds, "stroke": ARC}
    outcome = run(SELECT, patrol, edit, until=50)
    assert outcome.gestures == ["path", "edit"]
    assert all(positions(outcome.tracks[n], [17])[0, 0] > 62 for n in range(1, 5))
    assert all_pass(outcome, (40, 10))
    assert not outcome.events("arrived")


@pytest.mark.parametrize(
    ("appends", "goal"),
    [
        ([[[26, 20], [30, 12], [35, 20]]], (51, 20)),
        ([[[26, 20], [30, 12], [35, 20]], [[51, 20], [55, 12], [60, 20]]], (70, 20)),
        ([[[26, 20], [40, 8], [62, 20]]], (70, 20)),
    ],
)
def test_a_second_delete_keeps_the_dimmed_rest_of_the_first(appends, goal):
    cuts = {"stroke": circle(55, 20, 4)}, {"stroke": circle(30, 20, 4)}
    outcome = run(SELECT, ROUTE, *cuts, *({"stroke": stroke} for stroke in appends))
    assert outcome.gestures == ["path", "delete", "delete", *["append"] * len(appends)]
    assert all(np.hypot(*np.subtract(outcome.end(n), goal)) < 2.5 for n in range(1, 5))


def test_an_append_to_a_go_to_under_way_is_walked_from_its_start():
    steps = {"stroke": [[40, 20]], "hold": 0.6}, {"t": 1, "stroke": [[40, 20], [40, 5]]}
    outcome = run({"select": [1]}, *steps)
    assert outcome.gestures == ["goto", "append"]
    assert all_pass(outcome, (40, 20), agents=[1], within=1.5)
