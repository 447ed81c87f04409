"""Every order ends, and `stuck` is true. `./run bench endings` tries many more scenes."""

import pytest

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


@pytest.mark.parametrize("seed", range(30))
def test_stuck_agrees_with_an_exhaustive_search(seed):
    scene, starts, goals = puzzle(seed)
    outcome = played(scene)
    if is_solvable(scene.walkable, starts, goals):
        assert [outcome.end(agent) for agent in range(len(goals))] == goals
        assert not outcome.agents("stuck")
    else:
        assert outcome.agents("stuck")
