"""Teaching behaviours on the page, in a real browser."""

import pytest

from sketchpath.protocol.behaviours import behaviours_in
from tests.support.teaching import check, letter_e, wave, x_in_two

AGENT = (6, 8)
FIRST_TILE = """{
    const box = document.querySelector("#icons div").getBoundingClientRect();
    [box.x + box.width / 2, box.y + box.height / 2]
}"""


@pytest.mark.slow
def test_a_pen_teaches_cancels_and_deletes_a_behaviour(tab, run):
    def stroke(points):
        for kind, point in zip(
            ("Pressed", "Moved", "Released"), [*points, points[-1]], strict=True
        ):
            tab.browser.pointer(kind, *point)

    tab.click("behaviour")
    tab.shows("hint", "Double-tap")
    tab.tap(AGENT)
    tab.command("cancel")
    tab.until("!world.sentence.is_begun")

    for _ in range(2):
        tab.tap(AGENT)
    tab.draw(wave((12, 20))[0][::2])
    tab.shows("hint", "Drag walk")
    run.submitted(lambda: stroke([tab.centre_of("animation-run"), *tab.pixels([(16, 20)])]))
    tab.click("animation-sit")
    tab.tap((16, 20))
    tab.draw(*check())
    tab.until("world.sentence.awaits_icon && world.lessons[0][1].length === 2")
    tab.draw(letter_e()[0])
    (behaviour,) = behaviours_in(run.state.documents)
    assert [stage.alternatives[0].action.animation for stage in behaviour.stages] == ["run", "sit"]

    tab.shows("icons", "sit")
    for points in x_in_two(tab.browser.value(FIRST_TILE), 20):
        run.submitted(lambda points=points: stroke(points))
    assert behaviours_in(run.state.documents) == []
    assert not tab.browser.heard("Runtime.exceptionThrown")
