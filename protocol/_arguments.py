"""Arguments as callers give them (lists, tuples, numpy values), checked and made plain."""

from collections.abc import Iterator, Mapping, Set
from numbers import Real
from typing import Any, TypeVar

import msgspec
import numpy as np

from .arrays import Floats
from .errors import BadInput, JobFailed

T = TypeVar("T")


class CommandRefused(BadInput, JobFailed):
    """A command does not fit the scene. It is wrong input and a failed job, so both catch it."""


class NotInScene(CommandRefused):
    """An argument names a kind, cell or fence that the scene lacks."""


def typed(given: object, into: type[T], what: str) -> T:
    """A checked copy. A dict may stand for a struct, and an array for a list."""
    try:
        if type(given) in (int, float, bool):
            return msgspec.convert(given, into)
        plain = msgspec.to_builtins(given, builtin_types=(bytes,), enc_hook=_plain)
        return msgspec.convert(plain, into, builtin_types=(bytes,))
    except (msgspec.ValidationError, TypeError, ValueError, OverflowError) as error:
        raise BadInput(f"{what} is malformed: {error}") from None


def duration(given: object, what: str, most: float) -> float:
    if isinstance(given, np.ndarray) and not given.ndim:
        given = given.item()
    if not (isinstance(given, float | int | Real) and 0 <= (found := float(given)) <= most):
        raise BadInput(f"{what}: give seconds from 0 to {most:.0f}, not {given!r:.40}")
    return found


def numbers(given: object) -> Floats:
    """As an array, also from a set, `zip` or a generator. Raises TypeError or ValueError."""
    found = np.asarray(list(given) if isinstance(given, Iterator | Set) else given)
    if found.dtype.kind == "c":
        raise TypeError("complex numbers")
    return found.astype(np.float64, copy=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "__iter__") and not isinstance(value, str):
        return list(value)
    raise TypeError(f"a value of type {type(value).__name__} does not belong here")
