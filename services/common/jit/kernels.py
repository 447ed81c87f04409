"""How kernels are compiled and cached.

Kernels allocate nothing: the caller hands them every array. That lets numba leave out reference
counting, which otherwise costs more than the work in a small function.

numba's cache does not notice an edit to a callee or a constant in another file, so each module's
cache folder is named after a hash of its own source and of all the source that it imports.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

from sketchpath.services.common.jit.compiling import HAS_BEGUN

F = TypeVar("F", bound=Callable[..., Any])

ROOT = Path(__file__).resolve().parents[3]
IMPORT = re.compile(
    r"^from sketchpath\.([\w.]*) import \(?([\w,\s]*?)(?:\)|(?<![,(])$)", re.MULTILINE
)
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        HAS_BEGUN.set()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileListener())


def kernel(function: F) -> F:
    """A function that other kernels call. Its code is cached as part of theirs."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **OPTIONS)(function))


def inlined(function: F) -> F:
    """A kernel of an inner loop. A real call passes every field of every array in its tuples."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)(function))


def entry(function: F) -> F:
    """A kernel that Python calls, always with the same types. It returns no array."""
    source = Path(function.__code__.co_filename).resolve()
    numba.config.CACHE_DIR = str(cache_folder() / _fingerprint(source))
    return cast(F, numba.njit(cache=True, **OPTIONS)(function))


def wanted_cache_folder() -> Path:
    return Path(os.environ.get("SKETCHPATH_CACHE") or platformdirs.user_cache_dir("sketchpath"))


@cache
def cache_folder() -> Path:
    """SKETCHPATH_CACHE or the user's cache folder; a temporary one if that cannot be written."""
    folder = wanted_cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="sketchpath-kernels-"))
    return folder / "kernels"


@cache
def _fingerprint(source: Path) -> str:
    seen, waiting = {source}, [source]
    while waiting:
        for path in _imports(waiting.pop()) - seen:
            seen.add(path)
            waiting.append(path)
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(seen))).hexdigest()[:16]


@cache
def _imports(source: Path) -> frozenset[Path]:
    candidates = set()
    for module, names in IMPORT.findall(source.read_text(encoding="utf-8")):
        base = ROOT.joinpath(*module.split("."))
        candidates.add(base.with_suffix(".py"))
        candidates.update(base / f"{name}.py" for name in re.findall(r"\w+", names))
    return frozenset(path for path in candidates if path.is_file())
