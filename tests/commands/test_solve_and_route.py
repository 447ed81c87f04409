import json
import os

import numpy as np
import pytest

from sketchpath.commands.cli import main
from sketchpath.services.planner.mapf.validator import checked_cost
from sketchpath.services.planner.mapf.visualizer import parse_steps

BAY = ["@@.@@", "....."]
HEAD_ON = [(0, 1, 4, 1), (4, 1, 0, 1)]


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """Runs a command on a map and a scenario; gives the status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run_command(command, rows, trips, *options):
        width, height = len(rows[0]), len(rows)
        header = ["type octile", f"height {height}", f"width {width}", "map"]
        (tmp_path / "a.map").write_text("\n".join(header + rows))
        lines = ["\t".join(map(str, [0, "a.map", width, height, *trip, 0])) for trip in trips]
        (tmp_path / "a.scen").write_text("\n".join(["version 1", *lines]))
        with pytest.raises(SystemExit) as ending:
            main([command, "a.map", "a.scen", *options], None)
        return ending.value.code, *capsys.readouterr()

    return run_command


def test_solve_prints_its_figures_and_writes_the_paths(run, tmp_path):
    status, out, _ = run("solve", BAY, HEAD_ON, "-n", "2", "--out", "paths.txt", "--json")
    figures, text = json.loads(out), (tmp_path / "paths.txt").read_text()
    assert (status, figures["solved"], figures["lower_bound"]) == (0, True, 8)
    assert text.startswith("0:(0,1),(4,1),\n1:")
    free, ends = np.array([list(row) for row in BAY]) == ".", [(0, 1), (4, 1)]
    assert checked_cost(free, ends, ends[::-1], parse_steps(text)) == figures["sum_of_costs"]
    assert len(text.splitlines()) == figures["makespan"] + 1


def test_solve_takes_the_first_rows_and_stops_improving_at_the_lower_bound(run):
    status, out, _ = run("solve", BAY, HEAD_ON, "-n", "1", "--improve", "1000")
    assert status == 0 and "sum of costs 4 (lower bound 4)" in out


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_solve_writes_into_a_pipe_and_leaves_it_in_place(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert run("solve", BAY, HEAD_ON, "--out", "pipe")[0] == 0
        assert reader.read().startswith("0:(0,1),(4,1),\n") and (tmp_path / "pipe").is_fifo()


def test_an_unsolvable_instance_exits_1_with_the_reason_and_writes_nothing(run, tmp_path):
    status, out, err = run("solve", ["@@@@@", "....."], HEAD_ON, "--out", "paths.txt", "--json")
    assert (status, json.loads(out)["solved"]) == (1, False)
    assert "a.scen: no solution: the agents cannot get past each other" in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.map", "a.scen"]


@pytest.mark.parametrize(
    ("command", "options", "complaint"),
    [
        ("solve", ["-n", "3"], "a.scen: has 2 rows"),
        ("solve", ["--method", "luck"], "auto, cooperative, jam"),
        ("solve", ["--time-limit", "0"], "--time-limit"),
        ("solve", ["--time-limit", "nan"], "--time-limit"),
        ("solve", ["--improve", "-1"], "--improve"),
        ("solve", ["--out", "a.scen"], "would overwrite an input"),
        ("solve", ["--out", "a.map/paths.txt"], "cannot be written"),
        ("solve", ["--out", "."], "cannot be written"),
        ("route", ["--method", "luck"], "jps, astar"),
    ],
)
def test_bad_usage_exits_2_with_one_message(run, command, options, complaint):
    status, out, err = run(command, BAY, HEAD_ON, "--json", *options)
    assert (status, out, err.count("\n")) == (2, "", 1) and complaint in err


def test_route_gives_a_length_or_null_for_every_row(run):
    trips = [(0, 0, 1, 1), (0, 0, 0, 0), (0, 0, 3, 0), (0, 0, 2, 0)]
    status, out, _ = run("route", ["..@.", "...@"], trips, "--json")
    assert (status, json.loads(out)["lengths"]) == (0, [1.41421356, 0, None, None])
    assert run("route", ["..@.", "...@"], trips)[1].split()[1:3] == ["0.00000000", "unreachable"]


def test_route_takes_a_scenario_without_rows(run):
    assert json.loads(run("route", BAY, [], "--json")[1])["lengths"] == []
