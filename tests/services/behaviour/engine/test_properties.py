import numpy as np
import pytest

from sketchpath.protocol.behaviours import ANIMATIONS
from tests.support.behaviours import behaviour, cast, does, food, sees
from tests.support.rig import Rig

KINDS = {"a": {"speed": 6}, "b": {"size": 2}, "c": {"moves": "fly"}, "d": {"moves": "swim"}}
ROWS = ["..........WW", "..........WW", "....@.....WW", "....@.......", *["." * 12] * 5]
AGENTS = cast(
    a=[(0, 0), (1, 0), (7, 3), (11, 8)], b=[(0, 6), (6, 6)], c=[(0, 0), (4, 2)], d=[(11, 0)]
)


def random_rig(seed):
    random = np.random.default_rng(seed)

    def one(*options):
        return options[random.integers(len(options))]

    def some(make, least, most):
        return [make() for _ in range(random.integers(least, most + 1))]

    def percept():
        fan = {"axis_degrees": one(0, 90), "range_degrees": one(360, 360, 90, 0)}
        terrain = {"type": "terrain", "target": one("", "water", "grass", "wall", "sand")}
        return sees(one(*KINDS, "food", "none"), one(0, 1, 6, 256), **fan) | one({}, {}, terrain)

    def alternative():
        action = {
            "steering": one("none", "pursuit", "pursuit", "flight", "wander"),
            "influence": one("none", "none", "destroy"),
            "seconds": one(None, 0.01, 1),
        }
        return does(one(*ANIMATIONS), *some(percept, 0, 2), **action)

    behaviours = [
        behaviour(
            kind, name, *some(lambda: some(alternative, 1, 2), 1, 3), ground=some(percept, 0, 1)
        )
        for kind in KINDS
        for name in "xyz"
    ]
    script = [
        {"t": 1, "fence": {"line": [[0, 4], [11, 4]]}},
        {"t": 1.6, "behaviours": behaviours[::-2]},
        {"t": 2.1, "remove": [1]},
    ]
    props = food((0, 8), (4, 2), (11, 1), (8, 5))
    return Rig(ROWS, AGENTS, script, until=4, kinds=KINDS, behaviours=behaviours, props=props)


@pytest.mark.parametrize("seed", range(4))
def test_any_behaviours_keep_agents_apart_and_ask_for_nothing_that_is_refused(seed):
    rig = random_rig(seed)
    rig.run()
    assert not [entry.refusal for entry in rig.journal if entry.refusal]
