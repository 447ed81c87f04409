"""What only a client of real processes meets. tests/engine/test_calls.py has its calls."""

import math
import subprocess
import sys

import pytest

from sketchpath.protocol import JobFailed, connect
from tests.support.processes import PATIENCE_SECONDS, ROOT
from tests.support.stacks import small_stack

pytestmark = pytest.mark.slow
EXTERNAL = "--clock", "external"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with small_stack(tmp_path_factory.mktemp("client"), clock=EXTERNAL) as running:
        yield running


@pytest.fixture
def world(stack):
    """Agents 1 to 3 at the left of an empty field."""
    with connect(stack.join, PATIENCE_SECONDS) as client:
        client.remove(client.positions())
        client.spawn([(2, 2), (2, 4), (2, 6)], ids=[1, 2, 3])
        client.events()
        yield client


def test_a_step_is_taken_once_though_the_simulation_is_killed(stack, world):
    began = world.time
    world.order([1], goal=(30, 2))
    world.step(1)
    stack.process("simulation").kill()
    world.step(1)
    assert world.time == pytest.approx(began + 2)
    assert world.positions()[1][0] == pytest.approx(10, abs=0.1)


def example(name, *arguments, **options):
    command = [sys.executable, ROOT / "examples" / name, *map(str, arguments)]
    return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS, **options)


def test_the_game_loop_example_plays_to_its_end(stack, world):
    world.spawn([(3, 3), (3, 5), (4, 4), (35, 15)])
    said = example("game_loop.py", stack.join)
    assert all(word in said for word in ("rerouted", "removed", "arrived"))
    assert math.dist(world.positions()[1][:2], (35, 15)) < 3


def test_a_client_of_only_pyzmq_and_msgpack_gives_an_order_through_curve(tmp_path):
    with small_stack(tmp_path, "--listen", "127.0.0.1:0") as live, connect(live.join) as world:
        assert example("raw_client.py", live.join, 3, 5, 7) == "arrived 5 7\n"
        assert world.positions()[3] == (5, 7, 0)
        with pytest.raises(JobFailed, match="--clock external"):
            world.step(1)
        live.launcher.terminate()
        live.launcher.wait(PATIENCE_SECONDS)
        with pytest.raises(JobFailed, match="the run ended"):
            world.stop([1])
