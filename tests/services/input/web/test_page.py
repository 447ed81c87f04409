"""The page in a real browser, on a real run."""

import io
import json

import numpy as np
import psutil
import pytest
from PIL import Image

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import unpack_floats
from sketchpath.protocol.values import Agent, Staging
from sketchpath.services.common.art.palette import TEAMS
from sketchpath.services.common.people import colour_of
from sketchpath.services.common.tools import card
from tests.support.rig import circle

pytestmark = pytest.mark.slow

HOMES = {1: (6, 8), 2: (8, 8), 3: (6, 10), 4: (8, 10)}
ROUND_THE_TOP_TWO = [(4, 7), (7, 6.5), (10, 7), (10, 9), (7, 9.1), (4, 9), (4, 7.2)]


def loop(x, y, radius):
    return circle(x, y, radius)[::4]


def line(start, end):
    return np.linspace(start, end, 6).tolist()


@pytest.fixture
def page(tab, run):
    """Paused, with everyone at home, nobody selected, and the toolbar and view as at first."""
    submit = run.client.submit
    submit(commands.Pace(paused=True))
    submit(commands.Remove(run.state.ids.tolist()))
    if run.state.fences:
        submit(commands.Lift(list(run.state.fences)))
    submit(commands.Spawn([Agent(*each) for each in HOMES.items()]))
    tab.reset()
    yield tab
    assert not tab.browser.heard("Runtime.exceptionThrown")


def route_of(state, agent):
    order = state.orders[state.agents["order"][state.slots([agent])[0]]]
    return unpack_floats(order.route, 2), order


def colour_at(page, cell):
    picture = Image.open(io.BytesIO(page.browser.screenshot())).convert("RGB")
    return picture.getpixel(tuple(round(each) for each in page.pixels([cell])[0]))


def test_a_loop_selects_whom_it_highlighted_and_they_walk_the_path_drawn_next(page, run):
    page.press(ROUND_THE_TOP_TWO)
    page.shows("label", "select 2")
    highlighted = page.browser.value("world.preview.agents")
    assert page.release(ROUND_THE_TOP_TWO).gesture == "select"
    assert page.selection == highlighted == [1, 2]
    assert page.draw([(8, 8), (14, 4), (20, 4), (26, 8)]).gesture == "path"
    run.wait(lambda: colour_at(page, (17, 4)) == colour_of(page.person))
    run.client.submit(commands.Pace(speed=8))
    page.shows("notices", "arrived")
    run.client.wait_until_idle()
    assert all(np.hypot(x - 26, y - 8) < 2 for x, y, _ in map(run.client.positions().get, (1, 2)))
    run.wait(lambda: colour_at(page, run.client.positions()[1][:2]) == (28, 100, 226))


def test_a_route_is_edited_appended_to_and_cut(page, run):
    page.select(HOMES)
    assert page.draw(line((8, 10), (40, 10))).gesture == "path"
    assert page.draw([(16, 10), (18, 16), (22, 18), (26, 16), (28, 10)]).gesture == "edit"
    assert route_of(run.state, 1)[0][:, 1].max() == pytest.approx(18, abs=1)
    assert page.draw(line((40, 10), (52, 24))).gesture == "append"
    assert route_of(run.state, 1)[0][-1] == pytest.approx((52, 24), abs=0.5)
    assert page.draw(loop(35, 10, 3)).gesture == "delete"
    assert route_of(run.state, 1)[0][-1] == pytest.approx((32, 10), abs=1)
    page.until("world.orders.some(order => order.remainder)")


def test_taps_select_add_and_clear(page, run):
    assert page.tap(HOMES[1]).gesture == "select"
    page.click("groups", "add")
    page.tap(HOMES[4])
    assert page.selection == [1, 4]
    assert page.tap((30, 20)).gesture == "clear"


def test_a_long_press_and_the_barrel_button_send_them_there(page, run):
    page.select(HOMES)
    page.press([(30, 20)])
    page.shows("label", "go to")
    assert page.release([(30, 20)]).gesture == "goto"
    assert page.draw([(40, 5)], button="right").gesture == "goto"
    assert route_of(run.state, 1)[0][-1] == pytest.approx((40, 5), abs=0.1)


def test_fences_and_areas_are_drawn_lifted_undone_and_redone(page, run):
    assert page.draw(loop(30, 20, 4)).gesture == "fence"
    assert page.draw(line((22, 20), (38, 20))).gesture == "lift"
    page.command("undo")
    assert len(run.state.fences) == 1
    page.command("redo")
    page.click("fence")
    assert page.draw(line((45, 2), (45, 12))).gesture == "fence"
    assert [fence.closed for fence in run.state.fences.values()] == [False]
    page.select(HOMES)
    page.click("area")
    assert page.draw(loop(20, 20, 3)).gesture == "area"
    page.command("stop")
    assert not run.state.orders


def test_staging_goes_with_the_next_order(page, run):
    page.select(HOMES)
    page.click("staging", "delay", "stagger", "stagger", "vary", "together", "patrol")
    page.draw(line((8, 10), (30, 10)))
    assert route_of(run.state, 1)[1].staging == Staging(1, 2, 0.1, True, False, True)


def test_brushes_add_and_remove_agents_and_obstacles(page, run):
    page.click("spawn")
    page.draw([(20, 20), (22, 20)])
    assert run.state.homes()[4:].tolist() == [[20, 20], [21, 20], [22, 20]]
    page.click("remove")
    page.draw([HOMES[1], HOMES[2]])
    assert run.state.ids[:2].tolist() == [3, 4]
    page.click("build", "block")
    page.draw([(55, 2), (55, 3)])
    assert run.state.edits == {(55, 2): True, (55, 3): True}
    page.click("unblock")
    page.draw([(55, 2), (55, 3)])
    assert not any(run.state.edits.values())


def test_a_loop_scatters_agents_and_undo_takes_them_away(page, run):
    page.click("spawn", "count")
    page.draw(loop(35, 18, 8))
    assert (np.hypot(*(run.state.homes()[4:] - (35, 18)).T) <= 8).sum() == 50
    page.command("undo")
    assert run.state.ids.tolist() == list(HOMES)


def test_waypoints_are_placed_cleared_and_placed_automatically(page, run):
    page.click("waypoints")
    page.shows("hint", "place waypoints")
    page.tap((30, 20))
    page.until("JSON.stringify(world.waypoints.points) === '[[30,20,\"A\"]]'")
    page.command("points_clear")
    page.command("points_auto")
    page.until("world.waypoints.points.length > 0")
    page.command("points_clear")


def test_the_card_has_the_windows_gestures_and_a_tap_closes_it(page):
    page.click("help")
    for entry in card.ENTRIES:
        shown = page.browser.value("document.getElementById('card').innerText")
        assert (entry.words[0] in shown) != entry.is_windows
    page.click("card")
    page.until("document.getElementById('card').hidden")


def test_the_eraser_removes_an_agent_in_any_mode(page):
    assert page.tap(HOMES[3], buttons=32).command == commands.Remove([3])


def test_a_mouse_draws_too_and_a_lost_release_ends_the_stroke_where_it_was(page, run):
    page.press(ROUND_THE_TOP_TWO, device="mouse")
    run.submitted(lambda: page.browser.pointer("Moved", 900, 600, "none", "mouse"))
    assert page.selection == [1, 2]


def test_a_group_is_stored_and_recalled(page, run):
    page.tap(HOMES[2])
    page.click("groups", "store")
    page.command("group-3")
    page.command("all")
    page.command("group-3")
    assert page.selection == [2]


def test_the_clock_is_stepped_sped_up_and_started(page):
    assert page.command("step") == commands.Pace(True, 1, 10)
    assert page.command("speed") == commands.Pace(True, 2)
    page.shows("speed", "2")
    assert page.command("pause") == commands.Pace(False, 2)


def test_pressure_and_tilt_reach_the_bus(page, run):
    page.draw(line((20, 20), (30, 20)), tiltX=20, tiltY=-35)
    samples = [sample for pen in run.pens for sample in pen.samples if sample.contact]
    assert samples[-1].tilt_degrees == (20, -35)
    assert samples[-1].pressure == pytest.approx(0.6)


def test_escape_cancels_a_stroke(page, run):
    page.press(loop(30, 20, 4))
    page.shows("label", "fence")
    page.browser.key("Escape")
    page.browser.pointer("Moved", 300, 300)
    page.browser.pointer("Released", 300, 300)
    assert page.tap(HOMES[1]).gesture == "select"
    assert not run.state.fences


def test_two_fingers_pan_and_zoom_and_the_pen_still_hits_its_mark(page, run):
    (left, y), _ = before = page.pixels([HOMES[1], HOMES[2]])
    page.let_the_pen_go()
    page.browser.touch("Start", (left, y), (left + 100, y))
    page.browser.touch("Move", (left + 150, y + 80), (left + 350, y + 80))
    page.browser.touch("End")
    after = page.pixels([HOMES[1], HOMES[2]])
    assert after[0] == pytest.approx((left + 150, y + 80), abs=1)
    assert after[1][0] - after[0][0] == pytest.approx(2 * (before[1][0] - left), abs=1)
    page.draw(ROUND_THE_TOP_TWO)
    assert page.selection == [1, 2]


def test_a_palm_does_nothing(page, run):
    before, view = run.state.sequence, page.pixels(list(HOMES.values()))
    page.let_the_pen_go()
    for points in ([(500, 300)], [(500, 300), (620, 330)]):
        page.browser.touch("Start", *points, radius=60)
        page.browser.touch("Move", *np.multiply(points, 1.3).tolist(), radius=60)
        page.browser.touch("End")
    page.browser.touch("Start", page.centre_of("pause"), radius=60)
    page.browser.touch("End")
    page.press(ROUND_THE_TOP_TWO)
    page.browser.touch("Start", (500, 300), (620, 330))
    page.browser.touch("Move", (400, 350), (720, 390))
    assert page.release(ROUND_THE_TOP_TWO).gesture == "select"
    page.browser.touch("End")
    assert run.state.sequence == before + 1
    assert page.pixels(list(HOMES.values())) == view


def test_a_fingertip_presses_a_button_once(page, run):
    page.click("groups")
    page.let_the_pen_go()
    page.browser.touch("Start", page.centre_of("add"))
    page.browser.touch("End")
    page.tap(HOMES[1])
    page.tap(HOMES[2])
    assert page.selection == [1, 2]


def test_agents_wear_their_teams_colours(page, run):
    run.client.set([1], team=1)
    run.client.set([2], team=2)
    run.wait(lambda: [colour_at(page, HOMES[key]) for key in (3, 1, 2)] == list(TEAMS[:3]))


def test_a_notice_is_shown_as_text(page, run):
    page.run.announce("<b>bold</b>")
    page.shows("notices", "<b>bold</b>")


def test_save_writes_beside_the_scene_and_says_so(page, run):
    page.draw(loop(30, 20, 4))
    page.click("save")
    page.shows("notices", "Saved as test-saved.json")
    saved = json.loads((run.folder / "test-saved.json").read_text())
    # The script has the earlier tests' fences too, each of which was lifted.
    fences, lifts = (sum(key in step for step in saved["script"]) for key in ("fence", "lift"))
    assert "fence" in saved["script"][-1] and fences > lifts


def test_the_page_comes_back_by_itself_when_input_is_killed(page, run):
    children = psutil.Process(run.launcher.pid).children()
    page.browser.value("window.before = world.map")
    page.select([3])
    next(child for child in children if child.cmdline()[-1] == "input").kill()
    page.until("world.map !== before && !document.body.classList.contains('offline')")
    assert page.selection == [3]
    assert page.draw(ROUND_THE_TOP_TWO).gesture == "select"


def test_nothing_is_loaded_from_elsewhere(page, run):
    asked = [each["request"]["url"] for each in page.browser.heard("Network.requestWillBeSent")]
    assert len(asked) > 10
    assert all(url.startswith((run.address.partition("?")[0], "data:")) for url in asked)


def test_restart_goes_back_to_time_zero(page):
    assert page.command("restart") == commands.Restart()
