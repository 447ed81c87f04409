"""Several pages at once, fingers, and coming back, in a real browser."""

import io

import numpy as np
import pytest
from PIL import Image

from sketchpath.protocol import commands
from sketchpath.protocol.values import Agent
from sketchpath.services.common.people import colour_of, directors_of, name_of
from tests.support.rig import circle

pytestmark = pytest.mark.slow

HOMES = {1: (12, 8), 2: (14, 8), 3: (12, 26), 4: (14, 26)}
TOP, BOTTOM = circle(13, 8, 5)[::4], circle(13, 26, 5)[::4]
PHONE = 390, 844


@pytest.fixture(autouse=True)
def _everyone_at_home(run):
    run.client.submit(commands.Pace(paused=True))
    run.client.submit(commands.Remove(run.state.ids.tolist()))
    run.client.submit(commands.Spawn([Agent(*each) for each in HOMES.items()]))


def eastwards(y):
    return np.linspace((14, y), (50, y), 5).tolist()


def colour_at(page, cell):
    picture = Image.open(io.BytesIO(page.browser.screenshot())).convert("RGB")
    return picture.getpixel(tuple(round(each) for each in page.pixels([cell])[0]))


def test_two_people_drawing_at_once_each_direct_stop_and_undo_their_own(visit, run):
    a, b = visit(), visit()
    for first, second in ((TOP, BOTTOM), (eastwards(8), eastwards(26))):
        for step, points in enumerate(zip(a.pixels(first), b.pixels(second), strict=True)):
            for page, point in zip((a, b), points, strict=True):
                page.browser.pointer("Moved" if step else "Pressed", *point)
        run.wait(lambda first=first: colour_at(b, first[2]) == colour_of(a.person))  # its ink
        a.release(first), b.release(second)
    assert (a.selection, b.selection) == ([1, 2], [3, 4])
    assert directors_of(run.state).tolist() == [a.person] * 2 + [b.person] * 2
    b.until("world.orders.length === 2 && !world.inks.length")
    run.wait(lambda: colour_at(b, (30, 8)) == colour_of(a.person) != colour_of(b.person))
    assert a.command("stop") == commands.Stop([1, 2])
    a.command("undo"), a.command("undo")
    assert directors_of(run.state)[2:].tolist() == [b.person] * 2
    a.until("document.getElementById('undo').disabled")

    b.draw(TOP)
    a.shows("notices", f"{name_of(b.person)} took 2 of your agents")
    assert (a.selection, b.selection) == ([], [1, 2])


def test_one_finger_selects_and_sends_on_a_phone(visit, run):
    page = visit(PHONE)
    assert page.finger(TOP).gesture == "select"
    assert page.finger(eastwards(8)).gesture == "path"
    assert directors_of(run.state).tolist() == [page.person, page.person, 0, 0]
    page.touch("undo")
    page.until("document.getElementById('undo').disabled")
    assert page.tap(HOMES[3], device="touch", off_pixels=-12).command == commands.Select([3])
    assert page.tap(HOMES[3], device="pen", off_pixels=-12).gesture == "clear"


def test_a_second_finger_drops_the_stroke_and_moves_the_view(visit, run):
    page = visit(PHONE)
    scale, (*_, last) = page.browser.value("view.scale"), page.pixels(TOP)
    page.trace(page.pixels(TOP))
    page.shows("label", "select 2")
    page.browser.touch("Start", last, (last[0] + 50, last[1]))
    page.browser.touch("Move", last, (last[0] + 100, last[1]))
    page.browser.touch("End")
    page.until(f"Math.abs(view.scale - {2 * scale}) < 0.1")
    page.touch("more", "view", "find")
    assert page.finger(BOTTOM).command == commands.Select([3, 4])


def test_after_a_pen_a_finger_moves_the_view_until_it_is_switched_back(visit, run):
    page = visit()
    page.draw(TOP)
    page.let_the_pen_go()
    ((x, y),) = page.pixels([HOMES[1]])
    page.trace([(500, 300), (540, 320)])
    page.browser.touch("End")
    page.settle()
    assert page.pixels([HOMES[1]])[0] == pytest.approx((x + 40, y + 20))
    page.touch("view", "finger")
    assert page.finger(BOTTOM).command == commands.Select([3, 4])


def test_a_reload_and_a_lost_connection_keep_the_person_the_settings_and_the_view(visit, run):
    page = visit()
    page.draw(TOP), page.draw(eastwards(8))
    page.click("view", "closer", "staging", "delay", "area")
    kept = "JSON.stringify([world.you, settings, view])"
    before = page.browser.value(kept)
    page.reload()
    assert page.browser.value(kept) == before
    page.browser.value("window.before = world.map; link.retry()")
    page.until("world.map !== before && link.isUp")
    assert (page.browser.value(kept), page.selection) == (before, [1, 2])
    assert page.command("undo") == commands.Undo()
    assert not run.state.person(page.person).undoable


@pytest.mark.parametrize("name", ["pen.js", "map.png"])
def test_a_file_that_fails_to_load_is_asked_for_again(visit, run, name):
    page = visit()
    page.browser.call("Network.setBlockedURLs", urls=[f"*/{name}*"])
    page.browser.value("location.reload()")
    run.wait(
        lambda: page.browser.call("Page.enable") or page.browser.heard("Network.loadingFailed")
    )
    page.browser.call("Network.setBlockedURLs", urls=[])
    page.attach()
    assert page.draw(TOP).gesture == "select"
