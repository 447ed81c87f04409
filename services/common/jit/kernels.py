"""How kernels are compiled and cached.

Kernels allocate nothing: the caller hands them every array. That lets numba leave out reference
counting, which otherwise costs more than the work in a small function.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from sketchpath.services.common.jit.cache import CheckedCache
from sketchpath.services.common.jit.compiling import HAS_BEGUN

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
    dispatcher = numba.njit(**OPTIONS)(function)
    dispatcher._cache = CheckedCache(function)
    return cast(F, dispatcher)
