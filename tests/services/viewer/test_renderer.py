"""What real OpenGL draws."""

import numpy as np
import pygame
import pytest

from sketchpath.maps.scenes import LoadedScene, load_scene
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol import changes
from sketchpath.protocol.arrays import pack_floats, pack_ints
from sketchpath.protocol.messages import Entry, Health, Preview, Treated
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.state import FINISHING, IDLE, State
from sketchpath.protocol.values import Agent, Event, Fence, Kind, Order
from sketchpath.services.common.art import palette
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.core import Viewer
from sketchpath.services.viewer.input.orbit import OrbitCamera
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.render.polylines import circle, on_ground

SIZE = (640, 400)


@pytest.fixture(params=[True, False], ids=["software", "gpu's way"])
def renderer(gl_context, request):
    from sketchpath.services.viewer.render import gl
    from sketchpath.services.viewer.render.renderer import Renderer

    yield Renderer(thrifty=request.param)
    assert gl.last_error() == 0


def rig_for(state, size=SIZE, zoom=2.0):
    rig = OrbitCamera(Terrain.from_data(state.terrain), size)
    rig.frame(state.positions(0))
    rig.zoom(zoom)
    return rig


def draw(renderer, state, rig, ticks=0, accents=None, density=1):
    camera = rig.camera
    renderer.begin((int(camera.width_pixels * density), int(camera.height_pixels * density)))
    renderer.draw_world(state, camera, ticks, accents)
    return np.asarray(renderer.picture()).astype(int)


def like(picture, colour):
    return np.abs(picture - colour).max(axis=2) < 45


def at(picture, rig, x, y):
    """The few pixels round a point of the ground."""
    column, row = to_pixels(rig.camera, on_ground(rig.terrain, np.array([(x, y)], float)))[0]
    return picture[round(row) - 4 : round(row) + 5, round(column) - 4 : round(column) + 5]


@pytest.mark.parametrize(("size", "density"), [((640, 400), 1), ((320, 200), 2), ((400, 760), 1)])
def test_the_ground_that_is_picked_is_the_ground_that_is_drawn(renderer, field, size, density):
    rig, magenta = rig_for(field, size), (255, 0, 255)
    rig.look_at(58, 33)
    hillside = on_ground(rig.terrain, np.array([(59.0, 35.0)]))[0]
    spot = Accents(cells=np.array([[*hillside, 0.4, 1, 0, 1, 1]]))
    rows, columns = np.nonzero(like(draw(renderer, field, rig, 0, spot, density), magenta))
    pixel = (columns.mean() + 0.5) / density, (rows.mean() + 0.5) / density
    assert rig.pick(pixel) == pytest.approx(hillside, abs=0.1)


def test_only_the_selected_have_a_ring(renderer, field):
    rig = rig_for(field)
    assert not like(draw(renderer, field, rig), palette.SELECTED).any()
    field.agents["selected"][1] = 1
    rows, columns = np.nonzero(like(draw(renderer, field, rig), palette.SELECTED))
    assert rig.pick((columns.mean(), rows.mean()))[:2] == pytest.approx((52, 40), abs=0.4)
    assert not like(draw(renderer, field, rig, 0, Accents(highlighted=[1])), palette.SELECTED).any()


def test_a_route_lies_on_the_hill_fades_behind_its_walkers_and_goes_with_them(renderer, field):
    rig = rig_for(field, zoom=1.2)
    field.orders[1] = Order(1, 1, pack_floats([(x, 32) for x in range(40, 64)]))
    field.agents["order"][0], field.agents["phase"][0], field.agents["selected"][0] = (
        1,
        FINISHING,
        1,
    )

    def shown():
        picture = draw(renderer, field, rig)
        return [like(at(picture, rig, x, 32), palette.SELECTED).any() for x in (42, 60)]

    assert shown() == [True, True]
    field.plans.of(0)[:, -1] = 15
    assert shown() == [False, True]
    field.agents["phase"][0] = IDLE
    assert shown() == [False, False]


def test_fences_and_edits_show_and_go_under_a_camera_that_stands_still(renderer, field):
    rig = rig_for(field)
    bare = draw(renderer, field, rig)
    assert all((draw(renderer, field, rig) == bare).all() for _ in range(2))  # copied, in software
    fence = Fence(1, pack_ints([(54, 43)]), pack_floats(circle(54, 43, 2)), closed=True)
    for change, undoing, place in (
        (changes.Fenced(fence), changes.Lifted(1), (54, 43)),
        (
            changes.Edited(pack_ints([(48, 36)]), True),
            changes.Edited(pack_ints([(48, 36)]), False),
            (48, 36),
        ),
        (
            changes.Edited(pack_ints([(40, 46)]), False),
            changes.Edited(pack_ints([(40, 46)]), True),
            (40, 46),
        ),
    ):
        rig.look_at(*place)
        before = [draw(renderer, field, rig) for _ in range(3)][-1]
        field.change(change)
        assert np.abs(at(draw(renderer, field, rig) - before, rig, *place)).max() > 30
        field.change(undoing)
        assert (draw(renderer, field, rig) == before).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["valley", "islands"])
def test_bundled_maps_show_grass_water_and_a_bridge(renderer, name):
    state = State(load_scene(name).snapshot())
    rig = rig_for(state, zoom=1)
    y, x = np.median(np.argwhere(rig.terrain.surface == Surface.BRIDGE), axis=0)
    rig.look_at(x, y)
    picture = draw(renderer, state, rig)
    red, green, blue = at(picture, rig, x, y).mean(axis=(0, 1))
    assert red > green > blue
    assert {1, 2} <= set(np.flatnonzero(np.bincount(picture.argmax(axis=2).ravel()) > 10_000))


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (700, 3)])
def test_odd_maps_and_every_kind_of_agent_are_drawn(renderer, shape):
    random = np.random.default_rng(1)
    surface = random.integers(0, 8, shape, np.uint8)
    terrain = Terrain(surface, random.normal(size=shape).astype(np.float32))
    for moves in ("walk", "fly", "swim"):
        scene = Scene("odd", kinds={"k": Kind(moves=moves)}, agents=[Agent(1, (0, 0), "k")])
        state = State(LoadedScene(scene, terrain).snapshot())
        rig = rig_for(state)
        with_agent = draw(renderer, state, rig)
        state.change(changes.Died(pack_ints([1])))
        assert (draw(renderer, state, rig) != with_agent).any()


def test_an_agent_wears_its_teams_colour(renderer, field):
    rig, red = rig_for(field), palette.TEAMS[1]
    assert not like(draw(renderer, field, rig), red).any()
    field.change(changes.Updated("team", pack_ints([1]), pack_ints([1])))
    field.sequence += 1
    assert like(draw(renderer, field, rig), red).any()


@pytest.mark.slow
def test_each_part_of_the_window_changes_the_picture(renderer, hand):
    def picture():
        hand.wait(0.6)
        hand.viewer.draw(renderer, (1280, 800), hand.now)
        return np.asarray(renderer.picture())

    stuck = Event("stuck", [1, 2], reason="fenced off", at=(55, 45))
    acts = [
        lambda: hand.tap("view", "debug"),
        lambda: hand.tap("heights"),
        lambda: hand.tap("reserved"),
        lambda: hand.viewer.handle(
            Treated([("projection", pack_floats(circle(50, 40, 6)))]), hand.now
        ),
        lambda: hand.viewer.handle(Entry(1, 0, events=[stuck]), hand.now),
        lambda: (hand.move((300, 300)), hand.down(), hand.move((500, 200))),
        lambda: hand.viewer.handle(Preview("window", 1, "select", [3]), hand.now),
        lambda: (hand.up(), hand.key(pygame.K_F1)),
    ]
    before = picture()
    for act in acts:
        act()
        after = picture()
        assert (after != before).any()
        before = after


def test_before_the_world_comes_the_window_says_what_it_waits_for(renderer):
    viewer = Viewer("viewer", SIZE)
    viewer.draw(renderer, SIZE, 0)
    starting = np.asarray(renderer.picture())
    viewer.handle(Health("planner.1", "planner", 1, "compiling"), 0)
    viewer.draw(renderer, SIZE, 0)
    assert (
        like(np.asarray(renderer.picture()), palette.TEXT).sum()
        > like(starting, palette.TEXT).sum()
    )
