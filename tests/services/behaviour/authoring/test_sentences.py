"""Sentences of gestures, from script steps through every service."""

import json
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketchpath.bench import signs as real
from sketchpath.protocol.arrays import pack_floats
from sketchpath.protocol.behaviours import Percept, behaviours_in
from sketchpath.protocol.messages import Drawing, Pen, PenSample, Preview
from sketchpath.protocol.values import Camera, Tool
from sketchpath.services.behaviour.authoring import Author, grammars
from sketchpath.services.behaviour.authoring.sight import Sight
from sketchpath.services.common.documents.minds import HOP_CELLS
from sketchpath.services.common.documents.sentence import (
    DOCUMENT,
    FIRST_HINT,
    Sentence,
    hint_in,
    ink_of,
    sentence_in,
    shown_animations,
)
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA, to_pixels
from sketchpath.services.common.world.ground import Ground
from tests.support.checks import passes_in_order, positions
from tests.support.rig import Rig, circle, open_ground
from tests.support.teaching import (
    KINDS,
    arrow,
    chase_and_flee,
    check,
    drop,
    forage,
    letter_e,
    one_by_one,
    sign,
    tap,
    timed,
    wave,
    x_in_two,
    x_on,
)

PIGEON, DOG, OTHER, FOOD, FAR_FOOD = (10, 10), (10, 18), (45, 30), (17, 10), (50, 33)
AGENTS = [
    {"id": 1, "at": PIGEON, "kind": "pigeon"},
    {"id": 2, "at": DOG, "kind": "dog"},
    {"id": 3, "at": OTHER, "kind": "pigeon"},
]
CHOOSE = [tap(PIGEON), tap(PIGEON)]
FLIES = {"moves": "fly"}
FINISH = [sign(check()), sign(letter_e())]


def rig_for(steps, foods=(FOOD, FAR_FOOD), seconds=0.0, every=0.25, agents=AGENTS, **more):
    props = [{"shape": "food", "at": at} for at in foods]
    script = [*timed(steps, every=every), {"t": len(steps) * every + seconds, "select": []}]
    until = script[-1]["t"] + 0.1
    return Rig(open_ground(60, 40), agents, script, until=until, kinds=KINDS, props=props, **more)


def teach(steps, **more):
    rig = rig_for(steps, **more)
    rig.run()
    return rig


def taught(rig):
    return behaviours_in(rig.world.documents)


def actions(behaviour):
    """By stage, and within it by alternative."""
    return [
        [(a.action.animation, a.action.steering, a.action.influence) for a in stage.alternatives]
        for stage in behaviour.stages
    ]


def notices(rig):
    return [event.reason for event in rig.outcome().events("notice")]


FORAGING = [[("walk", "pursuit", "none")], [("eat", "none", "destroy")]]


def test_forage_is_taught_to_one_pigeon_and_then_all_pigeons_eat():
    steps = forage(PIGEON, FOOD)
    rig = teach(steps, seconds=20)
    (behaviour,) = taught(rig)
    assert (behaviour.kind, behaviour.name, actions(behaviour)) == ("pigeon", "eat food", FORAGING)
    assert [(p.type, p.target) for p in behaviour.ground] == [("target", "food"), ("terrain", "")]
    assert behaviour.stages[1].alternatives[0].percepts == [Percept("target", "food", 0.4, 0, 40)]
    assert len(behaviour.icon) == 2
    outcome = rig.outcome()
    assert outcome.gestures == ["behaviour"] * len(steps)
    assert (rig.world.props, DOCUMENT in rig.world.documents) == ({}, False)
    assert outcome.nearest(3, FAR_FOOD) < 1.5
    assert outcome.end(2) == DOG


def test_the_script_in_the_manual_teaches_foraging():
    manual = (Path(__file__).parents[4] / "docs/teaching.md").read_text()
    (behaviour,) = taught(teach(json.loads(manual.split("```json")[1].split("```")[0]), seconds=5))
    assert (behaviour.name, actions(behaviour)) == ("forage", FORAGING)


def test_a_sentence_may_be_scripted_all_at_one_time():
    assert actions(*taught(teach(forage(PIGEON, FOOD), every=0))) == FORAGING


def test_the_character_answers_at_once_and_nothing_is_learnt_before_the_icon():
    rig = teach(forage(PIGEON, FOOD)[:-1], seconds=6)
    assert (rig.outcome().end(1), rig.outcome().end(3)) == ((16, 10), OTHER)
    assert (taught(rig), len(rig.world.props)) == ([], 2)
    assert shown_animations(rig.world, rig.world.tick) == {1: "eat"}
    assert len(sentence_in(rig.world.documents).ink) == 3


@pytest.mark.parametrize("size", [1, 2])
def test_the_answering_walk_goes_all_the_way_round_what_is_in_it(size):
    far, row = (50, 10), [{"id": 10 + y, "at": (30, y), "kind": "dog"} for y in range(5, 16)]
    steps = [*CHOOSE, tap(far), sign(arrow(PIGEON, far)), drop("run", (20, 10))]
    script = [{"t": 0, "fence": {"line": [[40, 3], [40, 20]]}}, *timed(steps)]
    kinds = KINDS | {"pigeon": {"size": size}}
    props = [{"shape": "food", "at": far}]
    rig = Rig(open_ground(60, 40), [AGENTS[0], *row], script, kinds=kinds, props=props)
    rig.run()
    assert np.hypot(*np.subtract(rig.outcome().end(1), far)) < 1 + size / 2


def test_a_bird_is_tapped_where_it_is_shown_in_the_air_or_on_the_ground():
    flier = {"id": 4, "at": (20, 10), "kind": "dove"}
    script = timed([*CHOOSE, sign(wave(PIGEON)), drop("fly", PIGEON)])
    rig = Rig(open_ground(60, 40), [AGENTS[0], flier], script, kinds=KINDS | {"dove": FLIES})
    rig.run()
    state, tick = rig.world, rig.world.tick
    camera = Camera(20, 10, 0, 20, 1280, 800, pitch_degrees=20)
    sight = Sight(Ground(state), camera, tick, tick)
    (x, y, z), dove = state.positions(tick)
    places = np.array([(x, y, z + HOP_CELLS + 0.3), dove, (*dove[:2], z)])
    found = [[thing.id for thing in sight.under(at)] for at in to_pixels(camera, places)]
    assert found == [[1], [4], [4]]


def test_the_hint_asks_for_the_second_tap_and_for_somebody_to_teach():
    assert hint_in(teach(CHOOSE[:1]).world).startswith("Tap the pigeon again")
    assert hint_in(teach([*CHOOSE, tap(DOG)]).world).startswith("Draw an arrow")
    assert "add an agent" in hint_in(teach([], agents=[]).world)


def test_chase_and_flee_gives_each_kind_its_own_behaviour_under_one_icon():
    steps = chase_and_flee(DOG, PIGEON)
    rig = teach(steps, seconds=10)
    chase, flee = taught(rig)
    assert (chase.kind, actions(chase)) == ("dog", [[("run", "pursuit", "none")]])
    assert (flee.kind, actions(flee)) == ("pigeon", [[("fly", "flight", "none")]])
    assert (chase.ground[0].target, flee.ground[0].target) == ("pigeon", "dog")
    assert chase.icon == flee.icon
    tracks, finished = rig.outcome().tracks, (len(steps) - 1) * 0.25
    assert [tuple(positions(tracks[agent], [finished])[0]) for agent in (1, 2)] == [PIGEON, DOG]
    assert rig.outcome().nearest(2, PIGEON) < 3
    assert rig.outcome().walked(1)[:, 1].min() < PIGEON[1] - 3


def test_in_a_group_they_run_on_the_spot():
    rig = teach(chase_and_flee(DOG, PIGEON)[:6], seconds=3)
    assert shown_animations(rig.world, rig.world.tick) == {1: "stand", 2: "run"}
    assert (sentence_in(rig.world.documents).group, rig.outcome().end(2)) == ([1, 2], DOG)


def test_a_behaviour_without_a_target_walks_the_wave_and_gets_its_defaults():
    steps = [*CHOOSE, sign(wave(PIGEON, 16, 2)), drop("sit", PIGEON), *FINISH]
    rig = teach(steps, every=6)
    (behaviour,) = taught(rig)
    assert actions(behaviour) == [[("walk", "wander", "none")], [("sit", "none", "none")]]
    assert [percept.type for percept in behaviour.ground] == ["terrain"]
    assert passes_in_order(rig.outcome().tracks[1], wave(PIGEON, 16, 2)[0], 1.2)


@pytest.mark.parametrize("head", ["hook", "apart", "three"])
def test_signs_may_come_a_stroke_at_a_time_and_an_arrow_picks_its_target(head):
    shown = [*one_by_one(arrow(PIGEON, FOOD, head)), drop("eat", PIGEON)]
    rig = teach([*CHOOSE, *shown, *one_by_one(x_in_two(FOOD)), *FINISH])
    assert actions(*taught(rig)) == FORAGING


def test_an_arrow_that_starts_on_the_target_means_flight():
    rig = teach([*CHOOSE, tap(DOG), sign(arrow(DOG, (10, 26))), *FINISH])
    assert [each.name for each in taught(rig)] == ["flee dog"]


def test_the_same_action_shown_on_other_targets_makes_alternatives_of_one_stage():
    ahead, right, left = (11, 10), (10, 11), (10, 9)
    shown = [step for at in (ahead, right, left) for step in (tap(at), drop("eat", PIGEON))]
    rig = teach(
        [*CHOOSE, *shown, sign(x_on(left)), *FINISH], foods=(ahead, right, left), seconds=25
    )
    ((stage,),) = (behaviour.stages for behaviour in taught(rig))
    axes = [each.percepts[0].axis_degrees for each in stage.alternatives]
    assert np.allclose((np.array(axes) - axes[0]) % 360, [0, 90, 270], atol=1)
    assert rig.world.props == {}


@pytest.mark.parametrize("strokes", [x_on((3, 3)), x_in_two((3, 3))])
def test_an_x_on_an_icon_deletes_its_behaviour_and_undo_brings_it_back(strokes):
    steps = [*forage(PIGEON, FOOD), *one_by_one(strokes, icon="eat food")]
    assert taught(teach(steps)) == []
    assert actions(*taught(teach([*steps, {"undo": True}]))) == FORAGING


def test_outside_a_sentence_an_x_destroys_a_character_or_a_prop():
    rig = teach([sign(x_on(DOG)), *one_by_one(x_in_two(FOOD))])
    assert rig.world.ids.tolist() == [1, 3]
    assert [prop.at for prop in rig.world.props.values()] == [FAR_FOOD]


def test_the_first_stroke_of_an_x_that_has_destroyed_is_used_up():
    first, second = x_in_two(FOOD)
    rig = teach([sign([first]), sign([second])], foods=(FOOD, FOOD))
    assert (len(rig.world.props), ink_of(rig.world, rig.world.tick)) == (1, [])
    rig = teach([sign([first]), sign([second]), sign([second])], foods=(FOOD, FOOD))
    assert len(rig.world.props) == 1


def test_a_behaviour_is_edited_while_it_runs_and_changes_only_at_the_check():
    rest = [*CHOOSE, drop("sit", PIGEON), drop("eat", PIGEON), sign(check())]
    rest += [sign(letter_e(), save_as="rest"), tap((3, 3), icon="rest"), *CHOOSE]
    edit = [*rest, sign(x_on(PIGEON)), sign(wave(PIGEON)), drop("run", PIGEON)]
    (before,) = taught(teach(edit))
    assert actions(before) == [[("sit", "none", "none")], [("eat", "none", "none")]]
    rig = teach([*edit, sign(check())], seconds=15)
    (after,) = taught(rig)
    assert actions(after) == [[("sit", "none", "none")], [("run", "wander", "none")]]
    assert (after.name, after.icon) == ("rest", before.icon)
    assert rig.outcome().end(3) != OTHER


def test_an_edit_changes_a_gait_and_takes_back_an_influence():
    opened = [*forage(PIGEON, FOOD), tap((3, 3), icon="eat food"), tap(OTHER), tap(OTHER)]
    rig = teach([*opened, drop("run", OTHER), sign(x_on(FAR_FOOD)), sign(check())])
    assert actions(*taught(rig)) == [[("run", "pursuit", "none")], [("eat", "none", "none")]]


SCRIBBLE = [[[20, 20], [28, 21], [21, 26], [24, 18], [27, 27], [19, 23], [29, 24], [22, 19]]]


@pytest.mark.parametrize(
    ("before", "misfit", "hint"),
    [
        ([], sign(check()), FIRST_HINT),
        ([], tap((30, 30)), FIRST_HINT),
        ([], tap(FOOD), FIRST_HINT),
        ([], sign([circle(*DOG, 3)]), "must hold 2"),
        ([], tap((3, 3), icon="nap"), "no behaviour is called 'nap'"),
        (CHOOSE, sign(SCRIBBLE), "Tap what the pigeon reacts to"),
        (CHOOSE, sign(check()), "Tap what the pigeon reacts to"),
        (CHOOSE, drop("walk", PIGEON), "needs an arrow"),
        (CHOOSE, drop("dance", PIGEON), "stand, walk"),
        (CHOOSE, drop("eat", (40, 5)), "dropped on nothing"),
        ([*CHOOSE, tap(FOOD)], sign(x_on(FOOD)), "Draw an arrow"),
        ([*CHOOSE, tap(FOOD)], sign(arrow((30, 35), (36, 35))), "far from both"),
        (chase_and_flee(DOG, PIGEON)[:3], tap(OTHER), "not in the group"),
    ],
)
def test_a_gesture_that_does_not_fit_gets_a_hint_and_changes_nothing(before, misfit, hint):
    rig = teach([*before, misfit])
    assert hint in notices(rig)[-1]
    assert rig.outcome().gestures == ["behaviour"] * (len(before) + 1)
    had, has = (sentence_in(each.world.documents) for each in (teach(before), rig))
    assert (has.readings, has.clauses, has.ink) == (had.readings, had.clauses, had.ink)


def test_every_place_in_every_grammar_has_a_hint_and_leads_on():
    for name, places in grammars.GRAMMARS.items():
        reached = {place for moves in places.values() for place in moves.values()}
        assert reached == places.keys() - {grammars.START} | {grammars.DONE}
        hinted = reached - {grammars.DONE} - ({"chosen"} if name == "target" else set())
        assert all(grammars.hint_for([(name, place)]) for place in hinted)


def test_cancelling_drops_the_sentence_and_the_next_begins_afresh():
    cancelled = [*forage(PIGEON, FOOD)[:-1], {"cancel": True}]
    rig = teach([*cancelled, sign(letter_e())])
    assert (taught(rig), DOCUMENT in rig.world.documents, len(rig.world.props)) == ([], False, 2)
    rig = teach([*cancelled, tap(DOG), tap(DOG), drop("sit", DOG), *FINISH])
    assert [(each.kind, each.name) for each in taught(rig)] == [("dog", "sit")]


def test_a_second_behaviour_of_the_same_sort_gets_a_name_of_its_own():
    sitting = [*CHOOSE, drop("sit", PIGEON), *FINISH]
    assert [each.name for each in taught(teach(sitting * 2))] == ["sit", "sit 2"]


def test_a_sentence_ends_with_a_notice_when_its_subject_dies():
    rig = teach([*CHOOSE, {"remove": [1]}, drop("sit", PIGEON)])
    assert "is gone" in notices(rig)[-1]
    assert DOCUMENT not in rig.world.documents


def test_a_double_tap_holds_on_to_a_walker():
    order = {"order": {"agents": [2], "goal": [50, 18]}}
    rig = teach([order, tap((12.5, 18)), tap((12.5, 18))], every=0.5)
    assert sentence_in(rig.world.documents).clauses[0].subject.id == 2


def test_a_service_that_is_killed_after_every_gesture_loses_nothing():
    steps = forage(PIGEON, FOOD)
    rig = rig_for(steps)
    for number in range(1, len(steps)):
        rig.run_until(lambda number=number: rig.world.applied.get("script", 0) >= number)
        rig.cores.pop("behaviour")
    rig.run()
    assert taught(rig) == taught(teach(steps))


def test_a_live_pen_is_answered_at_once_but_an_icon_waits_for_its_other_strokes():
    rig = Rig(open_ground(60, 40), AGENTS, clock="live", kinds=KINDS)
    rig.overhear, tool = (Preview,), Tool("behaviour")

    def draw(stroke, tool=tool, pause_turns=20):
        for contact, points in ((True, stroke), (False, stroke[-1:])):
            samples = [PenSample(10 * x, 10 * y, rig.now, contact) for x, y in points]
            rig.publish(Pen("pen", SCRIPT_CAMERA, samples, tool))
            for _ in range(pause_turns):
                rig.turn()

    draw([PIGEON], pause_turns=200)  # the service is still to start
    draw([PIGEON])
    draw([PIGEON], Tool("behaviour", animation="sit"))
    draw(*check())
    assert sentence_in(rig.world.documents).awaits_icon
    assert [preview.words for preview in rig.heard][-1] == "check"
    for stroke in letter_e():
        draw(stroke)
    rig.run_until(lambda: taught(rig))
    assert len(taught(rig)[0].icon) == 2


@pytest.mark.slow
def test_real_signs_drawn_a_stroke_at_a_time_make_the_same_sentence(data):
    samples = [each for name in real.FILES for each in real.read_samples(data(name))]
    rig = teach(forage(PIGEON, FOOD)[:6], seconds=5)
    state, author = rig.world, Author(Ground(rig.world))
    built, right = state.documents[DOCUMENT], []
    for sample in [each for each in samples if each.shape != "circle"][::3]:
        state.documents[DOCUMENT] = built
        middle = np.concatenate(sample.strokes).mean(axis=0)
        for stroke in sample.strokes:
            pixels = (stroke - middle) / 2 + np.multiply(FOOD, 10)
            lines = [pack_floats(pixels / 10)], [pack_floats(pixels)]
            act = author.answer(
                Drawing("pen", 1, "pen", *lines, Tool("behaviour")), state.tick
            ).command
            state.documents.update((each.key, each) for each in act.documents)
        sentence = sentence_in(state.documents)
        destroys = sentence.clauses[0].stages[-1].alternatives[0].action.influence == "destroy"
        found = {"x": destroys, "check": sentence.awaits_icon, "arrow": sentence.way}
        right.append([shape for shape, holds in found.items() if holds] == [sample.shape])
    assert np.mean(right) >= 0.97


PLACES = st.sampled_from([PIGEON, DOG, FOOD, (-30, 900)])
GESTURES = st.one_of(
    PLACES.map(lambda at: [tap(at)]),
    PLACES.map(lambda at: [tap(at), tap(at)]),
    st.tuples(st.sampled_from(["walk", "fly", "eat"]), PLACES).map(lambda both: [drop(*both)]),
    st.tuples(PLACES, PLACES).map(lambda ends: one_by_one(arrow(*ends, "three"))),
    PLACES.map(lambda at: [sign(x_on(at))]),
    PLACES.map(lambda at: [sign(wave(at))]),
    st.sampled_from(
        [FINISH, FINISH[:1], [tap(DOG, icon="eat food")], [sign([])], [{"undo": True}]]
    ),
    st.sampled_from([[{"remove": [2]}], [{"unplace": [1]}], [sign(x_on(DOG), icon="eat food")]]),
)
OPENINGS = [forage(PIGEON, FOOD)[:n] for n in (2, 4, 6, 10)]
OPENINGS += [chase_and_flee(DOG, PIGEON)[:n] for n in (1, 5, 8, 12)]
OPENINGS += [[*forage(PIGEON, FOOD), tap(DOG, icon="eat food"), *CHOOSE]]


@pytest.mark.slow
@settings(max_examples=40)
@given(st.sampled_from(OPENINGS), st.lists(GESTURES, min_size=3, max_size=9))
def test_any_run_of_gestures_is_answered_and_leaves_documents_that_can_be_read(opening, gestures):
    steps = [*opening, *(step for each in gestures for step in each)]
    removal = [step for step in steps if "remove" in step][:1]
    steps = [step for step in steps if "remove" not in step]
    steps[len(opening) + 1 : len(opening) + 1] = removal
    rig = teach(steps, every=0)
    assert len(rig.outcome().gestures) == sum("mode" in step for step in steps)
    assert all(each.stages for each in taught(rig))
    if document := rig.world.documents.get(DOCUMENT):
        assert grammars.is_known(msgspec.json.decode(document.body, type=Sentence).readings)
