"""How a driven character feels: its turns, stops and slides, and what stays safe meanwhile."""

import cmath
import math

import numpy as np
import pytest

from sketchpath import World
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.motion.driven import progress_of_knot, ticks_of_knot
from sketchpath.tests.support.checks import closest_approach

HERO, TICK, SPEED = 1, 1 / TICKS_PER_SECOND, 4
ROWS, COLUMNS = np.mgrid[:60, :60]


def with_hero(walkable=ROWS >= 0, at=(20, 20), **options):
    world = World(walkable, **options)
    world.spawn([at])
    return world


def drive(world, stick, ticks):
    """The hero's places, from now on. No step of its plan is faster than it."""
    world.drive(HERO, (stick.real, stick.imag))
    track = [world.xy[0]]
    for _ in range(ticks):
        world.step(TICK)
        track.append(world.xy[0])
    plan = world.state.plans.of(0)
    lengths = np.hypot(*np.diff(plan[:, X : Y + 1], axis=0).T)
    assert (lengths <= (plan[1:, ARRIVE] - plan[1:, DEPART]) * TICK * SPEED + 1e-9).all()
    return np.array(track) @ (1, 1j)


def speeds(track):
    return np.abs(np.diff(track)) / TICK


@pytest.mark.parametrize("ticks", [40, 41, 45, 48])
@pytest.mark.parametrize("degrees", [90, 135, 180])
def test_a_sharp_turn_at_full_speed_is_taken_on_the_spot(degrees, ticks):
    world, way = with_hero(), cmath.rect(1, math.radians(degrees))
    drive(world, SPEED + 0j, ticks)
    track = drive(world, SPEED * way, 40)
    track = (track - track[0]) / way
    assert np.abs(track.imag).max() < 0.05
    assert (np.diff(track.real) > 0).all()
    assert speeds(track)[round(0.1 / TICK) - 1 :].min() > 0.75 * SPEED


@pytest.mark.parametrize("ticks", [40, 41, 45, 48])
def test_a_stop_is_at_once_and_ends_on_the_nearest_cell(ticks):
    world = with_hero()
    drive(world, 3.6 + 1.7j, ticks)
    track = drive(world, 0j, 120)
    assert speeds(track).max() < 0.7
    assert track[-1] == pytest.approx(track[0].round())
    assert track[-1] == pytest.approx(complex(*world.positions()[HERO][:2]))


@pytest.mark.parametrize("degrees", [10, 22.5, 45, 120])
def test_a_slanting_line_is_straight_and_steady(degrees):
    way = cmath.rect(1, math.radians(degrees))
    track = drive(with_hero(), SPEED * way, 280)
    assert np.abs(((track - track[0]) / way).imag).max() < 0.15
    assert speeds(track).min() > 0.87 * SPEED
    assert np.abs(np.diff(speeds(track))).max() < 0.05 * SPEED


def test_a_stick_that_turns_in_every_tick_never_halts_it():
    world = with_hero()
    legs = [drive(world, cmath.rect(SPEED, 0.045 * tick), 1) for tick in range(280)]
    assert speeds(np.array(legs)).min() > 0.85 * SPEED


@pytest.mark.parametrize(
    ("walkable", "stick", "along"),
    [(COLUMNS != 23, 3 + 2j, 2), (COLUMNS != 23, 2 + 3j, 3), (COLUMNS - ROWS < 4, 4 + 0j, 8**0.5)],
    ids=["steep", "shallow", "slanting wall"],
)
def test_it_slides_at_a_steady_speed(walkable, stick, along):
    assert speeds(drive(with_hero(walkable), stick, 200)[80:]) == pytest.approx(along, abs=0.05)


def test_it_stands_and_faces_a_wall_that_it_is_turned_into():
    world = with_hero(COLUMNS != 19)
    drive(world, 4j, 40)
    drive(world, -4 + 0j, 20)
    assert world.heading == pytest.approx([180], abs=1)
    assert drive(world, -4 + 0j, 100) == pytest.approx(20 + 24j, abs=0.1)


def test_its_own_followers_do_not_hold_it_up_when_it_turns_into_them():
    world = with_hero()
    world.follow(world.spawn(near=(24, 26), count=6), HERO)
    for stick in 4 + 0j, 4j, -4 + 0j:
        track = drive(world, stick, 100)
        assert abs(track[-1] - track[0]) > 0.85 * 100 * TICK * SPEED


@pytest.mark.slow
@pytest.mark.parametrize("shut", ["block", "spawn"])
def test_a_gate_that_shuts_never_parts_the_body_from_its_plan(shut):
    for ticks in range(20, 70, 2):
        world = with_hero((COLUMNS != 23) | (ROWS == 20))
        for stick in -4, 4, -4:
            drive(world, stick + 0j, 11)
        drive(world, 4 + 0j, ticks)
        try:
            world.block([(23, 20)]) if shut == "block" else world.spawn([(23, 20)], team=1)
        except JobFailed:
            assert abs(world.xy[0, 0] - 23) < 3
        drive(world, 4 + 0j, 20)
        assert drive(world, 0j, 120)[-1] == pytest.approx(complex(*world.positions()[HERO][:2]))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_heroes_in_a_marching_crowd_among_walls_keep_apart_at_every_instant(seed):
    random = np.random.default_rng(seed)
    world = World(walkable := random.random((18, 18)) > 0.15)
    heroes, crowd = world.spawn(near=(9, 9), count=2), world.spawn(near=(10, 10), count=30)
    world.follow(world.spawn(near=(4, 4), count=5, team=1), HERO)
    angles, frames = random.uniform(0, 6, 2), []
    for tick in range(400):
        if tick % 100 == 0:
            world.order(crowd, goal=random.integers(0, 18, 2))
        if tick % (1, 7, 30)[seed % 3] == 0:
            angles += random.normal(0, 0.7, 2)
            for hero, angle in zip(heroes, angles, strict=True):
                world.drive(hero, (SPEED * math.cos(angle), SPEED * math.sin(angle)))
        world.step(TICK)
        frames.append(np.column_stack([np.full(len(world.ids), world.time), world.xy]))
    tracks, walls = np.stack(frames, axis=1), np.argwhere(~np.pad(walkable, 1))[:, ::-1] - 1
    assert closest_approach(list(enumerate(tracks))) >= 0.7
    assert np.abs(tracks[:2, :, None, 1:] - walls).max(axis=-1).min() >= 0.85
    world.stop(world.ids)
    world.wait_until_idle()
    assert world.xy == pytest.approx(np.array([*world.positions().values()])[:, :2])


@pytest.mark.parametrize("sets_off", [0, 77, 2**20 - 3, 2**30])
def test_a_knot_keeps_its_ticks_however_long_the_run(sets_off):
    progress = progress_of_knot(sets_off, 6)
    assert 0 < progress < 2**31
    assert ticks_of_knot(progress, sets_off + 16) == (sets_off, sets_off + 10)
