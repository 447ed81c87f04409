import math

import numpy as np
import pytest

from sketchpath.protocol.behaviours import Alternative, Behaviour, Percept, Stage
from sketchpath.protocol.state import State
from sketchpath.services.behaviour.engine.beat import Beat
from sketchpath.services.behaviour.engine.perception import Senses
from sketchpath.services.behaviour.engine.repertoire import routine_of
from sketchpath.services.behaviour.engine.targets import Surfaces, Targets
from sketchpath.services.common.world.ground import Ground
from tests.support.behaviours import cast, food
from tests.support.rig import Rig, open_ground

KINDS = {"pigeon": {}, "Cart": {"size": 2}}


def perceived(percept, headings, terrain, agents, **more):
    """By the first agents, one for each heading."""
    ground = Ground(State(Rig(terrain, agents, kinds=KINDS, **more).start.snapshot))
    beat, kind, slots = Beat(ground, 0), ground.state.kinds["pigeon"], np.arange(len(headings))
    beat.headings[slots] = np.radians(headings)
    taught = Behaviour(name="look", stages=[Stage([Alternative([percept])])])
    senses = Senses(beat, Targets(beat, Surfaces(ground)), kind)
    return senses.check(routine_of(taught, 0, kind).stages[0][0], slots)[0].tolist()


@pytest.mark.parametrize(
    ("radius", "axis", "width"), [(0.4, 0, 40), (3, 90, 100), (14, -130, 6), (1, 0, 360)]
)
def test_fans_agree_with_looking_at_every_pair(radius, axis, width):
    random = np.random.default_rng(1)
    cells = [divmod(int(n), 30) for n in random.permutation(900)[:260]]
    birds, crumbs, headings = cells[:100], cells[100:], random.uniform(0, 360, 100)

    def is_seen(bird, heading, crumb):
        east, south = np.subtract(crumb, bird).tolist()
        turn = (math.degrees(math.atan2(south, east)) - heading - axis + 180) % 360 - 180
        gap = math.hypot(max(abs(east) - 1, 0), max(abs(south) - 1, 0))
        return gap <= radius and abs(turn) <= width / 2 + math.degrees(0.01)

    expected = [
        any(is_seen(bird, heading, crumb) for crumb in crumbs)
        for bird, heading in zip(birds, headings, strict=True)
    ]
    percept = Percept("target", "Food", radius, axis, width)
    world = open_ground(30, 30), cast(pigeon=birds)
    assert perceived(percept, headings, *world, props=food(*crumbs)) == expected
    assert 0 < sum(expected) < 100


def test_gaps_count_from_a_large_body_s_edge_and_nobody_perceives_itself():
    world = open_ground(12, 6), cast(pigeon=[(0, 0), (7, 0)], Cart=[(3, 0)])
    assert perceived(Percept("target", "cart", 2), [0, 0], *world) == [True, True]
    assert perceived(Percept("target", "cart", 1.9), [0, 0], *world) == [False, False]
    assert perceived(Percept("target", "pigeon", 5), [0, 0], *world) == [False, False]


def test_a_prop_is_known_by_its_name_and_its_shape():
    world = open_ground(9, 9), cast(pigeon=[(0, 0)])
    props = [{"shape": "food", "at": [4.2, 3.9], "name": "Bun"}]
    seen = [perceived(Percept(target=n), [0], *world, props=props) for n in ("bun", "food", "")]
    assert seen == [[True], [True], [False]]


def test_terrain_is_perceived_in_the_fan_and_underfoot():
    world = ["......WWW"] * 5, cast(pigeon=[(2, 1), (2, 3), (0, 2)])
    water = Percept("terrain", "Water", 4, 0, 90)
    assert perceived(water, [0, 180, 0], *world) == [True, False, False]
    assert perceived(Percept("terrain", "grass", 0), [0], *world) == [True]
    assert perceived(Percept("terrain", "sand"), [0], *world) == [False]
