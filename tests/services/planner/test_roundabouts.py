"""Ways that would all meet at one spot go round it."""

import numpy as np
import pytest

from tests.support.rig import open_ground, play


def crossing(ground, starts, goals):
    agents = [{"id": n, "at": at} for n, at in enumerate(starts.tolist())]
    orders = [{"agents": [n], "goal": at} for n, at in enumerate(goals.tolist())]
    outcome = play(ground, agents, [{"t": 0, "order": orders}])
    assert [list(outcome.end(n)) for n in range(len(goals))] == goals.tolist()
    return outcome


def ring(count, radius):
    angles = np.arange(count) * 2 * np.pi / count
    return np.rint(radius * np.column_stack([np.cos(angles), np.sin(angles)])).astype(int)


@pytest.mark.parametrize(("count", "radius"), [(12, 8), (32, 20), (48, 20), (100, 40)])
def test_a_ring_changes_sides_in_little_more_than_a_lone_walk(count, radius):
    offsets, middle = ring(count, radius), radius + 3
    outcome = crossing(
        open_ground(2 * middle + 1, 2 * middle + 1), middle + offsets, middle - offsets
    )
    assert outcome.seconds <= 1.5 * 2 * radius / 4 + 1


def test_where_walls_leave_no_room_for_a_ring_they_take_turns():
    ground = np.zeros((41, 41), bool)
    ground[19:22], ground[:, 19:22] = True, True
    arms = np.concatenate([ring(4, reach) for reach in (14, 16, 18)])
    assert not crossing(ground, 20 + arms, 20 - arms).agents("stuck")


@pytest.mark.filterwarnings("error")
def test_one_that_stands_on_its_goal_in_the_middle_stays_there():
    starts = np.vstack([ring(12, 6), [(0, 0)]])
    outcome = crossing(open_ground(21, 21), 10 + starts, 10 - starts)
    assert np.abs(outcome.bodies[12][:, 1:3] - 10).max() <= 1.5
