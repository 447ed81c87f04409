"""Large agents make way as small ones do, and `stuck` is true among them."""

import numpy as np
import pytest

from sketchpath import World
from sketchpath.bench.puzzles import Puzzle, scrambled_puzzle
from sketchpath.bench.random_scenes import KINDS, RandomScene
from sketchpath.services.common.runtime.setup import PLANNING_BUDGET
from sketchpath.services.planner.dispatcher import Dispatcher
from tests.support.cases import slow
from tests.support.rig import play


def ended(scene):
    return play(scene.walkable, scene.agents, scene.script, kinds=KINDS)


def with_a_field(walkable):
    """Joined by an aisle to so much ground that no search takes in all of it."""
    height, width = walkable.shape
    ground = np.zeros((max(height, 45), width + 48), bool)
    ground[:height, :width], ground[:, width + 8 :] = walkable, True
    y, x = max(np.argwhere(walkable).tolist(), key=lambda cell: cell[1])
    ground[y, x:] = True
    return ground


def corridor_with_a_bay():
    ground = np.zeros((6, 30), bool)
    ground[:3], ground[3:, 3:6] = True, True
    return ground


@pytest.mark.parametrize("around", [lambda ground: ground, with_a_field])
@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_wagon_backs_into_a_bay_behind_whoever_must_pass_and_goes_home(size, around):
    known = Puzzle(around(corridor_with_a_bay()), [size, 3], [(10, 0), (20, 0)], [(26, 0), None])
    outcome = ended(known.scene)
    assert (outcome.end(0), outcome.end(1)) == (known.ends[0], (21, 1))
    assert not outcome.agents("stuck")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10, 22))
def test_tight_passages_beside_open_ground_are_solved_a_hop_at_a_time(seed):
    known = scrambled_puzzle(seed)
    known = Puzzle(with_a_field(known.walkable), known.sizes, known.starts, known.goals)
    outcome = ended(known.scene)
    assert {agent: outcome.end(agent) for agent in known.ends} == known.ends
    assert not outcome.agents("stuck")


def test_a_walker_goes_a_long_way_round_a_wagon_that_fills_its_room():
    ground = np.zeros((80, 21), bool)
    ground[1], ground[:3, 9:12], ground[-1], ground[1:, [0, -1]] = True, True, True, True
    outcome = ended(Puzzle(ground, [1, 3], [(5, 1), (9, 0)], [(15, 1), None]).scene)
    assert outcome.end(0) == (15, 1)
    assert not outcome.agents("stuck")


def test_a_group_that_cannot_change_its_order_rests_as_it_came():
    agents = Puzzle(
        np.ones((2, 30), bool), [1, 2, 1, 2], [(0, 0), (2, 0), (5, 1), (7, 0)], [None] * 4
    )
    order = {"t": 0, "order": {"agents": [0, 1, 2, 3], "goal": [29, 0]}}
    outcome = ended(RandomScene(agents.walkable, agents.scene.agents, [order]))
    assert not outcome.agents("stuck")
    assert min(outcome.end(agent)[0] for agent in range(4)) >= 21


def hopeless():
    """Carts in a long closed lane are to change their order. That is slow to rule out."""
    ground = np.ones((12, 300), bool)
    ground[2] = False
    return Puzzle(
        ground, [2, 2, 2, 1], [(0, 0), (4, 0), (8, 0), (0, 8)], [(298, 0), None, None, None]
    )


@pytest.mark.slow
def test_a_long_search_keeps_to_the_budget_of_each_tick_while_others_go_on(tmp_path, monkeypatch):
    batches, propose = [], Dispatcher.propose

    def counted(self, *arguments):
        proposal = propose(self, *arguments)
        batches.append(self.work)
        return proposal

    monkeypatch.setattr(Dispatcher, "propose", counted)
    world, xs, stuck = World(hopeless().scene.saved(tmp_path)), [], []
    world.order([3], goals=[(299, 8)])
    while not stuck and world.time < 600:
        world.step(0.25)
        xs.append(world.positions()[3][0])
        stuck += [event for event in world.events() if event.event == "stuck"]
    assert [(event.agents, event.code) for event in stuck] == [([0], "jammed")]
    assert sum(batches) > 30 * PLANNING_BUDGET
    assert max(batches) < 3 * PLANNING_BUDGET
    walking = np.diff(xs)[4:][np.array(xs[5:]) < 290]
    assert walking.min() > 0.9


@pytest.mark.slow
def test_a_snapshot_in_the_middle_of_a_search_gives_the_same_again(tmp_path):
    world = World(scrambled_puzzle(194).scene.saved(tmp_path), planning_budget=2000)
    snapshots, moments = [], []
    while not moments or not world.is_idle():
        snapshots.append(world.snapshot())
        world.step(0.1)
        moments.append((world.xy.tolist(), world.state.sequence))
    assert any(
        each._contents["_cores"]._readers["planner"]._dispatcher._joint._stalls._paused
        for each in snapshots
    )
    for index, snapshot in list(enumerate(snapshots))[::-1]:
        world.restore(snapshot)
        for moment in moments[index : index + 3]:
            world.step(0.1)
            assert (world.xy.tolist(), world.state.sequence) == moment


@pytest.mark.parametrize(("size", "length", "count"), [(2, 25, 6), slow(3, 40, 12), slow(2, 90, 8)])
def test_a_dead_end_is_emptied_for_one_that_fills_it(size, length, count):
    ground = np.ones((45, 40 + length), bool)
    ground[:20, 40:] = ground[20 + size :, 40:] = False
    idle = [(41 + n * ((length - 5) // count), 20 + n % size) for n in range(count)]
    goal = 40 + length - size, 20
    known = Puzzle(ground, [size] + [1] * count, [(25, 20), *idle], [goal] + [None] * count)
    outcome = ended(known.scene)
    assert outcome.end(0) == known.ends[0]
    assert not outcome.agents("stuck")


def test_an_idle_agent_is_pushed_well_ahead_in_a_corridor():
    ground = np.ones((40, 120), bool)
    ground[:20, 30:90] = ground[22:, 30:90] = False
    outcome = ended(Puzzle(ground, [2, 1], [(25, 20), (60, 20)], [(105, 20), None]).scene)
    assert outcome.time_of("arrived", 0) < 1.3 * 80 / KINDS["cart"]["speed"]


def test_carts_pack_an_area_that_just_holds_them():
    ground = np.ones((12, 20), bool)
    ground[:, 12:] = False
    ground[4:6, 12:16] = ground[3:7, 16:] = True
    agents = Puzzle(ground, [2] * 4, [(0, 0), (2, 0), (4, 0), (6, 0)], [None] * 4).scene.agents
    room = [[15.5, 2.5], [19.5, 2.5], [19.5, 6.5], [15.5, 6.5]]
    order = {"t": 0, "order": {"agents": [0, 1, 2], "area": room}}
    outcome = ended(RandomScene(ground, agents, [order]))
    assert not outcome.agents("stuck")
    assert min(outcome.end(agent)[0] for agent in range(3)) > 16
