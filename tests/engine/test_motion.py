"""How crowds move, as a game sees them through `World.xy`."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from sketchpath import World
from sketchpath.protocol.errors import BadInput

FRAME = 0.05
OPEN = np.ones((50, 80), bool)


def block(left, top, side):
    return [(left + x, top + y) for y in range(side) for x in range(side)]


def film(world, seconds, each_frame=None):
    """[frame, agent, x | y]"""
    frames = [world.xy]
    for number in range(round(seconds / FRAME)):
        if each_frame:
            each_frame(number)
        world.step(FRAME)
        frames.append(world.xy)
    assert min(pdist(xy).min(initial=1) for xy in frames) >= 0.7
    return np.array(frames)


def speeds(frames):
    return np.linalg.norm(np.diff(frames, axis=0), axis=-1) / FRAME


def accelerations(frames):
    return np.linalg.norm(np.diff(frames[::2], 2, axis=0), axis=-1) / (2 * FRAME) ** 2


def told(world, event):
    return {agent for each in world.events() if each.event == event for agent in each.agents}


@pytest.mark.parametrize("goal", [(70, 12), (66, 41), (50, 30)])
def test_a_block_sets_off_as_one_and_arrives_as_a_block(goal):
    world = World(OPEN)
    world.order(world.spawn(block(6, 9, 7)), goal=goal)
    frames = film(world, 24)
    assert (speeds(frames)[20] > 2).all()
    shapes = frames - frames.mean(axis=1, keepdims=True)
    assert np.percentile(np.linalg.norm(shapes - shapes[0], axis=-1), 90) < 0.5
    assert frames[-1].mean(axis=0) == pytest.approx(goal, abs=1)
    assert np.percentile(accelerations(frames), 99) < 8


def test_a_body_walks_the_drawn_curve_where_the_plan_goes_from_cell_to_cell():
    xs = np.linspace(4, 74, 141)

    def wave(x):
        return 25 + 8 * np.sin((x - 4) / 8)

    def miss(motion):
        world = World(OPEN, motion=motion)
        world.order(world.spawn([(4, 25)]), path=np.column_stack([xs, wave(xs)]))
        x, y = film(world, 18)[20:, 0].T
        return np.abs(y - wave(x)).max()

    assert miss("natural") < 0.35 < miss("grid")


def test_a_changed_order_turns_an_agent_with_no_stop_and_no_jolt():
    world = World(OPEN)
    world.order(ids := world.spawn([(4, 25)]), goal=(75, 25))
    frames = film(world, 6, lambda number: number == 60 and world.order(ids, goal=(60, 48)))
    assert speeds(frames)[20:].min() > 2.5
    assert accelerations(frames).max() < 10


def test_an_order_given_in_every_frame_changes_nothing():
    def walk(every):
        world = World(OPEN)
        ids = world.spawn(block(4, 20, 3))
        return film(world, 4, lambda number: number % every or world.order(ids, goal=(70, 9)))

    assert np.array_equal(walk(1), walk(1000))


def test_two_crowds_share_a_pass():
    ground = OPEN.copy()
    ground[:23, 30:50] = ground[27:, 30:50] = False
    world = World(ground)
    west, east = world.spawn(block(14, 22, 5)), world.spawn(block(61, 22, 5))
    world.order(west, path=[(16, 24.5), (74, 24.5)])
    world.order(east, path=[(63, 24.5), (5, 24.5)])
    is_inside = np.abs(film(world, 30)[:, :, 0] - 40) < 9
    assert (is_inside[:, :25].any(axis=1) & is_inside[:, 25:].any(axis=1)).any()
    assert told(world, "arrived") == {*west, *east}


def test_followers_surround_their_target_keep_up_with_it_and_stop_when_it_goes():
    world = World(OPEN)
    followers, (target,) = world.spawn(block(4, 4, 2)), world.spawn([(20, 20)])
    world.follow(followers, target)
    for goal in (20, 20), (45, 30):
        world.order([target], goal=goal)
        *around, middle = film(world, 14)[-1]
        assert middle == pytest.approx(goal)
        assert np.linalg.norm(around - middle, axis=1).max() <= 1.5
    assert told(world, "in_range") == set(followers)
    world.remove([target])
    world.wait_until_idle()
    assert not world.state.agents["phase"].any()


def test_an_agent_cannot_follow_itself():
    world = World(OPEN)
    with pytest.raises(BadInput, match="itself"):
        world.follow(ids := world.spawn([(1, 1)]), ids[0])


def test_a_step_plans_only_its_budget_and_a_step_of_zero_plans_everything():
    def planned_home(budget, seconds):
        world = World(OPEN, planning_budget=budget)
        ids = world.spawn([(3 + 2 * x, 5 + 3 * y) for y in range(12) for x in range(6)])
        world.order(ids, path=[(9, 22), (30, 8), (50, 40), (72, 25)])
        world.step(seconds)
        return sum(plan[-1].x > 60 for plan in world.plans().values())

    assert planned_home(500, FRAME) < 36
    assert planned_home(500, 0) == 72


def disc(x, y, count):
    cells = np.mgrid[x - 12 : x + 13, y - 12 : y + 13].reshape(2, -1).T
    return cells[np.argsort(np.hypot(*(cells - (x, y)).T), kind="stable")[:count]]


def halts(frames):
    """For each agent, how often it sets off again."""
    levels = (speeds(frames) > 2.4).astype(int) - (speeds(frames) < 0.8)
    return np.array([(np.diff(np.r_[-1, each[each != 0]]) > 0).sum() - 1 for each in levels.T])


def test_of_two_crossing_blocks_one_slows_and_neither_halts():
    world = World(np.ones((70, 70), bool))
    world.order(world.spawn(disc(8, 35, 80)), path=[(8, 35), (62, 35)])
    world.order(world.spawn(disc(35, 8, 80)), path=[(35, 8), (35, 62)])
    assert not halts(film(world, 21)).any()
    assert len(told(world, "arrived")) == 160


@pytest.mark.parametrize("rise", [0, 8, 14])
@pytest.mark.slow
def test_lanes_funnel_into_a_door_in_a_thin_wall_from_any_slant(rise):
    ground = OPEN.copy()
    ground[:24, 40] = ground[27:, 40] = False
    world = World(ground)
    world.order(world.spawn(disc(10, 25 - rise, 100)), path=[(10, 25 - rise), (70, 25 + rise)])
    frames = film(world, 2 * np.hypot(60, 2 * rise) / 4)  # twice a lone walk
    x, y = frames.reshape(-1, 2).T
    assert np.abs(y[(x > 42) & (x < 43)] - 25).max() < 4
    assert np.percentile(accelerations(frames), 99) < 10
    assert len(told(world, "arrived")) == 100


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_crowd_among_rocks_settles_with_no_shuffling_at_its_end(seed):
    ground = np.random.default_rng(seed).random(OPEN.shape) > 0.03
    ground[:, :22] = True
    world, xs = World(ground), np.linspace(10, 66, 57)
    world.order(world.spawn(disc(10, 25, 150)), path=np.c_[xs, 25 + 7 * np.sin((xs - 10) / 9)])
    film(world, 30)
    assert len(told(world, "arrived")) == 150


def seconds_until_still(frames):
    return (np.flatnonzero((speeds(frames) > 0.2).any(axis=1))[-1] + 1) * FRAME


@pytest.mark.slow
@pytest.mark.parametrize("spacing", [1, 2])
@pytest.mark.parametrize("way", [(36, 0), (0, 36), (31, 18)])
def test_two_crowds_that_change_ends_in_the_open_pass_each_other_without_a_halt(way, spacing):
    world, ends = World(np.ones((100, 100), bool)), (np.subtract(50, way), np.add(50, way))
    crowds = [world.spawn(end + spacing * disc(0, 0, 40)) for end in ends]
    world.order(crowds[0], path=ends)
    world.order(crowds[1], path=ends[::-1])
    frames = film(world, 28)
    assert halts(frames).mean() < 0.1
    assert seconds_until_still(frames) < 1.4 * 72 / 4


@pytest.mark.parametrize("is_planned_first", [False, True])
@pytest.mark.parametrize("order", [{"goal": (4, 25)}, {"path": [(62, 25), (4, 25)]}])
def test_a_lone_agent_passes_beside_an_oncoming_crowd(order, is_planned_first):
    world = World(OPEN)
    crowd, lone = world.spawn(disc(12, 25, 40)), world.spawn([(62, 25)])
    world.order(crowd, path=[(12, 25), (72, 25)])
    if is_planned_first:
        world.step(0)
    world.order(lone, **order)
    frames = film(world, 18)[:, -1:]
    assert not halts(frames).any()
    assert frames[-1, 0] == pytest.approx((4, 25))


@pytest.mark.slow
@pytest.mark.parametrize("width", [3, 4, 5])
def test_two_armies_are_home_together_from_a_pass_of_any_width(width):
    ground = OPEN.copy()
    ground[:23, 30:50] = ground[23 + width :, 30:50] = False
    world = World(ground)
    west, east = world.spawn(disc(8, 25, 36)), world.spawn(disc(71, 25, 36))
    world.order(west, goal=(71, 25))
    world.order(east, goal=(8, 25))
    frames = film(world, 32)
    assert abs(seconds_until_still(frames[:, :36]) - seconds_until_still(frames[:, 36:])) < 5
    assert told(world, "arrived") == {*west, *east}
