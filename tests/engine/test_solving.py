import numpy as np
import pytest

from sketchpath import BadInput, JobFailed, solve

BAY = np.array([[1, 1, 1, 1, 1], [0, 0, 1, 0, 0]], bool)


def test_two_agents_pass_each_other_by_way_of_a_bay():
    found = solve(BAY, [(0, 0), (4, 0)], np.array([(4, 0), (0, 0)]), improve=0.05, seed=np.int8(1))
    one, other = found.paths
    assert found.paths[:, [0, -1]].tolist() == [[[0, 0], [4, 0]], [[4, 0], [0, 0]]]
    assert BAY[found.paths[..., 1], found.paths[..., 0]].all()
    assert np.abs(np.diff(found.paths, axis=1)).sum(axis=2).max() == 1
    assert not (one == other).all(axis=1).any()
    assert (found.lower_bound, found.makespan) == (8, len(one) - 1)
    assert found.sum_of_costs >= 11


def test_no_agents_need_no_paths():
    assert solve(BAY, [], []).paths.shape == (0, 1, 2)


def test_an_instance_with_no_solution_says_why():
    with pytest.raises(JobFailed, match=r"no solution: .* cannot get past each other"):
        solve(BAY[:1], [(0, 0), (4, 0)], [(4, 0), (0, 0)])
    with pytest.raises(JobFailed, match="no solution: walls part"):
        solve([[1, 0, 1]], [(0, 0)], [(2, 0)])


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"starts": [(0, 0), (0, 0)]}, r"starts\[1\].*earlier agent"),
        ({"goals": [(0, 0), (0, 1)]}, r"goals\[1\].*not walkable"),
        ({"goals": [(-1, 0), (0, 0)]}, r"goals\[0\].*off the 5 x 2 map"),
        ({"goals": [(0, 0)]}, "goals: there are 1 for 2"),
        ({"starts": [(0.5, 0), (1, 0)]}, "starts: give"),
        ({"starts": "all"}, "starts: give"),
        ({"improve": -1}, "improve"),
        ({"seed": "a"}, "seed"),
        ({"method": "magic"}, "method"),
    ],
)
def test_a_wrong_argument_is_named(wrong, words):
    with pytest.raises(BadInput, match=words):
        solve(BAY, **{"starts": [(0, 0), (1, 0)], "goals": [(3, 0), (4, 0)]} | wrong)
