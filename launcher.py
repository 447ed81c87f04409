"""Sketchpath's entry point, and the table of the processes that it supervises."""

import importlib.util
import sys
from pathlib import Path

HERE = Path(__file__).resolve()


def register_package() -> None:
    """Make this folder the package `sketchpath`, whatever the folder is called."""
    if "sketchpath" not in sys.modules:
        spec = importlib.util.spec_from_file_location("sketchpath", HERE.with_name("__init__.py"))
        assert spec is not None
        assert spec.loader is not None
        sys.modules["sketchpath"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sketchpath"])


def main() -> None:
    register_package()
    from sketchpath.services.supervisor.children import Process, ProcessTable, be_child

    table = ProcessTable(
        HERE,
        (
            # Some systems hold a window's loop for as long as the window is dragged.
            Process("viewer", "services.viewer.service", lambda run: run.window, silent_seconds=10),
            Process("simulation", "services.simulation.service"),
            Process("planner", "services.planner.service", busy_seconds=180),
            Process("sketch", "services.sketch.service"),
            Process("input", "services.input.service"),
            Process("formation", "services.formation.service", on_demand=True),
            Process("behaviour", "services.behaviour.service", on_demand=True, busy_seconds=180),
            Process("avatar", "services.avatar.service", on_demand=True, busy_seconds=180),
            Process("director", "engine.director", on_demand=True, busy_seconds=180),
            Process("recorder", "services.recorder.service", lambda run: run.record, tidies=True),
            Process("player", "services.player.service", lambda run: run.replay),
        ),
    )
    match sys.argv[1:]:
        case ["service", role]:
            be_child(table, role)
        case arguments:
            from sketchpath.commands.cli import main as run_command

            run_command(arguments, table)


if __name__ == "__main__":
    main()
