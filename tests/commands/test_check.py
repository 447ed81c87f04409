"""Other solvers' solutions: `check`, and `run --scen`."""

import json

import numpy as np
import pytest

from sketchpath.maps.scenario import read_agents
from sketchpath.maps.solutions import read_solution
from sketchpath.protocol.errors import BadInput
from tests.maps.samples import movingai
from tests.support.command_line import command

# All four turn round a square at once, which a live run would never do; then one waits and leaves.
STEPS = "0:(1,0),(2,0),(2,1),(1,1),\n1:(2,0),(2,1),(1,1),(1,0),\n2:(2,0),(2,1),(1,1),(1,0),\n3:(2,0),(2,1),(1,1),(0,0),\n"  # noqa: E501
PATHS = "Agent 0: (0,1)->(0,2)->\nAgent 1: (0,2)->(1,2)->\nAgent 2: (1,2)->(1,1)->\nAgent 3: (1,1)->(0,1)->(0,1)->(0,0)->\n"  # noqa: E501
ROWS = "".join(f"0 m 3 3 {ends} 1\n" for ends in ("1 0 2 0", "2 0 2 1", "2 1 1 1", "1 1 0 0"))


@pytest.fixture
def call(tmp_path):
    (tmp_path / "m").write_bytes(movingai(np.zeros((3, 3))))
    (tmp_path / "s").write_text("version 1\n" + ROWS)

    def with_solution(text, *words):
        (tmp_path / "theirs").write_text(text, "utf-16")
        return command(*words, cwd=tmp_path)

    return with_solution


@pytest.mark.parametrize("text", ["agents=4\nstarts=(1,0),\nsolution=\n" + STEPS, PATHS])
def test_both_kinds_of_solution_are_scored(call, text):
    figures = json.loads(call(text, "check", "m", "s", "theirs", "--json").stdout)
    assert figures == {
        "valid": True,
        "agents": 4,
        "sum_of_costs": 6,
        "lower_bound": 5,
        "makespan": 3,
    }


def test_a_broken_rule_fails_with_the_agents_and_the_step_and_is_not_played(call):
    broken = STEPS.replace("2:(2,0)", "2:(2,1)")
    done = call(broken, "check", "m", "s", "theirs", "--json")
    assert (done.returncode, json.loads(done.stdout)["valid"]) == (1, False)
    assert "step 2: agents 0 and 1 share a cell" in done.stderr
    assert (
        call(broken, "run", "m", "--scen", "s", "--solution", "theirs", "--headless").returncode
        == 1
    )


def test_swapped_coordinates_are_named(call):
    done = call("0:(0,1),(0,2),(1,2),(1,1),", "check", "m", "s", "theirs")
    assert (done.returncode, "x and y are swapped" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0:(0,0),(1,1),\n1:(0,0),\n", "line 2: the step has 1 agents"),
        ("0:(0,0),\n2:(0,0),\n", "line 2: expected the number 1"),
        ("0:(0,0),\n1:(0,\n", "line 2: expected points"),
        ("0:(0,0),\noops\n1:(0,0),\n", "line 2: expected a line"),
    ],
)
def test_no_line_of_a_solution_is_passed_over(tmp_path, text, cause):
    (tmp_path / "theirs").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_solution(tmp_path / "theirs")


def test_a_scenario_from_a_spreadsheet_is_read_and_a_swapped_one_is_named(tmp_path):
    (path := tmp_path / "s").write_text(
        "Our test;;\nversion 1;;;\n0;a b.map;3;2;2;0;0;1;2,41\n;;;\n"
    )
    assert read_agents(path, np.ones((2, 3), bool)).lengths.tolist() == [2.41]
    path.write_text("version 1\n0 m 2 2 1 0 0 0 1\n")
    with pytest.raises(BadInput, match="in a wall; are x and y swapped"):
        read_agents(path, np.array([[True, False], [True, True]]))


def test_their_solution_plays_unchanged_and_ours_reaches_the_goals(call, tmp_path):
    def played(*flags):
        done = call(STEPS, "run", "m", "--scen", "s", "--headless", "--out", "out", *flags)
        assert done.returncode == 0, done.stderr
        command("export", "out", "out.csv", "--fps", 4, cwd=tmp_path)
        return np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)[:, 3:5]

    theirs = played("--solution", "theirs").reshape(4, -1, 2).transpose(1, 0, 2)
    assert np.array_equal(theirs, read_solution(tmp_path / "theirs"))
    assert played("-n", 2).reshape(2, -1, 2)[:, -1].tolist() == [[2, 0], [2, 1]]
