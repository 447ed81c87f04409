"""An order's speed, and the marks that say when its first agent passes a point."""

import numpy as np
import pytest

from sketchpath import World
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.scene import scene_from_json
from tests.support.cases import slow
from tests.support.rig import block_of, play

OPEN = np.ones((30, 80), bool)
BRIDGED = OPEN.copy()
BRIDGED[:12, 28:34] = BRIDGED[16:, 28:34] = False
STRAIGHT = [[8, 14], [72, 14]]
WINDING = [[8, 14], [20, 6], [34, 22], [44, 14], [72, 14]]


def passing(outcome, x):
    """When the first body gets to that column."""
    tracks = (track for track in outcome.history.tracks().values() if track[:, 1].max() >= x)
    times = []
    for track in tracks:
        row = int(np.argmax(track[:, 1] >= x))
        times.append(np.interp(x, track[row - 1 : row + 1, 1], track[row - 1 : row + 1, 0]))
    return min(times)


def walk(count=12, ground=OPEN, staging=None, **order):
    agents = block_of(3, 14 - int(count**0.5 / 2), int(np.ceil(count**0.5)), count)
    step = {"t": 0, "order": {"agents": "all", **order}, "staging": staging or {}}
    return play(ground, agents, [step])


def mark(x, t):
    return {"at": [x, 14], "t": t}


def notices(outcome):
    return [event.reason for _, event in outcome.history.events if event.event == "notice"]


@pytest.mark.parametrize("speed", [1.25, 2.5])
def test_an_order_has_a_speed_of_its_own(speed):
    outcome = walk(path=STRAIGHT, speed=speed)
    assert passing(outcome, 60) - passing(outcome, 20) == pytest.approx(40 / speed, rel=0.03)


def test_a_speed_beyond_their_own_is_told():
    assert notices(walk(path=STRAIGHT, speed=9)) == ["they cannot go faster than 4 cells a second"]


@pytest.mark.parametrize(
    ("count", "ground", "target", "staging"),
    [
        (1, OPEN, {"path": STRAIGHT}, {}),
        (12, OPEN, {"path": WINDING}, {}),
        (40, BRIDGED, {"path": STRAIGHT}, {}),
        (12, OPEN, {"path": STRAIGHT}, {"delay": 2, "stagger": 1.5, "speed_variation": 0.2}),
        (6, BRIDGED, {"goal": [72, 14]}, {}),
    ],
)
@pytest.mark.parametrize("seconds", [19, slow(26.3)])
def test_the_first_passes_a_mark_at_its_time(count, ground, target, staging, seconds):
    outcome = walk(count, ground, staging, marks=[mark(54, seconds)], **target)
    assert passing(outcome, 54) == pytest.approx(seconds, abs=0.5)
    assert passing(outcome, 68) - passing(outcome, 58) < 4  # at their own speed again
    assert notices(outcome) == []


def test_several_marks_are_met_in_the_order_of_their_times_however_slow():
    outcome = walk(path=STRAIGHT, marks=[mark(60, 52), mark(20, 40), mark(40, 46)])
    assert [passing(outcome, x) for x in (20, 40, 60)] == pytest.approx([40, 46, 52], abs=0.5)


@pytest.mark.parametrize("target", [{"path": STRAIGHT}, {"goal": [72, 14]}])
def test_a_mark_at_the_end_is_the_time_of_arrival(target):
    assert passing(walk(1, marks=[mark(72, 25)], **target), 71.9) == pytest.approx(25, abs=0.5)


def test_a_mark_that_cannot_be_met_is_told_once_with_the_earliest_time():
    outcome = walk(path=STRAIGHT, marks=[mark(50, 3)])
    (words,) = notices(outcome)
    assert words.startswith("the mark at 3 s cannot be met; the earliest is ")
    assert float(words.split()[-2]) == pytest.approx(passing(outcome, 50), abs=0.3)


def test_a_program_gives_them_too():
    world = World(OPEN)
    ids = world.spawn([(4, 14)])
    world.order(ids, path=STRAIGHT, speed=3, marks=[mark(30, 12)])
    world.step(12)
    assert world.xy[0, 0] == pytest.approx(30, abs=1.1)
    with pytest.raises(BadInput, match="speed"):
        world.order(ids, goal=(9, 9), speed=-1)


def test_marks_need_a_way_to_lie_on():
    order = {"agents": "all", "cells": [[1, 1]], "marks": [mark(1, 1)]}
    with pytest.raises(BadInput, match="marks lie on a path"):
        scene_from_json({"map": "a", "script": [{"t": 0, "order": order}]}, "a")
