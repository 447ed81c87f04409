"""Cells that close and open under way, area targets, and staging."""

import numpy as np
import pytest

from sketchpath.protocol.arrays import unpack_ints
from sketchpath.protocol.changes import Cut
from tests.support.checks import positions
from tests.support.rig import Rig, block_of, open_ground, play

GO = [{"t": 0, "select": "all"}, {"t": 0, "stroke": [[3, 10], [56, 10]]}]


def river(*bridges):
    ground = open_ground(60, 30)
    ground[:, 30] = False
    ground[list(bridges), 30] = True
    return ground


def area(left, top, right, bottom, agents="all", t=0):
    corners = [[left - 0.4, top - 0.4], [right + 0.4, top - 0.4], [right + 0.4, bottom + 0.4]]
    return {"t": t, "order": {"agents": agents, "area": [*corners, [left - 0.4, bottom + 0.4]]}}


def are_within(outcome, agents, left, top, right, bottom):
    ends = np.array([outcome.end(agent) for agent in agents])
    return ((ends >= (left, top)) & (ends <= (right, bottom))).all()


def test_when_the_way_closes_agents_go_round_rejoin_the_stroke_and_say_so():
    outcome = play(river(10, 25), block_of(2, 9, 3, 9), [*GO, {"t": 2, "block": [[30, 10]]}])
    assert outcome.have_gathered(range(1, 10), 56, 10)
    assert outcome.agents("rerouted") == set(range(1, 10))
    assert "[30, 10]" in outcome.events("rerouted")[0].reason
    for agent in outcome.tracks:
        assert outcome.nearest(agent, (30, 25)) < 0.1
        assert outcome.nearest(agent, (38, 10)) < 4


@pytest.mark.parametrize("closes", [2, 6.6, 8])
def test_with_no_way_left_they_stop_and_when_one_opens_they_go_on(closes):
    script = [*GO, {"t": closes, "block": [[30, 10]]}, {"t": 40, "unblock": [[30, 20]]}]
    outcome = play(river(10), block_of(2, 9, 4, 12), script)
    stuck = outcome.agents("stuck")
    assert stuck == {a for a, track in outcome.tracks.items() if positions(track, [39])[0, 0] < 30}
    assert stuck
    assert all(outcome.time_of("stuck", agent) < closes + 1 for agent in stuck)
    assert outcome.have_gathered(range(1, 13), 56, 10)


def test_a_way_that_opens_again_in_time_is_taken_after_all():
    script = [*GO, {"t": 1, "block": [[30, 10]]}, {"t": 2, "unblock": [[30, 10]]}]
    outcome = play(river(10, 28), block_of(2, 9, 3, 9), script)
    assert outcome.have_gathered(range(1, 10), 56, 10)
    assert all(outcome.nearest(agent, (30, 10)) < 0.1 for agent in outcome.tracks)


def test_a_change_cuts_only_the_plans_that_it_touches():
    agents = block_of(2, 4, 2, 4) + block_of(2, 24, 2, 4, first_id=11)
    script = [
        {"t": 0, "order": {"agents": [1, 2, 3, 4], "path": [[2, 5], [56, 5]]}},
        {"t": 0, "order": {"agents": [11, 12, 13, 14], "path": [[2, 25], [56, 25]]}},
        {"t": 1, "block": [[15, 15]]},
        {"t": 2, "block": [[40, y] for y in range(3, 8)]},
    ]
    rig = Rig(open_ground(60, 30), agents, script)
    assert rig.run().agents("rerouted") == {1, 2, 3, 4}
    cuts = [c for entry in rig.journal for c in entry.changes if isinstance(c, Cut)]
    assert [unpack_ints(cut.agents).tolist() for cut in cuts] == [[1, 2, 3, 4]]


def test_an_occupied_cell_closes_once_its_agent_has_left():
    script = [
        {"t": 0, "block": [[3, 3]]},
        {"t": 2, "order": {"agents": [1], "goal": [8, 3]}},
        {"t": 6, "order": {"agents": [1], "path": [[8, 3], [0, 3]]}},
    ]
    track = play(open_ground(10, 7), block_of(3, 3, 1, 1), script).tracks[1]
    assert track[1].tolist() == [2, 3, 3, 0]
    assert np.hypot(*(positions(track, np.arange(6, track[-1, 0], 0.02)) - (3, 3)).T).min() >= 1


def test_an_agent_walled_in_by_closed_cells_is_reported():
    ring = [[x, y] for x in range(2, 5) for y in range(2, 5)]
    script = [{"t": 0, "block": ring}, {"t": 0, "order": {"agents": [1], "goal": [8, 3]}}]
    assert play(open_ground(10, 7), block_of(3, 3, 1, 1), script).agents("stuck") == {1}


def test_goals_that_close_are_chosen_again():
    block = [[x, y] for x in range(55, 60) for y in range(7, 14)]
    outcome = play(open_ground(60, 30), block_of(2, 9, 3, 9), [*GO, {"t": 3, "block": block}])
    assert outcome.agents("arrived") | outcome.agents("stuck") == set(range(1, 10))
    assert are_within(outcome, range(1, 10), 50, 5, 59, 15)
    assert not any(list(outcome.end(agent)) in block for agent in outcome.tracks)


def test_each_agent_goes_to_the_near_side_of_an_area():
    agents = block_of(2, 13, 3, 9) + block_of(55, 13, 3, 9, first_id=11)
    outcome = play(open_ground(60, 30), agents, [area(15, 5, 45, 25)])
    assert outcome.agents("arrived") == set(outcome.tracks)
    assert are_within(outcome, range(1, 10), 15, 9, 19, 19)
    assert are_within(outcome, range(11, 20), 41, 9, 45, 19)


@pytest.mark.parametrize("count", [25, 31])
def test_an_area_fills_completely_and_any_too_many_are_reported(count):
    outcome = play(river(10), block_of(2, 9, 5, count), [area(40, 8, 44, 12)])
    assert len(outcome.agents("arrived")) == 25
    assert are_within(outcome, outcome.agents("arrived"), 40, 8, 44, 12)
    assert len(outcome.agents("stuck")) == count - 25


def test_places_in_an_area_are_chosen_again_when_the_terrain_changes():
    script = [area(33, 2, 38, 28), {"t": 1, "block": [[30, 4]]}]
    outcome = play(river(4, 26), block_of(2, 3, 3, 9), script)
    assert outcome.agents("arrived") == set(range(1, 10))
    assert are_within(outcome, range(1, 10), 33, 22, 38, 28)


def test_an_area_out_of_reach_is_reported():
    outcome = play(river(), block_of(2, 9, 2, 4), [area(40, 8, 44, 12)])
    assert outcome.agents("stuck") == {1, 2, 3, 4}
    assert are_within(outcome, range(1, 5), 27, 7, 29, 13)


def staged(seed=0, agents=None, until=None, **staging):
    script = [GO[0], GO[1] | {"staging": staging}]
    agents = agents or block_of(2, 6, 1, 5, spacing=2)
    return play(open_ground(60, 30), agents, script, seed=seed, until=until)


def test_an_order_waits_for_its_start_time_and_its_seeded_stagger():
    def departures(seed):
        return [track[1, 0] for track in staged(seed, delay=3, stagger=4).tracks.values()]

    assert 3 <= min(departures(1)) < max(departures(1)) - 1
    assert departures(1) == departures(1) != departures(2)


def test_speed_variation_makes_some_slower_and_none_faster():
    outcome = staged(speed_variation=0.5)
    changes = [np.diff(track, axis=0) for track in outcome.tracks.values()]
    speeds = {(np.hypot(*change[:, 1:3].T) / change[:, 0]).max().round(1) for change in changes}
    assert len(speeds) >= 3
    assert 2 * 0.9 <= min(speeds) <= max(speeds) <= 4


def test_keep_spread_stops_a_wide_crowd_from_funnelling():
    def width_midway(**staging):
        outcome = staged(agents=block_of(3, 0, 1, 11, spacing=2), **staging)
        assert len(outcome.agents("arrived")) == 11
        return np.ptp([np.interp(30, *outcome.walked(agent).T) for agent in outcome.tracks])

    assert width_midway() < 7
    assert width_midway(keep_spread=True) > 15


def test_with_no_time_limit_a_patrol_ends_after_one_lap():
    outcome = staged(patrol=True)
    assert all(outcome.end(agent)[0] > 50 for agent in outcome.tracks)


def test_a_patrol_repeats():
    outcome = staged(patrol=True, until=90)
    for agent in outcome.tracks:
        far = outcome.walked(agent)[:, 0] > 50
        assert (far[1:] & ~far[:-1]).sum() >= 3
    assert not outcome.agents("arrived")
