import numpy as np
import pytest

from sketchpath.maps.scenario import read_agents, read_scenario
from sketchpath.protocol.errors import BadInput

FREE = np.array([[True, True, True], [True, False, True]])
ROW = "0 a.map 3 2 0 0 2 1 3.5"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a.scen").write_bytes(text.encode())
        return tmp_path / "a.scen"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "version 1\n0\tmaps/a.map\t3\t2\t0\t0\t2\t1\t3.5\n",
        f"version 1.0\n{ROW}",
        f"\ufeffVersion 1\r\n\r\n# a remark\r\n  {ROW}  \r\n\r\n",
        "version 1\t\t\t\t\t\t\t\t\n0\tmy maps/a.map\t3\t2\t0\t0\t2\t1\t3,5\t\n\t\t\t\n",
        "version 1.0\n0 my máps/level 2.map 3 2 0 0 2 1 3.5",
        ROW,
    ],
)
def test_every_spelling_gives_the_same_row(saved, text):
    rows = read_scenario(saved(text), FREE)
    assert (rows.starts.tolist(), rows.goals.tolist()) == ([[0, 0]], [[2, 1]])
    assert rows.lengths.tolist() == [3.5]


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("0 a.map 2 3 1 0 2 0 1", "for a map of 2 x 3 cells, but this map is 3 x 2"),
        ("0 a.map 3 2 1 0 2 0", "has 8 fields, but needs 9"),
        ("0 level 2.map 3 2 1 0 2 0", "has 8 fields, but needs 9"),
        ("0 a.map 3 2 1.5 0 2 0 1", "the start x '1.5' is not a whole number"),
        ("0 a.map 3 2 1 0 2 0 far", "the length 'far' is not a number"),
        ("0 a.map 3 2 -1 0 2 0 1", r"the start \(-1, 0\) is off the 3 x 2 map"),
        ("0 a.map 3 2 1 0 2 2 1", r"the goal \(2, 2\) is off"),
        ("0 a.map 3 2 1 1 2 0 1", r"the start \(1, 1\) is in a wall"),
        ("0 a.map 3 2 1 0 1 1 1", r"the goal \(1, 1\) is in a wall"),
        ("0 a.map 3 2 0 0 2 0 1", r"the start \(0, 0\) is also the start on line 2"),
        ("0 a.map 3 2 1 0 2 1 1", r"the goal \(2, 1\) is also the goal on line 2"),
    ],
)
def test_a_bad_row_is_named_with_its_file_and_line(saved, row, complaint):
    with pytest.raises(BadInput, match=rf"a\.scen: line 3: .*{complaint}"):
        read_agents(saved(f"version 1\n{ROW}\n{row}\n"), FREE)


@pytest.mark.parametrize(
    ("text", "count", "complaint"),
    [("\n", None, "empty"), ("version 1", None, "no rows"), (ROW, 2, "has 1 rows, but 2 agents")],
)
def test_too_few_rows_are_refused(saved, text, count, complaint):
    with pytest.raises(BadInput, match=complaint):
        read_agents(saved(text), FREE, count)


def test_rows_beyond_the_count_may_clash(saved):
    assert read_agents(saved(f"version 1\n{ROW}\n{ROW}\n"), FREE, 1).lines == [2]
