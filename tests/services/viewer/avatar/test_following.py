"""Third-person control, against the real simulation and planner."""

import math

import numpy as np
import pygame
import pytest

from sketchpath.maps.terrain import Surface
from sketchpath.protocol import commands
from sketchpath.protocol.messages import Clock
from sketchpath.services.common.strokes.camera import eye, to_pixels
from tests.services.viewer.conftest import Hand
from tests.support.rig import open_ground, terrain_of

HERO = [{"id": 1, "at": [10, 20]}]


def behind(hand):
    """Follow the agent, face east, and let the camera settle."""
    hand.tap("follow")
    while hand.feature.following.facing:
        hand.key(pygame.K_d)
    hand.wait(3)
    hand.trail.clear()
    return hand


def walled(*cells):
    ground = open_ground(40, 40)
    for x, y in cells:
        ground[y, x] = False
    return ground


def test_the_camera_glides_in_behind_and_back_out(live):
    hand = live(open_ground(80, 80), HERO)
    overview = hand.camera
    hand.tap("follow")
    hand.wait(3)
    distances = np.array([camera.distance for _, camera in hand.trail])
    assert np.abs(np.diff(np.log(distances))).max() < 0.1
    assert hand.camera.distance < 8
    assert to_pixels(hand.camera, np.array([(10, 20, 1.25)]))[0] == pytest.approx((640, 400), abs=1)
    assert hand.session.state.selection.tolist() == [1]
    hand.tap("leave")
    hand.wait(3)
    assert not hand.feature.is_lively()
    assert hand.camera.distance == pytest.approx(overview.distance)
    assert hand.camera.pitch_degrees == overview.pitch_degrees
    hand.key(pygame.K_w, seconds=0.3)
    assert hand.place == (10, 20)


def test_among_several_the_agent_is_picked_with_a_tap(live):
    hand = live(open_ground(40, 40), [*HERO, {"id": 2, "at": [30, 20]}])
    hand.tap("follow")
    hand.drag(hand.over(20, 10))
    assert (hand.feature.following, hand.notices) == (None, ["There is no agent there"])
    hand.drag(hand.over(30, 20))
    assert hand.feature.following.agent == 2
    hand.tap("next")
    assert hand.feature.following.agent == 1
    hand.rig.submit(commands.Remove([1]))
    hand.wait(0.1)
    assert hand.feature.following is None


def hero_before_a_beam(live, height, **kind):
    beam = {"shape": "beam", "at": [14, 20], "turn": 90, "length": 3, "height": height}
    agents = [HERO[0] | {"kind": "hero"}]
    return behind(live(open_ground(40, 40), agents, kinds={"hero": kind}, props=[beam]))


@pytest.mark.slow
@pytest.mark.parametrize("body", ["figure", "humanoid"])
@pytest.mark.parametrize("speed", [1.4, 4])
def test_a_held_key_walks_it_without_a_halt_and_letting_go_stops_it(live, speed, body):
    hand = hero_before_a_beam(live, 1.55, speed=speed, body=body)
    hand.key(pygame.K_w, seconds=4)
    x = np.array([place[0] for place, _ in hand.trail])
    set_off = int((x > 10).argmax())
    assert set_off < 30  # hundredths of a second
    assert np.diff(x[set_off:]).min() > 0.9 * speed / 100
    hand.wait(2)
    assert x[-1] <= hand.place[0] <= x[-1] + 1.1
    assert hand.place[1] == 20


def test_keys_turn_it_and_back_it_up_while_the_camera_stays_behind(live):
    hand = behind(live(open_ground(40, 40), HERO))
    hand.key(pygame.K_w)
    hand.wait(1)
    assert hand.place == (11, 20)  # the shortest touch is good for one step
    hand.key(pygame.K_RIGHT)
    hand.key(pygame.K_RIGHT)
    hand.key(pygame.K_s, seconds=1)
    hand.wait(3)
    assert hand.place[0] == 11
    assert hand.place[1] < 17
    assert hand.session.state.steered == {1: True}
    assert hand.camera.yaw_degrees == pytest.approx(180, abs=1)
    hand.key(pygame.K_ESCAPE)
    hand.wait(0.1)
    assert not hand.session.state.steered


@pytest.mark.slow
def test_it_walks_towards_a_held_pen_and_backwards_from_one_below_it(live):
    hand = behind(live(open_ground(40, 40), HERO))
    for pen, sign in ((640, 200), 1), ((640, 620), -1):
        start = hand.place
        hand.move(pen)
        hand.down()
        hand.wait(1.5)
        hand.up()
        hand.wait(1)
        assert (hand.place[0] - start[0]) * sign >= 5
        assert (hand.place[1], hand.session.state.steered[1]) == (20, sign < 0)
        assert hand.camera.yaw_degrees == pytest.approx(90)
    hand.drag((900, 430))
    hand.wait(1)
    assert hand.place[1] == 21
    assert not hand.samples


def test_it_walks_a_drawn_path_and_the_camera_comes_round(live):
    hand = behind(live(open_ground(40, 40), HERO))
    hand.tap("draw")
    way = [*((x, 20) for x in range(11, 19)), *((18, y) for y in range(21, 26))]
    hand.drag(*(hand.over(*cell) for cell in way))
    hand.wait(7)
    assert math.dist(hand.place, (18, 25)) < 1.5
    assert 130 < hand.camera.yaw_degrees < 230


def test_it_slides_along_a_wall_and_a_way_into_it_is_refused(live):
    hand = behind(live(walled(*((13, y) for y in range(40))), HERO))
    hand.key(pygame.K_w, seconds=1.5)
    assert (hand.place, hand.notices) == ((12, 20), ["That way is blocked"])
    hand.key(pygame.K_d)
    hand.key(pygame.K_w, seconds=1.5)
    assert hand.place[0] == 12
    assert hand.place[1] > 24
    hand.rig.outcome()


def test_leaving_turns_the_map_back_as_it_was(live):
    hand = live(open_ground(40, 40), HERO)
    yaw = hand.camera.yaw_degrees
    assert behind(hand).camera.yaw_degrees != pytest.approx(yaw, abs=30)
    hand.tap("leave")
    hand.wait(3)
    assert hand.camera.yaw_degrees == yaw


@pytest.mark.slow
def test_it_stops_and_says_so_where_no_pose_fits(live):
    hand = hero_before_a_beam(live, 0.8, speed=2, body="humanoid")
    hand.key(pygame.K_w, seconds=3)
    assert hand.place[0] == 13
    assert hand.notices == ["No pose gets past the props at [14, 20]"]
    hand.key(pygame.K_s, seconds=2)
    assert hand.place[0] < 11


def test_in_a_replay_the_camera_follows_and_nothing_steers(field):
    hand = Hand(field)
    hand.viewer.handle(Clock(0, 0, 0, playhead=(0, 800)), hand.now)
    hand.tap("follow")
    hand.drag(hand.over(52, 40))
    hand.key(pygame.K_w, seconds=0.2)
    hand.drag((640, 200), (640, 100))
    for _ in range(20):
        hand.wait(0.2)
        hand.pointer.features[-1].begin_frame()
    assert (hand.camera.x, hand.camera.y, hand.camera.distance) == (52, 40, 6.5)
    hand.tap("leave")
    assert not hand.sent


def test_it_says_when_someone_stands_in_the_way(live):
    hand = live(open_ground(40, 40), [*HERO, {"id": 2, "at": [13, 20], "team": 1}])
    hand.rig.submit(commands.Select([1]))
    hand.wait(0.1)
    behind(hand).key(pygame.K_w, seconds=2.5)
    assert hand.place == (12, 20)
    assert "Someone stands in the way" in hand.notices


@pytest.mark.slow
def test_the_camera_rises_over_a_hill_and_over_trees(live):
    rows = ["." * 24 + "T" * 2 + "." * 14 if y != 20 else "." * 40 for y in range(40)]
    ridge = 4 * np.exp(-((np.mgrid[:40, :40][1] - 15) ** 2) / 14)
    terrain = terrain_of(rows, ridge)
    hand = behind(live(terrain, HERO))
    while hand.place[0] < 25.5:
        hand.key(pygame.K_w, seconds=0.2)
    for (x, y), camera in hand.trail:
        head = np.array([x, y, terrain.top_at(x, y) + 1.3])
        line = np.linspace(head, eye(camera), 30)
        assert (line[:, 2] > terrain.top_at(line[:, 0], line[:, 1])).all()
    hand.key(pygame.K_d)
    hand.key(pygame.K_w, seconds=0.3)
    hand.wait(3)
    line = np.linspace((*hand.place, 1.0), eye(hand.camera), 50)
    x, y = np.rint(line[:, :2]).astype(int).T
    over_trees = line[terrain.surface[y, x] == Surface.TREE, 2]
    assert over_trees.min() > 2.6  # the tallest pine
