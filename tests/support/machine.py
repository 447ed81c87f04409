"""What a test needs of the machine: without it the test skips, or under CI fails."""

import os
import subprocess
import sys
from functools import cache

import pytest

from sketchpath.commands.doctor import GL_PROBE
from tests.support.processes import ROOT


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@cache
def _try_opengl():
    return subprocess.run([sys.executable, "-c", GL_PROBE, ROOT], capture_output=True, text=True)


def need_opengl():
    if _try_opengl().returncode:
        lacking(_try_opengl().stderr)
