import json

import pytest

from sketchpath.maps.formats import BUNDLED
from sketchpath.maps.scenes import load_scene
from tests.support.behaviours import doing, run_to
from tests.support.rig import Rig


@pytest.mark.slow
def test_on_the_plaza_doves_feed_dogs_chase_and_strollers_bring_more_food():
    scene = json.loads((BUNDLED / "plaza.json").read_text())
    rig, seen = Rig(load_scene("plaza").terrain, until=30, **scene), set()
    for second in range(1, 30):
        run_to(rig, second)
        seen |= set(doing(rig.world).values())
    rig.run()
    assert seen >= {("forage", 1), ("chase", 0), ("flee", 0), ("drink", 1), ("swim", 0)}
    had, has = {tuple(p["at"]) for p in scene["props"]}, {p.at for p in rig.world.props.values()}
    assert len(has - had) > len(had - has) / 3 > 0
