"""Formations in whole runs. Every run is also checked for separation, walls and speed."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_ints
from sketchpath.protocol.state import IDLE
from sketchpath.protocol.values import OUTLINE, Placement
from sketchpath.services.autosave.scenes import scene_as_played
from sketchpath.services.common.world.roles import roles_of
from tests.services.autosave.test_scenes import reopened
from tests.support.cases import slow
from tests.support.formations import (
    SELECT,
    disc,
    distortion,
    drawn,
    letter_h,
    places_of,
    ring,
    standing,
    star,
)
from tests.support.processes import sketchpath, write_scene
from tests.support.rig import Rig, block_of, circle, open_ground

FIELD = open_ground(130, 100)
DISC = [SELECT, drawn("shape", disc(30, 30, 10))]
LINE = [SELECT, drawn("line", [[[30, 11], [30, 49]]])]
BEND = {"t": 30, "order": {"agents": "all", "path": [[30, 30], [100, 30], [100, 75]]}}


def run(count, script, ground=FIELD, agents=None, **more):
    rig = Rig(ground, agents or block_of(2, 2, int(count**0.5) + 1, count), script, **more)
    return rig, rig.run()


def cells_of(rig):
    return {(x, y) for x, y in rig.world.homes().tolist()}


def is_in_place(rig):
    places = set().union(*(places_of(o) for o in rig.world.orders.values() if o.placement))
    return cells_of(rig) == places and (rig.world.agents["phase"] == IDLE).all()


def notices(outcome):
    return " ".join(event.reason for event in outcome.events("notice"))


@pytest.mark.parametrize(
    ("count", "strokes"),
    [
        (1, star(50, 50, 15)),
        (30, star(50, 50, 15)),
        (120, letter_h(50, 50, 15)),
        slow(300, disc(50, 50, 10.5)),  # with no cell to spare
        slow(300, ring(14, 14, 13)),  # where they stand
    ],
)
def test_everyone_arrives_on_a_place(count, strokes):
    rig, outcome = run(count, [SELECT, drawn("shape", strokes)])
    assert outcome.gestures == ["formation"]
    assert len(outcome.agents("arrived")) == count
    assert is_in_place(rig)


def test_a_crowd_from_all_round_fills_a_tight_shape():
    cells = np.unique(np.rint([circle(50, 50, r, 1) for r in (20, 24, 28)]).reshape(-1, 2), axis=0)
    agents = [{"id": n, "at": at} for n, at in enumerate(cells.astype(int).tolist())]
    rig, _ = run(0, [SELECT, drawn("shape", disc(50, 50, 7.3))], agents=agents)
    assert is_in_place(rig)


def test_a_template_is_recognised_told_and_turned_as_drawn():
    _, outcome = run(40, [SELECT, drawn("template", star(50, 50, 20, turn=0.4))])
    assert "template star" in notices(outcome)
    tips = star(50, 50, 20, turn=0.4)[0][::2]
    assert KDTree(standing(outcome, 999)).query(tips)[0].max() < 2


def test_a_scribble_and_an_empty_selection_move_nobody():
    scribble = np.random.default_rng(0).uniform(20, 60, (30, 2)).tolist()
    rig, outcome = run(9, [drawn("shape", disc(30, 30, 9)), SELECT, drawn("template", [scribble])])
    assert (outcome.gestures, rig.world.orders) == (["ignored", "ignored"], {})
    assert "select some agents" in notices(outcome)
    assert "like no template" in notices(outcome)


def test_a_template_saved_in_one_run_is_called_up_in_the_next():
    run(4, [drawn("template", letter_h(30, 30, 9), save_as="H")])
    _, outcome = run(20, [SELECT, drawn("template", letter_h(60, 40, 14))])
    assert "template H" in notices(outcome)


def test_places_keep_off_walls_fences_and_those_who_stand_there():
    ground = FIELD.copy()
    ground[26:29, 22:30] = False
    agents = [*block_of(2, 2, 8, 60), {"id": 99, "at": [30, 30]}]
    fence = {"t": 0, "fence": {"cells": [[x, 34] for x in range(28, 38)]}}
    script = [fence, {"t": 0, "select": list(range(1, 61))}, DISC[1]]
    rig, outcome = run(0, script, ground, agents)
    assert len(outcome.agents("arrived")) == 60
    assert not cells_of(rig) & {(x, 34) for x in range(28, 38)}
    assert outcome.end(99) == (30, 30)


@pytest.mark.parametrize("wall", [15, 30], ids=["behind", "across"])
def test_a_shape_at_a_wall_is_filled_by_way_of_a_distant_door(wall):
    ground = FIELD.copy()
    ground[:70, wall] = False
    rig, _ = run(40, DISC, ground)
    assert (rig.world.homes()[:, 0] > 30).sum() >= 15
    assert is_in_place(rig)


def test_too_little_room_is_told():
    rig, outcome = run(30, [SELECT, drawn("shape", disc(30, 3, 12))], open_ground(60, 8))
    assert "too little room" in notices(outcome)
    assert is_in_place(rig)


def test_a_shape_that_grows_out_of_a_fence_is_told_to_lack_room():
    rig, outcome = run(30, [{"t": 0, "fence": {"loop": circle(30, 30, 12)}}, *DISC])
    assert "too little room" in notices(outcome)
    assert is_in_place(rig)


def test_a_fence_on_the_end_of_a_finished_march_leaves_nobody_stuck():
    march = {"t": 20, "stroke": [[42, 30], [70, 30]]}
    rig, outcome = run(60, [*DISC, march, {"t": 40, "fence": {"loop": circle(70, 30, 5)}}])
    assert not outcome.agents("stuck")
    assert is_in_place(rig)


@pytest.mark.slow
def test_kinds_get_their_roles_and_large_ones_their_room():
    agents = [*block_of(2, 2, 6, 30), *block_of(2, 12, 4, 8, 31, 3, kind="cart")]
    kinds = {"cart": {"size": 2, "speed": 2, "role": "outline"}}
    rig, outcome = run(0, [*DISC, BEND], agents=agents, kinds=kinds)
    assert is_in_place(rig)
    assert (roles_of(rig.world)[30:] == OUTLINE).all()
    assert not outcome.agents("stuck")


@pytest.mark.slow
def test_two_carts_do_not_make_a_shape_grow():
    agents = [*block_of(2, 2, 10, 98), *block_of(2, 14, 2, 2, 99, 3, kind="cart")]
    script = [*DISC, {"t": 25, "remove": [1, 2]}, BEND]
    rig, outcome = run(0, script, agents=agents, kinds={"cart": {"size": 2, "speed": 2}})
    assert np.hypot(*(standing(outcome, 24) - 30).T).max() < 12
    assert is_in_place(rig)


@pytest.mark.slow
def test_one_death_moves_few_and_not_far_and_leaves_no_hole():
    rig, outcome = run(200, [SELECT, drawn("shape", disc(40, 40, 15)), {"t": 30, "remove": [100]}])
    alive = rig.world.ids.tolist()
    moves = np.hypot(*(standing(outcome, 999, alive) - standing(outcome, 30, alive)).T)
    assert 0 < (moves > 0).sum() <= 50
    assert moves.max() <= 4
    assert is_in_place(rig)


def test_a_line_closes_its_gap():
    rig, _ = run(20, [*LINE, {"t": 20, "remove": [3, 9, 10, 11, 12]}])
    assert np.diff(np.sort(rig.world.homes()[:, 1])).tolist() == [2] * 14


def test_a_shape_shrinks_when_half_die():
    rig, _ = run(100, [*DISC, {"t": 30, "remove": list(range(1, 101, 2))}])
    assert np.hypot(*(rig.world.homes() - 30).T).max() == pytest.approx(10 / 2**0.5, abs=1.2)


def test_agents_put_down_in_a_formation_or_sent_there_join_it():
    agents = [*block_of(2, 2, 4, 12), {"id": 50, "at": [60, 60]}]
    script = [
        {"t": 0, "select": list(range(1, 13))},
        DISC[1],
        {"t": 20, "spawn": [{"id": 51, "at": [33, 27]}]},
        {"t": 25, "order": {"agents": [50], "goal": [27, 34]}},
    ]
    rig, _ = run(0, script, agents=agents)
    assert len(rig.world.orders) == 1
    assert is_in_place(rig)


@pytest.mark.parametrize("deaths", [[], [{"t": 27, "remove": [1]}]], ids=["calm", "mending"])
def test_all_of_a_group_that_is_sent_into_a_formation_join_it(deaths):
    first, others = {"t": 0, "select": list(range(1, 31))}, list(range(31, 43))
    sent = {"t": 20, "order": {"agents": others, "goal": [30, 30]}}
    rig, _ = run(42, [first, DISC[1], sent, *deaths])
    assert len(rig.world.orders) == 1
    assert is_in_place(rig)


@pytest.mark.parametrize("count", [12, 100])
def test_a_dot_is_a_part_of_the_shape(count):
    rig, _ = run(count, [SELECT, drawn("shape", [[[40, 20], [40, 50]], [[40, 60]]])])
    assert rig.world.homes()[:, 1].max() >= 59
    assert is_in_place(rig)


def test_one_agent_stands_half_way_along_a_bent_line():
    _, outcome = run(1, [SELECT, drawn("line", [[[20, 10], [40, 30], [20, 50]]])])
    assert outcome.end(1) == pytest.approx((40, 30), abs=1)


@pytest.mark.slow
def test_taking_agents_away_forms_both_and_undo_and_redo_restore_each():
    script = [*DISC, {"t": 20, "select": list(range(1, 21))}, drawn("shape", star(70, 30, 12), 20)]
    whole, parted = run(60, DISC)[0], run(60, script)[0]
    assert len(parted.world.documents) == 2
    assert is_in_place(parted)
    assert np.hypot(*(parted.world.homes()[20:] - 30).T).max() < 9.3
    undone = run(60, [*script, {"t": 50, "undo": True}])[0]
    assert (cells_of(undone), len(undone.world.documents)) == (cells_of(whole), 1)
    redone = run(60, [*script, {"t": 50, "undo": True}, {"t": 80, "redo": True}])[0]
    assert cells_of(redone) == cells_of(parted)


def test_ground_that_closes_under_a_formation_moves_it_off():
    fence = {"t": 20, "fence": {"loop": circle(36, 30, 3)}}
    rig, _ = run(60, [*DISC, fence])
    assert is_in_place(rig)
    assert np.hypot(*(rig.world.homes() - (36, 30)).T).min() >= 2.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "form"), [(20, LINE), (100, DISC), (100, [SELECT, drawn("shape", disc(30, 30, 6.5))])]
)
def test_a_march_holds_the_shape_and_faces_its_heading(count, form):
    rig, outcome = run(count, [*form, BEND])
    shape, times = standing(outcome, 30), np.arange(30, outcome.seconds + 1)
    errors, turns = np.array([distortion(shape, standing(outcome, t)) for t in times]).T
    assert errors.max() < 1.5
    assert turns[-1] == pytest.approx(90, abs=5)
    assert standing(outcome, 999).mean(axis=0) == pytest.approx((100, 75), abs=1)
    assert is_in_place(rig)


def test_a_march_goes_at_the_pace_of_the_slowest():
    agents = [*block_of(20, 20, 5, 19), {"id": 20, "at": [20, 26], "kind": "slow"}]
    path = {"t": 30, "stroke": [[34, 30], [90, 30]]}
    _, outcome = run(0, [*LINE, path], agents=agents, kinds={"slow": {"speed": 2}})
    walked = standing(outcome, 50) - standing(outcome, 30)
    assert walked[:, 0] == pytest.approx(40, abs=2)


@pytest.mark.parametrize("form", [LINE, DISC], ids=["line", "disc"])
def test_a_march_squeezes_through_a_gap_and_forms_up_beyond(form):
    ground = FIELD.copy()
    ground[:29, 60:62] = ground[31:, 60:62] = False
    rig, outcome = run(20, [*form, {"t": 30, "stroke": [[42, 30], [115, 30]]}], ground)
    shape = standing(outcome, 30)
    assert KDTree(standing(outcome, 999)).query(shape + np.array([85, 0]))[0].max() <= 1
    nearly_there = standing(outcome, outcome.seconds - 3)
    centred = shape - shape.mean(axis=0) + nearly_there.mean(axis=0)
    assert KDTree(nearly_there).query(centred)[0].mean() < 1.5
    assert is_in_place(rig)


@pytest.mark.parametrize("obstacle", ["wall", "rock", "corridor"])
def test_a_march_to_an_end_out_of_reach_is_stuck_until_the_way_opens(obstacle):
    ground = FIELD.copy()
    if obstacle == "corridor":
        ground[:29, 45:64] = ground[32:, 45:64] = False
    cells = np.mgrid[70:91, 20:41] if obstacle == "rock" else np.mgrid[62:63, 0:100]
    cells = cells.reshape(2, -1).T.tolist()
    script = [*DISC, {"t": 0, "block": cells}, {"t": 20, "stroke": [[42, 30], [80, 30]]}]
    rig, outcome = run(20, script, ground)
    assert len(outcome.agents("stuck")) == 20
    assert {e.reason for e in outcome.events("stuck")} == {"no way leads to the end of the route"}
    assert max(outcome.time_of("arrived", agent) for agent in range(1, 21)) < 20
    assert rig.world.homes()[:, 0].max() > 55
    rig, outcome = run(20, [*script, {"t": 60, "unblock": cells}], ground)
    assert is_in_place(rig)
    assert KDTree(rig.world.homes()).query(standing(outcome, 20) + np.array([50, 0]))[0].max() <= 1


def test_a_halted_formation_closes_up_and_otherwise_stands_still():
    ground = FIELD.copy()
    ground[:, 62] = False
    agents = [*block_of(2, 2, 6, 30), {"id": 99, "at": [2, 90]}]
    script = [
        {"t": 0, "select": list(range(1, 31))},
        DISC[1],
        {"t": 20, "stroke": [[42, 30], [85, 30]]},
    ]
    script += [{"t": 50, "remove": [1, 2, 3]}]
    script += [{"t": t, "order": {"agents": [99], "goal": [t // 10, 90]}} for t in (70, 80)]
    _, outcome = run(0, script, ground, agents)
    before, after, later = (standing(outcome, t, range(4, 31)) for t in (49, 69, 90))
    assert 0 < np.hypot(*(after - before).T).max() < 8
    assert np.hypot(*(after.mean(axis=0) - before.mean(axis=0))) < 2
    assert (later == after).all()


@pytest.mark.slow
def test_a_march_keeps_to_a_route_that_crosses_itself_and_mends_on_the_way():
    eight = [[30, 30], [100, 80], [115, 55], [100, 25], [30, 80]]
    script = [*DISC, {"t": 20, "order": {"agents": "all", "path": eight}}, {"t": 35, "remove": [5]}]
    rig, outcome = run(24, script)
    alive = rig.world.ids.tolist()
    centres = [standing(outcome, t, alive).mean(axis=0) for t in np.arange(20, outcome.seconds)]
    assert KDTree(centres).query(eight)[0].max() < 5
    assert is_in_place(rig)


@pytest.mark.slow
def test_a_march_is_edited_and_extended_like_any_route():
    strokes = [[42, 30], [90, 30]], [[60, 30], [65, 50], [75, 50], [80, 30]], [[90, 30], [110, 50]]
    rig, outcome = run(24, [*DISC, *({"t": 20 + n, "stroke": s} for n, s in enumerate(strokes))])
    assert outcome.gestures == ["formation", "path", "edit", "append"]
    centres = [standing(outcome, t).mean(axis=0) for t in np.arange(20, outcome.seconds + 1)]
    assert KDTree(centres).query([(70, 50), (110, 50)])[0].max() < 4
    assert is_in_place(rig)


def test_two_formations_march_side_by_side():
    script = [*DISC, {"t": 0, "select": list(range(1, 21))}, drawn("shape", disc(30, 60, 8))]
    rig, _ = run(40, [*script, {"t": 30, "order": {"agents": "all", "path": [[30, 45], [90, 45]]}}])
    assert rig.world.homes()[:20].mean(axis=0) == pytest.approx((90, 60), abs=2)
    assert is_in_place(rig)


@pytest.mark.slow
def test_a_patrol_goes_on_in_shape():
    loop = {"agents": "all", "path": circle(55, 30, 25, start=np.pi)}
    _, outcome = run(12, [*DISC, {"t": 20, "order": loop, "staging": {"patrol": True}}], until=140)
    far = [standing(outcome, t).mean(axis=0)[0] > 70 for t in range(20, 140)]
    assert np.diff(far).sum() >= 3


@pytest.mark.slow
@pytest.mark.parametrize("saved_at", [4, 25, 40])
def test_a_saved_formation_goes_on_and_still_mends(saved_at):
    script = [*DISC, BEND, {"t": 90, "remove": list(range(1, 11))}]
    again = reopened(run(40, script, until=saved_at)[0])
    again.run()
    assert len(again.world.ids) == 30
    assert is_in_place(again)
    assert again.world.homes().mean(axis=0) == pytest.approx((100, 75), abs=2)


@pytest.mark.slow
def test_the_saved_script_and_a_restart_play_the_same_run():
    rig, _ = run(30, [*DISC, {"t": 20, "remove": [1, 2, 3, 4, 5]}, BEND])
    again = reopened(rig, scene_as_played)
    again.run()
    assert (again.world.homes() == rig.world.homes()).all()
    restarted = Rig(
        FIELD, block_of(2, 2, 6, 30), [*DISC, {"t": 20, "remove": [1, 2, 3, 4, 5]}, BEND]
    )
    restarted.run_until(lambda: restarted.world.tick > 1300)
    restarted.submit(commands.Restart())
    restarted.run_until(lambda: restarted.world.controls.finished)
    assert cells_of(restarted) == cells_of(rig)


def test_a_document_that_cannot_be_read_leaves_a_plain_group():
    order = {"agents": [1], "places": [[1, 9, 9, 0]], "document": "f"}
    documents = [{"key": "f", "owner": "formation", "body": '{"format": 2}'}]
    rig, outcome = run(1, [{"t": 0, "order": order, "documents": documents}])
    assert "cannot be read" in notices(outcome)
    assert not rig.world.documents


def test_bad_places_and_a_mend_that_is_out_of_date_are_refused():
    rig = Rig(FIELD, block_of(2, 2, 2, 2), clock="live")

    def refusal(places, **more):
        assignment = commands.Assignment([1, 2], placement=Placement(pack_ints(places)))
        return rig.submit(commands.Assign([assignment], **more)).refusal

    good = [(1, 5, 5, 0), (2, 6, 5, 0)]
    assert "one for each agent" in refusal(good[:1])
    assert "different cells" in refusal([good[0], (2, 5, 5, 0)])
    assert "different cells" in refusal([good[0], (2, 500, 5, 0)])
    assert not refusal(good)
    assert "changed since" in refusal(good, follows=0)


def test_the_live_clock_with_a_service_that_is_killed_comes_to_the_same_shape():
    script = [*DISC, {"t": 15, "remove": [1, 2, 3, 4]}, BEND | {"t": 20}]
    rig = Rig(FIELD, block_of(2, 2, 6, 30), script, clock="live")
    rig.run_until(lambda: rig.world.tick > 300, 0.02)
    del rig.cores["formation"]
    rig.run_until(lambda: rig.world.tick > 900 and rig.world.is_idle(rig.world.tick), 0.02)
    rig.outcome()
    assert is_in_place(rig)
    assert rig.world.homes().mean(axis=0) == pytest.approx((100, 75), abs=2)


@pytest.mark.slow
@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_on_rough_ground_everyone_gets_there_and_on(seed):
    chance = np.random.default_rng(seed)
    ground, count = chance.random((60, 80)) > chance.uniform(0, 0.15), int(chance.integers(2, 90))
    ground[:14, :14] = True
    shape = chance.choice([disc, ring, star, letter_h])(*chance.uniform(15, 45, 2), 9)
    path = {"agents": "all", "path": chance.uniform(3, 57, (3, 2)).tolist()}
    deaths = {"t": float(chance.uniform(0, 40)), "remove": [1]}
    script = [SELECT, drawn("shape", shape), {"t": float(chance.uniform(0, 30)), "order": path}]
    rig, outcome = run(count, [*script, deaths], ground)
    assert not outcome.agents("stuck")
    assert is_in_place(rig)


@pytest.mark.slow
def test_real_processes_repeat_a_run_to_the_byte_and_its_recording_verifies(tmp_path):
    script = [*DISC, {"t": 15, "remove": [3]}, {"t": 20, "stroke": [[42, 30], [60, 35]]}]
    scene = write_scene(tmp_path, ["." * 80] * 50, block_of(2, 2, 6, 30), script)
    record = tmp_path / "run.mcap"
    for out, flags in (("a", ["--record", record]), ("b", [])):
        done = sketchpath("run", scene, "--headless", "--out", tmp_path / out, *flags)
        assert done.returncode == 0, done.stderr
    assert sketchpath("log", "verify", record).returncode == 0
    assert sketchpath("replay", record, "--headless", "--out", tmp_path / "c").returncode == 0
    assert len({(tmp_path / out / "trajectories.csv").read_bytes() for out in "abc"}) == 1
    events = map(json.loads, (tmp_path / "a/events.jsonl").read_text().splitlines())
    assert [e["gesture"] for e in events if e["event"] == "gesture"] == ["formation", "path"]
