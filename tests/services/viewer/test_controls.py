"""The mouse, keys, tablet and toolbar, through the viewer's core."""

import numpy as np
import pygame
import pytest

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_ints, unpack_ints
from sketchpath.protocol.changes import Controls, Died
from sketchpath.protocol.messages import Entry, Pen, PenSample, Preview, Save
from sketchpath.protocol.values import Camera, Staging, Tool
from sketchpath.services.common.people import WINDOW
from sketchpath.services.viewer.input.actions import ACTIONS
from sketchpath.services.viewer.ui import hud
from sketchpath.services.viewer.ui.rows import DRAWERS
from sketchpath.services.viewer.ui.toolbar import lay_out

TABLET = Camera(0, 0, 0, 1, 1, 1)


def tablet(hand, x, y, contact=False, **more):
    sample = PenSample(x / 1280, y / 800, 0, contact, **more)
    hand.viewer.handle(Pen("tablet", TABLET, [sample]), hand.now)
    hand.wait()


def contacts(hand):
    return [(round(sample.x), round(sample.y), sample.contact) for sample in hand.samples]


def cancels(hand):
    return sum(isinstance(message, Pen) and message.cancel for message in hand.sent)


def test_a_stroke_is_forwarded_raw_with_its_camera_and_hovering_is_not(hand):
    hand.move((100, 100))
    hand.drag((200, 200), (300, 250))
    hand.move((400, 400))
    assert contacts(hand) == [(200, 200, True), (300, 250, True), (300, 250, False)]
    assert {(pen.source, pen.camera) for pen in hand.sent} == {("window", hand.camera)}


def test_a_pen_held_still_goes_on_reporting(hand):
    hand.down()
    hand.wait(1)
    assert hand.samples[-1].seconds - hand.samples[0].seconds > 0.85


def test_a_right_click_is_contact_with_the_first_barrel_button(hand):
    hand.drag((500, 300), (502, 301), button=3)
    assert [(s.contact, s.barrel[0]) for s in hand.samples] == [(True, True), (False, True)]


def test_a_right_drag_turns_the_camera_and_is_no_click(hand):
    before = hand.camera
    hand.drag((500, 300), (540, 320), (600, 340), button=3)
    assert hand.camera.yaw_degrees > before.yaw_degrees
    assert hand.camera.pitch_degrees > before.pitch_degrees
    assert not hand.samples


def test_a_middle_drag_takes_the_ground_along(hand):
    hand.drag(hand.over(45, 50), (700, 500), button=2)
    assert hand.over(45, 50) == pytest.approx((700, 500), abs=3)


def test_the_wheel_zooms_about_the_ground_under_the_pointer(hand):
    before, hilltop = hand.camera, hand.over(62, 30)
    hand.move(hilltop)
    hand.event(pygame.MOUSEWHEEL, precise_y=3)
    assert hand.camera.distance < 0.7 * before.distance
    assert hand.over(62, 30) == pytest.approx(hilltop, abs=1)


@pytest.mark.parametrize(
    ("key", "axis", "sign"),
    [(pygame.K_d, 0, -1), (pygame.K_LEFT, 0, 1), (pygame.K_w, 1, 1), (pygame.K_DOWN, 1, -1)],
)
def test_keys_pan_along_the_screen_while_held(hand, key, axis, sign):
    before = np.array(hand.over(48, 40))
    hand.key(key, seconds=0.2)
    moved = np.array(hand.over(48, 40)) - before
    assert sign * moved[axis] > 50
    assert abs(moved[1 - axis]) < 5
    after = hand.camera
    hand.wait(0.2)
    assert hand.camera == after


def test_escape_cancels_a_stroke_until_the_pen_is_put_down_again(hand):
    hand.down()
    hand.key(pygame.K_ESCAPE)
    sent = len(hand.samples)
    hand.move((700, 400))
    hand.up()
    assert (cancels(hand), len(hand.samples)) == (1, sent)
    hand.down()
    assert len(hand.samples) == sent + 1


def test_a_lost_release_ends_the_stroke_where_it_was(hand):
    hand.down()
    hand.up(lost=True)
    hand.move((900, 100))
    assert contacts(hand) == [(640, 400, True), (640, 400, False)]


def test_losing_the_focus_drops_the_stroke_and_the_keys(hand):
    hand.down()
    hand.event(pygame.KEYDOWN, key=pygame.K_w, mod=0, unicode="w", scancode=0)
    hand.event(pygame.WINDOWFOCUSLOST)
    camera, sent = hand.camera, len(hand.samples)
    hand.wait(0.5)
    assert (cancels(hand), hand.camera, len(hand.samples)) == (1, camera, sent)


def test_hovering_at_an_edge_pans_after_a_moment_and_leaving_stops_it(hand):
    before = hand.camera
    hand.move((1275, 400))
    hand.wait(0.1)
    assert hand.camera == before
    hand.wait(0.4)
    assert hand.camera.x > before.x
    hand.event(pygame.WINDOWLEAVE)
    after = hand.camera
    hand.wait(0.5)
    assert hand.camera == after


@pytest.mark.parametrize("by_tablet", [True, False])
def test_barrel_buttons_turn_at_the_sides_and_zoom_at_the_top(hand, by_tablet):
    def hover(x, y, barrel):
        if by_tablet:
            tablet(hand, x, y, barrel=barrel)
        else:
            hand.move((x, y))
            hand.down(3 if barrel[0] else 2)
        hand.wait(0.6)
        hand.up(3 if barrel[0] else 2)

    before = hand.camera
    hover(1275, 400, (True, False))
    assert hand.camera.yaw_degrees > before.yaw_degrees + 10
    assert hand.camera.distance == before.distance
    hover(640, 3, (False, True))
    assert hand.camera.distance < 0.8 * before.distance
    assert not hand.samples


def test_panning_in_mid_stroke_sends_each_camera_and_keeps_the_ink_on_the_ground(hand):
    hand.move(hand.over(50, 50))
    hand.down()
    hand.move((1275, 400))
    hand.wait(0.6)
    assert len({pen.camera for pen in hand.sent}) > 10
    assert hand.sent[-1].camera == hand.camera
    assert hand.pointer.ink.pixels(hand.camera)[0] == pytest.approx(hand.over(50, 50), abs=0.5)


def test_a_tablet_and_its_echo_as_a_mouse_make_one_stroke(hand):
    tablet(hand, 300, 300)
    tablet(hand, 300, 300, contact=True)
    hand.move((310, 290))
    hand.down()
    tablet(hand, 400, 300, contact=True)
    tablet(hand, 400, 300)
    hand.up()
    assert contacts(hand) == [(300, 300, True), (400, 300, True), (400, 300, False)]
    tablet(hand, 0, 0, hover=False)
    hand.wait(0.5)
    hand.drag((100, 200))
    assert contacts(hand)[3:] == [(100, 200, True), (100, 200, False)]


def test_a_tablet_that_falls_silent_leaves_no_stroke_hanging(hand):
    tablet(hand, 300, 300, contact=True)
    hand.wait(4)
    assert (cancels(hand), hand.pointer.hold) == (1, None)


def test_a_tablet_works_the_toolbar_but_not_while_another_window_has_the_focus(hand):
    def tap(name):
        for contact in (True, False):
            tablet(hand, *hand.pointer.layout.buttons[name].centre, contact)

    tap("tools")
    tap("fence")
    hand.event(pygame.WINDOWFOCUSLOST)
    tap("area")
    assert hand.session.tool.mode == "fence"
    assert not hand.samples


def test_the_toolbar_sets_the_tool_of_the_next_stroke(hand):
    hand.tap("area", "groups", "add", "staging", "delay", "stagger", "stagger", "vary", "together")
    hand.tap("spread", "patrol", "smooth")
    hand.drag((300, 300))
    staging = Staging(1, 2, 0.1, True, True, True)
    assert hand.sent[-1].tool == Tool("area", True, 4, staging, person=WINDOW)


def test_buttons_give_their_commands(hand):
    hand.tap("undo")  # nothing to undo yet
    hand.session.state.controls = Controls(undoable=1, redoable=1)
    hand.tap("undo", "redo", "stop", "pause", "step", "speed", "restart", "save")
    hand.tap("groups", "store", "group 3", "all")
    assert hand.commands == [
        commands.Undo(),
        commands.Redo(),
        commands.Stop([1, 2, 3, 4]),
        commands.Pace(paused=True),
        commands.Pace(paused=True, step_ticks=10),
        commands.Pace(speed=2),
        commands.Restart(),
        commands.Group(3, store=True),
        commands.Select([1, 2, 3, 4]),
    ]
    assert Save("viewer") in hand.sent


def test_keys_store_and_select_groups_and_open_the_card(hand):
    hand.key(pygame.K_2, mod=pygame.KMOD_CTRL)
    hand.key(pygame.K_2)
    assert hand.commands == [commands.Group(2, store=True), commands.Group(2)]
    hand.key(pygame.K_SLASH, pygame.KMOD_SHIFT, "?")
    assert hand.session.settings.card
    hand.drag((300, 300))
    assert not hand.session.settings.card
    assert not hand.samples


@pytest.mark.parametrize("size", [(480, 320), (800, 600), (1280, 800), (3840, 2160), (900, 1600)])
def test_every_action_has_a_button_that_a_pen_can_hit(hand, size):
    reachable = set()
    for drawer in DRAWERS:
        layout = lay_out(size, frozenset([drawer]), (100, 80))
        for name, box in layout.buttons.items():
            assert min(box.width, box.height) >= 42
            assert 0 <= box.left <= size[0] - box.width
            assert 0 <= box.top <= size[1] - box.height
            assert layout.button_at(*box.centre) == name
        reachable |= layout.buttons.keys()
    assert ACTIONS.keys() <= reachable <= hand.pointer.features.actions.keys()


@pytest.mark.parametrize("size", [(800, 600), (1280, 800), (3840, 2160), (900, 1600)])
def test_the_room_for_panels_is_clear_of_the_toolbar_and_the_minimap(size):
    for drawer in DRAWERS:
        layout = lay_out(size, frozenset([drawer]), (100, 80))
        for panel in layout.left_panel, layout.right_panel:
            assert panel.height > 200
            for box in layout.minimap, *(row.box for row in layout.rows):
                low = np.maximum(panel[:2], box[:2])
                high = np.minimum(np.add(panel[:2], panel[2:]), np.add(box[:2], box[2:]))
                assert (high <= low).any()


def test_the_minimap_moves_the_camera(hand):
    box = hand.pointer.layout.minimap
    hand.drag(box.centre, (box.left + 0.2 * box.width, box.top + 0.75 * box.height))
    assert (hand.camera.x, hand.camera.y) == pytest.approx((19.5, 59.5))
    assert not hand.samples


def test_agents_are_painted_on_free_ground_only_and_never_with_a_used_id(hand):
    hand.viewer.handle(Entry(1, 0), hand.now)
    hand.viewer.handle(Entry(2, 0, changes=[Died(pack_ints([4]))]), hand.now)
    hand.tap("spawn")
    hand.drag(hand.over(47, 40), hand.over(49, 40))
    hand.drag(hand.over(39, 47), hand.over(40, 47))
    born = [(agent.id, agent.at) for spawn in hand.commands for agent in spawn.agents]
    assert born == [(5, (47, 40)), (6, (49, 40)), (7, (39, 47))]


def test_rubbing_removes_the_agents_under_the_pen(hand):
    hand.tap("remove")
    hand.drag(hand.over(47, 40), hand.over(53, 40))
    assert hand.commands == [commands.Remove([1, 2])]


def test_obstacles_are_painted_without_gaps_and_cleared(hand):
    hand.tap("build", "block")
    hand.drag(hand.over(37, 47), hand.over(43, 47))
    hand.tap("unblock")
    hand.drag(hand.over(40, 47))
    closing, opening = hand.commands
    assert unpack_ints(closing.cells, 2).tolist() == [[x, 47] for x in (37, 38, 39, 41, 42, 43)]
    assert unpack_ints(opening.cells, 2).tolist() == [[40, 46], [40, 47], [40, 48]]
    assert (closing.closed, opening.closed) == (True, False)


def test_a_preview_shows_only_during_its_stroke(hand):
    preview = Preview("window", 1, "select", [1])
    hand.down()
    hand.viewer.handle(preview, hand.now)
    assert hand.pointer.preview == preview
    hand.up()
    hand.viewer.handle(preview, hand.now)
    assert hand.pointer.preview is None


def test_the_hint_leads_from_selecting_to_drawing_and_then_goes(hand):
    assert hud.hint_for(hand.session) == "Circle some agents, then draw a path"
    hand.session.state.agents["selected"][0] = 1
    assert "draw a path" in hud.hint_for(hand.session)
    hand.session.state.last_order = 1
    assert not hud.hint_for(hand.session)
