import json
from contextlib import suppress

import psutil
import pytest

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_ints
from sketchpath.protocol.bus import Bus
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.joining import read_join_file
from sketchpath.protocol.messages import Offer, Reply
from sketchpath.services.viewer.ui.offer import boxes_in
from sketchpath.services.viewer.ui.toolbar import lay_out
from tests.support.processes import is_gone

SCENE = {"agents": [{"id": 1, "at": [20, 20]}]}


def notices(game):
    return [event.reason for entry in game.entries for event in entry.events]


def take_up_the_offer(game, join_file):
    """Taps until the run ends, since nothing says when the window has heard the offer."""
    address = read_join_file(join_file)
    box = boxes_in(lay_out((1280, 800), frozenset(), (60, 40)))[True]
    with Bus(address, "offers", (Offer, Reply)) as bus:
        bus.join()

        def answered():
            heard = {type(message) for message in bus.receive(0)}
            if heard == {Offer}:
                game.xdotool("mousemove", *map(round, box.centre), "click", 1)
            return Reply in heard

        game.wait(answered)
    game.client.close()
    game.bus.close()
    game.bus = None

    def has_started_again():
        with suppress(BadInput):  # between the two runs there is no file
            return read_join_file(join_file) != address

    game.wait(has_started_again)
    game.attach(str(join_file.with_name("scene.json")), join_file)


def test_a_tap_answers_an_offer_and_draws_nothing(hand):
    decline = boxes_in(hand.pointer.layout)[False].centre
    hand.viewer.handle(Offer("work on demo from 1 May, 10:00"), hand.now)
    hand.drag(decline)
    assert hand.sent == [Reply("viewer", take=False)]
    hand.viewer.handle(Offer(""), hand.now)
    hand.drag(decline)
    assert hand.samples


@pytest.mark.slow
def test_work_lost_to_a_crash_is_opened_and_saved_by_the_button(play, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = play(SCENE)
    first.client.submit(commands.Enclose(pack_ints([[9, 9]])))
    first.wait(lambda: list(home.glob("unsaved/*.unsaved")))
    family = [psutil.Process(first.process.pid), *first.children]
    for process in family:
        process.kill()
    first.wait(lambda: all(map(is_gone, family)))
    (tmp_path / "run.join").unlink()
    second = play(SCENE)
    take_up_the_offer(second, tmp_path / "run.join")
    second.wait(lambda: second.client.state.fences)
    second.choose("save")
    second.wait(
        lambda: any(text.startswith("Saved as scene-saved.json") for text in notices(second))
    )
    saved = json.loads((tmp_path / "scene-saved.json").read_text())
    assert saved["map"] == "field.terrain"
    assert [step["fence"] for step in saved["script"]] == [{"cells": [[9, 9]]}]
