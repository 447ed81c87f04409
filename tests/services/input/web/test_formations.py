"""Formations on the page, in a real browser."""

import pytest

from sketchpath.protocol import commands
from sketchpath.protocol.values import Agent
from tests.support.rig import circle


@pytest.mark.slow
def test_a_pen_draws_a_previewed_shape_whose_roles_show(tab, run):
    run.client.submit(commands.Remove(run.state.ids.tolist()))
    run.client.submit(commands.Spawn([Agent(n, (4 + n % 6, 4 + n // 6)) for n in range(30)]))
    tab.select(range(30))
    tab.click("formation", "shape")
    stroke = circle(20, 14, 7)[::3]
    tab.press(stroke)
    tab.until("world.preview?.places.length === 30")
    assert tab.release(stroke).gesture == "formation"
    tab.until("world.roles.includes(0) && world.roles.includes(1) && world.preview === null")
    assert not tab.browser.heard("Runtime.exceptionThrown")
