import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import entry
from sketchpath.services.planner.mapf import holds


@entry
def run_heap(store, operations, popped):
    count = 0
    for key in operations:
        if key >= 0:
            heap.push(store, key)
        elif not heap.is_empty(store):
            popped[count] = heap.pop(store)
            count += 1
    return count


@entry
def hold(table, cell, since, until, owner):
    return holds.hold(table, cell, since, until, owner)


@entry
def release(table, cell, since, until, owner):
    holds.release(table, cell, since, until, owner)


@given(st.lists(st.integers(-20, 40), max_size=200))
def test_the_heap_pops_what_a_sorted_list_would(operations):
    waiting, expected = [], []
    for key in operations:
        if key >= 0:
            waiting = sorted([*waiting, key])
        elif waiting:
            expected.append(waiting.pop(0))
    popped = np.zeros(len(operations), np.int64)
    count = run_heap(heap.new_heap(len(operations)), np.array(operations, np.int64), popped)
    assert popped[:count].tolist() == expected


def owners_by_tick(table, cell, ticks):
    owners = [-1] * ticks
    first, count, _ = table.blocks[cell]
    for since, until, owner in table.spans[first : first + count]:
        owners[since:until] = [owner] * (until - since)
    return owners


operation = st.tuples(
    st.booleans(), st.integers(0, 1), st.integers(0, 90), st.integers(1, 6), st.integers(0, 2)
)


@pytest.mark.slow
@given(st.lists(operation, min_size=30, max_size=150))
def test_the_table_agrees_with_an_owner_for_every_tick(operations):
    table = holds.new_holds(2, pool=8)
    plain = [[-1] * 100, [-1] * 100]
    for holding, cell, since, length, owner in operations:
        owners = plain[cell]
        if holding:
            while (answer := hold(table, cell, since, since + length, owner)) == holds.NO_ROOM:
                table = holds.repacked(table)
            free = set(owners[since : since + length]) <= {-1, owner}
            assert answer == (holds.HELD if free else holds.CONFLICT)
            if free:
                owners[since : since + length] = [owner] * length
        else:
            release(table, cell, since, holds.FOREVER, owner)
            owners[since:] = [-1 if other == owner else other for other in owners[since:]]
        assert owners_by_tick(table, cell, 100) == owners
