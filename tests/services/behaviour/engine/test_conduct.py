from collections import Counter

import numpy as np
import pytest

from sketchpath.protocol.codec import pack
from sketchpath.protocol.values import Document
from sketchpath.services.common.documents import minds
from tests.support.behaviours import behaviour, cast, does, doing, food, forage, run_to, sees, story
from tests.support.rig import Rig, block_of, open_ground

KINDS = {"pigeon": {"body": "pigeon"}, "dog": {"body": "dog", "speed": 5}}
FLEE = behaviour("pigeon", "flee", does("fly", sees("dog", 5), steering="flight"))
WANDER = behaviour("pigeon", "wander", does("walk", steering="wander", seconds=60))


def rig_of(agents, *behaviours, until, terrain=None, kinds=KINDS, **more):
    terrain = open_ground(40, 30) if terrain is None else terrain
    return Rig(terrain, agents, until=until, kinds=kinds, behaviours=list(behaviours), **more)


def test_a_pigeon_walks_to_food_eats_it_and_is_done():
    rig = rig_of(cast(pigeon=[(2, 2)]), forage(), props=food((9, 5)), until=8)
    times, deeds = zip(*story(rig, 1), strict=True)
    assert deeds == (("forage", 0), ("forage", 1), None)
    assert not rig.world.props
    assert np.abs(np.subtract(rig.outcome().end(1), (9, 5))).max() == 1
    assert times[2] - times[1] > 1


def test_food_within_reach_is_eaten_without_walking():
    rig = rig_of(cast(pigeon=[(2, 2)]), forage(), props=food((3, 2)), until=3)
    assert story(rig, 1)[0] == (0, ("forage", 1))
    assert not rig.world.props and rig.outcome().nearest(1, (3, 2)) == 1


def test_a_feeder_scatters_food_round_itself_on_the_map_and_never_piles_it_up():
    feed = behaviour("dog", "feed", does("stand", influence="feed", seconds=0.25))
    rig = rig_of(cast(dog=[(1, 0)]), feed, until=20)
    rig.run()
    cells = sorted(prop.cell for prop in rig.world.props.values())
    assert cells == [(x, y) for x in range(4) for y in range(3)]


def test_nothing_happens_below_the_threshold_and_completing_spends_the_intention():
    sit = behaviour("pigeon", "sit", does("sit", seconds=1), threshold=60, growth=20)
    told = story(rig_of(cast(pigeon=[(2, 2)]), sit, until=12), 1)
    starts = [seconds for seconds, deed in told if deed]
    assert starts[0] <= 3 and np.diff(starts).tolist() == [4, 4]


def test_the_choice_is_in_proportion_to_the_intentions():
    both = [
        behaviour("pigeon", name, does("sit", sees("food", 99), seconds=9), growth=growth)
        for name, growth in (("weak", 10), ("strong", 30))
    ]
    script = [{"t": 1, "place": food((0, 0))}]
    rig = rig_of(block_of(1, 1, 30, 600, kind="pigeon"), *both, until=2, script=script)
    run_to(rig, 1.5)
    chosen = Counter(name for name, _ in doing(rig.world).values())
    assert chosen["strong"] / 600 == pytest.approx(0.75, abs=0.05)


def test_it_falls_back_a_stage_when_its_food_goes_and_gives_up_when_all_has():
    script = [{"t": 0.5, "unplace": [1]}, {"t": 2, "unplace": [2]}]
    props = food((3, 2), (18, 2))
    rig = rig_of(cast(pigeon=[(2, 2)]), forage(), props=props, script=script, until=3)
    assert [deed for _, deed in story(rig, 1)] == [("forage", 1), ("forage", 0), None]


def test_stages_without_percepts_each_take_their_time():
    acts = [does("sit", seconds=1), does("walk", steering="wander", seconds=2), does("eat")]
    told = story(rig_of(cast(pigeon=[(9, 9)]), behaviour("pigeon", "a", *acts), until=3.5), 1)
    assert told == [(0, ("a", 0)), (1, ("a", 1)), (3, ("a", 2))]


def test_a_pursuer_turns_for_whichever_alternative_it_takes():
    sides = [
        does("eat", sees("food", 0.4, axis_degrees=axis, range_degrees=30), seconds=99)
        for axis in (-90, 0, 90)
    ]
    eat = behaviour("pigeon", "eat", does("walk", sees("food"), steering="pursuit"), sides)
    birds = [(x, y) for x in range(1, 39, 6) for y in range(1, 29, 6)]
    props = food(*((x + 1, y) for x, y in birds))
    rig = rig_of(cast(pigeon=birds), eat, props=props, until=1)
    rig.run()
    rows = minds.read(rig.world).table[:, [minds.STAGE, minds.ALTERNATIVE, minds.HEADING]]
    assert set(map(tuple, rows.tolist())) == {(1, 0, 90), (1, 1, 0), (1, 2, 270)}


def test_food_behind_a_wall_is_reached_and_fenced_food_is_passed_over():
    terrain = open_ground(30, 20)
    terrain[4:15, 10] = terrain[4, 6:10] = terrain[14, 6:10] = False
    script = [{"t": 0, "fence": {"loop": [[0, 6], [5, 6], [5, 12], [0, 12]]}}]
    props = food((12, 9), (2, 9))
    rig = rig_of(
        cast(pigeon=[(8, 9)]), forage(), terrain=terrain, props=props, script=script, until=18
    )
    assert story(rig, 1)[-1][1] is None
    assert list(rig.world.props) == [2]
    rig.outcome()


def test_food_that_others_stand_round_is_given_up_for_other_food():
    ring = [(x, y) for x in (5, 6, 7) for y in (5, 6, 7) if (x, y) != (6, 6)]
    rig = rig_of(cast(pigeon=[(3, 6)], dog=ring), forage(), props=food((6, 6), (3, 18)), until=22)
    rig.run()
    assert list(rig.world.props) == [1]


@pytest.mark.slow
def test_a_flock_shares_out_the_food():
    crumbs = food(*((x, y) for x in range(12, 22, 3) for y in range(2, 16, 3)))
    rig = rig_of(block_of(2, 6, 4, 20, kind="pigeon"), forage(), props=crumbs, until=20)
    run_to(rig, 2)
    assert len(set(minds.read(rig.world).table[:, minds.TARGET])) > 6
    rig.run()
    assert not rig.world.props


def test_flight_interrupts_and_keeps_a_slower_dog_off():
    chase = behaviour("dog", "chase", does("walk", sees("pigeon"), steering="pursuit", seconds=60))
    sit = behaviour("pigeon", "sit", does("sit", seconds=60))
    agents = cast(pigeon=[(15, 30)], dog=[(2, 30)])
    rig = rig_of(agents, chase, sit, FLEE, terrain=open_ground(60, 60), until=10)
    assert [deed for _, deed in story(rig, 1)][:2] == [("sit", 0), ("flee", 0)]
    outcome = rig.outcome()
    assert outcome.end(2)[0] > 15 and np.hypot(*np.subtract(outcome.end(1), outcome.end(2))) > 3


def test_a_pursuit_that_destroys_does_so_only_on_contact():
    hunt = does("run", sees("pigeon"), steering="pursuit", influence="destroy")
    rig = rig_of(cast(pigeon=[(15, 9)], dog=[(2, 9)]), behaviour("dog", "h", hunt), WANDER, until=9)
    outcome = rig.run()
    seconds, dog = outcome.time_of("removed", 1), outcome.tracks[2]
    at = [np.interp(seconds, dog[:, 0], dog[:, axis]) for axis in (1, 2)]
    assert np.abs(np.subtract(at, outcome.end(1))).max() <= 1.2


@pytest.mark.parametrize("kind", [{}, {"size": 3}, {"moves": "fly"}, {"moves": "swim", "size": 2}])
def test_any_kind_forages_and_wanders_without_a_stop(kind):
    rows = [("W" if kind.get("moves") == "swim" else ".") * 16] * 12
    more = {"terrain": rows, "kinds": {"pigeon": kind}}
    rig = rig_of(cast(pigeon=[(0, 0)]), forage(), props=food((15, 11)), until=13, **more)
    rig.run()
    assert not rig.world.props
    track = rig_of(cast(pigeon=[(0, 0)]), WANDER, until=10, **more).run().tracks[1]
    assert np.diff(track[track[:, 0] > 0.2, 1:3], axis=0).any(axis=1).all()


def test_an_order_overrides_behaviours_until_it_is_done():
    script = [{"t": 1, "order": {"agents": [1], "goal": [35, 25]}}]
    rig = rig_of(cast(pigeon=[(5, 5)]), WANDER, script=script, until=16)
    told, outcome = story(rig, 1), rig.outcome()
    assert [deed for _, deed in told] == [("wander", 0), None, ("wander", 0)]
    assert told[2][0] == pytest.approx(outcome.time_of("arrived", 1), abs=0.3)
    assert outcome.nearest(1, (35, 25)) == 0 and outcome.end(1) != (35, 25)


def test_an_edit_applies_at_once_and_leaves_other_behaviours_be():
    sit = behaviour("dog", "sit", does("sit", seconds=60))
    edited = behaviour("pigeon", "wander", does("stand", seconds=60))
    script = [{"t": 2, "behaviours": [sit, edited]}, {"t": 5, "behaviours": []}]
    rig = rig_of(cast(pigeon=[(9, 9)], dog=[(30, 20)]), WANDER, sit, script=script, until=6)
    run_to(rig, 4)
    read = minds.read(rig.world)
    assert read.table[:, minds.BEGAN].tolist()[1] == 0
    assert read.intentions(np.array([0]), 1, 160) == pytest.approx(120)
    assert 2 <= rig.world.plans.last_rows()[0, 1] / 40 < 3.5
    rig.run()
    assert not minds.keys_in(rig.world)


def crowd(seed=0):
    chase = behaviour("dog", "chase", does("run", sees("pigeon"), steering="pursuit"))
    agents = cast(pigeon=[(x, 9) for x in range(8, 20)], dog=[(2, 2)])
    props = food(*((x, 14) for x in range(8, 20, 2)))
    return rig_of(agents, forage(), FLEE, WANDER, chase, props=props, until=6, seed=seed)


def acts_of(rig):
    return [pack(entry.submit.command) for entry in rig.journal if entry.submit]


@pytest.mark.slow
def test_a_run_repeats_for_its_seed_however_often_the_service_is_killed():
    from sketchpath.services.behaviour.core import Behaviours

    calm, killed, other = crowd(), crowd(), crowd(seed=1)
    for seconds in np.arange(0.6, 5, 0.7):
        run_to(killed, seconds)
        killed.cores["behaviour"] = Behaviours(f"behaviour.{seconds}")
    for rig in (calm, killed, other):
        rig.run()
    assert acts_of(calm) == acts_of(killed) != acts_of(other)


def test_damaged_minds_start_afresh():
    rig = crowd()
    run_to(rig, 1)
    rig.world.documents["minds.0"] = Document("minds.0", "behaviour", 1, b"rubbish")
    assert set(doing(rig.world).values()) == {None}


def test_more_minds_than_fit_one_document_are_all_kept():
    sit = behaviour("pigeon", "sit", does("sit", seconds=9))
    rig = rig_of(block_of(0, 0, 40, 1100, kind="pigeon"), sit, until=0.5)
    run_to(rig, 0.5)
    assert len(minds.keys_in(rig.world)) == 3
    assert set(doing(rig.world).values()) == {("sit", 0)}
