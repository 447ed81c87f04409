"""The formation service: it answers drawings, and looks after every formation in its replica."""

import traceback
from contextlib import suppress
from pathlib import Path

from sketchpath.protocol.commands import Assign
from sketchpath.protocol.messages import Done, Drawing, Message, Submit, Turn
from sketchpath.protocol.replica import LISTENS, Replica
from sketchpath.protocol.state import State
from sketchpath.protocol.values import FORMATION_MODES, Document, Event
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.formation.document import OWNER, Formation, read
from sketchpath.services.formation.forming import CRAMPED, Forming
from sketchpath.services.formation.library import Library
from sketchpath.services.formation.upkeep import Upkeep, disband

IDLE_SECONDS = 0.1
UNREADABLE = "a formation cannot be read; its agents go on as a plain group"
MOST_REFUSALS = 3  # in a row, with nothing else happening; then it waits for a change


class Formations:
    listens: tuple[type[Message], ...] = (*LISTENS, Drawing, Turn)

    def __init__(self, name: str, templates: Path) -> None:
        self.replica, self._library = Replica(name, State), Library(templates)
        self._ground: Ground | None = None
        self._unfinished: dict[str, Drawing] = {}  # by source; only the latest is previewed
        self._answered: tuple[Drawing, Submit] | None = None
        self._read: dict[Document, Formation | None] = {}
        self._turn: Turn | None = None
        self._is_stale = True  # something has happened since the formations were last seen to
        self._refusals = 0

    @property
    def is_ready(self) -> bool:
        return self._ground is not None

    def patience_seconds(self, now: float) -> float:
        return IDLE_SECONDS

    def handle(self, message: Message, now: float) -> list[Message]:
        for entry in self.replica.handle(message, now):
            if entry.submit and entry.submit.sender == self.replica.name:
                self._refusals = self._refusals + 1 if entry.refusal else 0
                self._is_stale = self._refusals < MOST_REFUSALS
            elif not (entry.submit and entry.submit.is_proposal):
                self._is_stale = True
        state = self.replica.state
        if state and (self._ground is None or self._ground.state is not state):
            self._ground, self._is_stale = Ground(state), True
        if isinstance(message, Turn) and message.role == OWNER:
            self._turn = message
        if isinstance(message, Drawing) and message.tool.mode in FORMATION_MODES:
            self._unfinished.pop(message.source, None)
            if not message.whole:
                self._unfinished[message.source] = message
            elif self._ground and self.replica.in_step:  # or else it comes again
                return self._answer(self._ground, message, now)
        return []

    def poll(self, now: float) -> list[Message]:
        out: list[Message] = []
        if self._ground and self.replica.in_step and (clock := self.replica.clock):
            state, turn = self._ground.state, self._turn
            drawings, self._unfinished = self._unfinished.values(), {}
            for drawing in drawings:
                with suppress(Exception):  # half a drawing may be no figure at all
                    out += self._answer(self._ground, drawing, now)
            out += self.replica.poll(now)
            is_due = not clock.stepped or (turn and turn.sequence == state.sequence)
            if is_due and not self.replica.is_submitting:
                tick = turn.tick if clock.stepped and turn else self.replica.ticks(now)
                if not self._look_after(tick) and clock.stepped:
                    out, self._turn = [*out, Done(state.sequence, OWNER)], None
        return out + self.replica.poll(now)

    def _answer(self, ground: Ground, drawing: Drawing, now: float) -> list[Message]:
        if drawing.number <= ground.state.applied.get(drawing.sender, 0):
            return []
        tick = self.replica.ticks(now) if drawing.tick is None else drawing.tick
        forming = Forming(ground, self._library, drawing, tick)
        if not drawing.whole:
            return [forming.preview()]
        if self._answered is None or self._answered[0] != drawing:
            self._answered = drawing, forming.answer()
        return [self._answered[1]]

    def _look_after(self, tick: float) -> bool:
        """Submits the upkeep that is due, and says if there was any."""
        if not self._is_stale:
            return False
        if needed := self.upkeep(tick):
            self.replica.send(needed[0])
        self._is_stale = bool(needed)
        return bool(needed)

    def upkeep(self, tick: float) -> list[Submit]:
        """What the first formation that needs anything needs, if there is one."""
        ground = self._ground
        assert ground is not None
        ours = [each for each in ground.state.documents.values() if each.owner == OWNER]
        self._read = {each: self._read.get(each) or read(each) for each in ours}
        for document, formation in self._read.items():
            command, trouble = _upkeep(ground, document, formation, tick)
            if command:
                notices = [Event("notice", reason=trouble)] if trouble else []
                return [Submit(self.replica.name, 0, command, notices=notices)]
        return []


def _upkeep(
    ground: Ground, document: Document, formation: Formation | None, tick: float
) -> tuple[Assign | None, str]:
    """What a formation needs, and what the user should be told of it."""
    if formation:
        try:
            upkeep = Upkeep(ground, document, formation)
            return upkeep.command(tick), CRAMPED if upkeep.is_cramped else ""
        except Exception:  # a scene can hold any document, and a restart would only meet it again
            traceback.print_exc()
    return disband(ground.state, document), UNREADABLE
