"""Sketchpath's entry point."""

import sys
from pathlib import Path


def main() -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    from commands.cli import main as run_command

    run_command(sys.argv[1:], None)


if __name__ == "__main__":
    main()
