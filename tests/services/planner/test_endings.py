"""Every order ends, and `stuck` is true. `./run bench endings` tries many more scenes."""

import pytest

from sketchpath.bench.endings import played as played_in_a_world
from sketchpath.bench.random_scenes import KINDS, is_solvable, mixed_scene, puzzle
from tests.support.cases import sweep
from tests.support.rig import Rig


def played(scene):
    rig = Rig(scene.walkable, scene.agents, scene.script, kinds=KINDS)
    rig.run_until(lambda: rig.world.controls.finished, most_turns=4000)
    assert not [entry for entry in rig.journal if entry.refusal and entry.submit.is_proposal]
    return rig.outcome()


@pytest.mark.parametrize("seed", sweep(range(30), quick=6))
def test_a_random_scene_ends_with_plans_and_bodies_apart(seed):
    assert played(mixed_scene(seed)).seconds < 1500


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(661, id="a follower rests on a goal"),
        pytest.param(1152, id="a follower and an idle agent displace each other"),
        pytest.param(961, id="followers of followers do"),
        pytest.param(2926, id="a member of a block is pushed"),
    ],
)
def test_a_rare_scene_ends(seed, tmp_path):
    has_ended, closest, _ = played_in_a_world(mixed_scene(seed), tmp_path)
    assert has_ended
    assert closest >= 0.7


@pytest.mark.parametrize("seed", range(30))
def test_stuck_agrees_with_an_exhaustive_search(seed):
    scene, starts, goals = puzzle(seed)
    outcome = played(scene)
    if is_solvable(scene.walkable, starts, goals):
        assert [outcome.end(agent) for agent in range(len(goals))] == goals
        assert not outcome.agents("stuck")
    else:
        assert outcome.agents("stuck")
