"""Who makes way for whom: an agent does so for its own team, unless it holds its ground."""

import zlib

from sketchpath.protocol._codes import GUARDED
from sketchpath.protocol.arrays import Bools
from sketchpath.protocol.state import State


def checksum_of(event: str, reason: str) -> int:
    """For the column `told`."""
    return zlib.crc32(f"{event}: {reason}".encode()) >> 1


TOLD_GUARDED = checksum_of("stuck", GUARDED)


def yielding_to(state: State, team: int) -> Bools:
    """By slot."""
    found: Bools = (state.agents["team"] == team) & (state.agents["hold"] == 0)
    return found
