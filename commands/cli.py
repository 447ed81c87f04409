"""The command line: the table of sub-commands, and how failures become exit statuses."""

import io
import logging
import sys
import threading

import typer

from sketchpath.commands import behaviour, log, template
from sketchpath.commands import map as map_commands
from sketchpath.commands.check import check
from sketchpath.commands.demo import demo
from sketchpath.commands.doctor import doctor
from sketchpath.commands.export import export
from sketchpath.commands.planner import planner
from sketchpath.commands.recognize import recognize
from sketchpath.commands.replay import replay
from sketchpath.commands.route import route
from sketchpath.commands.run import run
from sketchpath.commands.schema import schema
from sketchpath.commands.serve import serve
from sketchpath.commands.solve import solve
from sketchpath.commands.status import status
from sketchpath.protocol._windows import IS_WINDOWS
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.services.common.jit.compiling import HAS_BEGUN
from sketchpath.services.supervisor.children import ProcessTable, say

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    help="Draw on 3D terrain, and crowds go the way that was drawn. With no command: the demo.",
)
app.command()(run)
app.command()(serve)
app.command()(planner)
app.command()(status)
app.command()(replay)
app.add_typer(log.app, name="log")
app.command()(solve)
app.command()(route)
app.command()(recognize)
app.add_typer(template.app, name="template")
app.add_typer(behaviour.app, name="behaviour")
app.command()(check)
app.command()(export)
app.add_typer(map_commands.app, name="map")
app.command()(schema)
app.command()(doctor)


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        demo(context.obj)


def _say_when_compiling() -> None:
    HAS_BEGUN.wait()
    if sys.stderr.isatty():  # scripts expect one message at most
        say("compiling; only a first start does")


def _print_any_name() -> None:
    """Windows gives a pipe or a file a code page that lacks most letters, and spoils JSON."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            errors = (
                "backslashreplace" if stream.errors == "strict" or IS_WINDOWS else stream.errors
            )
            stream.reconfigure(encoding="utf-8" if IS_WINDOWS else None, errors=errors)


def main(arguments: list[str], processes: ProcessTable) -> None:
    _print_any_name()
    (to_stderr := logging.StreamHandler()).setFormatter(
        logging.Formatter("sketchpath: %(message)s")
    )
    logging.getLogger("sketchpath").addHandler(to_stderr)
    threading.Thread(target=_say_when_compiling, daemon=True).start()
    try:
        app(arguments, prog_name="sketchpath", obj=processes)
    except (BadInput, JobFailed) as error:
        print(f"sketchpath: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, JobFailed) else 2)
    finally:
        logging.getLogger("sketchpath").removeHandler(to_stderr)
