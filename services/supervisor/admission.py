"""What the holder of a join file may send. Everything else is counted and dropped.

The services trust what reaches them on the journal, so a guest cannot publish there, nor under a
service's name. Each connection has an allowance of time, of which a message costs one over its
topic's rate. So a flood uses up its own sender's allowance, and nobody else's.
"""

import re
from collections import Counter
from collections.abc import Sequence

from sketchpath.protocol.codec import BadMessage, WrongVersion, decode
from sketchpath.protocol.commands import Pace, Revise
from sketchpath.protocol.limits import MAX_GUEST_FRAME_BYTES
from sketchpath.protocol.messages import REPLAY, SCRIPT, Health, Message, Submit
from sketchpath.protocol.topics import BY_MESSAGE

BURST_SECONDS = 1.0
BYTES_A_SECOND = MAX_GUEST_FRAME_BYTES
CHEAPEST_SECONDS = 1 / 5000  # of a step of the external clock, or of frames that are no message
INSIDERS = re.compile(rf"{SCRIPT}|{REPLAY}|simulation|launcher|\w+\.\d{{1,6}}")
GUEST_ROLES = ("planner", "recorder")

MALFORMED, WRONG_VERSION, OVERSIZE, FORBIDDEN, FLOOD = CAUSES = (
    "malformed",
    "wrong version",
    "oversize",
    "forbidden",
    "flood",
)


class Admission:
    def __init__(self) -> None:
        self.dropped = Counter(dict.fromkeys(CAUSES, 0))
        self._spent_until: dict[int, float] = {}  # by descriptor, which the system uses again

    def refusal(self, connection: int, frames: Sequence[bytes], now: float) -> str:
        """The cause for which the frames are dropped, or nothing."""
        spent = max(self._spent_until.get(connection, now), now)
        cause, cost = (FLOOD, 0.0) if spent - now > BURST_SECONDS else _judge(frames)
        self._spent_until[connection] = spent + cost
        if cause:
            self.dropped[cause] += 1
        return cause


def _judge(frames: Sequence[bytes]) -> tuple[str, float]:
    size = sum(map(len, frames))
    if size > MAX_GUEST_FRAME_BYTES:
        return OVERSIZE, CHEAPEST_SECONDS
    cost = max(size / BYTES_A_SECOND, CHEAPEST_SECONDS)
    try:
        message = decode(frames)
    except BadMessage as error:
        return WRONG_VERSION if isinstance(error, WrongVersion) else MALFORMED, cost
    if not _is_allowed(message):
        return FORBIDDEN, cost
    if isinstance(message, Submit) and isinstance(message.command, Pace):
        return "", cost
    return "", max(cost, 1 / BY_MESSAGE[type(message)].guest_rate)


def _is_allowed(message: Message) -> bool:
    if isinstance(message, Health) and not (message.remote and message.role in GUEST_ROLES):
        return False
    if isinstance(message, Submit) and isinstance(message.command, Revise):
        return False  # it holds a whole state, which the simulation takes on trust
    is_insider = INSIDERS.fullmatch(getattr(message, "sender", ""))
    return BY_MESSAGE[type(message)].guest_rate > 0 and not is_insider
