"""The unfinished sentence of gestures by which a behaviour is being taught, as a document."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

from sketchpath.protocol._people import WINDOW, seat_of
from sketchpath.protocol.behaviours import (
    NAVIGATING_ANIMATIONS,
    Animation,
    Percept,
    Stage,
    Steering,
)
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.state import State
from sketchpath.protocol.values import (
    MANY_STROKE_MODES,
    TICKS_PER_SECOND,
    AgentId,
    Count,
    Document,
    Point,
    Real,
    Tool,
    Wire,
)
from sketchpath.services.common.motion.shown import shown_positions

DOCUMENT, OWNER = "sentence", "behaviour"
FIRST_HINT = "Double-tap a character to teach it, or circle several that are to interact"
LOOSE_SECONDS = 4.0  # a stroke waits this long for the rest of its sign

Line = Annotated[list[Point], Meta(min_length=1)]


class Thing(Wire, frozen=True):
    """A character or a prop."""

    id: Count
    type: str  # as a percept names it
    is_prop: bool = False

    @property
    def noun(self) -> str:
        return " ".join(self.type.split()) or "agent"


class Clause(Wire, frozen=True):
    """What one subject has been taught so far."""

    subject: Thing
    target: Thing | None = None
    aimed_at: Thing | None = None  # the target as it was for the latest action
    ground: list[Percept] = []
    stages: list[Stage] = []


class Way(Wire, frozen=True):
    """An arrow or a wander sign that waits for its animation."""

    steering: Steering
    line: Line  # in cells, in the direction of travel


class Tap(Wire, frozen=True):
    """The latest gesture, which may prove to be half of a double tap."""

    thing: Thing
    at: Point  # in pixels


class Loose(Wire, frozen=True):
    """The latest strokes, which the next may make into a sign of several."""

    screen: list[Line]
    ground: list[Line]
    tick: Real
    icon: str | None = None  # the listed icon that they were drawn on

    def is_fresh(self, tick: float) -> bool:
        return tick - self.tick <= LOOSE_SECONDS * TICKS_PER_SECOND


class Sentence(Wire, frozen=True):
    """A scene starts with the empty one, which is not stored."""

    readings: list[tuple[str, str]] = []  # each grammar that still fits, and the place in it
    hint: str = FIRST_HINT
    awaits_icon: bool = False
    may_destroy: bool = False  # its latest action has a target, which it leaves whole
    group: list[AgentId] = []
    clauses: list[Clause] = []  # the last is the present subject's
    editing: str | None = None  # a behaviour's name
    way: Way | None = None
    shown: dict[AgentId, Animation] = {}  # how the characters have answered
    ink: list[Line] = []  # in cells
    tap: Tap | None = None
    loose: Loose | None = None
    earlier: "Sentence | None" = None  # without the tap or the loose strokes, if they were read
    format: Literal[1] = 1

    @property
    def is_begun(self) -> bool:
        return bool(self.readings or self.tap)

    @property
    def held(self) -> list[int]:
        """The agents whose behaviours rest until the sentence is over."""
        things = [thing for each in self.clauses for thing in (each.subject, each.target)]
        things += [self.tap.thing] if self.tap else []
        return sorted({*self.group, *(each.id for each in things if each and not each.is_prop)})


class RoleMark(NamedTuple):
    role: str
    x: float
    y: float
    size: int
    noun: str
    agent: int | None = None  # none for a prop


def key_of(person: int) -> str:
    """Of the document that holds this person's sentence."""
    return DOCUMENT if seat_of(person) == WINDOW else f"{DOCUMENT}.{person}"


def sentence_in(documents: Mapping[str, Document], person: int = WINDOW) -> Sentence:
    """The empty sentence if there is none, or it is damaged or of a later format."""
    document = documents.get(key_of(person))
    return _decoded(document.body if document else b"{}")


def sentences_in(documents: Mapping[str, Document]) -> dict[int, Sentence]:
    """Everyone's, by person."""
    parts = (key.partition(".") for key in documents if key.startswith(DOCUMENT))
    numbers = (number or str(WINDOW) for name, _, number in parts if name == DOCUMENT)
    return {int(n): sentence_in(documents, int(n)) for n in numbers if n.isdecimal()}


def held_in(documents: Mapping[str, Document]) -> list[int]:
    """The agents whose behaviours rest until someone's sentence is over."""
    return sorted({agent for each in sentences_in(documents).values() for agent in each.held})


def hint_in(state: State, person: int = WINDOW) -> str:
    sentence = sentence_in(state.documents, person)
    if not len(state.ids):
        return "There is nobody to teach: add an agent first"
    roles = [thing for each in sentence.clauses[-1:] for thing in (each.subject, each.target)]
    if sentence.tap and sentence.tap.thing not in roles:
        return f"Tap the {sentence.tap.thing.noun} again to teach it"
    return sentence.hint


def takes_more(tool: Tool, state: State | None) -> bool:
    """Whether strokes with this tool add up to one drawing, which a pause ends."""
    is_plain = tool.mode == "behaviour" and not (
        tool.animation or tool.icon or tool.cancel or tool.destroy
    )
    is_icon = (
        is_plain and state is not None and sentence_in(state.documents, tool.person).awaits_icon
    )
    return is_icon or tool.mode in MANY_STROKE_MODES


def shown_animations(state: State, tick: float = 0.0) -> dict[int, Animation]:
    """Each held agent's animation. Only in a group does a gait go on once the way is walked."""
    shown: dict[int, Animation] = {}
    for sentence in sentences_in(state.documents).values():
        shown |= _shown_in(sentence, state, tick)
    return shown


def _shown_in(sentence: Sentence, state: State, tick: float) -> dict[int, Animation]:
    shown: dict[int, Animation] = {}
    for slot in state.slots(sentence.held).tolist():
        agent = int(state.ids[slot])
        animation = sentence.shown.get(agent, "stand")
        is_walked = agent not in sentence.group and state.plans.of(slot)[-1, ARRIVE] <= tick
        shown[agent] = "stand" if is_walked and animation in NAVIGATING_ANIMATIONS else animation
    return shown


def ink_of(state: State, tick: float, person: int = WINDOW) -> list[Line]:
    """The signs of the sentence, and a stroke that waits for the rest of its sign."""
    sentence = sentence_in(state.documents, person)
    loose = sentence.loose
    waits = loose and loose.icon is None and loose.is_fresh(tick) and not sentence.earlier
    return [*sentence.ink, *(loose.ground if loose and waits else [])]


def marks_of(state: State, tick: float, person: int = WINDOW) -> list[RoleMark]:
    """Those who have a role in the sentence."""
    if not (sentence := sentence_in(state.documents, person)).is_begun:
        return []
    roles: list[tuple[str, Thing | None]] = [("group", Thing(id, "")) for id in sentence.group]
    for clause in sentence.clauses[-1:]:
        roles += [("subject", clause.subject), ("target", clause.target)]
    roles += [("tapped", sentence.tap.thing)] if sentence.tap else []
    marks, positions = [], shown_positions(state, tick)
    for role, thing in roles:
        if thing and thing.is_prop and thing.id in state.props:
            marks.append(RoleMark(role, *state.props[thing.id].at, 1, thing.noun))
        elif thing and not thing.is_prop:
            for slot in state.slots([thing.id]).tolist():
                x, y, _ = positions[slot].tolist()
                marks.append(RoleMark(role, x, y, int(state.sizes[slot]), thing.noun, thing.id))
    return marks


@lru_cache(maxsize=32)
def _decoded(body: bytes) -> Sentence:
    try:
        return msgspec.json.decode(body, type=Sentence)
    except msgspec.DecodeError:
        return Sentence()
