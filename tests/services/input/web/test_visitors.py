"""Who is who at the pages, with the server's core in one process."""

import base64
import json

import numpy as np
import pytest

from sketchpath.protocol.arrays import unpack_floats
from sketchpath.protocol.messages import Pen, PenSample
from sketchpath.protocol.values import Camera, Tool
from sketchpath.services.common.documents.sentence import sentences_in
from sketchpath.services.common.people import PAGE_NAMES, WINDOW, name_of
from sketchpath.services.common.strokes.camera import (
    SCRIPT_CAMERA,
    SCRIPT_PIXELS_PER_CELL,
    to_pixels,
)
from sketchpath.services.common.tools import buttons, rows
from sketchpath.services.common.tools.icons import ICONS
from sketchpath.services.input.web import core, requests, tools
from tests.support.rig import Rig, block_of, open_ground


class Service(core.Pages):
    """As the rig wants a core."""

    def handle(self, message, now):
        super().handle(message, now)
        return []


@pytest.fixture
def rig():
    rig = Rig(open_ground(20, 12), block_of(4, 4, 2, 4), clock="live")
    rig.cores["pages"] = Service("input.web", "test")
    rig.run_until(lambda: rig.cores["pages"].replica.state)
    return rig


def test_a_page_gets_its_number_back_only_with_its_key(rig):
    pages = rig.cores["pages"]
    first, _ = pages.arrive(0, "mine")
    assert pages.arrive(first.person, "another")[0].person != first.person
    assert pages.arrive(1, "the window's")[0].person > first.person
    again, _ = pages.arrive(first.person, "mine")
    assert (again.person, first.is_replaced) == (first.person, True)
    pages.leave(first, rig.now)
    assert json.loads(pages.frame(again, rig.now))["you"] == first.person


def test_those_present_have_different_colours_however_many_have_come_and_gone(rig):
    pages = rig.cores["pages"]
    for number in range(len(PAGE_NAMES)):
        pages.arrive(0, f"stays {number}")
        for passing in range(number):
            pages.leave(pages.arrive(0, f"passes {passing}")[0], rig.now)
    assert sorted(map(name_of, pages.visitors.present)) == sorted(PAGE_NAMES)


def test_a_lesson_is_dropped_once_its_teacher_has_long_been_gone(rig):
    pages, at = rig.cores["pages"], 4 * SCRIPT_PIXELS_PER_CELL
    visitor, _ = pages.arrive()
    tap = [PenSample(at, at, 0, contact) for contact in (True, False)]
    rig.publish(*pages.take(visitor, requests.Draw(SCRIPT_CAMERA, tap, Tool("behaviour")), rig.now))
    rig.run_until(lambda: visitor.person in sentences_in(rig.world.documents))
    pages.leave(visitor, left := rig.now)
    rig.run_until(lambda: not sentences_in(rig.world.documents), seconds=5)
    assert core.ABANDONED_SECONDS < rig.now - left < 2 * core.ABANDONED_SECONDS


def test_every_button_of_the_page_is_in_a_row_and_has_an_icon_or_a_face():
    all_rows = rows.MAIN_ROW, rows.SHORT_ROW, *rows.DRAWERS.values(), *rows.MODE_ROWS.values()
    assert tools.BUTTONS.keys() <= {name for row in all_rows for group in row for name in group}
    for name, button in tools.BUTTONS.items():
        has_face = button.face or isinstance(button.does, buttons.Dials) or name == "kind"
        assert (name in ICONS) != bool(has_face), name


def test_pages_see_the_windows_ink_on_the_ground_but_not_their_own(rig):
    pages, camera = rig.cores["pages"], Camera(10, 6, 0, 30, 800, 600, 40, 50, 40)
    (a, _), (b, _) = pages.arrive(), pages.arrive()
    cells = np.array([(8.0, 5, 0), (12, 7, 0)])
    tilted = [PenSample(x, y, 0, True) for x, y in to_pixels(camera, cells).tolist()]
    above = [PenSample(x, y, 0, True) for x, y, _ in (cells * SCRIPT_PIXELS_PER_CELL).tolist()]
    rig.publish(Pen("window", camera, tilted, Tool(person=WINDOW)))
    rig.publish(*pages.take(a, requests.Draw(SCRIPT_CAMERA, above), rig.now))
    rig.turn(), rig.turn()
    seen = [dict(json.loads(pages.frame(each, rig.now))["inks"]) for each in (a, b)]
    assert [sorted(each) for each in seen] == [[WINDOW], [WINDOW, a.person]]
    for line in seen[1].values():
        assert unpack_floats(base64.b64decode(line), 2) == pytest.approx(cells[:, :2], abs=0.05)
