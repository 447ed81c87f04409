"""Commands that start no service, run in the test's own process: a second sooner each."""

import io
from contextlib import chdir, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess

import pytest

from sketchpath.commands.cli import main


def command(*arguments, cwd="."):
    """Gives what `processes.sketchpath` gives. An error that nothing catches fails the test."""
    words, out, err = list(map(str, arguments)), io.StringIO(), io.StringIO()
    with chdir(cwd), redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as end:
        main(words, None)
    return CompletedProcess(words, end.value.code or 0, out.getvalue(), err.getvalue())
