"""A binary min-heap of int64 keys. Slot 0 holds the count; callers pack what they need in a key."""

import numpy as np

from sketchpath.protocol.arrays import Longs
from sketchpath.services.common.jit.kernels import kernel


def new_heap(capacity: int) -> Longs:
    heap = np.empty(capacity + 2, np.int64)
    heap[0] = 0
    return heap


@kernel
def clear(heap: Longs) -> None:
    heap[0] = 0


@kernel
def is_empty(heap: Longs) -> bool:
    return bool(heap[0] == 0)


@kernel
def has_room(heap: Longs, keys: int) -> bool:
    return bool(heap[0] + keys + 2 <= len(heap))


@kernel
def push(heap: Longs, key: int) -> None:
    heap[0] += 1
    _sift_up(heap, heap[0], key)


@kernel
def pop(heap: Longs) -> int:
    """Remove and return the least key."""
    least: int = heap[1]
    count = heap[0] - 1
    heap[0] = count
    # Sinking the hole to a leaf and lifting the last key from there needs no unpredictable branch.
    hole = 1
    while 2 * hole <= count:
        child = 2 * hole
        child += heap[np.uint64(child + 1)] < heap[np.uint64(child)]
        heap[np.uint64(hole)] = heap[np.uint64(child)]
        hole = child
    if hole <= count:
        _sift_up(heap, hole, heap[count + 1])
    return least


@kernel
def _sift_up(heap: Longs, hole: int, key: int) -> None:
    while hole > 1 and heap[np.uint64(hole >> 1)] > key:
        heap[np.uint64(hole)] = heap[np.uint64(hole >> 1)]
        hole >>= 1
    heap[np.uint64(hole)] = key
