import pytest

from sketchpath.commands.cli import main
from sketchpath.exports.trajectories import write_run
from tests.support.rig import block_of, play

ROOMS = ["." * 12 + ("." if y in (5, 6, 7) else "@") + "." * 13 for y in range(13)]


@pytest.fixture(scope="session")
def busy_run(tmp_path_factory):
    """A crowd and a cart pass a door and a fence. Agent 3 dies, and 50 comes late."""
    agents = [*block_of(1, 1, 4, 20), {"id": 40, "at": [2, 9], "kind": "cart"}]
    script = [
        {"t": 0, "stroke": [[17, 4], [17, 8]], "mode": "fence"},
        {"t": 0, "order": {"agents": "all", "goal": [22, 6]}},
        {"t": 1, "remove": [3]},
        {"t": 2.025, "spawn": [{"id": 50, "at": [0, 12]}]},
    ]
    outcome = play(ROOMS, agents, script, kinds={"cart": {"size": 2, "speed": 2}})
    write_run(outcome.history, folder := tmp_path_factory.mktemp("run"))
    return folder, outcome


@pytest.fixture
def export(busy_run, tmp_path):
    """`export(name, *flags)`: the command, in this process. Returns the file."""

    def call(name, *flags, source=busy_run[0], status=0):
        with pytest.raises(SystemExit) as end:
            main(["export", str(source), str(tmp_path / name), *map(str, flags)], None)
        assert end.value.code == status
        return tmp_path / name

    return call
