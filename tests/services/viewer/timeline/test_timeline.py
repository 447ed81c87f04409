from functools import partial

import numpy as np
import pytest

import sketchpath
from sketchpath.commands.export_button import flags_of, run_so_far
from sketchpath.commands.export_job import ExportJob
from sketchpath.exports.run import open_history
from sketchpath.maps.scenes import load_scene
from sketchpath.protocol.commands import Restart
from sketchpath.protocol.messages import Export, Exporting
from sketchpath.services.viewer.features.timing.arrivals import labels_of_shot, labels_of_state
from tests.services.viewer.conftest import LAUNCHER

REDS, BLUES = [1, 2, 3, 4], [11, 12, 13, 14]
RED_GOES = {"t": 0, "order": {"agents": REDS, "path": [[6, 8], [30, 8]]}}
BLUE_GOES = {"t": 4, "order": {"agents": BLUES, "path": [[6, 22], [30, 22]]}}


def starts(hand):
    return [bar.step.t for bar in hand.timeline.bars]


def x_of(hand, agents):
    state = hand.session.state
    return state.positions(hand.session.ticks)[state.slots(agents), 0].mean()


@pytest.fixture
def hand(studio):
    hand = studio(RED_GOES, BLUE_GOES)
    hand.wait(1)
    hand.press("timeline")
    return hand


def test_every_order_has_a_bar_whether_past_or_to_come(hand):
    assert [bar.words.split(" to ")[0] for bar in hand.timeline.bars] == [
        "4 red, 0 s",
        "4 blue, 4 s",
    ]
    assert all(5 < bar.seconds < 10 for bar in hand.timeline.bars)
    assert [words for _, words, _ in labels_of_shot(hand.editor)] == [
        f"arrive {hand.timeline.bars[0].seconds:.1f} s"
    ]


def test_scrubbing_either_way_shows_what_a_headless_run_has_then(hand):
    world, expected = sketchpath.World(hand.folder / "scene.json"), {}
    for seconds in range(1, 10):
        world.step(1)
        expected[seconds] = world.state.positions(40 * seconds)
    for seconds in (9, 2, 6, 5):
        hand.move((hand.panel.x_of(seconds), hand.panel.box.top + 8))
        hand.down()
        assert np.array_equal(hand.session.state.positions(hand.session.ticks), expected[seconds])
        hand.up()
        hand.settle()
        assert np.array_equal(hand.rig.world.positions(hand.rig.world.tick), expected[seconds])
    assert not list(hand.folder.glob("drafts/*.unsaved"))


def test_a_bar_is_tapped_dragged_deleted_and_all_of_it_undone(hand):
    hand.scrub(6)
    before = x_of(hand, BLUES)
    hand.move_bar(1)
    assert hand.session.state.selection.tolist() == BLUES
    hand.move_bar(1, -2.5)
    assert (starts(hand), x_of(hand, BLUES)) == ([0, 1.5], pytest.approx(before + 10, abs=2))
    hand.press("delete order")
    assert (starts(hand), x_of(hand, BLUES)) == ([0], 4.5)
    hand.press("undo", "undo")
    assert (starts(hand), x_of(hand, BLUES)) == ([0, 4], before)
    hand.press("redo")
    assert starts(hand) == [0, 1.5]


def test_undo_and_redo_outlast_closing_the_time_line(hand):
    hand.move_bar(1, 2)
    hand.press("delete order", "undo", "timeline", "timeline", "redo")
    assert starts(hand) == [0]
    hand.press("timeline", "undo")
    assert starts(hand) == [0, 6]
    hand.press("undo")
    assert starts(hand) == [0, 4]


@pytest.mark.parametrize("reopening", [(), ("timeline",)])
def test_undo_takes_back_later_live_work_before_the_time_lines(hand, reopening):
    hand.move_bar(1, 2)
    hand.press("timeline", "spawn")
    for x in 20, 24, 28:
        hand.draw((x, 15))
    hand.press("undo", *reopening)
    for agents in 9, 8:
        hand.press("undo")
        assert len(hand.session.state.ids) == agents
    hand.press("undo")
    assert (starts(hand), len(hand.session.state.ids)) == ([0, 4], 8)


def test_drawing_writes_the_order_at_the_playhead_and_says_what_it_replaces(hand):
    hand.move_bar(1)
    hand.scrub(2)
    hand.draw((7, 22), (14, 18), (22, 16), (30, 16))
    assert starts(hand) == [0, 2]
    assert "This replaces their order at 4 s. Undo brings it back" in hand.notices
    hand.scrub(15)
    hand.draw((31, 18), (34, 22), (40, 24))
    assert starts(hand)[:2] == [0, 2]
    assert starts(hand)[2:] == [15]


def test_redraw_takes_the_place_of_the_chosen_order(hand):
    hand.move_bar(1)
    hand.press("redraw")
    hand.draw((7, 22), (12, 26), (20, 28))
    assert starts(hand) == [0, 4]
    assert hand.editor.shot.script[-1].order.path[-1] == pytest.approx((20, 28), abs=0.6)


def test_what_is_placed_at_zero_belongs_to_the_scene_and_save_keeps_the_whole_shot(hand):
    hand.press("restart", "spawn")
    hand.draw((20, 15))
    hand.press("path")
    hand.move_bar(1, 3)
    hand.scrub(9)
    hand.wait(1)
    (draft,) = hand.folder.glob("drafts/*.unsaved")
    drafted = load_scene(str(draft)).scene
    hand.press("save")
    saved = load_scene(str(hand.folder / "scene-saved.json")).scene
    for scene in saved, drafted:
        assert [step.t for step in scene.script] == starts(hand) == [0, 7]
        assert [agent.at for agent in scene.agents][::8] == [(4, 8), (20, 15)]


def test_live_play_goes_on_from_the_playhead_with_the_revised_shot(hand):
    hand.move_bar(1, 2)
    hand.scrub(5)
    hand.press("timeline", "pause")
    assert hand.editor is None
    assert x_of(hand, BLUES) == 4.5
    hand.wait(11)
    assert min(x_of(hand, BLUES), x_of(hand, REDS)) > 27
    hand.press("pause", "restart")
    assert (hand.session.ticks, hand.session.controls.paused, x_of(hand, REDS)) == (0, True, 4.5)


def test_staging_shows_and_changes_the_chosen_order_with_any_value(studio):
    hand = studio(RED_GOES | {"staging": {"delay": 3}}, BLUE_GOES)
    hand.press("timeline", "staging")
    delay = hand.pointer.features.actions["delay"]
    for bar, face in (0, "3 s"), (1, "0 s"):
        hand.move_bar(bar)
        assert delay.value(hand.session) == face
    length = hand.timeline.bars[1].seconds
    hand.slide("delay", 4 * 17)
    assert delay.value(hand.session) == "1.7 s"
    assert hand.timeline.bars[1].seconds == pytest.approx(length + 1.7, abs=0.3)


def test_in_live_play_too_staging_changes_the_selections_order(studio):
    hand = studio({"t": 0, "select": REDS}, RED_GOES | {"staging": {"delay": 30}})
    hand.press("staging")
    ((_, words, _),) = labels_of_state(hand.session.state)
    assert 35 < float(words.split()[-2]) < 40
    hand.slide("delay", -4 * 280)
    hand.wait(10)
    assert x_of(hand, REDS) > 27


@pytest.mark.parametrize(
    "marks", [[(14, 8)], [(14, 8), (22, 18)], [(14, 2.5), (22, 9)], [(30, 15)]]
)
def test_in_live_play_the_time_of_arrival_allows_for_marks(studio, marks):
    order = RED_GOES["order"] | {"marks": [{"at": [x, 8], "t": t} for x, t in marks]}
    hand = studio({"t": 0, "order": order})
    hand.wait(1)
    *_, (_, words, _) = labels_of_state(hand.session.state)
    hand.press("timeline")
    assert float(words.split()[-2]) == pytest.approx(hand.timeline.bars[0].seconds, abs=1.5)


def test_after_a_restart_the_old_order_gives_way_to_a_new_one_and_says_so(studio):
    hand = studio({"t": 0, "select": REDS})
    hand.wait(1)
    hand.draw((7, 8), (18, 8), (30, 8))
    hand.press("pause", "restart")
    hand.draw((7, 9), (14, 14), (24, 15))
    hand.press("pause")
    hand.wait(2)
    assert any(
        text.startswith("The new order replaces an older one at 1.") for text in hand.notices
    )
    hand.wait(8)
    assert x_of(hand, REDS) == pytest.approx(24, abs=2)
    hand.press("timeline")
    assert starts(hand) == [0]


def test_a_camera_is_keyed_from_the_view_named_looked_through_and_saved(hand):
    views = {}
    for seconds, turn in (0, (20, -58)), (10, (60, 10)):
        hand.scrub(seconds)
        hand.session.rig.orbit(*turn)
        hand.press("camera key")
        views[seconds] = hand.camera
    hand.press("camera name")
    hand.type("low\n")
    for seconds, view in views.items():
        hand.scrub(seconds)
        hand.timeline.begin_frame()
        for field in "x", "y", "z", "distance", "yaw_degrees", "pitch_degrees":
            assert getattr(hand.camera, field) == pytest.approx(getattr(view, field), abs=0.02)
    hand.rig.overhear = (Export,)
    hand.press("end here", "save", "export mp4")
    (camera,) = load_scene(str(hand.folder / "scene-saved.json")).scene.cameras
    assert (camera.name, [key.pitch for key in camera.keys]) == ("low", [0, 10])
    (asked,) = hand.rig.heard
    assert flags_of(asked) == ["--from=0.0", "--until=10.0", "--clean", "--camera=low"]
    export = run_so_far(hand.folder / "run")(hand.folder / "take", 0, asked)
    history = open_history(export)
    assert (history.start.tick, history.tick, history.cameras) == (0, 800, [camera])


def test_the_shot_is_put_back_when_someone_else_restarts_the_run(hand):
    hand.scrub(5)
    before = x_of(hand, REDS)
    hand.rig.submit(Restart())
    hand.settle()
    assert (hand.rig.world.tick, x_of(hand, REDS)) == (200, before)


@pytest.mark.slow
def test_an_export_shows_its_progress_and_leaves_nothing_when_cancelled(hand):
    hand.rig.publish(Exporting("a.mp4", 0.25))
    hand.wait()
    assert hand.pointer.features.hint == "Exporting a.mp4: 25%"
    (out := hand.folder / "out").mkdir()
    source = partial(run_so_far(hand.folder / "run"), tick=0, request=Export("a", "mp4", take=True))
    job = ExportJob(LAUNCHER, source, out / "a.mp4", [])
    job.cancel()
    job.thread.join()
    assert (job.outcome, list(out.iterdir())) == ("The export of a.mp4 was cancelled", [])


def test_a_pin_is_set_at_the_playhead_dragged_on_its_bar_and_told_if_it_is_too_soon(hand):
    def front_at(seconds):
        state = hand.editor._player.state_at(40 * seconds)
        return state.positions(40 * seconds)[state.slots(REDS), 0].max()

    hand.move_bar(0)
    hand.scrub(9)
    hand.press("staging", "pin")
    hand.draw((20, 8))
    assert front_at(9) == pytest.approx(20, abs=1.2)
    y = hand.panel.y_of(hand.timeline.bars[0])
    hand.drag((hand.panel.x_of(9), y), (hand.panel.x_of(12), y))
    hand.settle()
    assert front_at(12) == pytest.approx(20, abs=1.2)
    hand.slide("pin time", -4 * 110)
    assert any(text.startswith("The mark at 1 s cannot be met") for text in hand.notices)
    assert [bar.is_trouble for bar in hand.timeline.bars] == [True, False]


def test_a_shot_too_large_for_the_bus_closes_the_time_line_and_loses_nothing(studio, monkeypatch):
    monkeypatch.setattr("sketchpath.services.viewer.features.timeline.editor.MOST_BYTES", 100)
    hand = studio(RED_GOES, BLUE_GOES)
    hand.press("timeline", "pause")
    assert hand.notices == ["The shot was not played: its plans are too large for the time line"]
    hand.wait(14)
    assert min(x_of(hand, BLUES), x_of(hand, REDS)) > 27
