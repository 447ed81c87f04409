"""Scouts in the whole system. Every run also checks separation, walls and speed."""

import msgspec
import numpy as np
import pytest

from sketchpath.maps.scenes import load_scene
from sketchpath.protocol.messages import Summon
from sketchpath.services.behaviour.scouts.schedule import BEAT_TICKS
from sketchpath.services.behaviour.scouts.survey import Survey
from sketchpath.services.common.documents.scouting import SENSED, Shelves
from tests.support.rig import Rig, block_of, circle, open_ground
from tests.support.scouts import KINDS, STYLES, SURE, free_of, maze, scouting, scouts, send

HOOK = ["..........", ".@@@@@@@..", ".......@..", ".......@..", ".@@@@@@@..", ".........."]
PASSAGE = ["@@@@@@@@@.@@@", "." * 13]


def cells_walked(outcome, agent):
    points = outcome.tracks[agent][:, 1:3].astype(int)
    return points[np.r_[True, np.diff(points, axis=0).any(axis=1)]].tolist()


def reasons(outcome):
    return [event.reason for event in outcome.events("stuck")]


@pytest.mark.parametrize("style", [style for style in STYLES if style != "avoid-random"])
def test_a_lone_scout_walks_as_in_route_and_never_pauses(style):
    outcome = scouting(HOOK, scouts((style, 0, 2)), send([1], 9, 3)).run()
    trip = Survey(free_of(HOOK), style).trip(20, 39)
    assert cells_walked(outcome, 1) == [[cell % 10, cell // 10] for cell in trip.cells]
    assert outcome.agents("arrived" if trip.length else "stuck") == {1}
    assert reasons(outcome) == ([] if trip.length else [f"{trip.reason} ({style})"])
    moving = np.diff(outcome.tracks[1][:, 1:3], axis=0).any(axis=1)
    assert np.trim_zeros(moving).all()


@pytest.mark.parametrize("style", STYLES)
def test_every_style_stops_and_says_why_where_there_is_no_way(style):
    walled = [".....@...", ".....@...", ".....@..."]
    outcome = scouting(walled, scouts((style, 0, 0)), send([1], 8, 2)).run()
    assert len(reasons(outcome)) == 1 and outcome.seconds < 100


def test_a_scout_remembers_just_what_was_within_its_sight():
    kinds = {"far": {"navigation": "explore", "sight": 3}}
    rig = scouting(open_ground(20, 11), scouts(("far", 2, 5)), send([1], 12, 5), kinds=kinds)
    rig.run()
    y, x = np.mgrid[:11, :20]
    marks = Shelves().memories.of(rig.world.documents, 1).marks_on(20, 11)
    assert np.array_equal(marks & SENSED > 0, np.hypot(x - x.clip(2, 12), y - 5) <= 3)


def test_an_explorer_goes_straight_round_what_it_saw_on_an_earlier_order():
    script = send([1], 9, 3), send([1], 0, 2, t=20), send([1], 9, 3, t=40)
    track = scouting(HOOK, scouts(("explore", 0, 2)), *script).run().tracks[1]
    is_in_the_cup = (abs(track[:, 1] - 4) <= 2) & (abs(track[:, 2] - 2.5) < 1)
    assert is_in_the_cup[track[:, 0] < 20].any() and not is_in_the_cup[track[:, 0] > 40].any()


@pytest.mark.parametrize("style", SURE)
def test_a_scout_goes_round_a_fence_and_a_wall_that_falls_before_it(style):
    fence = {"t": 0, "fence": {"line": [[5, 0], [5, 6]]}}
    wall = {"t": 3, "block": [[12, y] for y in range(2, 9)]}
    script = fence, send([1], 17, 4), wall
    outcome = scouting(open_ground(18, 9), scouts((style, 0, 4)), *script).run()
    cells = cells_walked(outcome, 1)
    assert all(y > 6 for x, y in cells if x == 5) and all(y < 2 for x, y in cells if x == 12)
    assert outcome.have_gathered([1], 17, 4) and not reasons(outcome)


@pytest.mark.parametrize("style", SURE)
def test_a_scout_that_gave_up_tries_again_when_a_way_opens(style):
    script = send([1], 6, 1), {"t": 30, "unblock": [[3, 0]]}
    outcome = scouting(["...@..."] * 3, scouts((style, 0, 1)), *script).run()
    assert outcome.time_of("stuck", 1) < 30 < outcome.time_of("arrived", 1)


@pytest.mark.parametrize("style", ["breadcrumbs", "waypoints"])
def test_scouts_walk_out_of_a_fence_that_is_put_up_round_them(style):
    script = {"t": 0, "fence": {"loop": circle(3, 3, 2.5)}}, send(range(1, 10), 12, 3)
    outcome = scouting(open_ground(16, 8), block_of(2, 2, 3, 9, kind=style), *script).run()
    assert outcome.have_gathered(range(1, 10), 12, 3)


def test_a_scout_whose_memory_outgrows_its_document_gives_up(monkeypatch):
    monkeypatch.setattr("sketchpath.services.behaviour.scouts.guide.MAX_DOCUMENT_BYTES", 120)
    outcome = scouting(maze(0, 9, 9), scouts(("terrain", 1, 1)), send([1], 17, 17)).run()
    assert reasons(outcome) == ["its memory is full (terrain)"]


@pytest.mark.parametrize("style", SURE)
def test_a_large_scout_takes_the_wide_gap_a_flier_none_and_a_swimmer_the_water(style):
    rows = ["....@....", ".........", "....@....", "....@....", ".........", "........."]
    rows += ["WWWW@WWWW", "WWWWWWWWW"]
    ways = {"cart": {"size": 2}, "bird": {"moves": "fly"}, "fish": {"moves": "swim"}}
    kinds = {name: way | {"navigation": style} for name, way in ways.items()}
    agents = scouts(("cart", 0, 0), ("bird", 0, 3), ("fish", 0, 6))
    script = send([1], 7.5, 0.5), send([2], 8, 3), send([3], 8, 6)
    outcome = scouting(rows, agents, *script, kinds=kinds).run()
    assert [outcome.end(agent) for agent in (1, 2, 3)] == [(7.5, 0.5), (8, 3), (8, 6)]
    assert outcome.nearest(1, (4, 4.5)) < 0.2 and outcome.nearest(2, (4, 3)) < 0.2
    assert outcome.nearest(3, (4, 7)) < 0.2


@pytest.mark.parametrize("style", ["straight", "trace", "explore"])
def test_scouts_that_meet_head_on_in_a_passage_get_past_each_other(style):
    agents = scouts((style, 0, 1), (style, 1, 1), (style, 12, 1))
    outcome = scouting(PASSAGE, agents, send([1, 2], 12, 1), send([3], 0, 1)).run()
    assert outcome.have_gathered([1, 2], 12, 1) and outcome.have_gathered([3], 0, 1)


def test_a_fast_scout_overtakes_a_slow_one():
    kinds = {"slow": {"navigation": "straight", "speed": 1}, "fast": {"navigation": "straight"}}
    agents, script = scouts(("slow", 3, 1), ("fast", 0, 1)), (send([1], 18, 1), send([2], 19, 1))
    outcome = scouting(open_ground(20, 3), agents, *script, kinds=kinds).run()
    assert outcome.time_of("arrived", 2) < outcome.time_of("arrived", 1) / 2


def test_a_scout_held_up_far_from_a_taken_goal_still_finds_its_own_way():
    agents = scouts(("trace", 0, 2), (None, 1, 2), (None, 9, 3))
    outcome = scouting(HOOK, agents, send([1], 9, 3)).run()
    assert outcome.nearest(1, (6, 2.5)) < 1 and outcome.have_gathered([1], 9, 3)


def test_one_who_rests_in_a_passage_makes_way_and_ends_where_it_was():
    outcome = scouting(PASSAGE, scouts(("trace", 0, 1), (None, 4, 1)), send([1], 12, 1)).run()
    assert (outcome.end(1), outcome.end(2)) == ((12, 1), (4, 1))


def test_a_scout_gives_up_where_there_is_no_room_to_pass():
    agents = scouts(("trace", 0, 0), (None, 2, 0), (None, 3, 0))
    outcome = scouting(["." * 9], agents, send([1], 8, 0)).run()
    assert "no room to pass" in reasons(outcome)[0] and outcome.seconds < 100


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_scouts_of_all_sure_styles_get_through_a_narrow_maze_with_bystanders(seed):
    free, chance = maze(seed, 6, 4), np.random.default_rng(seed)
    cells = chance.permutation(np.argwhere(free)[:, ::-1]).tolist()
    agents = scouts(*((kind, *cell) for kind, cell in zip([*SURE, None], cells, strict=False)))
    groups = [range(1, 8)] if seed % 2 else [range(1, 4), range(4, 8)]
    trips = list(zip(groups, cells[::-1], strict=False))
    outcome = scouting(free, agents, *(send(group, *goal) for group, goal in trips)).run()
    assert all(outcome.have_gathered(list(group), *goal) for group, goal in trips)


@pytest.mark.slow
def test_a_crowd_of_scouts_gathers_nearly_as_soon_as_ordinary_agents_do():
    crowd = range(1, 81)
    led, planned = (
        scouting(open_ground(44, 24), block_of(1, 4, 5, 80, kind=kind), send(crowd, 33, 11)).run()
        for kind in ("trace", None)
    )
    assert led.have_gathered(crowd, 33, 11) and led.seconds < 1.6 * planned.seconds


@pytest.mark.slow
def test_the_last_of_a_crowd_in_a_corner_does_not_pace_between_two_seats(monkeypatch):
    monkeypatch.setattr("sketchpath.services.behaviour.scouts.destination.CROWD_AGENTS", 100)
    agents, crowd = block_of(1, 1, 10, 60, kind="terrain"), range(1, 61)
    outcome = scouting(open_ground(50, 30), agents, send(crowd, 49, 29)).run()
    assert outcome.have_gathered(crowd, 49, 29) and outcome.seconds < 60


def test_a_queue_that_stands_still_is_not_journalled_at_every_beat():
    kinds = {"slow": {"navigation": "straight", "speed": 0.1}}
    agents = block_of(0, 0, 10, 10, kind="slow")
    rig = scouting(["." * 40], agents, send(range(1, 11), 39, 0), kinds=kinds, until=20)
    outcome = rig.run()
    assert outcome.end(10)[0] > 10 and len(rig.journal) < 0.7 * rig.world.tick / BEAT_TICKS


def test_those_who_have_arrived_move_up_for_one_whom_they_shut_out():
    cross, crowd = np.zeros((15, 30), bool), range(1, 13)
    cross[7] = cross[:, 20] = True
    outcome = scouting(cross, block_of(0, 7, 12, 12, kind="astar"), send(crowd, 20, 7)).run()
    assert outcome.have_gathered(crowd, 20, 7) and outcome.seconds < 15


def test_scouts_sent_to_an_area_rest_inside_it():
    order = {"agents": "all", "area": [[14.5, 1.5], [17.5, 1.5], [17.5, 3.5], [14.5, 3.5]]}
    agents = block_of(0, 0, 2, 6, kind="explore")
    outcome = scouting(open_ground(20, 6), agents, {"t": 0, "order": order}).run()
    ends = {outcome.end(agent) for agent in range(1, 7)}
    assert ends == {(x, y) for x in (15, 16, 17) for y in (2, 3)}


def test_scouts_keep_their_staging_and_follow_a_drawn_path_like_anyone():
    staged = send([1], 10, 0) | {"staging": {"delay": 2}}
    drawn = {"t": 0, "order": {"agents": [2], "path": [[0, 2], [5, 8], [10, 2]]}}
    agents = scouts(("straight", 0, 0), ("straight", 0, 2))
    outcome = scouting(open_ground(12, 10), agents, staged, drawn).run()
    assert 4.5 <= outcome.time_of("arrived", 1) < 5 and outcome.nearest(2, (5, 8)) < 2.5


@pytest.mark.slow
def test_a_headless_run_waits_for_scouts_on_a_delayed_patrol():
    step = {
        "t": 0,
        "order": {"agents": [1], "goal": [9, 3]},
        "staging": {"delay": 2, "patrol": True},
    }
    assert scouting(HOOK, scouts(("astar", 0, 2)), step).run().end(1) == (9, 3)


@pytest.mark.slow
def test_a_follower_takes_the_leaders_trail_while_it_lasts():
    free, lengths = maze(3, 9, 9), []
    for later in 45, 150:
        agents = scouts(("breadcrumbs", 1, 1))
        spawn = {"t": later, "spawn": [{"id": 2, "at": [1, 1], "kind": "breadcrumbs"}]}
        script = send([1], 17, 17), spawn, send([2], 17, 17, t=later)
        outcome = scouting(free, agents, *script).run()
        lengths.append(len(cells_walked(outcome, 2)) / len(cells_walked(outcome, 1)))
    assert lengths[0] < 0.7 and lengths[1] > 0.95


@pytest.mark.slow
def test_those_who_set_off_together_do_not_follow_each_others_crumbs_about():
    agents, crowd = block_of(0, 0, 5, 40, kind="breadcrumbs"), range(1, 41)
    outcome = scouting(open_ground(44, 20), agents, send(crowd, 33, 8), until=40).run()
    assert outcome.have_gathered(crowd, 33, 8)


def test_the_documents_of_a_removed_scout_go_with_it():
    kinds, script = {"astar": KINDS["astar"]}, (send([1], 9, 3), {"t": 1, "remove": [1]})
    rig = scouting(HOOK, scouts(("astar", 0, 2), (None, 0, 0)), *script, kinds=kinds)
    rig.run()
    assert rig.world.documents == {}


def race(until=None):
    stage = load_scene("scouts")
    scene = msgspec.to_builtins(stage.scene)
    agents, script = scene["agents"], scene["script"]
    return Rig(stage.terrain, agents, script, kinds=scene["kinds"], until=until)


@pytest.mark.slow
def test_the_bundled_race_has_every_style_and_the_sure_ones_finish():
    outcome = race().run()
    styles = {agent: outcome.kind(agent).navigation for agent in outcome.tracks}
    assert set(styles.values()) == set(STYLES)
    assert outcome.agents("arrived") == {agent for agent in styles if styles[agent] in SURE}
    assert outcome.agents("stuck") == styles.keys() - outcome.agents("arrived")


@pytest.mark.slow
def test_a_service_that_is_killed_again_and_again_goes_on_the_same():
    calm, troubled = race(until=12), race(until=12)
    calm.run()
    for tick in range(50, 480, 37):
        troubled.run_until(lambda tick=tick: troubled.world.tick >= tick)
        troubled.run_until(lambda: not troubled.cores["behaviour"].replica.is_submitting)
        del troubled.cores["behaviour"]
        troubled.publish(Summon("behaviour"))
    troubled.run()
    assert troubled.world.documents == calm.world.documents
    assert np.array_equal(*(rig.world.plans.last_rows() for rig in (calm, troubled)))
