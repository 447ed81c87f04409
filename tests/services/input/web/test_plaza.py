"""The plaza as a newcomer meets it: on screens of any size, and in Teach."""

import numpy as np
import pytest

from sketchpath.protocol import commands
from sketchpath.services.common.documents.minds import behaviours_of
from sketchpath.services.common.documents.sentence import sentence_in
from tests.support.pages import served
from tests.support.teaching import arrow, check, letter_e, x_in_two

pytestmark = pytest.mark.slow

SIZES = (360, 640), (390, 844), (640, 360), (844, 390), (768, 1024), (1024, 600), (1440, 900)
# The buttons that lead to each arrangement. Where one is not in sight, it is under More.
ARRANGEMENTS = ["path"], ["groups"], ["spawn", "staging"], ["behaviour"], ["formation"]
FAULTS = """{
    const shown = (query) => [...document.querySelectorAll(query)].filter((e) => e.offsetParent);
    const parts = shown("#layout button, #layout .panel, #icons div").filter((e) => e.offsetWidth);
    const name = (e) => e.id || e.innerText.slice(0, 20);
    const faults = [];
    parts.forEach((one, index) => {
        const a = one.getBoundingClientRect();
        if (a.left < 0 || a.top < 0 || a.right > innerWidth || a.bottom > innerHeight)
            faults.push(`${name(one)} is off the screen`);
        if (one.scrollWidth > one.clientWidth + 1) faults.push(`${name(one)} overflows`);
        if (one.tagName === "BUTTON" && Math.min(a.width, a.height) < 44)
            faults.push(`${name(one)} is too small for a finger`);
        for (const other of parts.slice(index + 1).filter((other) => !one.contains(other))) {
            const b = other.getBoundingClientRect();
            const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
            const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
            if (across > 0.5 && down > 0.5) faults.push(`${name(one)} lies on ${name(other)}`);
        }
    });
    faults
}"""
COVERED = """world.crowd.filter((_, slot) => {
    const pixel = view.toPixel(world.positions[2 * slot], world.positions[2 * slot + 1]);
    return document.elementFromPoint(...pixel)?.id !== "map";
}).length"""
TILES = """[...document.querySelectorAll("#icons div")].map((tile) => {
    const box = tile.getBoundingClientRect();
    return [tile.dataset.name, [box.x + box.width / 2, box.y + box.height / 2]];
})"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with served("plaza", tmp_path_factory.mktemp("plaza")) as run:
        yield run


@pytest.fixture(autouse=True)
def _paused(run):
    run.client.submit(commands.Pace(paused=True))


def one_of(run, kind):
    """The id and the place of the one that stands farthest from any other agent."""
    state, places = run.state, run.client.positions()
    points = np.array([places[agent][:2] for agent in state.ids.tolist()])
    gaps = np.sort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)[:, 1]
    slot = np.argmax(gaps * (state.agents["kind"] == list(state.kinds).index(kind)))
    return int(state.ids[slot]), points[slot].tolist()


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_no_control_or_notice_lies_on_another_or_off_the_screen(visit, run, size):
    page = visit(size)
    for names in ARRANGEMENTS:
        for name in names:
            if not page.browser.value(f"!!document.getElementById('{name}')"):
                page.touch("more")
                assert page.browser.value(FAULTS) == [], "more"
            page.touch(name)
        offer = "work on plaza from 12 Mar, 14:30" * (names == ["path"])
        page.browser.value(f"world.offer = {offer!r}")
        for text in (f"{names} has a notice as long as those that name a file often are", "Short"):
            run.announce(text)
        page.shows("notices", f"{names}")
        page.settle()
        assert page.browser.value(FAULTS) == [], names
        assert names != ["behaviour"] or page.browser.value(COVERED) == 0
    page.shows("legend", "pigeon")


@pytest.mark.parametrize("size", [(390, 844), (844, 390)], ids=str)
def test_a_tap_and_an_x_are_for_the_tile_that_they_are_on(visit, run, size):
    page, names = visit(size), {each.name for each in behaviours_of(run.state)}
    page.touch("behaviour", "page")
    name, middle = page.browser.value(TILES)[2]
    page.trace([middle])
    run.submitted(lambda: page.browser.touch("End"))
    assert sentence_in(run.state.documents, page.person).editing == name
    run.submitted(lambda: page.touch("cancel"))
    for stroke in x_in_two(middle, 18):
        page.trace(stroke)
        run.submitted(lambda: page.browser.touch("End"))
    assert names - {each.name for each in behaviours_of(run.state)} == {name}
    run.submitted(lambda: page.touch("undo"))
    assert {each.name for each in behaviours_of(run.state)} == names


def test_a_newcomer_teaches_pigeons_to_eat_while_another_taps_and_cancels(visit, run):
    page, other = visit(), visit()
    (pigeon, at), (_, dog) = one_of(run, "pigeon"), one_of(run, "dog")
    crumbs = np.array([prop.at for prop in run.state.props.values()])
    agents = np.array([place[:2] for place in run.client.positions().values()])
    is_clear = np.linalg.norm(crumbs[:, None] - agents, axis=2).min(axis=1) > 1.5
    gaps = np.abs(np.hypot(*(crumbs - at).T) - 8)
    food = crumbs[np.where(is_clear, gaps, np.inf).argmin()].tolist()
    page.click("behaviour"), other.click("behaviour")
    page.tap(at)
    page.shows("hint", "Tap the pigeon again")
    page.tap(at), other.tap(dog), other.command("cancel"), page.tap(food)
    page.shows("hint", "Draw an arrow to the food")
    assert sentence_in(run.state.documents, page.person).clauses[0].subject.id == pigeon
    page.draw(*arrow(at, food))
    for animation in ("walk", "eat"):
        page.click(f"animation-{animation}")
        page.tap(food)
    page.shows("hint", "use up the food")
    page.command("destroy"), page.draw(*check((28, 22))), page.until("world.sentence.awaits_icon")
    page.draw(letter_e()[0])
    page.shows("icons", "eat food")
    assert behaviours_of(run.state)[-1].stages[-1].alternatives[0].action.influence == "destroy"

    had = len(run.state.props)
    run.client.submit(commands.Pace(speed=4))
    page.until("world.lit.length >= 10")
    lit = "[...world.lit].map((slot) => world.activities[world.doing[slot]][0])"
    assert set(page.browser.value(lit)) == {"eat food"}
    assert other.browser.value("world.lit.length") == 0
    run.wait(lambda: len(run.state.props) < had - 20)
