"""`route` in the scouts' styles."""

import json

import pytest

from tests.commands.test_solve_and_route import run  # noqa: F401
from tests.support.scouts import LECTURE_FILE, LECTURE_TABLE, STYLES, SURE

CUP = [".......@.", "..@@@..@.", "....@..@.", "....@..@.", "..@@@..@.", ".......@."]
FIELD = ["." * 20] * 7


@pytest.fixture
def route(run):  # noqa: F811
    return lambda *arguments: run("route", *arguments)


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_every_style_gives_a_length_or_null_for_every_row(route, style):
    trips = [(0, 0, 6, 0), (1, 1, 1, 1), (0, 0, 8, 0), (0, 0, 2, 1), (3, 2, 5, 2)]
    status, out, _ = route(CUP, trips, "--method", style, "--json")
    *plain, out_of_the_cup = json.loads(out)["lengths"]
    assert (status, plain) == (0, [6, 0, None, None])
    assert style not in SURE or out_of_the_cup >= 10


def test_a_longer_sight_spares_an_explorer_the_dead_end(route):
    def length(*options):
        return float(route(CUP, [(0, 2, 6, 2)], *options)[1])

    explore = "--method", "explore"
    assert length(*explore) > length(*explore, "--sight", "9") == length()


def test_the_table_of_the_sample_waypoints_is_the_lectures(route):
    options = "--method", "waypoints", "--waypoints", str(LECTURE_FILE), "--table"
    lines = route(FIELD, [], *options)[1].splitlines()
    assert lines[0].split() == list("ABCDEFG") and lines[1].endswith("at (1, 1)")
    assert ["".join(line.split()[1:8]) for line in lines[1:8]] == LECTURE_TABLE
    assert json.loads(route(FIELD, [], *options, "--json")[1])["table"]["F"]["next"]["D"] == "E"


def test_the_steps_of_astar_have_g_h_and_their_sum(route, tmp_path):
    out = route(["...", "..."], [(0, 0, 0, 0), (0, 0, 2, 1)], "--method", "astar", "--steps", "2")[
        1
    ]
    assert out.splitlines()[1].split() == ["1:", "close", "(0,", "0)", "0.00", "2.41", "2.41"]
    scene = {"map": "a.map", "waypoints": json.loads(LECTURE_FILE.read_text())}
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    options = "--method", "astar-waypoints", "--waypoints", "scene.json", "--steps", "1", "--json"
    steps = json.loads(route(FIELD, [(1, 1, 18, 5)], *options)[1])["steps"]
    assert [step["at"] for step in steps] == list("ABDFG")
    assert steps[0]["opened"] == [{"at": "B", "g": 4.0, "h": 13.6, "sum": 17.6}]


@pytest.mark.parametrize(
    ("options", "waypoints", "complaint"),
    [
        ("--table", "", "--table: needs --method waypoints"),
        ("--method trace --steps 1", "", "--steps: needs --method astar"),
        ("--method astar --steps 2", "", "a.scen has 1 rows"),
        ("--method explore --sight 1", "", "--sight 1.0: expected float >= 1.5"),
        ("--method explore --sight nan", "", "--sight nan"),
        ("--method waypoints --waypoints none.json", "", "none.json"),
        ("--method waypoints --waypoints w.json", "{}", "w.json: has no waypoints"),
        ("--method waypoints --waypoints w.json", '{"points": [[2, 1]]}', "A (2, 1) is in a wall"),
        ("--method waypoints --waypoints w.json", '{"points": [[9, 1]]}', "is off the map"),
        ("--method waypoints --waypoints w.json", '{"point": []}', "did you mean 'points'"),
    ],
)
def test_bad_usage_exits_2_with_one_message(route, tmp_path, options, waypoints, complaint):
    (tmp_path / "w.json").write_text(waypoints)
    status, out, err = route(CUP, [(0, 0, 1, 1)], *options.split())
    assert (status, out, err.count("\n")) == (2, "", 1) and complaint in err
