"""Scattering agents, exporting, and playing a solution, in the window."""

import subprocess

import numpy as np
import pytest

from sketchpath.services.viewer.render.polylines import circle
from sketchpath.services.viewer.ui.toolbar import lay_out
from tests.maps.samples import glest, movingai
from tests.support.processes import LAUNCHER, PATIENCE_SECONDS


def test_a_loop_gets_the_chosen_number_of_agents_on_free_cells(hand):
    hand.tap("spawn", "count")
    hand.drag(*(hand.over(x, y) for x, y in circle(45, 43, 7)))
    cells = {agent.at for spawn in hand.commands for agent in spawn.agents}
    assert len(cells) == 50
    assert np.hypot(*(np.array(list(cells)) - (45, 43)).T).max() <= 7
    assert not cells & {(48, 40), (50, 44), (40, 46), (40, 47), (45, 37)}


@pytest.mark.slow
def test_a_path_drawn_on_a_glest_map_is_exported_from_the_toolbar(play, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hill.gbm").write_bytes(
        glest(np.tile(np.linspace(3, 8, 32), (32, 1)), starts=[(8, 12)])
    )
    (tmp_path / "hill-csv.csv").write_text("an earlier export")
    game = play("hill.gbm")
    assert game.draw(circle(8, 12, 7.5)) == "select"
    assert game.draw([(10, 12), (25, 12)]) == "path"
    game.wait(lambda: game.client.positions()[1][0] > 14)
    game.choose("export")
    box = lay_out((1280, 800), frozenset(["export"]), (32, 32)).buttons["export csv"]
    game.xdotool("mousemove", *map(round, box.centre), "click", 1)
    game.wait(
        lambda: any("Exported as" in event.reason for e in game.entries for event in e.events)
    )
    rows = np.loadtxt(tmp_path / "hill-csv-2.csv", delimiter=",", skiprows=1)
    assert rows[rows[:, 0] == 1, 3].max() > 2 * 12  # in the game's units, two to a cell
    assert (tmp_path / "hill-csv.csv").read_text() == "an earlier export"


@pytest.mark.slow
def test_a_solution_plays_in_the_window_until_it_is_told_to_end(screen, tmp_path):
    (tmp_path / "m").write_bytes(movingai(np.zeros((4, 9))))
    (tmp_path / "s").write_text("version 1\n0 m 9 4 0 0 8 0 8\n")
    flags = "--scen", "s", "--until", "1", "--out", "out", "--screenshot", "end.png"
    subprocess.run(
        [*LAUNCHER, "run", "m", *flags],
        env=screen,
        cwd=tmp_path,
        check=True,
        timeout=PATIENCE_SECONDS,
    )
    assert (tmp_path / "out/trajectories.csv").read_text().split()[-1] == "0,1.000,4,0,0"
    assert (tmp_path / "end.png").exists()
