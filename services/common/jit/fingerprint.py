"""A hash of a module's source and of all of Sketchpath's source that it imports."""

import hashlib
import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
# Parsing the modules would add a tenth of a second to each start. A test compares this with `ast`.
IMPORT = re.compile(
    r"^[ \t]*(?:from (sketchpath\b|\.+)([\w.]*) import (\([^)]*\)|.*)|import sketchpath([\w.]*))",
    re.MULTILINE,
)
COMMENT = re.compile(r"#.*")
NAME = re.compile(r"(\w+)(?:\s+as\s+\w+)?")


@cache
def fingerprint(source: Path) -> str:
    seen, waiting = {source}, [source]
    while waiting:
        for path in imports_of(waiting.pop()) - seen:
            seen.add(path)
            waiting.append(path)
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(seen))).hexdigest()[:16]


@cache
def imports_of(source: Path) -> frozenset[Path]:
    """The files in which the names that it imports are found."""
    found, text = set(), COMMENT.sub("", source.read_text(encoding="utf-8"))
    for start, module, names, whole in IMPORT.findall(text):
        top = source.parents[len(start) - 1] if start.startswith(".") else ROOT
        base = top.joinpath(*(module or whole).split("."))
        if base.is_dir():
            found |= {_file_of(base / name) or _file_of(base) for name in NAME.findall(names)}
        if not (names and base.is_dir()):
            found.add(_file_of(base))
    return frozenset(filter(None, found))


def _file_of(module: Path) -> Path | None:
    return next(filter(Path.is_file, (module / "__init__.py", module.with_suffix(".py"))), None)
