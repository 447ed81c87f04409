"""Sketchpath's entry point, and the table of the processes that it supervises."""

import sys
from pathlib import Path

HERE = Path(__file__).resolve()


def main() -> None:
    # First on the path, so that a user's own `protocol` or `services` cannot stand in for ours.
    sys.path.insert(0, str(HERE.parent))
    from services.supervisor.children import Process, ProcessTable, be_child

    table = ProcessTable(
        HERE,
        (
            Process("viewer", "services.viewer.service", needs_window=True),
            Process("simulation", "services.simulation.service"),
            Process("planner", "services.planner.service"),
            Process("sketch", "services.sketch.service"),
            Process("input", "services.input.service"),
        ),
    )
    match sys.argv[1:]:
        case ["service", role]:
            be_child(table, role)
        case arguments:
            from commands.cli import main as run_command

            run_command(arguments, table)


if __name__ == "__main__":
    main()
