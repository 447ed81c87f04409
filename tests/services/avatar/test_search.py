import msgspec
import numpy as np
import pytest

from sketchpath.bench.avatar_judge import judge, shown
from sketchpath.bench.avatar_walks import seeded, walk
from sketchpath.maps.scenes import LoadedScene
from sketchpath.protocol.keyframes import COLUMNS, TICK
from sketchpath.services.avatar import graphs, keyqueue
from sketchpath.services.avatar.decoupled import extend
from sketchpath.services.avatar.keyqueue import KeyQueue, QueueSettings
from sketchpath.services.avatar.search import Effort, SearchWindow, new_roadmap
from sketchpath.services.avatar.tracks import track_through
from sketchpath.services.common.humanoid import gait
from sketchpath.services.common.humanoid.skeleton import BEND, LEAST, MOST, TWIST

BEAM = [3, -2, 1.4, 3, 2, 1.4, 0.06]
POSTS = [[3, y, 0, 3, y, 2, 0.06] for y in (-0.26, 0.26)]


def straight_track(*props, ticks=7):
    """Six metres along x, with four frames to each."""
    x = np.arange(25) / 4
    frames = np.column_stack([x, 0 * x, 0 * x, np.pi * x, 0 * x])
    keys = np.zeros((len(x), COLUMNS))
    keys[0] = gait.goals(np.zeros(1))[0]
    keys[:, TICK] = 4 * ticks * x
    return track_through(frames, keys, np.array(props, np.float64).reshape(-1, 7))


def planned(*props):
    track = straight_track(*props)
    assert KeyQueue(QueueSettings()).run(track, 0, seed=0) == len(track.keys) - 1
    return track


def reached(track, effort):
    roadmap, known = new_roadmap(), 0
    while known < 24 and extend(
        track, roadmap, SearchWindow(max(known - 11, 0), known, known + 1), effort
    ):
        known += 1
    return known


def test_activity_graphs_keep_within_the_joint_limits():
    for graph, joints in (
        (graphs.WAIST_GRAPH[:, :2], slice(2, 4)),
        (graphs.ARM_GRAPH, slice(4, 8)),
    ):
        assert ((graph >= LEAST[joints]) & (graph <= MOST[joints])).all()


def test_with_nothing_in_the_way_it_follows_the_goal_functions():
    track = planned()
    assert track.keys[:, BEND:] == pytest.approx(track.goals[:, BEND:])


@pytest.mark.parametrize(("props", "used", "unused"), [([BEAM], BEND, TWIST), (POSTS, TWIST, BEND)])
def test_it_ducks_or_twists_shortly_before_and_recovers_after(props, used, unused):
    keys = np.abs(planned(*props).keys)
    assert keys[8:13, used].max() > 0.7
    assert keys[:3, used].max() < 0.1 and keys[20:, used].max() < 0.1
    assert not keys[:, unused].any()


def test_new_nodes_get_it_through_where_the_graph_has_no_neighbour_in_reach():
    # In one tick no joint can turn as far as the next node of its graph.
    graze = [3, -2, 1.8, 3, 2, 1.8, 0.06]
    assert reached(straight_track(graze, ticks=1), Effort(2000, 2000, 0, 1)) < 24
    assert reached(straight_track(graze, ticks=1), Effort(2000, 2000, 300, 1)) == 24


def test_a_search_gives_up_at_its_node_budget_and_leaves_the_queue_as_it_was():
    track = straight_track(BEAM)
    known = reached(track, Effort(8, 100, 0, 1))
    assert known < 12
    assert track.keys[: known + 1, BEND] == pytest.approx(0)
    assert reached(straight_track(BEAM), keyqueue.USUAL) == 24


def test_no_large_budget_is_spent_on_a_frame_at_which_no_pose_fits():
    queue, track = KeyQueue(QueueSettings()), straight_track([3, -2, 0.8, 3, 2, 0.8, 0.06])
    known = queue.run(track, 0, seed=0)
    assert known < 12 and queue.work == known + 1


def test_the_waist_is_planned_again_where_it_leaves_an_arm_no_way():
    chance, rescued = np.random.default_rng(0), 0
    for _ in range(60):
        # Twigs round the right shoulder, which the trunk alone may get past.
        tips = chance.uniform((2.8, 0.2, 1.1), (3.2, 0.35, 1.6), (3, 3))
        twigs = [[*tip, *(tip + chance.uniform((-1, 0, -1), 1)), 0.03] for tip in tips]
        once = reached(straight_track(*twigs), keyqueue.UTMOST._replace(attempts=1))
        rescued += once < reached(straight_track(*twigs), keyqueue.UTMOST) == 24
    assert rescued >= 2


@pytest.mark.slow
@pytest.mark.parametrize(("scene", "size"), [("a", 4), ("b", 4), ("c", 4), ("d", 12)])
def test_each_course_is_passed_at_the_first_attempt_where_the_plain_walk_collides(scene, size):
    stage = seeded(f"obstacles-{scene}", 1)
    posed = walk(stage, KeyQueue(QueueSettings(size)))
    assert posed.has_passed and not posed.stops
    assert judge(shown(posed.start, posed.journal, 2)).is_clear
    bare = LoadedScene(msgspec.structs.replace(stage.scene, props=[]), stage.terrain)
    assert judge(shown(posed.start, walk(bare, KeyQueue(QueueSettings())).journal, 1)).props < 0


def test_course_d_cannot_be_passed_without_backtracking():
    assert not walk(seeded("obstacles-d", 1), KeyQueue(QueueSettings(backtracks=False))).has_passed
