"""The offer of unsaved work, on a page with no window beside it."""

import pytest

from sketchpath.protocol.commands import Remove
from tests.support.pages import Page, served
from tests.support.processes import write_scene
from tests.support.rig import block_of


@pytest.mark.slow
def test_a_page_takes_up_unsaved_work_and_follows_it_at_the_same_address(browser, tmp_path, home):
    scene = write_scene(tmp_path, ["." * 20] * 12, block_of(2, 2, 2, 4))
    (first := tmp_path / "first").mkdir()
    with served(scene, first, home) as run:
        run.client.submit(Remove([1]))
        run.wait(lambda: list(home.glob("unsaved/*.unsaved")))
    with served(scene, tmp_path, home) as run:
        page = Page(browser, run, size=(360, 640))
        page.shows("offer", "There is unsaved work on test")
        page.touch("take")
        page.until("link.isUp && world.crowd.length === 3 && !world.offer")
