"""Teaching behaviours in the window."""

import json
from pathlib import Path

import pygame
import pytest

from sketchpath.protocol.behaviours import Alternative, Behaviour, Stage, behaviours_in
from sketchpath.protocol.commands import Undo
from sketchpath.protocol.messages import Entry, Pen, Submit
from sketchpath.protocol.stored import documents_of
from sketchpath.protocol.values import Document, Tool
from sketchpath.services.common.documents.behaviour_files.files import read_behaviours
from sketchpath.services.common.documents.sentence import DOCUMENT, sentence_in
from sketchpath.services.common.people import WINDOW
from sketchpath.services.common.tools.rows import MODE_ROWS
from sketchpath.services.viewer.features.authoring.exchange import take_in
from sketchpath.services.viewer.features.authoring.guidance import legend_in, taught_so_far
from sketchpath.services.viewer.features.authoring.panels import rows_in, tiles_in
from sketchpath.services.viewer.ui.toolbar import lay_out
from tests.support.behaviours import forage
from tests.support.rig import Rig, open_ground
from tests.support.teaching import KINDS, arrow, check, letter_e, tap, timed, x_in_two

BASK = Path(__file__).parents[2] / "common/documents/behaviour_files/bask-1.txt"


def tools_of(hand):
    return [pen.tool for pen in hand.sent if isinstance(pen, Pen) and pen.samples]


def list_behaviours(hand, count):
    stages = [Stage([Alternative()])]
    listed = [Behaviour(name=f"habit {number}", stages=stages) for number in range(count)]
    hand.session.state.documents.update((each.key, each) for each in documents_of(listed, None))
    hand.tap("behaviour")
    return [box for _, box in rows_in(hand.pointer.layout, listed, 0)]


def test_an_animation_is_dragged_from_the_palette_or_tapped_there_and_then_placed(hand):
    hand.tap("behaviour")
    tiles = tiles_in(hand.pointer.layout)
    hand.drag(tiles["run"].centre, (700, 300), (500, 320))
    assert (hand.samples[-1].x, hand.samples[-1].y) == (500, 320)
    hand.drag(tiles["eat"].centre)
    hand.drag((400, 300))
    hand.drag((450, 300))
    assert list(dict.fromkeys(tool.animation for tool in tools_of(hand))) == ["run", "eat", None]


def test_a_stroke_on_the_list_belongs_to_the_icon_at_its_middle(hand):
    first, _, third = list_behaviours(hand, 3)
    hand.drag(first.centre, (60, third.centre[1]))
    assert [tool.icon for tool in tools_of(hand)] == ["habit 1"]


def test_a_long_list_has_pages(hand):
    boxes = list_behaviours(hand, 30)
    for _ in range(2):  # from the last page, which has the newest
        hand.drag(boxes[-1].centre)
    hand.drag(boxes[0].centre)
    assert [tool.icon for tool in tools_of(hand)] == [f"habit {len(boxes) - 1}"]


def test_the_list_turns_to_a_new_behaviour(hand):
    boxes = list_behaviours(hand, 30)
    hand.drag(boxes[29 % (len(boxes) - 1)].centre)
    assert [tool.icon for tool in tools_of(hand)] == ["habit 29"]


def begin(hand, **sentence):
    body = json.dumps({"readings": [["new", "chosen"]], **sentence}).encode()
    hand.session.state.documents[DOCUMENT] = Document(DOCUMENT, "behaviour", 1, body)


def test_the_stages_so_far_are_shown_and_so_are_those_of_an_opened_icon(hand):
    list_behaviours(hand, 2)
    begin(hand, editing="habit 1")
    assert taught_so_far(hand.session.state) == ["agent: stand"]
    begin(hand, clauses=[{"subject": {"id": 4, "type": "cart"}, "stages": forage()["stages"]}])
    (line,) = taught_so_far(hand.session.state)
    assert line == "cart: walk to food, then eat at food and destroy it"


def test_the_legend_of_signs_gives_way_in_a_low_window():
    layouts = (
        lay_out(size, frozenset(), (60, 40), (MODE_ROWS["behaviour"],))
        for size in ((1280, 800), (480, 320))
    )
    assert [legend_in(layout) is not None for layout in layouts] == [True, False]


@pytest.mark.parametrize("size", [(480, 320), (560, 380), (640, 480), (1280, 800)])
def test_the_palette_is_clear_of_the_list_in_any_window(size):
    layout = lay_out(size, frozenset(), (60, 40), (MODE_ROWS["behaviour"],))
    ((_, row),) = rows_in(layout, [Behaviour(name="a", stages=[Stage([Alternative()])])], 0)
    assert min(box.left for box in tiles_in(layout).values()) >= row.left + row.width


def notice_of(hand):
    return hand.session.notices.current(hand.now)[-1].text


def test_a_notice_on_one_stroke_gives_way_to_the_next_gesture(hand):
    hand.session.notices.say("that is no sign", hand.now)
    gesture = Submit("input", 1, None, "behaviour")
    hand.viewer.handle(Entry(hand.session.state.sequence + 1, 0, gesture), hand.now)
    assert hand.session.notices.current(hand.now) == []


def test_each_export_writes_a_new_folder_with_a_file_for_each_behaviour(
    hand, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    list_behaviours(hand, 2)
    hand.tap("to text", "to xml")
    assert notice_of(hand).startswith("Exported 2 behaviours")
    for files in ("behaviours/*.txt", "behaviours-2/*.xml"):
        read = [each for file in sorted(tmp_path.glob(files)) for _, each in read_behaviours(file)]
        assert read == behaviours_in(hand.session.state.documents)


def drop_files(hand, *files):
    for file in files:
        hand.viewer.handle_event(pygame.Event(pygame.DROPFILE, file=str(file)), hand.now)
    hand.wait()


def test_a_dropped_file_of_another_kind_goes_to_the_subject_s(hand):
    list_behaviours(hand, 1)
    drop_files(hand, BASK)
    assert notice_of(hand).startswith("Bask-1.txt: line")
    assert "double-tap" in notice_of(hand)
    begin(hand, clauses=[{"subject": {"id": 4, "type": "cart"}}])
    drop_files(hand, BASK)
    (store,) = hand.commands
    stored = behaviours_in({each.key: each for each in store.documents})
    assert ([each.kind for each in stored], store.act.dropped) == (["", "cart"], [DOCUMENT])


def test_with_one_damaged_file_none_is_imported(hand, tmp_path):
    (damaged := tmp_path / "cut.txt").write_text("<Behavior>")
    begin(hand, clauses=[{"subject": {"id": 4, "type": "cart"}}])
    drop_files(hand, BASK, damaged)
    assert (hand.commands, notice_of(hand)) == ([], "Cut.txt: line 1: <Behavior> is never closed")


def test_the_delete_key_and_the_button_cancel_and_do_so_from_other_modes_too(hand):
    begin(hand)
    hand.key(pygame.K_DELETE)
    hand.tap("cancel")
    assert [(tool.mode, tool.cancel) for tool in tools_of(hand)] == [("behaviour", True)] * 2


@pytest.mark.slow
def test_a_mouse_teaches_forage_in_a_real_window_saves_it_and_deletes_it(play, tmp_path):
    pigeon, food, other, far_food = (24, 20), (31, 20), (34, 15), (39, 15)
    agents = [{"id": n, "at": at, "kind": "pigeon"} for n, at in enumerate((pigeon, other), 1)]
    props = [{"shape": "food", "at": at} for at in (food, far_food)]
    game = play({"kinds": KINDS, "agents": agents, "props": props})
    layout = lay_out((1280, 800), frozenset(), (60, 40), (MODE_ROWS["behaviour"],))

    def moves_along(*strokes):
        words = []
        for (x, y), *rest in strokes:
            moves = (word for point in rest for word in ("mousemove", *map(round, point)))
            words += ["mousemove", round(x), round(y), "mousedown", 1, *moves, "mouseup", 1]
        return words

    def draw(*strokes):
        entry = game.journalled(lambda: game.xdotool(*moves_along(*strokes)))
        assert entry.submit.gesture == "behaviour"

    def drag(animation, cell):
        draw([tiles_in(layout)[animation].centre, *game.pixels([cell]).tolist()])

    game.choose("behaviour")
    for stroke in ([pigeon], [pigeon], [food], *arrow(pigeon, food)):
        assert game.draw(stroke) == "behaviour"
    drag("walk", (27, 20))
    assert game.rest()[0].tolist() == [30, 20]
    drag("eat", (30, 20))
    for stroke in (*x_in_two(food), *check((26, 23))):
        game.draw(stroke)
    assert sentence_in(game.client.state.documents).awaits_icon
    draw(*(game.pixels(stroke).tolist() for stroke in letter_e((30, 22))))
    (behaviour,) = behaviours_in(game.client.state.documents)
    assert (behaviour.name, len(behaviour.stages), len(behaviour.icon)) == ("eat food", 2, 2)
    game.wait(lambda: not game.client.state.props)

    game.xdotool("key", "ctrl+s")
    game.wait(lambda: any("eat food" in path.read_text() for path in tmp_path.glob("*.json")))
    ((_, box),) = rows_in(layout, [behaviour], 0)
    for stroke in x_in_two((box.left + 32, box.centre[1]), 22):
        draw(stroke)
    assert behaviours_in(game.client.state.documents) == []


def test_the_simulation_takes_an_import_and_undo_takes_it_back():
    agents, script = [{"id": 1, "at": (5, 5), "kind": "dog"}], timed([tap((5, 5))] * 2)
    rig = Rig(open_ground(20, 20), agents, script, kinds=KINDS, until=5)
    rig.run_until(lambda: sentence_in(rig.world.documents).clauses)
    for command, kinds in ((take_in(rig.world, [BASK])[0], ["dog"]), (Undo(), [])):
        rig.submit(command)
        rig.run_until(lambda k=kinds: [b.kind for b in behaviours_in(rig.world.documents)] == k)
        assert [each.kind for each in behaviours_in(rig.world.documents)] == kinds
        assert DOCUMENT not in rig.world.documents


def test_use_up_can_be_pressed_only_where_it_applies(hand):
    hand.tap("behaviour", "destroy")
    assert not tools_of(hand)
    begin(hand, may_destroy=True)
    hand.tap("destroy")
    assert tools_of(hand) == [Tool("behaviour", person=WINDOW, destroy=True)]
