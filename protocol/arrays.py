"""Names for the array types, and arrays as the raw little-endian bytes that messages carry."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Singles: TypeAlias = NDArray[np.float32]
Floats: TypeAlias = NDArray[np.float64]


def pack_ints(values: ArrayLike) -> bytes:
    return np.asarray(values, dtype="<i4").tobytes()


def unpack_ints(data: bytes, columns: int = 0) -> Ints:
    """A writable copy: flat, or in rows of `columns`. Raises ValueError if the size is off."""
    flat = np.frombuffer(data, dtype="<i4").astype(np.int32)
    return flat.reshape(-1, columns) if columns else flat


def pack_floats(values: ArrayLike) -> bytes:
    return np.asarray(values, dtype="<f4").tobytes()


def unpack_floats(data: bytes, columns: int) -> Floats:
    """Rows of `columns`. Raises ValueError if the size is off or a value is not finite."""
    singles = np.frombuffer(data, dtype="<f4")
    if not np.isfinite(singles).all():
        raise ValueError("a number is not finite")
    return singles.astype(np.float64).reshape(-1, columns)
