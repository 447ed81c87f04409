"""How kernels are compiled and cached.

Kernels allocate nothing: the caller hands them every array. That lets numba leave out reference
counting, which otherwise costs more than the work in a small function.

numba's cache does not notice an edit to a callee or a constant in another file, so each module's
cache folder is named after a hash of its own source and of all the source that it imports.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from sketchpath.services.common.jit.cache import CheckedCache, cache_folder
from sketchpath.services.common.jit.compiling import HAS_BEGUN
from sketchpath.services.common.jit.fingerprint import fingerprint

F = TypeVar("F", bound=Callable[..., Any])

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
    numba.config.CACHE_DIR = str(cache_folder() / fingerprint(source))
    dispatcher = numba.njit(**OPTIONS)(function)
    dispatcher._cache = CheckedCache(function)
    return cast(F, dispatcher)
