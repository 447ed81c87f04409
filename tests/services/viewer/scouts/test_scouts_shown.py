"""Scouts in the window: what is drawn of their documents, and the controls."""

import numpy as np
import pygame
import pytest

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.state import State
from sketchpath.protocol.waypoints import name_of, read_waypoints
from sketchpath.services.behaviour.scouts.mind import Mind, new_notes, observe_along
from sketchpath.services.common.documents.scouting import NOWHERE, terrain_values
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.features.scouts.feature import ScoutsFeature
from sketchpath.services.viewer.features.scouts.names import name_layers
from sketchpath.services.viewer.features.scouts.pictures import Costs, HopTable, ScoutFigure
from sketchpath.services.viewer.features.scouts.reading import ScoutReader
from sketchpath.services.viewer.input.orbit import OrbitCamera
from sketchpath.services.viewer.ui.layers import Sprite
from sketchpath.services.viewer.ui.widgets import Label
from tests.services.viewer.conftest import Hand
from tests.support.rig import open_ground
from tests.support.scouts import LECTURE, LECTURE_TABLE, maze, scouting, scouts, send

SIZE = (1280, 800)


def world_at(seconds, style, terrain=None, start=(1, 1), goal=(18, 5), **scene):
    terrain = open_ground(20, 7) if terrain is None else terrain
    script = {"t": 0, "select": "all"}, send([1], *goal)
    rig = scouting(terrain, scouts((style, *start)), *script, until=seconds, **scene)
    rig.run()
    return rig.world


def feature_of(hand):
    return next(each for each in hand.pointer.features if isinstance(each, ScoutsFeature))


class Shot:
    """A frame of the world by real OpenGL, with the pictures that were laid over it."""

    def __init__(self, state, ticks=None):
        from sketchpath.services.viewer.render.renderer import Renderer

        self.rig, renderer = (
            OrbitCamera(Terrain.from_data(state.terrain), SIZE),
            Renderer(thrifty=True),
        )
        self.rig.frame(state.positions(state.tick))
        self.pictures, draw_overlay = [], renderer.draw_overlay

        def overhear(layers, density):
            self.pictures += [layer.picture for layer in layers if isinstance(layer, Sprite)]
            draw_overlay(layers, density)

        renderer.draw_overlay = overhear
        renderer.begin(SIZE)
        renderer.draw_world(state, self.rig.camera, ticks or state.tick)
        self.image = np.asarray(renderer.picture()).astype(int)

    def brightness(self, x, y):
        column, row = to_pixels(self.rig.camera, np.array([[x, y, 0.0]]))[0].round().astype(int)
        return self.image[row, column].mean()

    def all(self, kind):
        return [picture for picture in self.pictures if isinstance(picture, kind)]


def test_fog_lies_where_the_selected_scout_has_not_looked_and_a_label_names_its_style(gl_context):
    world = world_at(2, "trace", start=(1, 3), goal=(18, 3))
    shot = Shot(world)
    assert shot.brightness(3, 3) > 1.8 * max(shot.brightness(3, 0), shot.brightness(12, 3))
    assert [label.text for label in shot.all(Label)] == ["trace"]
    world.agents["selected"][:] = 0
    assert Shot(world).brightness(12, 3) > 1.8 * shot.brightness(12, 3)


def test_crumbs_show_behind_a_scout_until_they_decay(gl_context):
    world = world_at(3, "breadcrumbs", start=(1, 3), goal=(18, 3))
    world.agents["selected"][:] = 0
    fresh, old = Shot(world), Shot(world, world.tick + 2600)
    assert fresh.brightness(5, 3) > old.brightness(5, 3) + 50
    assert fresh.brightness(5, 5) == old.brightness(5, 5)


def test_the_memory_grid_and_the_costs_are_written_on_the_cells(gl_context):
    free = open_ground(20, 7)
    free[0] = False
    figures = Shot(world_at(1, "terrain", free, goal=(18, 1))).all(ScoutFigure)
    assert {figure.text for figure in figures} == {"-1", "1", "2", "3"}
    costs = Shot(world_at(1, "astar", goal=(18, 1))).all(Costs)
    assert min(costs, key=lambda each: each.g).h == max(each.g for each in costs if not each.h)


@pytest.mark.parametrize("seconds", [0.7, 2.3, 4.1])
def test_the_grid_that_is_shown_is_what_the_scout_has_sensed_by_that_moment(seconds):
    free = maze(1, 5, 4)
    world, reader = world_at(seconds, "terrain", free, goal=(9, 7)), ScoutReader()
    passed = reader.passed(world, 0, world.positions(world.tick)[0])
    shown = reader.marks(world, world.ground.terrain, 0, passed)
    reader.mark_line(world, 0, shown, passed[-1])

    rows = world.plans.of(0)
    walked = rows[(rows[:, 0] + rows[:, 1]) / 2 <= world.tick, 2:4] @ np.int32([1, 11])
    mind = Mind(new_notes(12, 7 * 11 + 9, 0), np.zeros(free.size, np.uint8), 1.5)
    observe_along(world.ground.grid(world.kind_of(0)), mind, walked)
    assert np.array_equal(terrain_values(shown.ravel()), terrain_values(mind.marks))


def test_the_panel_has_the_lectures_table_and_the_waypoints_have_letters(gl_context):
    world = world_at(1, "waypoints", waypoints=LECTURE)
    assert sorted(figure.text for figure in Shot(world).all(ScoutFigure)) == list("ABCDEFG")
    hand = Hand(State(world.snapshot()))
    (sprite,) = feature_of(hand).layers(hand.pointer.layout)
    assert isinstance(sprite.picture, HopTable) and sprite.picture.paint(1).width == 240
    rows = [["-" if n == NOWHERE else name_of(n) for n in row] for row in sprite.picture.hops]
    assert list(map("".join, rows)) == LECTURE_TABLE


def test_a_search_is_stepped_through_and_played():
    hand = Hand(State(world_at(1, "astar-waypoints", waypoints=LECTURE).snapshot()))

    def panel():
        rows = feature_of(hand).layers(hand.pointer.layout)[0].picture.rows
        return [texts[1] for _, texts in rows[:5]]

    assert panel()[:2] == ["5 of 5", "G"]
    hand.tap("search_next", "search_next")
    assert panel() == ["2 of 5", "B", "4", "13.6", "17.6"]
    hand.key(pygame.K_COMMA)
    hand.tap("search_play")
    hand.wait(0.55)
    assert panel()[:2] == ["3 of 5", "D"]
    hand.tap("fog", "workings")
    assert not feature_of(hand).shown.fog and not feature_of(hand).layers(hand.pointer.layout)


def panel_of(hand):
    return [texts for _, texts in feature_of(hand).layers(hand.pointer.layout)[0].picture.rows]


def test_the_camera_goes_to_a_step_that_is_out_of_sight_and_another_search_is_shown_whole():
    hand = Hand(State(world_at(1, "astar", open_ground(90, 40), (5, 20), (80, 20)).snapshot()))
    hand.session.rig.look_at(80, 20)
    hand.session.rig.zoom(20)
    hand.tap("search_next")
    assert panel_of(hand)[:2] == [("A* step", "1 of 76"), ("closes", "5, 20")]
    assert 0 < hand.over(5, 20)[0] < SIZE[0]
    hand.session.state.documents |= world_at(1, "astar", goal=(9, 1)).documents
    hand.wait()
    assert panel_of(hand)[0] == ("A* step", "9 of 9")


def test_the_memory_grid_has_a_key():
    assert ("2", "visited") in panel_of(Hand(State(world_at(1, "terrain").snapshot())))


def test_the_standings_of_a_race_give_the_times_of_those_who_have_arrived():
    free = open_ground(30, 9)
    free[1, 5] = False
    agents = scouts(("straight", 0, 1), ("trace", 0, 8), ("avoid", 22, 1))
    rig = scouting(free, agents, {"t": 0, "select": [2]}, send([1, 2, 3], 28, 1, t=1), until=5)
    seconds = rig.run().time_of("arrived", 3) - 1
    hand = Hand(State(rig.world.snapshot()))
    assert panel_of(hand)[0] == ("avoid", "arrived")
    feature_of(hand).hear(rig.journal[-1], rig.journal)
    rows = [("avoid", f"{seconds:.1f} s"), ("trace", "on its way"), ("straight", "gave up")]
    assert panel_of(hand) == rows


@pytest.mark.slow
def test_a_mouse_places_links_and_clears_waypoints_in_a_real_window(play):
    game, row = play({"agents": [{"id": 1, "at": [30, 20]}]}), (("points_auto", "points_clear"),)

    def placed():
        return read_waypoints(game.client.state.documents)

    game.choose("waypoints")
    assert [game.draw([point]) for point in ((24, 16), (36, 16))] == ["waypoints"] * 2
    game.draw([(36, 16), (24, 16)])
    assert (placed().points, placed().one_way) == ([(24, 16), (36, 16)], [("B", "A")])
    game.journalled(lambda: game.tap("points_clear", further=(row,)))
    assert placed().points == []
    game.wait(lambda: game.tap("points_auto", further=(row,)) or placed().points)


def test_names_stay_by_their_figures_and_cover_neither_a_figure_nor_each_other():
    feet = np.array([(300 + 30 * (n % 4), 300 + 40 * (n // 4)) for n in range(8)], float)
    labels = [Label(f"scout {n}", 11) for n in range(8)]
    _, *sprites = name_layers(labels, feet - (0, 24), feet, np.array([800, 600]))
    places = np.array([(sprite.x, sprite.y) for sprite in sprites])
    assert len(places) == 8
    assert np.hypot(*(places - feet).T).max() < 120
    assert (np.abs(places[:, None] - (feet - (0, 12))) >= (34, 23)).any(axis=2).all()
    assert (
        (np.abs(places[:, None] - places) >= (54, 23)).any(axis=2) | np.eye(8, dtype=bool)
    ).all()
