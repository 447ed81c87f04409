"""The simulation's side of props and poses, with the test in place of the `avatar` service."""

import numpy as np
import pytest

from sketchpath.protocol import commands, keyframes
from sketchpath.protocol.arrays import pack_floats, pack_ints
from sketchpath.protocol.messages import Health
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y
from sketchpath.protocol.props import Prop
from sketchpath.protocol.state import State
from tests.support.rig import Rig, open_ground

KINDS = {"person": {"body": "humanoid"}, "slow": {"speed": 0.5}}
BEAM = {"shape": "beam", "at": [8, 0], "turn": 90, "length": 0.5}  # near from x = 7 to 9


class Silent:
    listens = ()

    def poll(self, now):
        return []


def walker(ground=None, others=(), goal=(14, 0)):
    agents = [{"id": 1, "at": [1, 0], "kind": "person"}, *others]
    ground = ground or ["." * 16]
    rig = Rig(ground, agents, clock="live", kinds=KINDS, props=[BEAM])
    rig.cores["avatar"] = Silent()
    rig.publish(Health("avatar", "avatar", 1, "ready"))
    ids = [agent["id"] for agent in agents]
    rig.submit(commands.Assign([commands.Assignment(ids, pack_floats([goal]))]))
    rig.run_until(lambda: len(rig.world.plans.of(0)) > 1)
    return rig


def wait(rig, seconds):
    for _ in range(round(seconds / 0.05)):
        rig.turn(0.05)


def ended(rig):
    rig.submit(commands.Finish())
    return rig.outcome()


def head(rig):
    return 1, rig.world.agents["revision"][0]


def pose_all(rig, revision=None):
    ticks = np.unique(rig.world.plans.of(0)[1:, [DEPART, ARRIVE]])
    keys = np.column_stack([ticks, np.zeros((len(ticks), keyframes.COLUMNS - 1))])
    track = 1, head(rig)[1] if revision is None else revision, len(keys)
    return rig.submit(commands.Pose(pack_ints(track), keyframes.pack_keys(keys)))


def step_into(rig, x):
    plan = rig.world.plans.of(0)
    return *head(rig), plan[plan[:, X] == x][0, DEPART]


def test_without_poses_a_humanoid_waits_before_the_first_near_cell_and_with_them_goes_on():
    rig = walker()
    wait(rig, 5)
    assert rig.world.positions(rig.world.tick)[0, 0] == 6
    rig.run_until(lambda: rig.world.plans.of(0)[-1, X] == 14)
    pose_all(rig)
    wait(rig, 4)
    assert ended(rig).agents("arrived") == {1}


def test_poses_for_an_earlier_plan_do_not_count():
    rig = walker()
    pose_all(rig, revision=0)
    wait(rig, 5)
    assert ended(rig).walked(1)[:, 0].max() == 6


def test_a_slow_follower_cannot_pin_a_step_without_poses():
    rig = walker(others=[{"id": 2, "at": [0, 0], "kind": "slow"}])
    wait(rig, 20)
    outcome = ended(rig)
    assert (outcome.walked(1)[:, 0].max(), outcome.end(2)) == (6, (5, 0))


def test_other_kinds_need_no_poses():
    agents = [{"id": 1, "at": [1, 0]}]
    script = [{"t": 0, "order": {"agents": [1], "goal": [14, 0]}}]
    assert Rig(["." * 16], agents, script, props=[BEAM]).run().seconds == 3.25


def test_a_cut_ends_the_keys_with_the_plan():
    rig = walker()
    pose_all(rig)
    wait(rig, 1.7)
    rig.submit(commands.Stop([1]))
    assert rig.world.poses[1][-1, keyframes.TICK] == rig.world.plans.of(0)[-1, ARRIVE]


def test_a_held_humanoid_stands_before_the_step_for_as_long_as_was_asked():
    rig = walker()
    rig.submit(commands.Pose(held=pack_ints([*step_into(rig, 7), 80])))
    rig.run_until(lambda: rig.world.plans.of(0)[-1, X] == 14)
    plan = rig.world.plans.of(0)
    assert plan[plan[:, X] == 7][0, DEPART] - plan[plan[:, X] == 6][0, ARRIVE] == 80


def test_a_barred_step_is_gone_round_and_the_user_is_told():
    rig = walker(["." * 16, ".@@@@@@@@@@@@@@.", ".@@@@@@@@@@@@@@.", "." * 16])
    rig.submit(commands.Pose(barred=pack_ints(step_into(rig, 8))))
    wait(rig, 8)
    outcome = ended(rig)
    assert outcome.end(1) == (14, 0)
    assert outcome.nearest(1, (8, 3)) == 0
    assert outcome.events("rerouted")[0].reason == "no pose gets past the props at [8, 0]"


def test_a_step_that_a_steered_humanoid_cannot_take_stays_open_to_others():
    rig = walker(goal=(2, 0))
    rig.submit(commands.Steer(1, pack_ints([(x, 0) for x in range(2, 12)])))
    rig.run_until(lambda: rig.world.plans.of(0)[-1, X] == 11)
    pose_all(rig)
    rig.submit(commands.Pose(barred=pack_ints(step_into(rig, 8))))
    wait(rig, 4)
    outcome = ended(rig)
    assert outcome.end(1) == (7, 0) and not len(rig.world.barred)
    assert outcome.events("notice")[0].reason == "no pose gets past the props at [8, 0]"


def test_with_no_way_round_it_is_stuck_until_the_prop_goes():
    rig = walker()
    closed = pack_ints([6, 0, 7, 0])
    rig.submit(commands.Pose(barred=pack_ints(step_into(rig, 8)), closed=closed))
    wait(rig, 3)
    assert tuple(rig.world.plans.of(0)[-1, X : Y + 1]) == (6, 0)
    rig.submit(commands.Unplace([1]))
    wait(rig, 3)
    outcome = ended(rig)
    assert "no pose gets past the props on any way" in outcome.events("stuck")[0].reason
    assert outcome.end(1) == (14, 0)
    replica = State(rig.start.snapshot)
    for entry in rig.journal:
        replica.apply(entry)
    assert replica.digest() == rig.world.digest()


def test_a_new_prop_takes_back_the_poses_that_were_made_without_it():
    rig = walker()
    pose_all(rig)
    assert not rig.submit(commands.Place([Prop("pole", (12, 0.4))])).refusal
    wait(rig, 5)
    assert ended(rig).walked(1)[:, 0].max() == 6


def test_no_prop_appears_on_a_humanoid_not_even_by_undo():
    rig = walker()
    assert "too near" in rig.submit(commands.Place([Prop("pole", (1.5, 0))])).refusal
    assert not rig.submit(commands.Place([Prop("food", (1, 0))])).refusal
    rig.submit(commands.Unplace([1]))
    rig.run_until(lambda: rig.cores["planner"].replica.ticks(rig.now) > step_into(rig, 8)[2])
    assert "too near" in rig.submit(commands.Undo()).refusal
    wait(rig, 3)
    assert not rig.submit(commands.Undo()).refusal
    assert [prop.shape for prop in rig.world.props.values()] == ["food", "beam"]


def test_undo_and_redo_of_a_placing_leave_out_what_was_eaten():
    rig = Rig(open_ground(4, 4), [], clock="live")
    rig.submit(commands.Place([Prop("food", (1, 1)), Prop("food", (2, 2))]))
    rig.submit(commands.Act(consumed=[1]))
    rig.submit(commands.Undo())
    assert not rig.world.props
    rig.submit(commands.Redo())
    assert list(rig.world.props) == [2]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (commands.Pose(pack_ints([1, 1, 2]), keyframes.pack_keys(np.zeros(12))), "do not match"),
        (commands.Pose(pack_ints([1, 1, 2]), keyframes.pack_keys(np.zeros(24))), "out of order"),
        (commands.Pose(pack_ints([1, 1, 1]), keyframes.pack_keys([np.nan] * 12)), "not finite"),
        (commands.Pose(closed=pack_ints([0, 0, 2, 0])), "neighbouring"),
        (commands.Place([Prop("pole", (99, 0))]), "off the map"),
        (commands.Place([Prop("pole", (12, 0), id=1)]), "the id 1"),
        (commands.Unplace([7]), "no such prop"),
        (commands.Steer(9), "no agent"),
        (commands.Store([]), "either the behaviours or the waypoints"),
        (commands.Act(dropped=["behaviours"]), "only `store`"),
    ],
)
def test_a_bad_command_is_refused_and_changes_nothing(command, cause):
    entry = walker().submit(command)
    assert cause in entry.refusal
    assert not entry.changes
