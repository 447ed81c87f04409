import json

import psutil

from protocol import commands
from protocol.arrays import pack_ints
from tests.support.processes import is_gone

SCENE = {"agents": [{"id": 1, "at": [20, 20]}]}


def notices(game):
    return [event.reason for entry in game.entries for event in entry.events]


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
    (draft,) = home.glob("unsaved/*.unsaved")
    second = play(str(draft))
    second.wait(lambda: second.client.state.fences)
    second.tap("save")
    second.wait(
        lambda: any(text.startswith("Saved as scene-saved.json") for text in notices(second))
    )
    saved = json.loads((tmp_path / "scene-saved.json").read_text())
    assert saved["map"] == "field.terrain"
    assert saved["script"] == [{"t": 0, "fence": {"cells": [[9, 9]]}}]
