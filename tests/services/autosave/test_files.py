"""Where work is saved, and what a crash leaves."""

import json
import os
import shutil
from unittest.mock import Mock

import psutil
import pytest
from PIL import Image

from sketchpath.maps.scenes import load_scene
from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_floats, pack_ints
from sketchpath.protocol.client import connect
from sketchpath.protocol.messages import Clock, Offer, Reply, Save
from sketchpath.services.autosave import ledger, unsaved
from sketchpath.services.autosave.core import Keeper
from sketchpath.services.autosave.places import SceneFiles
from tests.support.processes import is_gone, live_stack, sketchpath, wait_for, write_scene
from tests.support.rig import Rig, block_of

ROWS = ["." * 20] * 10
FENCE = commands.Enclose(pack_ints([[9, 9]]))


class Desk:
    """A keeper beside a rig, on the scene that `name` opens."""

    def __init__(self, name, save=None, drafts=None):
        stage, self.reports = load_scene(str(name)), []
        self.rig = Rig(stage.terrain, [], clock="live")
        places = SceneFiles.of(str(name), stage.scene, save, None)
        self.keeper = Keeper(
            self.rig.start, places, lambda: self.rig.journal, self.reports.append, drafts
        )
        self.now = 0

    def do(self, command=None):
        """Returns the notices. The keeper hears no entry, and so must read the journal."""
        if command:
            self.rig.submit(command)
        self.keeper.handle(Clock(self.rig.world.sequence, 0, 0))
        self.now += 1
        out = self.keeper.poll(self.now)
        for submit in out:
            self.rig.publish(*self.rig.cores["simulation"].handle(submit, 0))
        return [notice.reason for submit in out for notice in submit.notices]

    def save(self):
        self.do()
        self.keeper.handle(Save("test"))
        return self.do()


@pytest.fixture
def source(tmp_path):
    return write_scene(tmp_path, ROWS, block_of(1, 1, 2, 2))


def names(folder):
    return sorted(path.name for path in folder.glob("*.json"))


def test_a_run_saves_under_one_new_name_and_never_over_another_file(source):
    before, desk = source.read_bytes(), Desk(source)
    for _ in range(2):
        assert desk.save() == [f"Saved as test-saved.json in {source.parent}"]
    Desk(source.with_name("test-saved.json")).save()
    assert names(source.parent) == ["test-saved.json", "test.json"]  # saved in place
    Desk(source).save()
    assert names(source.parent) == ["test-saved-2.json", "test-saved.json", "test.json"]
    assert source.read_bytes() == before


def test_a_bundled_scene_is_saved_in_the_working_folder_with_its_map_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Desk("demo").save()
    assert json.loads((tmp_path / "demo-saved.json").read_text())["map"] == "valley"


def test_a_file_with_a_bundled_maps_name_does_not_take_its_place(tmp_path):
    (tmp_path / "valley").write_text("notes")
    Desk("demo", save=tmp_path / "a.json").save()
    assert load_scene(str(tmp_path / "a.json")).terrain.width == load_scene("demo").terrain.width


def test_a_scene_finds_its_map_and_mask_from_another_folder_even_after_both_have_moved(tmp_path):
    (maps := tmp_path / "project/maps").mkdir(parents=True)
    Image.linear_gradient("L").resize((16, 16)).save(maps / "hill.png")
    mask = Image.new("L", (16, 16), 255)
    mask.putpixel((3, 3), 0)
    mask.save(maps / "mask.png")
    options = {"read_as": "height-map", "height_scale": 2, "mask": "mask.png"}
    (maps / "a.json").write_text(json.dumps({"map": "hill.png", "map_options": options}))
    before = load_scene(str(maps / "a.json")).terrain.to_data()
    Desk(maps / "a.json", save=tmp_path / "project/takes/1/b.json").save()
    shutil.move(tmp_path / "project", tmp_path / "moved")
    assert load_scene(str(tmp_path / "moved/takes/1/b.json")).terrain.to_data() == before


def test_a_failed_save_says_why_and_leaves_the_old_file_and_the_draft(source, home, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    before, desk = source.read_bytes(), Desk(source, save=source, drafts=home)
    desk.do(FENCE)
    monkeypatch.setattr(os, "fsync", disk_full)
    assert desk.save() == [f"Not saved: {source}: cannot be written: no space left on device"]
    assert source.read_bytes() == before
    assert len(list(home.glob("*.unsaved"))) == 1


def test_there_is_a_draft_only_while_there_is_unsaved_work(source, home):
    desk = Desk(source, drafts=home)
    desk.do(commands.Select([]))
    assert not home.exists()
    desk.do(FENCE)
    (draft,) = home.glob("*.unsaved")
    assert load_scene(str(draft)).scene.script[-1].fence.cells == [[9, 9]]
    desk.save()
    desk.keeper.close(desk.now)
    assert list(home.iterdir()) == []


def test_a_draft_converts_only_the_new_steps_and_is_the_whole_shot(source, home, monkeypatch):
    desk = Desk(source, drafts=home)
    for x in range(12):
        desk.do(commands.Block(pack_ints([(x, 7)])))
    steps, lines = Mock(wraps=ledger.step_of), Mock(wraps=json.dumps)
    with monkeypatch.context() as patch:
        patch.setattr(ledger, "step_of", steps)
        patch.setattr(json, "dumps", lines)
        desk.do(FENCE)
    assert steps.call_count == 1
    assert sum("'t':" in repr(call) for call in lines.call_args_list) == 1
    (draft,) = home.glob("*.unsaved")
    script = load_scene(str(draft)).scene.script
    assert [step.block for step in script if step.block] == [[(x, 7)] for x in range(12)]
    assert script[-1].fence.cells == [[9, 9]]


def test_work_is_offered_once_and_not_while_its_run_goes_on(source, home):
    working = Desk(source, drafts=home)
    working.do(FENCE)
    assert Desk(source, drafts=home).do() == []
    working.keeper.close(working.now)
    (offer,) = Desk(source, drafts=home).do()
    assert offer.startswith("Unsaved work on test from ")
    assert offer.endswith("sketchpath run unsaved")
    assert Desk(source, drafts=home).do() == []


def asking_keeper(source, home):
    stage, reports = load_scene(str(source)), []
    places = SceneFiles.of(str(source), stage.scene, None, None)
    keeper = Keeper(Rig(stage.terrain, []).start, places, list, reports.append, home, asks=True)
    keeper.handle(Clock(0, 0, 0))
    return keeper, reports


@pytest.fixture
def draft(source, home):
    working = Desk(source, drafts=home)
    working.do(FENCE)
    working.keeper.close(working.now)
    return unsaved.abandoned(home)[0]


def test_a_window_is_asked_at_each_start_until_it_declines_and_the_work_stays(source, home, draft):
    for _ in range(2):
        keeper, _ = asking_keeper(source, home)
        (offer,) = keeper.poll(0)
        assert offer.about.startswith("work on test from ")
    keeper.handle(Reply("viewer", take=False))
    assert (keeper.poll(0), keeper.taken) == ([Offer("")], None)
    assert asking_keeper(source, home)[0].poll(0) == []
    assert draft.exists()


def test_work_that_no_longer_opens_does_not_end_the_run(source, home, draft):
    keeper, reports = asking_keeper(source, home)
    keeper.poll(0)
    draft.write_text('{"map": "gone.map"}')
    keeper.handle(Reply("viewer", take=True))
    assert keeper.taken is None
    assert reports[-1].startswith("not opened: ")


def test_only_the_newest_drafts_are_kept_and_none_goes_without_being_offered(home):
    home.mkdir(parents=True)
    for number in range(count := unsaved.MOST_KEPT + 2):
        (path := home / f"a.{number}.unsaved").write_text('{"map": "valley"}')
        os.utime(path, (number, number))
    assert len(list(unsaved.take_offers(home, print))) == count
    assert list(unsaved.take_offers(home, print)) == []
    assert [path.stat().st_mtime for path in unsaved.abandoned(home)] == [*range(count - 1, 1, -1)]


def test_a_data_folder_that_cannot_be_written_is_told_once(source):
    desk = Desk(source, drafts=source / "below a file")
    notices = desk.do(FENCE) + desk.do(FENCE) + desk.do()
    assert [text.partition(":")[0] for text in notices] == [
        "Unsaved work would not survive a crash"
    ]


@pytest.mark.slow
def test_work_survives_the_killing_of_every_process(source, tmp_path, home):
    with live_stack(source, tmp_path, "--headless", "--realtime") as launcher:
        with connect(tmp_path / "run.join") as world:
            world.submit(commands.Pace(paused=True))
            world.submit(commands.Assign([commands.Assignment([2], pack_floats([15, 5]))]))
        wait_for(lambda: list(home.glob("unsaved/*.unsaved")))
        family = [leader := psutil.Process(launcher.pid), *leader.children()]
        for process in family:
            process.kill()
        wait_for(lambda: all(map(is_gone, family)))
    (tmp_path / "run.join").unlink()
    with live_stack(source, tmp_path, "--headless", "--realtime"):
        wait_for(lambda: "sketchpath run unsaved" in (tmp_path / "log").read_text())
    done = sketchpath("run", "unsaved", "--headless", "--save", tmp_path / "end.json")
    assert done.returncode == 0, done.stderr
    assert load_scene(str(tmp_path / "end.json")).scene.agents[1].at == (15, 5)


@pytest.mark.slow
def test_a_headless_run_saves_only_what_is_asked_and_leaves_the_data_folder_alone(source, tmp_path):
    folders = dict.fromkeys(("XDG_DATA_HOME", "LOCALAPPDATA"), str(tmp_path / "data"))
    environment = {k: v for k, v in os.environ.items() if k != "SKETCHPATH_HOME"} | folders
    flags = "--headless", "--realtime", "--save-script", tmp_path / "take.json"
    with (
        live_stack(source, tmp_path, *flags, env=environment),
        connect(tmp_path / "run.join") as world,
    ):
        world.submit(FENCE)
    assert names(tmp_path) == ["take.json", "test.json"]
    assert load_scene(str(tmp_path / "take.json")).scene.script[0].fence.cells == [[9, 9]]
    assert not (tmp_path / "data").exists()


@pytest.mark.slow
def test_a_headless_run_keeps_its_draft_without_a_word_at_the_end(source, tmp_path, home):
    with (
        live_stack(source, tmp_path, "--headless", "--realtime"),
        connect(tmp_path / "run.join") as world,
    ):
        world.submit(FENCE)
    assert list(home.glob("unsaved/*.unsaved"))
    assert "unsaved work" not in (tmp_path / "log").read_text()


@pytest.mark.parametrize("left", [b"", bytes(40), b'{"map": "vall'])
def test_a_damaged_draft_is_named_once_and_hides_no_good_one(home, left, capsys):
    (folder := unsaved.unsaved_folder()).mkdir(parents=True)
    (good := folder / "a.1.unsaved").write_text('{"map": "valley"}')
    os.utime(good, (1, 1))
    (bad := folder / "a.2.unsaved").write_bytes(left)
    reports = []
    assert list(unsaved.take_offers(folder, reports.append)) == [good]
    assert list(unsaved.take_offers(folder, reports.append)) == []
    assert reports == [f"the draft {bad} is damaged, and is passed over"]
    assert unsaved.resolve_latest("unsaved") == str(good)
    assert reports[0] in capsys.readouterr().err
