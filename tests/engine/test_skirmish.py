"""The example game, played without a screen by mouse and key events."""

import runpy
from pathlib import Path

import pygame
import pytest
from scipy.spatial.distance import pdist

SOURCE = Path(__file__).parents[2] / "examples/skirmish/skirmish.py"


def drag(window, button, *cells):
    pixels = window.to_pixels(cells)
    pygame.event.post(pygame.Event(pygame.MOUSEBUTTONDOWN, button=button, pos=pixels[0]))
    for place in pixels[1:]:
        pygame.event.post(pygame.Event(pygame.MOUSEMOTION, pos=place))
    pygame.event.post(pygame.Event(pygame.MOUSEBUTTONUP, button=button, pos=pixels[-1]))


@pytest.mark.slow
def test_a_player_who_attacks_wins_the_game(monkeypatch, request):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    request.addfinalizer(pygame.quit)
    example = runpy.run_path(str(SOURCE))
    window = example["Window"](game := example["Game"](), scale=6)
    guards = [key for key in game.soldiers(example["RED"]) if game.units[key].holds]
    pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_d))
    for frame in range(3000):
        if frame % 300 == 250:
            drag(window, pygame.BUTTON_LEFT, (0, 0), (30, 39))
            drag(window, pygame.BUTTON_RIGHT, (16, 20), (32, 20), (54, 20))
        window.frame(0.1)
        assert pdist(game.world.xy).min() >= 0.7
        assert all(game.world.positions()[key][0] == 32 for key in game.units.keys() & guards)
        if game.winner is not None:
            break
    assert game.winner == example["BLUE"]
    assert not game.units.keys() >= set(guards)
    assert sorted(game.units) == game.world.ids.tolist()
