"""`run --headless --screenshot`, with no screen."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sketchpath.services.common.art import palette

LAUNCHER = Path(__file__).parents[2] / "launcher.py"


def shoot(path, **variables):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    environment = {key: value for key, value in os.environ.items() if key not in hidden} | variables
    command = [sys.executable, LAUNCHER, "run", "tour", "--headless", "--until", "1"]
    return subprocess.run(
        [*command, "--screenshot", path], env=environment, capture_output=True, text=True
    )


@pytest.mark.slow
def test_it_shows_the_agents_and_their_route(tmp_path):
    done = shoot(tmp_path / "view.png")
    if "OpenGL 3.3 is not available" in done.stderr and not os.environ.get("CI"):
        pytest.skip(done.stderr)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    picture = np.asarray(Image.open(tmp_path / "view.png")).astype(int)
    for colour in (palette.KINDS[0], palette.SELECTED):
        assert (np.abs(picture - colour).max(axis=2) < 40).sum() > 1000


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Mesa, to take OpenGL away")
def test_with_no_opengl_it_fails_with_the_remedy(tmp_path):
    done = shoot(tmp_path / "view.png", MESA_GL_VERSION_OVERRIDE="2.1")
    assert done.returncode == 1
    assert "graphics driver" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "view.png").exists()
