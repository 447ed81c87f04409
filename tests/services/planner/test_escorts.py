"""Followers of a slower leader keep their stations, and do not run and stop by turns."""

import numpy as np
import pytest

from sketchpath import World


def escorted(count, speed, degrees):
    world = World(np.ones((50, 70), bool))
    leader, followers = world.spawn([(14, 12)]), world.spawn(near=(8, 10), count=count)
    heading = np.radians(degrees)
    world.set(leader, speed=speed)
    world.order(leader, goal=(14 + 40 * np.cos(heading), 12 + 40 * np.sin(heading)))
    world.follow(followers, leader[0])
    return world, followers


def frames(world, seconds):
    return np.array([world.step(0.1) or world.xy for _ in range(int(10 * seconds))])


@pytest.mark.parametrize("degrees", [0, 25])
def test_a_quick_follower_comes_in_range_of_a_leader_that_walks_on(degrees):
    world, followers = escorted(1, 2, degrees)
    world.step(10)
    assert followers in [event.agents for event in world.events() if event.event == "in_range"]


@pytest.mark.parametrize(("count", "speed", "degrees"), [(8, 2, 0), (8, 2, 30), (12, 2, 15)])
def test_an_escort_walks_at_its_leaders_pace_and_closes_in_when_that_stops(count, speed, degrees):
    world, _ = escorted(count, speed, degrees)
    world.step(14 / speed)
    velocities = np.diff(frames(world, 18 / speed), axis=0)[:, 1:] * 10
    speeds = np.linalg.norm(velocities, axis=2)
    assert speeds.std() < 0.25 * speed
    assert (speeds < 0.3 * speed).mean() < 0.02
    assert np.percentile(np.linalg.norm(np.diff(velocities, axis=0), axis=2) * 10, 99) < 8
    world.step(30 / speed)
    assert world.is_idle()
    assert np.linalg.norm(world.xy - world.xy[0], axis=1).max() < 1.5 + np.sqrt(count) / 2
