"""Errands: short moves for many agents at once. The planner adds each to the end of a plan."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Ints, pack_ints, unpack_ints
from .values import Wire

FULL_SPEED = 1000


class Errand(NamedTuple):
    """Towards the last cell by any way or, if `exact`, through just these neighbouring cells."""

    cells: Ints  # (x, y) of the footprint's top left
    speed: int  # in thousandths of its kind's
    exact: bool
    insist: bool = False  # those at rest on its cells make way


class Errands(Wire, frozen=True):
    """An errand may end short, and no event tells of its end."""

    # int32 (agent, number of cells, speed in thousandths, 1 if exact + 2 if it insists)
    heads: bytes = b""
    cells: bytes = b""  # int32 (x, y), one agent after another

    @classmethod
    def of(
        cls,
        errands: Iterable[tuple[int, ArrayLike, float]],
        exact: bool = False,
        insist: bool = False,
    ) -> Self:
        """From (agent, cells, share of its kind's speed)."""
        return cls.packed(
            {
                agent: Errand(np.reshape(cells, (-1, 2)), round(share * FULL_SPEED), exact, insist)
                for agent, cells, share in errands
            }
        )

    @classmethod
    def towards(cls, agents: ArrayLike, goals: ArrayLike, shares: ArrayLike) -> Self:
        """One goal cell, and one share of its kind's speed, for each agent."""
        columns = np.broadcast_arrays(agents, 1, np.rint(np.multiply(shares, FULL_SPEED)), 0)
        return cls(pack_ints(np.column_stack(columns)), pack_ints(goals))

    @classmethod
    def packed(cls, errands: Mapping[int, Errand]) -> Self:
        heads = [
            (agent, len(e.cells), e.speed, e.exact + 2 * e.insist) for agent, e in errands.items()
        ]
        return cls(pack_ints(heads), b"".join(pack_ints(e.cells) for e in errands.values()))

    def __add__(self, other: "Errands") -> "Errands":
        return Errands(self.heads + other.heads, self.cells + other.cells)

    def __bool__(self) -> bool:
        return bool(self.heads)

    def unpacked(self) -> dict[int, Errand]:
        """By agent. Raises ValueError if the counts do not match the cells."""
        heads, cells = unpack_ints(self.heads, 4), unpack_ints(self.cells, 2)
        if (heads[:, 1] < 0).any() or heads[:, 1].sum() != len(cells):
            raise ValueError("the errands' counts do not match their cells")
        rows = zip(heads.tolist(), np.cumsum(heads[:, 1]).tolist(), strict=True)
        return {
            agent: Errand(cells[end - count : end], speed, bool(manner & 1), bool(manner & 2))
            for (agent, count, speed, manner), end in rows
        }
