import msgspec
import pygame
import pytest

from sketchpath.maps.formats import BUNDLED
from sketchpath.maps.scenes import load_scene
from sketchpath.maps.stock_kinds import with_stock_kinds
from sketchpath.protocol.values import Kind
from sketchpath.services.common.tools.hints import FIRST_HINT
from sketchpath.services.viewer.features.files.feature import FilesFeature
from sketchpath.services.viewer.ui.hud import hint_for, message_layers
from sketchpath.services.viewer.ui.rows import DRAWERS
from sketchpath.services.viewer.ui.toolbar import lay_out


def choose(hand, words):
    lines = hand.feature(FilesFeature).chooser.lines(hand.pointer.layout)
    hand.drag(next(box for line, box, _ in lines if line.words.startswith(words)).centre)
    hand.settle()


def test_save_as_needs_no_keyboard_asks_before_replacing_and_is_then_recent(studio):
    hand = studio({"t": 2, "stop": [1]})
    hand.press("save as")
    choose(hand, "Save as shot-1.json")
    assert load_scene("shot-1.json").scene.script[0].t == 2
    (hand.folder / "mine.json").write_text("kept")
    hand.press("save as")
    hand.type("mine\n")
    assert (hand.folder / "mine.json").read_text() == "kept"
    choose(hand, "Replace mine.json")
    assert len(load_scene("mine.json").scene.agents) == 8
    hand.press("recent")
    listed = hand.feature(FilesFeature).chooser.listed
    assert [each.path.name for each in listed] == ["mine.json", "shot-1.json", "scene.json"]


@pytest.mark.parametrize(
    ("button", "words", "name", "empty"),
    [
        ("new", "islands", "islands.terrain", True),
        ("scenes", "plaza", "plaza.json", False),
        ("open", "field.terrain", "field.terrain", False),
    ],
)
def test_a_choice_ends_this_run_for_that_file(studio, button, words, name, empty):
    hand = studio()
    hand.press(button)
    choose(hand, words)
    assert (hand.keeper.opened.path.endswith(name), hand.keeper.opened.empty) == (True, empty)
    assert hand.viewer.is_finished


def test_a_dropped_file_is_opened_unless_it_is_broken(studio):
    hand = studio()
    (hand.folder / "set.obj").write_text("v 0 0 0")
    hand.event(pygame.DROPFILE, file=str(hand.folder / "set.obj"))
    hand.settle()
    assert (hand.notices, hand.viewer.is_finished) == (
        ["Not opened: set.obj: the mesh has no faces"],
        False,
    )
    hand.event(pygame.DROPFILE, file=str(BUNDLED / "demo.json"))
    hand.settle()
    assert hand.viewer.is_finished


def test_there_are_fourteen_buttons_and_one_further_row_and_none_moves():
    alone = lay_out((900, 600), frozenset(), (100, 80))
    assert len(alone.buttons) == 14
    for drawer in DRAWERS:
        layout = lay_out((900, 600), frozenset([drawer, "debug"]), (100, 80), ((("next",),),))
        assert (len(layout.rows), layout.rows[0]) == (2, alone.rows[0])
        assert len(layout.rows[1].offsets) <= 14


def test_each_bundled_scene_but_the_demo_has_a_hint_of_its_own():
    hints = {path.stem: load_scene(path.stem).scene.hint for path in BUNDLED.glob("*.json")}
    assert [name for name, hint in hints.items() if not hint] == ["demo"]


def test_a_scout_can_be_added_to_any_scene_and_only_the_kinds_in_use_are_saved(studio):
    kinds = msgspec.to_builtins(with_stock_kinds({"red": Kind(), "blue": Kind()}))
    hand = studio(kinds=kinds)
    hand.press("pause", "spawn", "kind", "kind", "kind")
    hand.draw((20, 15))
    hand.press("path", "pause")
    hand.draw((20, 15))
    hand.drag(hand.over(30, 15), button=3)
    hand.wait(5)
    assert hand.session.state.positions(hand.session.ticks)[-1, 0] == 30
    hand.press("save")
    assert list(load_scene("scene-saved.json").scene.kinds) == ["red", "blue", "scout"]


def test_a_scenes_hint_outlasts_its_script_and_goes_with_the_first_stroke(studio):
    hand = studio({"t": 0, "select": "all"}, hint="Watch")
    hand.wait(0.2)
    assert hint_for(hand.session) == "Watch"
    hand.draw((20, 15))
    assert hint_for(hand.session) == FIRST_HINT


def test_a_list_of_files_begins_below_the_clock(studio):
    hand = studio()
    hand.press("scenes")
    (clock,) = message_layers(hand.session, hand.pointer.layout, "")
    _, title, _ = hand.feature(FilesFeature).chooser.lines(hand.pointer.layout)[0]
    assert title.top >= clock.y + clock.picture.paint(clock.scale).height
