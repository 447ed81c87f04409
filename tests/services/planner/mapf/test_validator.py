import numpy as np
import pytest

from sketchpath.services.planner.mapf.validator import InvalidSolution, checked_cost

FREE = np.array([[True, True, True], [True, True, False]])
STARTS = [(0, 0), (1, 0)]


def test_the_cost_runs_until_the_last_arrival_and_following_is_allowed():
    steps = [STARTS, [(1, 0), (2, 0)], [(1, 0), (2, 0)], [(1, 1), (2, 0)], [(1, 0), (2, 0)]]
    assert checked_cost(FREE, STARTS, steps[-1], steps) == 4 + 1


@pytest.mark.parametrize(
    ("after", "complaint"),
    [
        ([(1, 0), (1, 0)], "share a cell"),
        ([(1, 0), (0, 0)], "swaps"),
        ([(1, 1), (1, 0)], "jumps"),
        ([(0, 0), (2, 1)], "in a wall"),
        ([(-1, 0), (1, 0)], "off the map"),
        ([(0, 0)], "1 agents"),
    ],
)
def test_a_broken_rule_is_named(after, complaint):
    with pytest.raises(InvalidSolution, match=complaint):
        checked_cost(FREE, STARTS, after, [STARTS, after])


def test_the_ends_must_be_the_starts_and_the_goals():
    with pytest.raises(InvalidSolution, match="starts"):
        checked_cost(FREE, STARTS[::-1], STARTS, [STARTS])
    with pytest.raises(InvalidSolution, match="goals"):
        checked_cost(FREE, STARTS, STARTS[::-1], [STARTS])
