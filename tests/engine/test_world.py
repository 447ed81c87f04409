import re
import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest

import sketchpath
from sketchpath import BadInput, JobFailed, Prop, World
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.recording import read_journal, read_run
from sketchpath.protocol.state import State
from sketchpath.services.simulation.verification import first_difference
from tests.support.cases import sweep
from tests.support.command_line import command
from tests.support.processes import write_scene

FIELD = np.ones((20, 40), bool)


def through_a_door(**options):
    walkable = FIELD.copy()
    walkable[:9, 20] = walkable[11:, 20] = False
    world = World(walkable, **options)
    ids = world.spawn([(2 + n % 5, 6 + n // 5) for n in range(30)])
    world.order(ids, goal=(33, 10), staging=sketchpath.Staging(stagger=1))
    return world


def go_on(world):
    """With a new order and a closed cell on the way, so that the planner has to work."""
    seen = []
    for frame in range(60):
        if frame == 20:
            world.order(world.ids[:8], goals=[(5, 2 * n) for n in range(8)])
            world.block([(25, 10)])
        world.step(1 / 15)
        seen.append((world.time, world.xy.tolist(), world.heading.tolist(), world.events()))
    return seen, world.state.digest()


def test_a_crowd_passes_a_door_with_no_process_socket_or_thread():
    me = psutil.Process()

    def held():
        return {*me.children(), *threading.enumerate(), *me.net_connections()}

    before, world = held(), through_a_door()
    world.wait_until_idle(300)
    assert (world.xy[:, 0] > 20).all()
    assert held() <= before


def test_worlds_side_by_side_give_the_same_positions_for_the_same_seed():
    worlds = [through_a_door(seed=seed) for seed in (1, 1, 2)]
    for _ in range(30):
        for world in worlds:
            world.step(0.1)
    assert worlds[0].positions() == worlds[1].positions() != worlds[2].positions()


def test_positions_do_not_depend_on_the_length_of_the_frames():
    fine, coarse = through_a_door(), through_a_door()
    for _ in range(240):
        fine.step(1 / 60)
    coarse.step(4)
    assert fine.xy == pytest.approx(coarse.xy)


@pytest.mark.parametrize("seconds", [None, 1.51])
def test_a_snapshot_disturbs_nothing_and_restores_exactly_each_time(seconds):
    plain, world = through_a_door(), through_a_door()
    if seconds:
        plain.step(seconds), world.step(seconds)
    snapshot, expected = world.snapshot(), go_on(plain)
    assert go_on(world) == expected
    for target in world, world, World(np.ones((3, 3), bool)):
        target.restore(snapshot)
        assert go_on(target) == expected


@pytest.mark.slow
@pytest.mark.parametrize(("scene", "seconds"), [("plaza", 6), ("scouts", 3), ("tour", 12)])
def test_bundled_scenes_play_their_scripts_and_restore_exactly(scene, seconds):
    world = World(scene)
    start = world.xy
    world.step(seconds)
    assert not np.array_equal(world.xy, start)
    snapshot = world.snapshot()
    world.step(seconds)
    expected = world.state.digest()
    world.restore(snapshot)
    world.step(seconds)
    assert world.state.digest() == expected


def test_a_line_that_is_drawn_forms_and_each_service_reruns_its_recording(tmp_path):
    world = World(FIELD, record=tmp_path / "run.mcap")
    world.select(world.spawn([(2, 2 + n) for n in range(6)]))
    world.stroke([(x, 15) for x in range(15, 31)], mode="line")
    world.step(1)
    world.restore(world.snapshot())
    world.wait_until_idle(300)
    assert (world.xy[:, 1] == 15).all()
    world.close()
    for service in "sketch", "formation", "planner", "simulation":
        done = command("log", "rerun", tmp_path / "run.mcap", "--service", service)
        assert (done.returncode, "all 0" in done.stdout) == (0, False), done.stderr


@pytest.mark.slow
def test_a_humanoid_is_posed_under_a_beam():
    world = World(np.ones((1, 16), bool), kinds={"person": {"body": "humanoid"}})
    world.place([Prop("beam", (8, 0))])
    world.order(world.spawn([(1, 0)], "person"), goal=(14, 0))
    world.step(1)
    assert world.state.poses
    world.restore(world.snapshot())
    world.wait_until_idle(300)
    assert world.positions()[1] == (14, 0, 0)


def test_heights_surfaces_and_kinds_are_taken_as_copies():
    walkable, heights = FIELD.copy(), np.full(FIELD.shape, 2.0)
    surfaces = np.full(FIELD.shape, "road", "U5")
    walkable[0, :2], surfaces[0, 0] = False, "water"
    kinds = {"knight": {"speed": np.float32(8)}, "bird": sketchpath.Kind(moves="fly")}
    world = World(walkable, heights=heights, surfaces=surfaces, kinds=kinds, seed=np.int64(3))
    walkable[:], heights[:] = False, 0
    world.order(world.spawn([(2, 5)], kind="knight"), goal=(38, 5))
    world.step(2)
    assert world.positions()[1] == pytest.approx((18, 5, 2), abs=0.5)
    surface = Terrain.from_data(world.state.terrain).surface
    assert surface[0, :3].tolist() == [Surface.WATER, Surface.WALL, Surface.ROAD]


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (np.ones(5, bool), {}, "walkable.*shape"),
        (np.ones((0, 5), bool), {}, "walkable.*shape"),
        (np.ones((1, 5000), bool), {}, "walkable.*4096"),
        ([[1, 1], [1]], {}, "walkable: its rows differ"),
        ([[0, 255]], {}, "walkable: give true or false"),
        (None, {}, "walkable"),
        ("no-such-scene", {}, "no-such-scene"),
        (FIELD, {"heights": FIELD.T * 1.0}, "heights: its shape"),
        (FIELD, {"heights": FIELD * np.nan}, "heights: give a finite"),
        (FIELD, {"surfaces": FIELD * 9}, "surfaces: 9 is none of"),
        (FIELD, {"surfaces": FIELD * 4}, "is water, but walkable"),
        (FIELD, {"kinds": {"knight": {"sped": 5}}}, "kinds.*sped"),
        (FIELD, {"kinds": {"knight": {"speed": 0}}}, "kinds.*speed"),
        (FIELD, {"seed": 1.5}, "seed"),
        (FIELD, {"record": 3}, "record"),
        ("islands", {"heights": FIELD}, "heights"),
    ],
)
def test_a_wrong_argument_is_named(source, options, words):
    with pytest.raises(BadInput, match=words):
        World(source, **options)


def test_a_world_from_a_file_saves_a_scene_that_names_that_map_and_keeps_the_script(tmp_path):
    script = [{"t": 5, "order": {"agents": [1], "goal": [9, 0]}}]
    world = World(write_scene(tmp_path, ["." * 10], [{"id": 1, "at": [0, 0]}], script))
    world.step(2)
    world.save(tmp_path / "later" / "kept.json")
    with pytest.raises(BadInput, match="overwrite an input"):
        world.save(tmp_path / "test.map")
    assert [path.name for path in (tmp_path / "later").iterdir()] == ["kept.json"]
    again = World(tmp_path / "later" / "kept.json")
    again.step(2.9)
    assert again.positions()[1] == (0, 0, 0)
    again.step(5)
    assert again.positions()[1] == (9, 0, 0)


def test_a_recording_holds_the_course_that_was_kept(tmp_path):
    with through_a_door(record=tmp_path / "run.mcap") as world:
        world.step(1)
        early = world.snapshot()
        go_on(world)
        late = world.snapshot()
        world.restore(early)
        world.stop(world.ids)
        world.step(9)
        world.restore(late)
        world.step(0.5)
        with pytest.raises(BadInput, match="only its own"):
            world.restore(World(FIELD).snapshot())
    run = read_run(tmp_path / "run.mcap")
    assert (run.gaps, run.is_torn, first_difference(run.stretches[0])) == ([], False, None)
    start, entries = read_journal(tmp_path / "run.mcap")
    replayed = State(start)
    for entry in entries:
        replayed.apply(entry)
    assert replayed.tick == 220
    assert replayed.positions(220).tolist() == world.state.positions(220).tolist()
    with pytest.raises(JobFailed, match="closed"):
        world.step(1)
    with pytest.raises(BadInput, match="exists already"):
        World(FIELD, record=tmp_path / "run.mcap")


@pytest.mark.slow
def test_a_recording_that_was_never_closed_replays_and_verifies(tmp_path):
    program = (
        "import sketchpath; world = sketchpath.World([[1] * 9], record='run.mcap');"
        "world.order(world.spawn([(0, 0)]), goal=(8, 0)); world.step(5)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    for words in (
        ("replay", "run.mcap", "--headless", "--out", "."),
        ("log", "verify", "run.mcap"),
    ):
        done = command(*words, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    assert "arrived" in (tmp_path / "events.jsonl").read_text()


@pytest.mark.slow
def test_a_scene_is_not_saved_over_the_recording(tmp_path):
    with World(FIELD, record=tmp_path / "run") as world:
        world.spawn([(1, 1)])
        with pytest.raises(BadInput, match="overwrite a recording"):
            world.save(tmp_path / "run")
    assert len(read_journal(tmp_path / "run")[1]) == 1


@pytest.mark.parametrize("is_restored", [False, True])
@pytest.mark.parametrize("chunk", sweep(range(3), quick=1))
def test_a_damaged_recording_is_read_on_from_a_spare_opening(tmp_path, chunk, is_restored):
    cells = np.argwhere(FIELD)[:200, ::-1]
    with World(FIELD, record=(path := tmp_path / "run.mcap")) as world:
        if is_restored:
            world.restore(world.snapshot())
        for _ in range(60):
            world.remove(world.spawn(cells))
            world.step(0.1)
    data = bytearray(path.read_bytes())
    data[[found.end() for found in re.finditer(rb"\x28\xb5\x2f\xfd", data)][chunk] + 20] ^= 1
    path.write_bytes(data)
    run = read_run(path)
    assert (len(run.damaged_at), run.stretches[-1].sequence) == (1, world.state.sequence)
    if chunk == 0:  # only the first opening is lost, and it has a copy
        assert len(run.stretches[0].entries) == world.state.sequence


@pytest.mark.slow
def test_only_what_is_used_is_loaded():
    program = """
import sys
def loaded(*names):
    return [name for name in names if name in sys.modules]
import sketchpath, sketchpath.protocol
print(loaded("numba", "scipy", "pygame"))
world = sketchpath.World([[1] * 9])
world.order(world.spawn([(0, 0)]), goal=(8, 0))
world.step(1)
unused = "sketch input behaviour formation avatar viewer recorder".split()
print(loaded("pygame", "shapely", *(f"sketchpath.services.{name}" for name in unused)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n[]\n"


def test_every_name_at_the_root_can_be_had():
    assert all(getattr(sketchpath, name).__name__ == name for name in sketchpath.__all__)
    assert not hasattr(sketchpath, "Planet")


@pytest.mark.slow
def test_a_new_world_has_every_kernel_that_a_frame_could_wait_for():
    program = """
import sys, sketchpath
from sketchpath.services.common.jit.cache import CheckedCache
sketchpath.World([[True]])
modules = [module for name, module in sys.modules.items() if name.startswith("sketchpath.")]
kernels = {each for module in modules for each in vars(module).values()
           if isinstance(getattr(each, "_cache", None), CheckedCache)}
print(len(kernels) > 20, [each.__name__ for each in kernels if len(each.signatures) != 1])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True []\n"
