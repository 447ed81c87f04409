"""Who is at each page. A page keeps its number and a key, and claims them when it comes back."""

import math
from collections import Counter
from dataclasses import dataclass, field

from sketchpath.protocol.messages import Preview
from sketchpath.protocol.state import State
from sketchpath.services.common.documents.sentence import sentences_in
from sketchpath.services.common.people import FIRST_PAGE, PAGE_NAMES, name_of
from sketchpath.services.common.runtime.notices import Notices

MOST_REMEMBERED = 4096
HIGHEST_CLAIM = 10**6


@dataclass
class Visitor:
    """One connection of one page."""

    person: int
    notices: Notices
    is_replaced: bool = False  # by a later connection with its key
    wants_frame: bool = True
    is_drawing: bool = False
    pause_ends: float = -math.inf  # until then, a drawing may get another stroke
    preview: Preview | None = None
    has: dict[str, object] = field(default_factory=dict)  # the parts that it was sent
    framed: float = -math.inf  # when it last got a frame
    looked: float = -math.inf  # the time of the last moment that it was offered

    @property
    def source(self) -> str:
        return f"web.{self.person}"

    def drop_stale_preview(self, now: float) -> None:
        if not self.is_drawing and now >= self.pause_ends:
            self.preview = None


class Visitors:
    def __init__(self) -> None:
        self.present: dict[int, Visitor] = {}  # by person
        self.left: dict[int, float] = {}  # when, by person
        self._keys: dict[int, str] = {}

    def owns(self, claim: int, key: str) -> bool:
        """A new input process knows no keys, and takes each page's word."""
        is_page = bool(key) and FIRST_PAGE <= claim <= HIGHEST_CLAIM
        return is_page and self._keys.get(claim, key) == key

    def arrive(self, state: State, claim: int, key: str) -> Visitor:
        person = claim if self.owns(claim, key) else self._newcomer(state)
        if earlier := self.present.get(person):
            earlier.is_replaced = True
        self._keys[person] = key
        if len(self._keys) > MOST_REMEMBERED:
            del self._keys[next(each for each in self._keys if each not in self.present)]
        self.left.pop(person, None)
        self.present[person] = Visitor(person, Notices(person))
        return self.present[person]

    def leave(self, visitor: Visitor, now: float) -> None:
        if not visitor.is_replaced:
            del self.present[visitor.person]
            self.left[visitor.person] = now

    def _newcomer(self, state: State) -> int:
        """A number that has not been used, in the colour that fewest of those present have."""
        used = {*self._keys, *state.people, *sentences_in(state.documents)}
        first = max(FIRST_PAGE - 1, int(state.agents["selected"].max(initial=0)), *used) + 1
        worn = Counter(map(name_of, self.present))
        return min(range(first, first + len(PAGE_NAMES)), key=lambda each: worn[name_of(each)])
