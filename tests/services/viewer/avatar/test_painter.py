import numpy as np
import pytest

from sketchpath.protocol.state import State
from sketchpath.protocol.values import Camera
from sketchpath.services.common.humanoid import gait
from sketchpath.services.common.humanoid.skeleton import BEND
from tests.services.avatar.layouts import humanoids
from tests.services.viewer.conftest import SIZE
from tests.support.rig import Rig, open_ground

BEAM = {"shape": "beam", "at": [4, 4], "turn": 90, "height": 1.5}


@pytest.mark.parametrize("has_key", [False, True])
def test_one_under_a_beam_is_drawn_only_once_it_has_a_pose_that_fits(gl_context, has_key):
    from sketchpath.services.viewer.render.renderer import Renderer

    def above_the_ground(cells):
        state = State(Rig(open_ground(9, 9), props=[BEAM], **humanoids(cells)).start.snapshot)
        if has_key and cells:
            state.poses[1] = gait.goals(np.zeros(1))
            state.poses[1][0, BEND] = 1.2
        renderer = Renderer(thrifty=True)
        renderer.begin(SIZE)
        renderer.draw_world(state, Camera(4, 4, 0.6, 5, *SIZE, 0, 20, 30), 0)
        return np.asarray(renderer.picture())[: SIZE[1] // 2]

    assert (above_the_ground([(4, 4)]) != above_the_ground([])).any() == has_key
