"""The prop tool."""

import numpy as np
import pygame
import pytest

from sketchpath.services.common.strokes.camera import to_pixels
from tests.support.rig import open_ground


@pytest.fixture
def hand(live):
    hand = live(open_ground(30, 20), [{"id": 1, "at": [2, 2]}])
    hand.tap("build")
    return hand


def props(hand):
    hand.wait(0.1)
    return list(hand.session.state.props.values())


def test_a_drag_gives_a_beam_its_place_direction_and_length(hand):
    hand.tap("beam", "height")
    hand.move(hand.over(10, 5))
    hand.down()
    hand.move(hand.over(10, 7), hand.over(10, 9))
    assert len(hand.feature.ghosts) == 1
    hand.up()
    (beam,) = props(hand)
    assert (*beam.at, beam.turn, beam.length) == pytest.approx((10, 7, 90, 4), abs=0.1)
    assert (beam.shape, beam.height, hand.feature.ghosts) == ("beam", 1.6, [])
    assert not hand.samples


def test_a_tap_puts_down_each_shape_and_undo_takes_it_back(hand):
    shapes = ["beam", "branch", "pole", "door", "food"]
    for place, shape in enumerate(shapes):
        hand.tap(shape)
        hand.drag(hand.over(5 + 4 * place, 8))
    assert [prop.shape for prop in props(hand)] == shapes
    assert np.allclose([p.at for p in props(hand)], [(x, 8) for x in range(5, 25, 4)], atol=0.05)
    hand.tap("undo")
    assert len(props(hand)) == 4


def test_rubbing_takes_away_only_what_it_touches(hand):
    hand.tap("food")
    hand.drag(hand.over(5, 10), hand.over(9, 10))
    hand.tap("beam")
    hand.drag(hand.over(20, 8))
    assert len(props(hand)) == 6
    hand.tap("unplace")
    hand.drag(tuple(to_pixels(hand.camera, np.array([(21, 8, 1.5)]))[0].tolist()))
    hand.drag(hand.over(7, 8), hand.over(7, 12))
    assert [prop.at for prop in props(hand)] == [(5, 10), (6, 10), (8, 10), (9, 10)]
    hand.drag(hand.over(25, 3))
    assert hand.notices == ["There is no prop there"]


def test_escape_drops_the_prop_and_then_the_tool(hand):
    hand.tap("door")
    hand.move(hand.over(10, 5))
    hand.down()
    hand.key(pygame.K_ESCAPE)
    hand.up()
    assert (props(hand), hand.feature.ghosts, hand.session.settings.brush) == ([], [], "prop")
    hand.key(pygame.K_ESCAPE)
    assert hand.session.settings.brush is None


def test_added_agents_can_be_of_any_kind_that_fits_a_cell(live):
    hand = live(open_ground(30, 20), [], kinds={"cart": {"size": 2}, "slow": {"speed": 1}})
    hand.tap("spawn", "kind")
    hand.drag(hand.over(5, 5))
    hand.tap("kind")
    hand.drag(hand.over(9, 5))
    hand.wait(0.1)
    state = hand.session.state
    assert [list(state.kinds)[kind] for kind in state.agents["kind"]] == ["slow", ""]
