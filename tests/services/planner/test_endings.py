"""Every order ends, and `stuck` is true. `./run bench endings` tries many more scenes."""

import pytest

from sketchpath.bench.endings import played as played_in_a_world
from sketchpath.bench.puzzles import mixed_puzzle, puzzle, scrambled_puzzle
from sketchpath.bench.random_scenes import KINDS, mixed_scene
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
        pytest.param(480, id="a follower's guide undoes its way round"),
        pytest.param(2926, id="a member of a block is pushed"),
    ],
)
def test_a_rare_scene_ends(seed, tmp_path):
    has_ended, closest, _ = played_in_a_world(mixed_scene(seed), tmp_path)
    assert has_ended
    assert closest >= 0.7


def assert_solved(known):
    outcome = played(known.scene)
    assert {agent: outcome.end(agent) for agent in known.ends} == known.ends
    assert not outcome.agents("stuck")


@pytest.mark.parametrize("seed", sweep(range(45), quick=15))
@pytest.mark.parametrize("make", [puzzle, mixed_puzzle])
def test_stuck_agrees_with_an_exhaustive_search(make, seed):
    if (known := make(seed)).is_solvable():
        assert_solved(known)
    else:
        assert played(known.scene).agents("stuck")


@pytest.mark.parametrize("seed", sweep(range(10, 31), quick=3))
def test_agents_of_all_sizes_sort_themselves_in_tight_passages(seed):
    assert_solved(scrambled_puzzle(seed))
