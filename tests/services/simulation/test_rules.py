"""New orders under way, Stop, groups, undo, redo, pause and restart."""

import numpy as np
import pytest

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_floats
from sketchpath.protocol.state import State
from sketchpath.services.simulation.rules import Rules
from tests.support.checks import positions
from tests.support.rig import Rig, block_of, circle, open_ground, play

GROUP = block_of(4, 18, 3, 9)
ALL = range(1, 10)
EAST = [{"t": 0, "select": "all"}, {"t": 0, "stroke": [[5, 19], [70, 19]]}]


def run(*steps, agents=GROUP):
    return play(open_ground(80, 40), agents, steps)


def go(x, y, t):
    return {"t": t, "order": {"agents": "all", "goal": [x, y]}}


def test_a_new_order_during_a_move_takes_effect_at_once():
    outcome = run(*EAST, go(5, 35, t=5))
    assert outcome.have_gathered(ALL, 5, 35)
    for track in outcome.tracks.values():
        assert track[:, 1].max() <= positions(track, [5])[0, 0] + 2.5


def test_stop_brings_agents_to_rest_within_a_step():
    outcome = run(*EAST, {"t": 5, "stop": "all"})
    assert outcome.seconds <= 5.4
    assert not outcome.agents("arrived")


def test_removed_agents_die_at_once_and_the_rest_go_on():
    outcome = run(*EAST, {"t": 3.3, "remove": [2, 5]})
    assert outcome.agents("removed") == {2, 5}
    assert outcome.tracks[2][-1, 0] == 3.3
    assert outcome.agents("arrived") == set(ALL) - {2, 5}


def test_undo_takes_up_the_earlier_order_where_it_was_left():
    outcome = run(*EAST, go(30, 38, t=8), {"t": 10, "undo": True})
    assert outcome.have_gathered(ALL, 70, 19)
    assert all(
        positions(track, np.arange(8, 18))[:, 0].min() > 20 for track in outcome.tracks.values()
    )


def test_undoing_a_first_order_walks_agents_back_to_where_they_stood():
    outcome = run(*EAST, {"t": 6, "undo": True})
    assert sorted(map(outcome.end, ALL)) == sorted(tuple(agent["at"]) for agent in GROUP)


def test_redo_gives_the_order_again():
    outcome = run(*EAST, {"t": 4, "undo": True}, {"t": 6, "redo": True})
    assert outcome.have_gathered(ALL, 70, 19)


def test_a_new_order_leaves_nothing_to_redo():
    outcome = run(*EAST, {"t": 1, "undo": True}, go(9, 30, t=2), {"t": 3, "redo": True})
    assert "nothing to redo" in outcome.events("notice")[0].reason
    assert outcome.have_gathered(ALL, 9, 30)


@pytest.mark.parametrize(("actions", "fences"), [("undo", 0), ("undo redo", 1)])
def test_undo_and_redo_cover_fences(actions, fences):
    fence = {"t": 0, "stroke": circle(40, 19, 6)}
    outcome = run(fence, *({"t": 0, action: True} for action in actions.split()), *EAST)
    assert len(outcome.history.fences) == fences
    assert (min(outcome.nearest(agent, (40, 19)) for agent in ALL) > 5.5) == bool(fences)


def live():
    rig = Rig(open_ground(80, 40), GROUP, clock="live")
    rig.run_until(lambda: rig.cores["planner"].is_ready)
    return rig


def send(rig, *path):
    return rig.submit(commands.Assign([commands.Assignment(list(ALL), pack_floats(path))]))


def ticks(rig):
    return rig.cores["input"].replica.ticks(rig.now)


def wait(rig, seconds):
    until = rig.now + seconds
    rig.run_until(lambda: rig.now >= until, 0.02)


def test_a_numbered_group_brings_its_selection_back():
    rig = live()
    for command in (commands.Select([2, 3]), commands.Group(4, store=True), commands.Select([9])):
        rig.submit(command)
    assert rig.submit(commands.Group(5)).refusal
    rig.submit(commands.Group(4))
    assert rig.world.selection.tolist() == [2, 3]


def test_an_order_given_while_paused_is_planned_and_waits_for_the_clock():
    rig = live()
    rig.submit(commands.Pace(paused=True))
    send(rig, (5, 19), (30, 19))
    wait(rig, 2)
    assert (rig.world.plans.last_rows()[:, 2] > 25).all()
    assert rig.world.positions(ticks(rig))[:, 0].max() == 6
    rig.submit(commands.Pace(paused=True, step_ticks=40))
    wait(rig, 0.5)
    assert 8 < rig.world.positions(ticks(rig))[:, 0].max() <= 10


def test_restart_plays_every_command_again_at_its_own_time():
    rig = live()
    wait(rig, 1)
    given = send(rig, (5, 19), (30, 19)).tick
    wait(rig, 12)
    ends = rig.world.homes().tolist()
    rig.submit(commands.Restart())
    assert (rig.world.tick, rig.world.homes().tolist()) == (0, [agent["at"] for agent in GROUP])
    wait(rig, 13)
    assert [e.tick for e in rig.journal if e.submit and e.submit.sender == "replay"] == [given]
    assert sorted(rig.world.homes().tolist()) == sorted(ends)
    assert rig.outcome().have_gathered(ALL, 30, 19)


def test_the_state_is_a_function_of_the_start_and_the_journal():
    script = [*EAST, {"t": 2, "block": [[30, 19]]}, go(9, 30, t=4), {"t": 5, "undo": True}]
    rig = Rig(open_ground(80, 40), GROUP, script)
    rig.run()
    again, reader = Rules(rig.start.snapshot), State(rig.start.snapshot)
    for entry in rig.journal:
        assert again.enter(entry.tick, entry.submit) == entry
        reader = State(reader.snapshot())  # a late joiner, at every point
        reader.apply(entry)
        assert reader.digest() == again.world.digest()
