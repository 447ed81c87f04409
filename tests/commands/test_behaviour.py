import json

import pytest
from typer.testing import CliRunner

from sketchpath.commands.behaviour import app
from sketchpath.maps.scenes import load_scene
from sketchpath.protocol.errors import BadInput
from tests.support.behaviours import forage
from tests.support.command_line import command
from tests.support.processes import ROOT, write_scene

BASK = ROOT / "tests/services/common/documents/behaviour_files/bask-1.txt"


def behaviour(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def scene(tmp_path):
    more = {"$schema": "s.json", "kinds": {"pigeon": {}, "dog": {}}, "behaviours": [forage()]}
    return write_scene(tmp_path, ["...."], [{"id": 1, "at": [0, 0], "kind": "dog"}], **more)


@pytest.mark.parametrize("form", ["text", "xml"])
def test_the_plaza_s_behaviours_come_back_as_they_went(tmp_path, form):
    plaza = load_scene("plaza").scene
    files = behaviour("export", "plaza", tmp_path / "out", "--format", form).stdout.splitlines()
    bare = write_scene(tmp_path, ["."], [], kinds={name: {} for name in plaza.kinds})
    behaviour("import", bare, *files)
    assert len(files) == len(plaza.behaviours)
    assert load_scene(str(bare)).scene.behaviours == plaza.behaviours


def test_an_import_renames_and_keeps_all_else(scene):
    before = json.loads(scene.read_text())
    result = behaviour("import", scene, BASK, "--kind", "cat=Dog", "--kind", "mouse=pigeon")
    assert result.stderr == ""
    assert json.loads(scene.read_text()) | {"behaviours": before["behaviours"]} == before
    assert behaviour("list", scene).stdout.splitlines() == [
        "'forage' of 'pigeon': walk to food, then eat at food and destroy it",
        "'Bask in the sun' of 'dog': run to its target, then sit or eat at pigeon and destroy it",
    ]


def test_an_unknown_kind_changes_nothing_and_says_how_to_name_it(scene):
    before, result = scene.read_bytes(), command("behaviour", "import", scene, BASK)
    assert (result.returncode, scene.read_bytes()) == (2, before)
    assert "bask-1.txt: line 2: the scene has no kind 'Cat'" in result.stderr
    assert '--kind "Cat=KIND"' in result.stderr


def test_neither_an_edited_file_nor_a_behaviour_is_replaced_unasked(scene, tmp_path):
    behaviour("export", scene, tmp_path)
    file = tmp_path / "pigeon-forage.txt"
    file.write_text(file.read_text().replace("20.0", "7"))
    for arguments in (["export", scene, tmp_path], ["import", scene, file]):
        with pytest.raises(BadInput, match="--replace"):
            behaviour(*arguments)
    behaviour("import", scene, file, "--replace")
    assert json.loads(behaviour("list", scene, "--json").stdout)[0]["ground"][0]["radius"] == 7


def test_a_scene_written_elsewhere_finds_its_map_and_its_script_keeps_the_import(scene, tmp_path):
    script = [{"t": 1, "behaviours": []}]
    scene.write_text(json.dumps(json.loads(scene.read_text()) | {"script": script}))
    result = behaviour("import", scene, BASK, "--kind", "dog", "--out", tmp_path / "far/new.json")
    assert "looks for 'Mouse', and the scene has none" in result.stderr
    written = load_scene(str(tmp_path / "far/new.json")).scene
    assert written.script[0].behaviours == written.behaviours[1:] != []


def test_a_bundled_scene_is_imported_into_only_as_a_copy(tmp_path):
    with pytest.raises(BadInput, match="give --out"):
        behaviour("import", "plaza", BASK, "--kind", "dog")
    behaviour("import", "plaza", BASK, "--kind", "dog", "--out", tmp_path / "mine.json")
    assert load_scene(str(tmp_path / "mine.json")).scene.behaviours[-1].name == "Bask in the sun"
