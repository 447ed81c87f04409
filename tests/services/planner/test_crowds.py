"""Groups that get in each other's way, and agents of different kinds."""

import numpy as np
import pytest

from sketchpath.protocol.arrays import pack_floats
from sketchpath.protocol.commands import Assign, Assignment
from sketchpath.protocol.state import UNPLANNED
from tests.support.cases import slow
from tests.support.rig import Rig, block_of, draw, open_ground, play

KINDS = {
    "cart": {"speed": 2, "size": 2},
    "wagon": {"speed": 1.5, "size": 3},
    "runner": {"speed": 8},
    "slow": {"speed": 1},
    "bird": {"moves": "fly"},
    "fish": {"moves": "swim"},
}


def order(agents, *path, t=0, **staging):
    return {"t": t, "order": {"agents": list(agents), "path": list(path)}, "staging": staging}


def two_rooms(length=20, width=1):
    """Rooms of 12 x 13 cells, joined at y = 6."""
    ground = open_ground(24 + length, 13)
    ground[:, 12 : 12 + length] = False
    ground[6 : 6 + width, :] = True
    return ground


@pytest.mark.parametrize("count", [1, 10, slow(40)])
@pytest.mark.parametrize("second_starts", [0, 3])
def test_two_groups_meet_head_on_in_a_corridor_and_both_arrive(count, second_starts):
    side = int(np.ceil(np.sqrt(count)))
    corner = 6 - side // 2
    left, right = range(1, count + 1), range(101, count + 101)
    agents = block_of(corner - 1, corner, side, count)
    agents += block_of(32 + corner, corner, side, count, first_id=101)
    script = [order(left, [5, 6], [38, 6]), order(right, [38, 6], [5, 6], t=second_starts)]
    outcome = play(two_rooms(), agents, script)
    assert outcome.have_gathered(left, 38, 6)
    assert outcome.have_gathered(right, 5, 6)


def test_two_files_that_start_inside_a_corridor_get_past_each_other():
    agents = block_of(13, 6, 8, 8) + block_of(23, 6, 8, 8, first_id=11)
    script = [order(range(1, 9), [20, 6], [39, 6]), order(range(11, 19), [23, 6], [4, 6])]
    outcome = play(two_rooms(), agents, script)
    assert outcome.have_gathered(range(1, 9), 39, 6)
    assert outcome.have_gathered(range(11, 19), 4, 6)


@pytest.mark.parametrize("bay", [2, 7, 12])
def test_two_agents_change_ends_in_a_closed_corridor_with_one_bay(bay):
    rows = ["." * 15, "@" * bay + "." + "@" * (14 - bay)]
    agents = [{"id": 1, "at": [0, 0]}, {"id": 2, "at": [14, 0]}]
    outcome = play(rows, agents, [order([1], [0, 0], [14, 0]), order([2], [14, 0], [0, 0])])
    assert (outcome.end(1), outcome.end(2)) == ((14, 0), (0, 0))
    assert outcome.agents("arrived") == {1, 2}


def test_agents_that_can_never_pass_each_other_are_reported():
    agents = [{"id": 1, "at": [0, 0]}, {"id": 2, "at": [9, 0]}]
    outcome = play(["." * 10], agents, [order([1], [0, 0], [9, 0]), order([2], [9, 0], [0, 0])])
    assert outcome.agents("stuck")
    assert all(event.reason for event in outcome.events("stuck"))


@pytest.mark.parametrize("second", [([40, 9], [40, 70]), ([70, 40], [9, 40])])
def test_two_crowds_cross_or_change_places_in_the_open(second):
    (x, y), end = second
    agents = block_of(4, 35, 10, 100) + block_of(x - 5, y - 5, 10, 100, first_id=101)
    script = [order(range(1, 101), [9, 40], [70, 40]), order(range(101, 201), *second)]
    outcome = play(open_ground(80, 80), agents, script)
    assert outcome.have_gathered(range(1, 101), 70, 40)
    assert outcome.have_gathered(range(101, 201), *end)
    assert outcome.seconds < 60


@pytest.mark.parametrize(
    "idle", [[[12, 6]], [[15, 6], [20, 6], [27, 6]], [[x, 6] for x in range(12, 32)]]
)
def test_idle_agents_in_the_way_step_aside_and_go_back(idle):
    agents = block_of(3, 4, 3, 10) + [{"id": 50 + n, "at": at} for n, at in enumerate(idle)]
    outcome = play(two_rooms(), agents, [order(range(1, 11), [4, 6], [40, 6])])
    assert outcome.have_gathered(range(1, 11), 40, 6)
    assert [list(outcome.end(50 + n)) for n in range(len(idle))] == idle
    assert outcome.agents("arrived") == set(range(1, 11))


def test_a_dense_idle_crowd_opens_a_lane_and_closes_it_again():
    crowd = block_of(15, 0, 8, 88, first_id=100)
    outcome = play(
        open_ground(50, 11), block_of(2, 4, 3, 9) + crowd, [order(range(1, 10), [3, 5], [44, 5])]
    )
    assert outcome.have_gathered(range(1, 10), 44, 5)
    assert all(list(outcome.end(agent["id"])) == agent["at"] for agent in crowd)


def test_an_idle_agent_waits_until_it_is_needed_to_move():
    agents = [{"id": 1, "at": [1, 6]}, {"id": 2, "at": [91, 6]}]
    outcome = play(two_rooms(80), agents, [order([1], [1, 6], [100, 6])])
    assert outcome.tracks[2][1, 0] > 10


@pytest.mark.parametrize("rows", [5, 10], ids=["with room beside", "from wall to wall"])
def test_carts_parked_four_deep_make_way_for_a_lone_agent(rows):
    carts = block_of(14, 10 - rows, 4, 4 * rows, first_id=10, spacing=2, kind="cart")
    agents = [{"id": 1, "at": [2, 10]}, *carts]
    outcome = play(open_ground(44, 20), agents, [order([1], [2, 10], [40, 10])], kinds=KINDS)
    assert outcome.end(1) == (40, 10)
    assert abs(outcome.tracks[1][:, 2] - 10).max() <= 1
    assert all(outcome.end(cart["id"]) == tuple(np.add(cart["at"], 0.5)) for cart in carts)


def test_a_small_group_passes_beside_an_oncoming_stream_and_does_not_wait_for_its_end():
    agents = block_of(3, 17, 7, 49) + block_of(100, 19, 3, 9, first_id=101)
    script = [
        order(range(1, 50), [6, 20], [85, 20], [85, 5]),
        order(range(101, 110), [101, 20], [20, 20], t=1),
    ]
    outcome = play(open_ground(112, 40), agents, script)
    assert outcome.have_gathered(range(101, 110), 20, 20)
    assert max(outcome.time_of("arrived", agent) for agent in range(101, 110)) < 81 / 4 + 12


def test_those_who_are_not_in_the_way_stay_still():
    agents = block_of(2, 8, 4, 16) + block_of(20, 10, 2, 2, first_id=50)
    script = [order([50, 51], [20, 10], [25, 10]), order(range(1, 17), [3, 10], [45, 10], t=5)]
    outcome = play(open_ground(52, 20), agents, script)
    for agent in outcome.tracks:
        track = outcome.tracks[agent]
        after = track[track[:, 0] >= outcome.time_of("arrived", agent), 1:]
        assert (after == after[0]).all()


def test_a_group_goes_to_the_end_of_a_blind_alley_and_back():
    ground = two_rooms()[:, :30]
    outcome = draw(ground, block_of(3, 5, 3, 9), [[4, 6], [29, 6], [14, 6]])
    assert outcome.agents("arrived") == set(range(1, 10))
    assert all(outcome.nearest(agent, (29, 6)) < 8 for agent in outcome.tracks)


def test_a_mixed_group_of_all_sizes_and_speeds_arrives():
    agents = block_of(2, 8, 4, 12) + block_of(2, 12, 4, 4, first_id=20, kind="runner")
    agents += block_of(7, 6, 1, 4, first_id=30, spacing=2, kind="cart")
    agents += block_of(1, 3, 2, 2, first_id=40, spacing=3, kind="wagon")
    ground = open_ground(70, 30)
    ground[:12, 35] = ground[16:, 35] = False
    outcome = draw(ground, agents, [[4, 9], [25, 22], [35, 13.5], [58, 13]], kinds=KINDS)
    assert outcome.agents("arrived") == set(outcome.tracks)
    assert all(np.hypot(*np.subtract(outcome.end(a), (58, 13))) < 8 for a in outcome.tracks)


@pytest.mark.parametrize("together", [False, True])
def test_fast_overtakes_slow_unless_they_keep_together(together):
    agents = [{"id": 1, "at": [6, 4], "kind": "slow"}, {"id": 2, "at": [2, 4], "kind": "runner"}]
    script = [order([1, 2], [2, 4], [50, 4], keep_together=together)]
    outcome = play(open_ground(54, 9), agents, script, kinds=KINDS)
    lead_seconds = outcome.time_of("arrived", 1) - outcome.time_of("arrived", 2)
    assert abs(lead_seconds) < 6 if together else lead_seconds > 30


def test_a_cart_that_cannot_fit_goes_round_and_says_so():
    ground = two_rooms(4)
    ground[10:12] = True
    agents = [{"id": 1, "at": [2, 5], "kind": "cart"}, {"id": 2, "at": [5, 6]}]
    outcome = draw(ground, agents, [[3, 6], [24, 6]], kinds=KINDS)
    assert outcome.agents("arrived") == {1, 2}
    assert outcome.agents("rerouted") == {1}
    assert outcome.nearest(1, (14, 10.5)) < 0.3
    assert outcome.nearest(2, (14, 6)) < 0.3


def test_a_cart_with_no_way_round_is_reported_and_the_rest_get_past_it():
    agents = [{"id": 1, "at": [8, 5], "kind": "cart"}, *block_of(2, 5, 2, 4, first_id=2)]
    outcome = draw(two_rooms(4), agents, [[3, 6], [24, 6]], kinds=KINDS)
    assert (outcome.agents("stuck"), outcome.agents("arrived")) == ({1}, {2, 3, 4, 5})
    assert "2x2" in outcome.events("stuck")[0].reason


def test_carts_meet_head_on_in_a_passage_of_their_own_width():
    agents = [{"id": 1, "at": [14, 6], "kind": "cart"}, {"id": 2, "at": [26, 6], "kind": "cart"}]
    agents.append({"id": 3, "at": [20, 7]})
    script = [order([1], [14.5, 6.5], [39.5, 6.5]), order([2], [26.5, 6.5], [3.5, 6.5])]
    outcome = play(two_rooms(width=2), agents, script, kinds=KINDS)
    assert [outcome.end(agent) for agent in (1, 2, 3)] == [(39.5, 6.5), (3.5, 6.5), (20, 7)]


def test_fliers_cross_walls_and_crowds_and_swimmers_keep_to_water():
    rows = ["....@....W", "....@....W", "WWWWWWWWWW"]
    agents = [{"id": 1, "at": [0, 0], "kind": "bird"}, {"id": 2, "at": [7, 0]}]
    agents.append({"id": 3, "at": [0, 2], "kind": "fish"})
    script = [order([1], [0, 0], [7, 0]), order([3], [0, 2], [9, 0])]
    outcome = play(rows, agents, script, kinds=KINDS)
    assert [outcome.end(agent) for agent in (1, 2, 3)] == [(7, 0), (7, 0), (9, 0)]
    assert all(rows[round(y)][round(x)] == "W" for x, y in outcome.tracks[3][:, 1:3])


def huge_order_under_way():
    agents = block_of(2, 10, 40, 1600) + block_of(2, 2, 2, 4, first_id=5001)
    rig = Rig(open_ground(200, 60), agents, clock="live")
    rig.run_until(lambda: rig.cores["planner"].is_ready)
    rig.submit(Assign([Assignment(list(range(1, 1601)), pack_floats([[22, 30], [170, 30]]))]))
    rig.run_until(lambda: (rig.world.plans.end - rig.world.plans.first).max() > 1)
    return rig


def unplanned(rig, first, last):
    slots = rig.world.slots(range(first, last + 1))
    return (rig.world.agents["phase"][slots] == UNPLANNED).sum()


def test_a_small_order_is_not_kept_waiting_behind_a_huge_one():
    rig = huge_order_under_way()
    given = rig.submit(Assign([Assignment([5001, 5002], pack_floats([[2, 2], [60, 2]]))]))
    rig.run_until(lambda: not unplanned(rig, 5001, 5004))
    assert rig.world.sequence - given.sequence <= 3
    assert unplanned(rig, 1, 1600) > 1000


def test_a_newer_order_ends_the_work_on_an_older_one():
    rig = huge_order_under_way()
    rig.submit(Assign([Assignment(list(range(1, 1601)), pack_floats([[22, 30], [40, 30]]))]))
    rig.run_until(lambda: unplanned(rig, 1, 1600) < 1300)
    assert rig.world.plans.last_rows()[:, 2].max() < 80


@pytest.mark.parametrize("count", [1, 9])
@pytest.mark.parametrize("last", [[8, 8], [8, 9]])
def test_a_patrol_laps_on_whether_or_not_its_loop_is_closed(last, count):
    lap = order(list(range(1, count + 1)), [8, 8], [20, 8], [20, 16], [8, 16], last)
    script = [lap | {"staging": {"patrol": True}}]
    outcome = play(open_ground(28, 24), block_of(7, 7, 3, count), script, until=32)
    for track in outcome.tracks.values():
        assert np.hypot(*np.diff(track[:, 1:3], axis=0).T).sum() > 2.7 * 40
