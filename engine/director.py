"""The `director` service: it makes a take of each shot that the window's time line asks for.

It runs the other services' cores inside itself, which is why it lives here and not among them.
It keeps nothing: the window repeats its request until it has the take.
"""

from pathlib import Path

from msgspec.structs import replace

from sketchpath.engine.takes import TakeMaker
from sketchpath.protocol.codec import pack, unpack
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.messages import Message, Retake, Taken
from sketchpath.protocol.scene import Step
from sketchpath.services.autosave.ledger import SaveLedger
from sketchpath.services.common.runtime.runfiles import read_journal, read_start
from sketchpath.services.common.runtime.serving import serve
from sketchpath.services.common.runtime.setup import Setup
from sketchpath.services.common.shots.take import FILE

IDLE_SECONDS = 0.1
VERSIONS_A_TAKE = 2**12


class Director:
    listens: tuple[type[Message], ...] = (Retake,)
    is_ready = True

    def __init__(self, folder: Path) -> None:
        self._folder, self._start = folder, read_start(folder)
        self._maker: TakeMaker | None = None
        self._answer: Taken | None = None  # to the latest request
        self._through = 0

    def patience_seconds(self, now: float) -> float:
        return 0.0 if self._maker else IDLE_SECONDS

    def handle(self, message: Message, now: float) -> list[Message]:
        if not isinstance(message, Retake):
            return []
        asked = message.sender, message.revision
        if self._answer is None or asked != (self._answer.receiver, self._answer.revision):
            self._answer, self._maker = Taken(*asked), self._begin(message)
        return [self._answer]

    def poll(self, now: float) -> list[Message]:
        if not (self._maker and self._answer):
            return []
        maker, path = self._maker, self._folder / FILE
        try:
            maker.go_on()
            self._answer = replace(self._answer, seconds=maker.seconds)
            if not maker.is_done:
                return []
            with write_atomically(path) as file:
                file.write(pack(maker.take(self._answer.revision, self._through)))
            self._answer = replace(self._answer, file=str(path))
        except (BadInput, JobFailed) as error:
            self._answer = replace(self._answer, failure=str(error))
        self._maker = None
        return [self._answer]

    def _begin(self, request: Retake) -> TakeMaker:
        if request.script is None:
            ledger = SaveLedger(self._start)
            for entry in read_journal(self._folder):
                ledger.enter(entry)
            script, self._through = ledger.script(), ledger.state.sequence
        else:
            script = unpack(request.script, list[Step], trusted=True)
        # Readers keep what they have worked out for a version of the ground, or for an order's id.
        ground_version = (request.revision + 1) * VERSIONS_A_TAKE % 2**30
        start = replace(
            self._start.snapshot, ground_version=ground_version, last_order=request.last_order
        )
        return TakeMaker(start, script, request.least_ticks)


def main(setup: Setup) -> None:
    serve(setup, lambda: Director(Path(setup.folder)))
