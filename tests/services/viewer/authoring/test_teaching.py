"""Teaching behaviours in the window."""

import json

import pygame

from protocol.behaviours import Alternative, Behaviour, Stage, behaviours_in
from protocol.messages import Pen
from protocol.stored import documents_of
from protocol.values import Document
from services.common.sentence import DOCUMENT, sentence_in
from services.viewer.authoring.panels import rows_in, tiles_in
from services.viewer.toolbar import lay_out
from tests.support.teaching import KINDS, arrow, check, letter_e, x_in_two

CANCEL_ROW = ((("cancel",),),)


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
    hand.drag(boxes[-1].centre)
    hand.drag(boxes[0].centre)
    assert [tool.icon for tool in tools_of(hand)] == [f"habit {len(boxes) - 1}"]


def test_the_delete_key_and_the_button_cancel_and_do_so_from_other_modes_too(hand):
    body = json.dumps({"readings": [["new", "chosen"]]}).encode()
    hand.session.state.documents[DOCUMENT] = Document(DOCUMENT, "behaviour", 1, body)
    hand.key(pygame.K_DELETE)
    hand.tap("cancel")
    assert [(tool.mode, tool.cancel) for tool in tools_of(hand)] == [("behaviour", True)] * 2


def test_a_mouse_teaches_forage_in_a_real_window_saves_it_and_deletes_it(play, tmp_path):
    pigeon, food, other, far_food = (24, 20), (31, 20), (34, 15), (39, 15)
    agents = [{"id": n, "at": at, "kind": "pigeon"} for n, at in enumerate((pigeon, other), 1)]
    props = [{"shape": "food", "at": at} for at in (food, far_food)]
    game = play({"kinds": KINDS, "agents": agents, "props": props})
    layout = lay_out((1280, 800), frozenset(), (60, 40), CANCEL_ROW)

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

    game.tap("behaviour")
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
