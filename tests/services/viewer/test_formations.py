"""Formations in the window."""

import numpy as np
import pygame
import pytest

from sketchpath.protocol.messages import Pen, Summon
from sketchpath.services.common.tools import card
from sketchpath.services.common.tools.rows import DRAWERS
from sketchpath.services.formation.templates import read_templates, templates_folder
from tests.support.formations import letter_h
from tests.support.rig import block_of, circle


def tools_of(hand):
    return [pen.tool for pen in hand.sent if isinstance(pen, Pen)]


def test_the_help_card_has_an_entry_for_each_formation_mode():
    assert set(DRAWERS["formation"][0]) <= {entry.title.lower() for entry in card.ENTRIES}


def test_the_form_button_opens_the_modes_and_has_the_service_started(hand):
    hand.tap("formation", "close", "detail")
    hand.drag((500, 300), (600, 320))
    tool = tools_of(hand)[-1]
    assert (tool.mode, tool.close, tool.detail) == ("shape", True, 0.75)
    assert Summon("formation") in hand.sent
    hand.tap("tools")
    assert hand.session.settings.mode == "path"


def test_a_name_is_typed_for_one_drawing_and_offered_again_for_a_child(hand):
    hand.tap("formation", "learn")
    for key, text in ((pygame.K_f, "F"), (pygame.K_x, "x"), (pygame.K_BACKSPACE, "\b")):
        hand.key(key, unicode=text)
    hand.drag((500, 300), (600, 320))
    hand.drag((500, 350), (600, 370))
    assert {tool.save_as for tool in tools_of(hand)} == {"F"}
    assert (len(hand.pointer.earlier), hand.commands) == (2, [])
    hand.wait(1.1)
    assert (hand.pointer.earlier, hand.session.tool.save_as) == ([], None)
    hand.tap("child")
    assert hand.session.tool.save_as == "F"


def test_escape_between_strokes_drops_the_drawing(hand):
    hand.tap("formation")
    hand.drag((500, 300), (600, 320))
    hand.key(pygame.K_ESCAPE)
    assert hand.sent[-1].cancel
    assert (hand.pointer.earlier, hand.session.settings.mode) == ([], "shape")


@pytest.mark.slow
def test_a_mouse_draws_previews_and_saves_formations_in_a_real_window(play):
    game = play({"agents": block_of(27, 18, 6, 30), "script": [{"t": 0, "select": "all"}]})
    game.choose("formation")
    game.press(circle(30, 19, 6)[::3])
    game.wait(lambda: any(len(preview.places) == 30 * 12 for preview in game.previews))
    assert game.journalled(lambda: game.xdotool("mouseup", 1)).submit.gesture == "formation"
    assert np.hypot(*(game.rest() - (30, 19)).T).max() < 7.5

    moves = []
    for stroke in letter_h(30, 19, 5):
        first, last = game.pixels(stroke)[[0, -1]].tolist()
        moves += ["mousemove", *first, "mousedown", 1, "mousemove", *last, "mouseup", 1]
    game.tap("learn", "formation")
    game.xdotool("type", "H")
    entry = game.journalled(lambda: game.xdotool(*moves))
    assert entry.submit.notices[0].reason == "saved as H"
    assert len(read_templates(templates_folder())[0]["H"].strokes) == 3
