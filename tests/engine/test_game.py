"""What a game asks of its crowd: teams, traits, terrain, driving, queues, placing and facing."""

import cmath
import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from typer.testing import CliRunner

from sketchpath import BadInput, World
from sketchpath.commands.cli import app
from sketchpath.protocol import commands
from sketchpath.services.simulation import history

FRAME = 1 / 60
ORDERS = {
    "goal": {"goal": (32, 6)},
    "path": {"path": [(8, 6), (32, 6)]},
    "area": {"area": [(29, 2), (37, 2), (37, 10), (29, 10)]},
}


def walled(*gates):
    """A wall at x = 20, with gates one cell wide."""
    walkable = np.ones((24, 40), bool)
    walkable[:, 20] = False
    walkable[list(gates), 20] = True
    return World(walkable)


def field(**options):
    return World(np.ones((40, 60), bool), **options)


def play(world, seconds):
    """Each frame's bodies, which are checked to keep apart and off the walls."""
    terrain, frames = world.state.terrain, []
    walls = np.argwhere(np.frombuffer(terrain.surface, np.uint8).reshape(terrain.height, -1) > 3)
    for _ in range(round(seconds / FRAME)):
        world.step(FRAME)
        frames.append(xy := world.xy)
        assert pdist(xy).min(initial=1) >= 0.7
        assert np.abs(xy[:, None] - walls[:, ::-1]).max(axis=2).min(initial=1) >= 0.85
    return np.array(frames)


def told(events, name):
    return sorted({agent for event in events if event.event == name for agent in event.agents})


@pytest.mark.parametrize("count", [1, 12])
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("traits", [{"team": 1}, {"hold": True}], ids=["enemy", "holder"])
def test_a_guard_stops_a_raid_which_waits_at_the_gate_and_goes_on_when_it_leaves(
    traits, order, count
):
    world = walled(6)
    (guard,), raiders = world.spawn([(20, 6)]), world.spawn(near=(6, 6), count=count)
    world.set([guard], **traits)
    ticket = world.order(raiders, **ORDERS[order])
    world.wait_until_idle()
    events = world.events()
    assert (told(events, "stuck"), told(events, "arrived")) == (raiders, [])
    assert {(e.code, e.order) for e in events if e.event == "stuck"} == {("guarded", ticket)}
    assert (world.plans([guard])[guard][-1][1:3], world.xy[1:, 0].max()) == ((20, 6), 19)
    assert np.hypot(*(world.xy[1:] - (20, 6)).T).max() < 7
    world.order([guard], goal=(24, 20), staging={"delay": 1})
    world.wait_until_idle()
    assert told(world.events(), "arrived") == [guard, *raiders]


def test_in_a_battle_too_a_raid_waits_at_a_guarded_gate_and_goes_on():
    world = walled(6)
    world.step(1)
    (guard,), raiders = world.spawn([(20, 6)], team=1), world.spawn(near=(6, 6), count=40)
    world.order(raiders, goal=(32, 6))
    world.wait_until_idle()
    events = world.events()
    assert (told(events, "stuck"), {event.code for event in events}) == (raiders, {"guarded"})
    assert np.hypot(*(world.xy - (20, 6)).T).max() < 8
    world.remove([guard])
    world.spawn([(39, 23)], team=1)
    world.wait_until_idle()
    assert told(world.events(), "arrived") == raiders


@pytest.mark.parametrize("count", [1, 12])
@pytest.mark.parametrize("order", ORDERS)
def test_raiders_go_round_a_guarded_gate(order, count):
    world = walled(6, 20)
    world.spawn([(20, 6)], team=1)
    raiders = world.spawn(near=(6, 6), count=count)
    world.order(raiders, **ORDERS[order])
    assert (play(world, 25)[:, 0] == (20, 6)).all()
    events = world.events()
    assert (told(events, "arrived"), told(events, "stuck")) == (raiders, [])


@pytest.mark.parametrize("way", ["remove", "turn", "teleport", "drive"])
def test_however_a_guard_leaves_those_who_wait_go_on(way):
    world = walled(6)
    (guard,), raiders = world.spawn([(20, 6)], team=1), world.spawn(near=(6, 6), count=3)
    world.order(raiders, goal=(32, 16))
    world.step(8)
    {
        "remove": lambda: world.remove([guard]),
        "turn": lambda: world.set([guard], team=0),
        "teleport": lambda: world.teleport(guard, (3, 20)),
        "drive": lambda: world.drive(guard, (4, 0)),
    }[way]()
    world.step(20)
    assert told(world.events(), "arrived") == raiders


def test_followers_wait_behind_a_guard_and_reach_their_target_when_it_has_gone():
    world = walled(6)
    guard, target = world.spawn([(20, 6), (30, 6)], team=1)
    chasers = world.spawn(near=(6, 6), count=3)
    world.follow(chasers, target)
    assert (play(world, 8)[:, 0] == (20, 6)).all()
    events = world.events()
    assert told(events, "stuck") == chasers
    assert {event.code for event in events} == {"guarded"}
    world.order([guard], goal=(24, 20))
    world.step(12)
    assert told(world.events(), "in_range") == chasers


@pytest.mark.parametrize("seconds", [1, 12])
@pytest.mark.parametrize("way", ["remove", "turn", "teleport", "unblock"])
def test_however_and_whenever_the_way_opens_followers_go_on_to_their_target(way, seconds):
    world = walled(6)
    guard, target = world.spawn([(20, 6), (30, 6)], team=1)
    world.follow(chasers := world.spawn(near=(6, 6), count=3), target)
    world.step(seconds)
    {
        "remove": lambda: world.remove([guard]),
        "turn": lambda: world.set([guard], team=0),
        "teleport": lambda: world.teleport(guard, (3, 20)),
        "unblock": lambda: world.unblock([(20, 12)]),
    }[way]()
    world.step(15)
    assert told(world.events(), "in_range") == chasers


@pytest.mark.parametrize("seed", range(12))
def test_in_a_random_melee_no_idle_enemy_is_moved_and_every_order_ends(seed):
    random = np.random.default_rng(seed)
    walkable = random.random((14, 18)) > 0.2
    world = World(walkable, kinds={"cart": {"terrain": {"grass": 0.7}}})
    cells = random.permutation(np.argwhere(walkable)[:, ::-1])
    guards, first = world.spawn(cells[:12], team=2), world.spawn(cells[12:22])
    second = world.spawn(cells[22:32], "cart", team=1)
    world.order(first, goals=cells[40:50])
    world.order(second[:5], goal=cells[50])
    world.order(second[5:], path=cells[51:54])
    for _ in range(400):
        world.step(0.5)
        assert [world.positions()[guard][:2] for guard in guards] == [*map(tuple, cells[:12])]
        if world.is_idle():
            break
    events = world.events()
    assert world.is_idle()
    assert sorted({*told(events, "arrived"), *told(events, "stuck")}) == first + second


@pytest.mark.parametrize("order", [{"goal": (55, 5)}, {"path": [(3, 5), (55, 5)]}])
def test_a_new_speed_holds_at_once_and_the_order_goes_on(order):
    world = field()
    ticket = world.order(ids := world.spawn([(2, 5)]), **order)
    world.step(1)
    for speed in 8, 2:
        world.set(ids, speed=speed)
        world.step(1.5)
        assert world.velocity[0, 0] == pytest.approx(speed, rel=0.05)
    world.wait_until_idle()
    assert [(e.event, e.order) for e in world.events()] == [("arrived", ticket)]


def test_a_cart_goes_round_by_the_road_unless_its_way_is_drawn():
    surfaces = np.full((20, 50), "sand")
    surfaces[10, 2:46] = surfaces[3:10, 2] = surfaces[3:10, 45] = "road"
    kinds = {"cart": {"terrain": {"road": 1.5, "sand": 0.5}}}
    for order, seconds, lowest in (
        ({"goal": (45, 3)}, 57 / 6, 10),
        ({"path": [(2, 3), (2, 9), (45, 9)]}, 1 + 43 / 2, 9),
    ):
        world = World(np.ones((20, 50), bool), surfaces=surfaces, kinds=kinds)
        world.order(world.spawn([(2, 3)], "cart"), **order)
        frames = play(world, 25)[:, 0]
        assert world.events()[-1].t == pytest.approx(seconds, rel=0.08)
        assert frames[(frames[:, 0] > 10) & (frames[:, 0] < 38), 1] == pytest.approx(
            lowest, abs=0.3
        )


@pytest.mark.parametrize("speed", [0.5, 2, 3.5])
@pytest.mark.parametrize("degrees", [0, 17, 45, 110, 203])
def test_a_driven_agent_answers_within_a_tenth_of_a_second_at_any_angle(degrees, speed):
    world, stick = World(np.ones((80, 80), bool)), cmath.rect(speed, math.radians(degrees))
    (hero,) = world.spawn([(40, 40)])
    for wanted in stick, stick * 1j, -stick * 1j:
        world.drive(hero, (wanted.real, wanted.imag))
        start = play(world, 0.1)[-1, 0] @ (1, 1j)
        assert abs(world.velocity[0] @ (1, 1j) - wanted) < 0.15 * speed
        assert abs(play(world, 4)[-1, 0] @ (1, 1j) - start - 4 * wanted) < 0.5
    world.drive(hero, (0, 0))
    play(world, 0.1)
    assert np.hypot(*world.velocity[0]) < 0.7
    play(world, 2.5)
    assert (world.is_idle(), world.xy[0].tolist()) == (True, [*world.positions()[hero][:2]])


def test_a_driven_agent_slides_along_a_wall_and_stops_before_an_enemy():
    world = walled()
    hero, _ = world.spawn([(17, 2)]) + world.spawn([(19, 18)], team=1)
    world.drive(hero, (3, 2))
    track = play(world, 4)[-121:, 0]
    assert (np.ptp(track[:, 0]), np.ptp(track[:, 1])) == pytest.approx((0, 4), abs=0.1)
    assert (play(world, 6)[:, 1] == (19, 18)).all()
    assert (world.positions()[hero], world.is_idle()) == ((19, 17, 0), True)


@pytest.mark.parametrize("spacing", [1, 2])
@pytest.mark.parametrize("degrees", [0, 20, 45])
def test_a_driven_agent_crosses_its_own_idle_crowd_nearly_as_fast_as_open_ground(degrees, spacing):
    stick, frames = cmath.rect(4, math.radians(degrees)), []
    for crowd in np.mgrid[10:22:spacing, 3:25:spacing].reshape(2, -1).T, None:
        world = field()
        world.drive(world.spawn([(5, 8)])[0], (stick.real, stick.imag))
        if crowd is not None:
            world.spawn(crowd)
        frames.append((play(world, 9)[:, 0, 0] < 24).sum())
    assert frames[0] <= 1.2 * frames[1]


@pytest.mark.slow
def test_a_stick_that_turns_in_every_frame_keeps_everyone_apart_among_walls():
    random = np.random.default_rng(3)
    world, angle = World(random.random((20, 20)) > 0.15), 0.0
    hero = world.spawn(near=(10, 10), count=25)[0]
    world.spawn(near=(6, 6), count=8, team=1)
    for _ in range(900):
        angle += random.normal(0, 0.15) + math.pi * (random.random() < 0.01)
        world.drive(hero, (4 * math.cos(angle), 4 * math.sin(angle)))
        play(world, FRAME)


@pytest.mark.parametrize("count", [1, 9])
def test_queued_orders_follow_one_another_without_a_stop(count):
    world = field()
    ids = world.spawn(near=(5, 5), count=count)
    tickets = [world.order(ids, goal=goal, queue=True) for goal in [(20, 5), (35, 12), (50, 12)]]
    frames = play(world, 16)
    speeds = np.hypot(*np.diff(frames, axis=0).T).T / FRAME
    assert speeds[(frames[1:, :, 0] > 10) & (frames[1:, :, 0] < 45)].min() > 2
    events = world.events()
    for agent in ids:
        assert [e.order for e in events if agent in e.agents] == tickets


def test_an_agent_that_is_stuck_gets_as_near_as_it_can_and_goes_on_to_its_queued_order():
    world = walled()
    ids = world.spawn([(4, 6)])
    first, second = world.order(ids, goal=(30, 6)), world.order(ids, goal=(4, 20), queue=True)
    assert play(world, 14)[:, 0, 0].max() > 18
    ends = [(event.event, event.order) for event in world.events()]
    assert ends == [("stuck", first), ("arrived", second)]


def test_an_agent_that_waits_for_a_guard_keeps_its_queued_order_waiting():
    world = walled(6)
    ids, guards = world.spawn([(4, 6)]), world.spawn([(20, 6)], team=1)
    world.order(ids, goal=(30, 6))
    world.order(ids, goal=(4, 20), queue=True)
    assert play(world, 12)[-1, 0].tolist() == [19, 6]
    world.remove(guards)
    assert play(world, 16)[:, 0, 0].max() > 29
    assert world.xy[0].tolist() == [4, 20]


def test_a_goal_that_another_rests_on_is_reached_on_any_cell_as_near():
    world = World([[cell == "." for cell in row] for row in ("...", ".@.", ".@.", "..@")])
    walker, *_ = world.spawn([(0, 2), (0, 3), (2, 0), (0, 1)])
    world.order([walker], goal=(0, 3))
    world.wait_until_idle(20)
    assert [event.event for event in world.events()] == ["arrived"]
    assert math.dist(world.xy[0], (0, 3)) == 1


def test_a_queued_follow_whose_target_has_gone_is_told_so_and_the_queue_goes_on():
    world = field()
    walker, target = world.spawn([(5, 5), (30, 30)])
    first, chase = world.order([walker], goal=(9, 5)), world.follow([walker], target, queue=True)
    last = world.order([walker], goal=(9, 9), queue=True)
    world.remove([target])
    world.wait_until_idle()
    assert [(e.event, e.order, e.code) for e in world.events() if e.agents == [walker]] == [
        ("arrived", first, ""),
        ("stuck", chase, "target_removed"),
        ("arrived", last, ""),
    ]


def test_a_plain_order_empties_the_queue_and_undo_brings_it_back():
    world = field()
    world.order(ids := world.spawn([(5, 5)]), goal=(10, 5))
    world.order(ids, goal=(10, 15), queue=True)
    world.order(ids, goal=(10, 5))
    assert not world.state.queues
    world.submit(commands.Undo())
    world.wait_until_idle()
    assert world.xy.tolist() == [[10, 15]]


def test_a_stroke_with_shift_is_queued():
    world = field()
    world.select(ids := world.spawn([(5, 5)]))
    world.order(ids, goal=(25, 5))
    assert world.stroke([(25, 20), (32, 20), (40, 20)], add=True) == "path"
    world.wait_until_idle()
    assert ([e.event for e in world.events()].count("arrived"), *world.xy[0]) == (2, 40, 20)


def test_a_cell_that_is_only_planned_through_can_be_spawned_on():
    world = field()
    world.order(walkers := world.spawn([(2, 5), (2, 6)]), goal=(40, 5))
    play(world, 1)
    x, y = world.plans(walkers[:1])[walkers[0]][15][1:3]
    world.spawn([(x, y)], team=1)
    assert (play(world, 12)[:, 2] == (x, y)).all()
    assert told(world.events(), "arrived") == walkers


def test_a_large_agent_is_placed_by_its_centre():
    world = field(kinds={"tower": {"size": 3}})
    (tower,) = world.spawn(near=(10, 10), kind="tower")
    assert world.xy.tolist() == [[10, 10]]
    world.teleport(tower, (30, 0))
    assert world.xy.tolist() == [[30, 1]]


@pytest.mark.parametrize("motion", ["natural", "grid"])
def test_agents_face_the_way_that_their_order_says_once_they_are_there(motion):
    world = field(motion=motion)
    ids = world.spawn(near=(5, 5), count=4)
    world.order(ids[:3], goal=(15, 5), facing=90)
    world.order(ids[3:], goal=world.xy[3], facing=-135)
    world.wait_until_idle()
    assert world.heading == pytest.approx([90, 90, 90, 225])


def test_a_heading_follows_a_walk_that_nobody_watched_and_outlasts_a_teleport():
    world = field()
    ids = world.spawn([(15, 15)])
    for goal, heading in ((15, 25), 90), ((5, 25), 180), ((5, 15), 270):
        world.order(ids, goal=goal)
        world.wait_until_idle()
        assert world.heading == pytest.approx([heading], abs=1)
    world.teleport(ids[0], (30, 30))
    assert world.heading == pytest.approx([270], abs=1)


def busy(world):
    hero, guard, *others = world.spawn(near=(5, 5), count=5, team=1)
    world.set([guard], hold=True, team=2)
    world.set(others, speed=6)
    world.order(others[:1], goal=(15, 5))
    world.order(others[:1], goal=(15, 20), queue=True, facing=180)
    world.teleport(hero, (30, 30))
    world.drive(hero, (3, 0))
    world.step(1)


def outcome(world):
    world.step(20)
    traits = [world.state.agents[name].tolist() for name in ("team", "hold", "speed")]
    return world.positions(), traits, round(world.heading[2])


def test_every_call_survives_saving_recording_and_a_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MOST_UNPACKED", 3)
    with field(record=tmp_path / "game.mcap") as world:
        busy(world)
        world.save(tmp_path / "game.json")
        expected = outcome(world)
        assert (expected[0][1], expected[0][3], expected[2]) == ((59, 30, 0), (15, 20, 0), 180)
        assert outcome(World(tmp_path / "game.json")) == expected
        world.submit(commands.Restart())
        assert outcome(world) == expected
    assert command_line("log", "verify", tmp_path / "game.mcap") == 0


def command_line(*words):
    return CliRunner().invoke(app, [*map(str, words)]).exit_code


def test_a_teleport_is_no_walk_in_the_tracks(tmp_path):
    with field(record=tmp_path / "game.mcap") as world:
        world.order(world.spawn([(2, 2)]), goal=(20, 2))
        world.step(1)
        world.teleport(1, (40, 30))
        world.step(1)
    assert (
        command_line("replay", tmp_path / "game.mcap", "--headless", "--out", tmp_path / "run") == 0
    )
    rows = np.loadtxt(tmp_path / "run/trajectories.csv", delimiter=",", skiprows=1)
    assert (rows[rows[:, 1] == 1, 3].tolist(), set(rows[:, 3])) == ([2, 30], {2, 30})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda w: w.set([1], speed=0), "speed"),
        (lambda w: w.set([1], team=-1), "team"),
        (lambda w: w.drive(1, (math.nan, 0)), "velocity"),
        (lambda w: w.teleport(1, (99, 0)), "outside"),
        (lambda w: w.spawn(), "either"),
        (lambda w: w.spawn(near=(1, 1), count=2400), "no free cell"),
        (lambda w: w.order([1], goal=(3, 3), facing="north"), "facing"),
    ],
)
def test_a_wrong_argument_is_named_and_changes_nothing(call, cause):
    world = field()
    world.spawn([(1, 1)])
    with pytest.raises(BadInput, match=cause):
        call(world)
    assert (world.xy.tolist(), world.state.speeds.tolist()) == ([[1, 1]], [4])


@pytest.mark.parametrize("goal", [(30, 5), (30, 9)], ids=["all repeated", "one changed"])
def test_the_repeated_part_of_an_order_is_answered_under_the_new_number(goal):
    world = World(np.ones((20, 40), bool))
    ids = world.spawn([(1, 1), (1, 5)])
    world.order(ids[:1], goal=(30, 1))
    world.order(ids[1:], goal=(30, 5))
    world.step(1)
    number = world.order(ids, goals=[(30, 1), goal])
    world.wait_until_idle()
    arrivals = [event for event in world.events() if event.event == "arrived"]
    assert {agent: event.order for event in arrivals for agent in event.agents} == dict.fromkeys(
        ids, number
    )


def test_undoing_a_partly_repeated_order_brings_back_the_old_number():
    world = World(np.ones((20, 40), bool))
    ids = world.spawn([(1, 1), (1, 5)])
    number = world.order(ids, goals=[(30, 1), (30, 5)])
    world.step(1)
    world.order(ids, goals=[(30, 1), (30, 14)])
    world.submit(commands.Undo())
    world.wait_until_idle()
    assert {event.order for event in world.events() if event.event == "arrived"} == {number}
