"""Waypoints: their links, the next-hop table, automatic placing, and placing by pen."""

import msgspec
import numpy as np
import pytest
from scipy import ndimage, sparse

from sketchpath.maps.formats import read_map
from sketchpath.protocol.waypoints import Waypoints, name_of, read_waypoints
from sketchpath.services.behaviour.scouts.survey import Survey
from sketchpath.services.common.documents.scouting import NOWHERE, read_charts, unsqueezed
from tests.support.rig import circle, open_ground
from tests.support.scouts import LECTURE, LECTURE_TABLE, free_of, maze, scouting, scouts, send

ROOMS = ["..........@.........."] * 4 + ["." * 21] + ["..........@.........."] * 4


def network_of(free, **placed):
    return Survey(free, "waypoints", msgspec.convert(placed, Waypoints)).country.network


def lettered(table):
    return ["".join("-" if hop == NOWHERE else name_of(hop) for hop in row) for row in table]


def drawn(terrain, *strokes, more=(), **scene):
    script = [{"t": 0, "stroke": stroke, "mode": "waypoints"} for stroke in strokes]
    rig = scouting(terrain, [], *script, *more, **scene)
    outcome = rig.run()
    return read_waypoints(rig.world.documents), rig.world.documents, outcome


def links_of(documents):
    links = unsqueezed(read_charts(documents).by_shape["walk 1"].links, 2).tolist()
    return [name_of(source) + name_of(target) for source, target in links]


def test_the_lectures_table_comes_out_if_d_to_f_is_one_way():
    assert lettered(network_of(open_ground(20, 7), **LECTURE).table()) == LECTURE_TABLE
    both_ways = LECTURE | {"links": [*LECTURE["links"], ["D", "F"]], "one_way": []}
    assert lettered(network_of(open_ground(20, 7), **both_ways).table())[5] == "DDDDE-G"


def test_without_links_those_that_see_each_other_are_linked():
    network = network_of(free_of(ROOMS), points=[[2, 0], [9, 4], [11, 4], [18, 0], [10, 0]])
    assert lettered(network.table()) == ["-BBB-", "A-CC-", "BB-D-", "CCC--", "-----"]


@pytest.mark.parametrize("style", ["waypoints", "astar-waypoints"])
def test_a_scout_keeps_to_a_one_way_link(style):
    (d, e, f), agents = LECTURE["points"][3:6], scouts((style, *LECTURE["points"][5]))
    script = send([1], *d), send([1], *f, t=10)
    outcome = scouting(open_ground(20, 7), agents, *script, waypoints=LECTURE).run()
    passings = outcome.tracks[1][(outcome.tracks[1][:, 1:3] == e).all(axis=1), 0]
    assert len(passings) and passings.max() < 10 and outcome.end(1) == tuple(f)


def test_a_scout_says_so_if_no_waypoints_link_it_to_the_goal():
    placed = {"points": [[2, 0], [18, 0]]}
    agents = scouts(("waypoints", 1, 1))
    outcome = scouting(ROOMS, agents, send([1], 19, 1), waypoints=placed).run()
    assert "no waypoints link it" in outcome.events("stuck")[0].reason


def assert_covered(free):
    network = network_of(free)
    cells, (source, target) = network.graph.cells, network.links.T
    some = np.flatnonzero(free)[:: max(1, free.sum() // 300)].tolist()
    assert all(network.sees(cell, int(cells[network.nearest(cell)])) for cell in some)
    graph = sparse.coo_array((np.ones(len(source)), (source, target)), shape=(len(cells),) * 2)
    assert sparse.csgraph.connected_components(graph)[0] == ndimage.label(free)[1]


def test_automatic_waypoints_are_seen_from_everywhere_and_link_all_that_is_joined():
    for seed in range(6):
        assert_covered(np.random.default_rng(seed).random((20, 60)) > 0.07 * seed)
        assert_covered(maze(seed, 6, 4, passage_cells=1 + seed % 3))


def test_automatic_waypoints_cover_a_public_map(data):
    assert_covered(read_map(data("movingai/single/brc202d.map")).walkable)


def test_a_tap_places_or_lifts_a_waypoint_and_undo_takes_that_back():
    taps = [[(2, 2)], [(8, 6)], [(10, 0)], [(15, 2)], [(2.2, 2.3)]]
    placed, _, outcome = drawn(ROOMS, *taps)
    assert placed.points == [(8, 6), (15, 2)]
    assert outcome.gestures == ["waypoints", "waypoints", "ignored", "waypoints", "waypoints"]
    assert drawn(ROOMS, *taps, more=[{"t": 1, "undo": True}])[0].points[0] == (2, 2)


def test_a_stroke_makes_a_link_one_way_then_none_and_back_again_both_ways():
    a, b, placed = (1, 1), (8, 7), {"points": [[1, 1], [8, 7]]}
    strokes = [[a, b], [a, b], [a, b], [b, a]]
    after = [drawn(ROOMS, *strokes[:count], waypoints=placed) for count in range(5)]
    expected = [["AB", "BA"], ["AB"], [], ["AB"], ["AB", "BA"]]
    assert [links_of(documents) for _, documents, _ in after] == expected
    assert after[-1][0] == after[0][0]


def test_links_follow_their_waypoints_when_an_earlier_one_is_lifted():
    placed = drawn(open_ground(20, 7), [LECTURE["points"][0]], waypoints=LECTURE)[0]
    assert placed.one_way == [("C", "E")] and placed.links[0] == ("A", "B")


def test_a_loop_places_waypoints_inside_it_or_lifts_those_that_are():
    left, whole = circle(4, 4, 5), circle(10, 4, 14)
    assert {x < 10 for x, _ in drawn(ROOMS, left)[0].points} == {True}
    assert {x < 10 for x, _ in drawn(ROOMS, whole)[0].points} == {True, False}
    assert {x < 10 for x, _ in drawn(ROOMS, whole, circle(3, 4, 6.5))[0].points} == {False}


@pytest.mark.parametrize(
    ("placed", "complaint"),
    [
        ({"points": [[1, 1], [1, 1]]}, "two waypoints are on the cell"),
        ({"points": [[1, 1]], "one_way": [["A", "B"]]}, "a link names B"),
        ({"points": [[1, 1]], "links": [["A", "A"]]}, "joins A to itself"),
    ],
)
def test_waypoints_that_make_no_sense_are_refused(placed, complaint):
    with pytest.raises(msgspec.ValidationError, match=complaint):
        msgspec.convert(placed, Waypoints)
