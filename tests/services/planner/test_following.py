"""Agents go the way that was drawn. Every run here is also checked for separation and walls."""

import numpy as np
import pytest

from tests.support.cases import slow
from tests.support.checks import along, passes_in_order
from tests.support.rig import block_of, circle, draw, open_ground, play, terrain_of

ANGLES = np.linspace(0, 2 * np.pi, 240)
FIGURE_EIGHT = np.column_stack([50 - 38 * np.cos(ANGLES), 35 + 22 * np.sin(2 * ANGLES)]).tolist()


def walled(width, height, x, gaps, thickness=1):
    ground = open_ground(width, height)
    ground[:, x : x + thickness] = False
    ground[gaps, x : x + thickness] = True
    return ground


def degrees_turned(outcome, agent):
    """By its body, all told."""
    steps = np.diff(outcome.bodies[agent][:, 1:3] @ (1, 1j))
    steps = steps[np.abs(steps) > 0.02]
    return np.degrees(np.abs(np.angle(steps[1:] / steps[:-1])).sum())


@pytest.mark.parametrize("seed", range(12))
def test_a_lone_agent_stays_within_a_cell_and_a_half_of_the_stroke(seed):
    random = np.random.default_rng(seed)
    corners = [[20, 20], *random.uniform(2, 38, (6, 2)).tolist()]
    stroke = corners if seed % 2 else circle(20 - (r := 3 + seed), 20, r, turns=1.3)
    stroke = np.clip(stroke, 0, 39).tolist()
    outcome = draw(open_ground(40, 40), block_of(20, 20, 1, 1), stroke)
    line = along(stroke, 0.05)
    assert max(np.hypot(*(line - point).T).min() for point in outcome.walked(1)) <= 1.5
    assert passes_in_order(outcome.tracks[1], along(stroke), 2.0)
    assert outcome.have_gathered([1], *np.floor(np.add(stroke[-1], 0.5)).astype(int))


@pytest.mark.parametrize("count", [4, 40, slow(200)])
@pytest.mark.parametrize(
    "stroke",
    [
        pytest.param(FIGURE_EIGHT, id="crosses itself and ends where it began"),
        pytest.param([[12, 35], [85, 35], [40, 35]], id="doubles back"),
        pytest.param([[12, 35], [70, 35], [12, 35]], id="doubles back to its start"),
        pytest.param([[12, 35], [50, 60], [50, 10], [12, 35], [12, 62]], id="through its start"),
        pytest.param([[12, 35], [90, 35], [90, 60], [55, 60], [55, 36]], id="ends on itself"),
    ],
)
def test_every_member_walks_the_whole_of_a_tangled_stroke(stroke, count):
    side = int(np.ceil(np.sqrt(count)))
    agents = block_of(12 - side // 2, 35 - side // 2, side, count)
    outcome = draw(open_ground(100, 72), agents, stroke)
    assert outcome.gestures == ["path"]
    assert outcome.have_gathered(list(outcome.tracks), *np.rint(stroke[-1]).astype(int))
    middle = along(stroke, 1)[side:-side]
    assert all(passes_in_order(track, middle, 10) for track in outcome.tracks.values())


@pytest.mark.slow
def test_two_hundred_agents_pass_a_door_one_cell_wide():
    outcome = draw(walled(70, 30, 35, [15]), block_of(3, 8, 14, 200), [[10, 15], [58, 15]])
    assert outcome.have_gathered(range(1, 201), 58, 15)
    assert outcome.seconds < 200 * 0.6


@pytest.mark.slow
@pytest.mark.parametrize(("apart", "thickness"), [(4, 1), (6, 4), (16, 4)])
def test_with_two_bridges_all_take_the_one_that_was_drawn(apart, thickness):
    ground = walled(70, 40, 35, [20, 20 - apart], thickness)
    stroke = [[10, 20], [28, 20 - apart], [45, 20 - apart], [58, 20]]
    outcome = draw(ground, block_of(3, 13, 14, 200), stroke)
    assert outcome.have_gathered(range(1, 201), 58, 20)
    assert all(outcome.nearest(agent, (35, 20 - apart)) < 0.1 for agent in outcome.tracks)


def test_agents_first_walk_to_a_stroke_that_starts_elsewhere():
    stroke = [[30, 25], [30, 5], [12, 5]]
    outcome = draw(walled(40, 30, 20, [4, 5, 6, 28]), block_of(3, 3, 3, 9), stroke)
    assert all(passes_in_order(track, along(stroke), 4) for track in outcome.tracks.values())
    assert outcome.have_gathered(range(1, 10), 12, 5)


def test_a_scattered_selection_gathers_on_the_stroke():
    agents = block_of(2, 2, 6, 36, spacing=7)
    outcome = draw(open_ground(70, 45), agents, [[50, 5], [64, 20], [50, 38]])
    assert outcome.have_gathered(range(1, 37), 50, 38)
    assert all(outcome.nearest(agent, (64, 20)) < 6 for agent in outcome.tracks)


def test_the_front_of_a_group_does_not_walk_back_to_the_strokes_first_point():
    outcome = draw(open_ground(70, 24), block_of(2, 7, 10, 100), [[2, 11], [55, 11]])
    assert all(track[:, 1].min() >= track[0, 1] - 2 for track in outcome.tracks.values())


def test_a_group_can_be_nudged_by_less_than_its_own_width():
    outcome = draw(open_ground(40, 30), block_of(5, 8, 12, 144), [[10, 14], [16, 14]])
    assert outcome.have_gathered(range(1, 145), 16, 14)
    assert outcome.seconds < 25


def test_an_unreachable_end_means_going_as_near_as_possible_and_saying_so():
    outcome = draw(walled(40, 20, 20, []), block_of(2, 9, 2, 4), [[3, 10], [15, 3], [35, 16]])
    assert outcome.agents("stuck") == {1, 2, 3, 4}
    assert not outcome.agents("arrived")
    assert "no way" in outcome.events("stuck")[0].reason
    assert all(np.hypot(*np.subtract(outcome.end(agent), (19, 16))) < 2 for agent in range(1, 5))


def test_a_stroke_that_ends_on_a_tree_ends_beside_it():
    ground = open_ground(30, 9)
    ground[4, 20] = False
    outcome = draw(ground, block_of(2, 4, 1, 1), [[2, 4], [20, 4]])
    assert outcome.end(1) == (19, 4)
    assert outcome.agents("arrived") == outcome.agents("rerouted") == {1}


def test_agents_on_either_side_of_a_wall_each_do_what_they_can():
    agents = block_of(2, 2, 2, 4) + block_of(30, 2, 1, 1, first_id=5)
    outcome = draw(walled(40, 20, 20, []), agents, [[3, 3], [15, 15]])
    assert (outcome.agents("arrived"), outcome.agents("stuck")) == ({1, 2, 3, 4}, {5})


@pytest.mark.parametrize("goal", [(60, 24), (60, 45), (31, 47)])
def test_the_planners_own_way_over_open_ground_has_no_needless_turn(goal):
    order = {"t": 0, "order": {"agents": [1], "goal": goal}}
    outcome = play(open_ground(64, 50), block_of(2, 2, 1, 1), [order])
    assert outcome.end(1) == goal
    assert degrees_turned(outcome, 1) < 20


def test_a_group_on_a_slanted_stroke_walks_straight():
    outcome = draw(open_ground(100, 50), block_of(3, 3, 5, 25), [[5, 5], [92, 42]])
    assert max(degrees_turned(outcome, agent) for agent in outcome.tracks) < 20


@pytest.mark.parametrize("rise", [12, 25, 37, 50])
def test_a_lone_agent_on_a_slanted_stroke_walks_straight_along_it(rise):
    outcome = draw(open_ground(100, 60), block_of(5, 5, 1, 1), [[5, 5], [92, 5 + rise]])
    assert abs((outcome.walked(1) - 5) @ (rise, -87) / np.hypot(rise, 87)).max() <= 1.5
    assert abs((outcome.bodies[1][:, 1:3] - 5) @ (rise, -87) / np.hypot(rise, 87)).max() <= 0.1
    assert degrees_turned(outcome, 1) < 20


def hill():
    y, x = np.mgrid[:31, :50]
    return terrain_of(open_ground(50, 31), np.maximum(0, 6 - 0.7 * np.hypot(x - 25, y - 15)))


def test_the_planner_goes_round_a_hill():
    outcome = play(
        hill(), block_of(3, 15, 1, 1), [{"t": 0, "order": {"agents": [1], "goal": [46, 15]}}]
    )
    assert outcome.tracks[1][:, 3].max() < 1


def test_a_stroke_over_a_hill_is_followed_and_the_slope_slows_it():
    outcome = draw(hill(), block_of(3, 15, 1, 1), [[3, 15], [46, 15]])
    assert outcome.tracks[1][:, 3].max() > 5
    assert outcome.seconds > 43 / 4 + 2


@pytest.mark.slow
def test_a_long_stroke_on_a_real_game_map_brings_two_hundred_agents_to_its_end(data):
    from sketchpath.bench.cases import bare_ground, packed_crowd, random_stroke
    from sketchpath.maps.formats import read_map

    for name, seed in (("den520d", 1), ("room-64-64-8", 2)):
        terrain = read_map(data(f"movingai/mapf/{name}.map"))
        stroke = random_stroke(ground := bare_ground(terrain), seed)
        agents = [{"id": a.id, "at": a.at} for a in packed_crowd(ground, stroke[0], 200)]
        outcome = draw(terrain, agents, stroke.tolist())
        assert outcome.have_gathered(range(1, 201), *np.rint(stroke[-1]).astype(int))


def rooms():
    """Five by three rooms of 7x7, with a door one cell wide in the middle of each wall."""
    y, x = np.mgrid[:23, :39]
    is_wall = (x % 8 == 7) & (y % 8 != 3) | (y % 8 == 7) & (x % 8 != 3)
    return ["".join("@" if wall else "." for wall in row) for row in is_wall]


@pytest.mark.parametrize(
    "stroke",
    [
        pytest.param(
            [[3, 11], [35, 11], [35, 3], [3, 3], [3, 19], [27, 19]], id="through its start"
        ),
        pytest.param([[3, 11], [35, 11], [35, 19], [3, 19], [3, 11]], id="back to its start"),
        pytest.param([[3, 11], [35, 11], [35, 3], [19, 3], [19, 11]], id="through its end"),
    ],
)
@pytest.mark.slow
def test_a_crowd_that_fills_its_room_walks_a_route_that_meets_the_crowd_itself(stroke):
    outcome = draw(rooms(), block_of(0, 8, 7, 49), stroke)
    assert outcome.have_gathered(list(outcome.tracks), *stroke[-1])
    middle = along(stroke, 1)[8:-8]
    assert all(passes_in_order(track, middle, 5) for track in outcome.tracks.values())
