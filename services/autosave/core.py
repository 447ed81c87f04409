"""The keeper: it follows the journal, saves when asked, and keeps a draft of unsaved work."""

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path

from sketchpath.maps.scenes import load_scene
from sketchpath.protocol._overwriting import Output, check_outputs
from sketchpath.protocol.commands import Finish
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.messages import Clock, Entry, Message, Open, Reply, Save, Submit
from sketchpath.protocol.replica import RESEND_SECONDS
from sketchpath.services.autosave import unsaved
from sketchpath.services.autosave.ledger import SaveLedger
from sketchpath.services.autosave.offer import Question
from sketchpath.services.autosave.places import SceneFiles
from sketchpath.services.autosave.scenes import (
    SceneFormatter,
    format_scene,
    is_saved_shot,
    scene_as_played,
    scene_now,
)
from sketchpath.services.common.runtime.announcer import Announcer
from sketchpath.services.common.runtime.recent import note_recent
from sketchpath.services.common.runtime.runfiles import Start

NAME, OPENER = "keeper", "opener"
DRAFT_SECONDS = 0.5  # at least, between drafts while commands keep coming
RETRY_SECONDS = 5.0  # after a draft could not be written
REOPEN = f"sketchpath run {unsaved.LATEST}"


class Keeper:
    """With no `drafts` folder, nothing is read or written but what is asked for.

    With `asks`, earlier work is offered as a question for the window, and otherwise in a notice.
    """

    listens: tuple[type[Message], ...] = (Save, Open, Reply, Clock, Entry)

    def __init__(
        self,
        start: Start,
        places: SceneFiles,
        journal: Callable[[], Iterable[Entry]],
        report: Callable[[str], None],
        drafts: Path | None = None,
        asks: bool = False,
    ) -> None:
        self._ledger, self._places = SaveLedger(start), places
        self._journal, self._report = journal, report
        self._announcer, self._clock = Announcer(NAME), Clock(0, 0, 0, waiting_for=[NAME])
        self._files: tuple[Path | None, Path] | None = None
        self.opened: Open | None = None  # what this run ends for
        self._finish_sent = -RESEND_SECONDS
        self._saved_through = 0  # journal positions
        self._drafted_through, self._drafted_when = 0, -RETRY_SECONDS
        self._draft = unsaved.Draft(drafts, places.title) if drafts else None
        self._draft_failed, self._formatter = False, SceneFormatter()
        self._drafts, self._asks = drafts, asks
        self._question: Question | None = None

    @property
    def taken(self) -> Path | None:
        """The earlier work that this run ends for."""
        return self._question.taken if self._question else None

    def handle(self, message: Message) -> None:
        ledger = self._ledger
        if isinstance(message, Entry | Clock):
            if isinstance(message, Entry):
                ledger.enter(message)
            if message.sequence > ledger.state.sequence:
                self.catch_up()
        if isinstance(message, Clock):
            self._clock = message
            if message.sequence == ledger.state.sequence:
                ledger.tick = max(int(message.ticks), ledger.state.tick)
        elif isinstance(message, Save):
            try:
                self.catch_up()
                self._save_as(Path(message.path)) if message.path else self.save()
            except BadInput as error:
                self._say(f"Not saved: {error}")
        elif isinstance(message, Open):
            try:
                self._open(message)
            except BadInput as error:
                self._say(
                    f"Not opened: {str(error).replace(message.path, Path(message.path).name)}"
                )
        elif isinstance(message, Reply) and self._question:
            try:
                self._question.answer(message.take)
            except BadInput as error:
                self._say(f"Not opened: {error}")

    def poll(self, now: float) -> list[Message]:
        ledger, since = self._ledger, now - self._drafted_when
        if self._drafts and not self._clock.waiting_for:  # so a start that fails uses up no offer
            self._offer(self._drafts)
            self._drafts = None
            self._note_recent(self._places.source if self._places.is_users else None)
        fresh_work = ledger.worked_at > self._drafted_through and since >= DRAFT_SECONDS
        if fresh_work or (self._draft_failed and since >= RETRY_SECONDS):
            self._write_draft(now)
        asked = self._question.poll(now) if self._question else []
        if self.opened and now - self._finish_sent >= RESEND_SECONDS:
            self._finish_sent, asked = now, [Submit(OPENER, 1, Finish())]
        return asked + self._announcer.poll(ledger.state, self._clock, now)

    def catch_up(self) -> None:
        for entry in self._journal():
            self._ledger.enter(entry)

    def save(self, scene: bool = True, script: bool = True) -> None:
        """Raises BadInput, and then the draft stays."""
        files = self._files or self._places.choose(is_saved_shot)
        written = []
        for wanted, path, make in (
            (scene, files[0], scene_now),
            (script, files[1], scene_as_played),
        ):
            if wanted and path:
                with write_atomically(path) as file:
                    file.write(format_scene(make(self._ledger, self._places.blank_scene(path))))
                self._files = files
                written.append(path)
        self._saved_through = self._ledger.state.sequence
        if self._draft:
            self._draft.discard()
        self._report("saved " + " and ".join(map(str, written)))
        self._announcer.say(f"Saved as {_briefly(written[-1])}")
        self._note_recent(written[-1])

    def _save_as(self, path: Path) -> None:
        opened = None if self._places.source == self._places.map else self._places.source
        check_outputs([Output(path, "the shot", may_replace=opened)], self._ledger.start.inputs)
        self._files = self._places.scene if self._places.scene != path else None, path
        self.save()

    def _open(self, request: Open) -> None:
        """It is read first, so that a file which does not open ends nothing."""
        if not self._asks:
            raise BadInput("this run is being recorded, and a recording holds one scene")
        load_scene(request.path)
        self.opened = request

    def _note_recent(self, path: Path | None) -> None:
        if path and self._asks:
            note_recent(path)

    def close(self, now: float, aloud: bool = True) -> None:
        """Work that is unsaved at a proper end is kept just as after a crash."""
        if self._draft:
            self.catch_up()
            if self._write_draft(now) and aloud:
                self._report(f"your unsaved work is kept; open it with: {REOPEN}")
            self._draft.release()

    def _write_draft(self, now: float) -> bool:
        ledger = self._ledger
        if self._draft is None or ledger.worked_at <= self._saved_through:
            return False
        stale = ledger.state.sequence != self._drafted_through or self._draft_failed
        self._drafted_through = ledger.state.sequence
        self._drafted_when = now
        try:
            if stale:
                blank = self._places.blank_scene(self._draft.path)
                self._draft.write(self._formatter.format(scene_as_played(ledger, blank)))
            self._draft_failed = False
        except BadInput as error:
            if not self._draft_failed:
                self._say(f"Unsaved work would not survive a crash: {error}")
            self._draft_failed = True
        return not self._draft_failed

    def _offer(self, folder: Path) -> None:
        found = unsaved.take_offers(folder, self._report)
        offers = [path for path in found if path != self._places.source]
        for path in offers:
            when = datetime.fromtimestamp(path.stat().st_mtime)
            about = f"work on {unsaved.title_of(path)} from {when:%d %b, %H:%M}"
            self._report(f"unsaved {about} is kept in {path}")
            if path == offers[0] and self._asks:
                self._question = Question(path, about.encode(errors="replace").decode())
            elif path == offers[0]:
                self._say(f"Unsaved {about} can be opened with: {REOPEN}")

    def _say(self, text: str) -> None:
        self._report(text[0].lower() + text[1:])
        self._announcer.say(text)


def _briefly(path: Path) -> str:
    """The name first, since a long notice loses its end."""
    folder = path.absolute().parent
    return f"{path.name} in {folder}"
