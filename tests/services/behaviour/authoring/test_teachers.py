"""Lessons of several people at once, and what a person can take back or is offered."""

import pytest

from sketchpath.services.common.documents.minds import behaviours_of
from sketchpath.services.common.documents.sentence import held_in, hint_in, sentence_in
from tests.support import teaching
from tests.support.rig import Rig, open_ground
from tests.support.teaching import KINDS, check, letter_e, one_by_one, sign, tap, timed, x_in_two

A, B = 2, 3
PIGEON, FOOD, DOG = (10, 10), (17, 10), (10, 20)
AGENTS = [{"id": 1, "at": PIGEON, "kind": "pigeon"}, {"id": 2, "at": DOG, "kind": "dog"}]
UP_TO_EATING = teaching.forage(PIGEON, FOOD)[:6]


def by(person, *steps):
    return [step | {"person": person} for step in steps]


def taught(steps):
    props = [{"shape": "food", "at": FOOD}]
    rig = Rig(open_ground(40, 30), AGENTS, timed(steps), kinds=KINDS, props=props, until=9)
    rig.run_until(lambda: rig.world.applied.get("script") == len(steps))
    return rig.world


def test_anothers_taps_and_cancel_leave_a_lesson_alone():
    world = taught([*by(A, tap(PIGEON), tap(PIGEON)), *by(B, tap(DOG), {"cancel": True}, tap(DOG))])
    (clause,) = sentence_in(world.documents, A).clauses
    assert (clause.subject.id, clause.target, held_in(world.documents)) == (1, None, [1, 2])
    assert hint_in(world, B) == "Tap the dog again to teach it"


@pytest.mark.parametrize("undoes", [False, True])
def test_an_x_removes_a_pigeon_though_another_draws_between_its_strokes_and_undo_returns_it(undoes):
    first, second = by(A, *one_by_one(x_in_two(PIGEON)))
    world = taught([first, *by(B, tap(DOG)), second, *by(A, {"undo": True}) * undoes])
    assert world.ids.tolist() == [1, 2] if undoes else world.ids.tolist() == [2]
    assert sentence_in(world.documents, A).loose is None


@pytest.mark.parametrize("after", [[], [sign(check())]])
def test_eating_that_would_leave_the_food_is_offered_the_step_that_uses_it_up(after):
    world = taught(UP_TO_EATING + after)
    assert sentence_in(world.documents).may_destroy
    assert "food" in hint_in(world)
    assert "Use up" in hint_in(world)


def test_the_offer_ends_with_the_x():
    steps = [*UP_TO_EATING, sign(teaching.x_on(FOOD))]
    assert "Use up" not in hint_in(taught(steps))
    (learnt,) = behaviours_of(taught([*steps, sign(check()), sign(letter_e())]))
    assert learnt.stages[-1].alternatives[0].action.influence == "destroy"
