"""`./run bench` runs the everyday benchmarks, `./run bench all` every one, `./run bench NAME` one.

Arguments after a name go to that benchmark.
"""

import platform
import subprocess
import sys
from pathlib import Path

import psutil

FOLDER = Path(__file__).parent
EVERYDAY = ("latency", "frames", "sketch")


def main(arguments: list[str]) -> int:
    sources = sorted(FOLDER.glob("[a-z]*.py"))
    known = [path.stem for path in sources if '__name__ == "__main__"' in path.read_text("utf-8")]
    names = known if arguments[:1] == ["all"] else arguments[:1] or list(EVERYDAY)
    if not set(names) <= set(known):
        print(f"{__doc__}\nThere are: {', '.join(known)}", file=sys.stderr)
        return 2
    machine = f"{platform.system()} {platform.machine()}, {psutil.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}", flush=True)
    commands = [
        [sys.executable, "-m", f"sketchpath.bench.{name}", *arguments[1:]] for name in names
    ]
    statuses = [subprocess.run(one, cwd=FOLDER.parent, check=False).returncode for one in commands]
    for name, status in zip(names, statuses, strict=True):
        if status < 0:
            print(f"{name} was ended by signal {-status}", file=sys.stderr)
    return max(map(abs, statuses))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
