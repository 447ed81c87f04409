"""`log verify` and `log rerun`: doing a recording's work again, and comparing."""

import json
from collections.abc import Hashable, Iterable
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Option

from sketchpath.commands.joined import AsJson
from sketchpath.commands.replay import RecordingFile, fail_if_damaged, tell_of_flaws
from sketchpath.exports.progress import tell
from sketchpath.protocol._rules import RULES
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.messages import SCRIPT, Drawing, Message, Pen, Stroke, Submit
from sketchpath.protocol.values import TICKS_PER_SECOND

if TYPE_CHECKING:
    from sketchpath.protocol.recording import RecordedRun
    from sketchpath.services.common.runtime.rerun import Rerun

SHOWN_CHARACTERS = 400


class Service(StrEnum):
    INPUT = "input"
    SKETCH = "sketch"
    SIMULATION = "simulation"
    PLANNER = "planner"
    FORMATION = "formation"
    BEHAVIOUR = "behaviour"
    AVATAR = "avatar"


def verify(file: RecordingFile, as_json: AsJson = False) -> None:
    """Simulate the recorded commands again, and compare every entry and the states' hashes."""
    from sketchpath.protocol._mcap import Damaged
    from sketchpath.protocol.recording import read_run
    from sketchpath.services.simulation.verification import first_difference

    try:
        run = read_run(file)
    except Damaged as error:
        if as_json:
            print(
                json.dumps({"verified": False, "entries": 0, "damaged": True, "reason": str(error)})
            )
        raise
    tell_of_flaws(file, run)
    rules = run.stretches[0].opening.rules
    compared = run.stretches if rules == RULES else []
    found = next(filter(None, map(first_difference, compared)), None)
    entries = sum(len(stretch.entries) for stretch in run.stretches)
    lost = sum(gap.lost_entries for gap in run.gaps)
    if as_json:
        verdict = {
            "verified": bool(compared) and not (found or lost or run.damaged_at),
            "entries": entries,
            "lost_entries": lost,
            "damaged": bool(run.damaged_at),
            "rules": rules,
            "earlier_rules": rules < RULES,
        }
        print(json.dumps(verdict | {"difference": found and asdict(found)}))
    if run.damaged_at and compared and not found:
        tell(f"the {entries} entries that can be read come out the same")
    if not found:
        _check_comparable(file, run)
    if found:
        when = f"tick {found.tick} ({found.tick / TICKS_PER_SECOND:g} s), entry {found.sequence}"
        raise JobFailed(f"{file}: the first difference is at {when}: {found.what}")
    if lost:
        raise JobFailed(f"{file}: {entries} entries agree, but {lost} are missing")
    if not as_json:
        print(f"{file}: all {entries} entries come out the same")


def _check_comparable(file: Path, run: "RecordedRun") -> None:
    fail_if_damaged(file, run.damaged_at)
    if (rules := run.stretches[0].opening.rules) != RULES:
        raise JobFailed(
            f"{file}: was made under {'earlier' if rules < RULES else 'later'} rules "
            f"(version {rules}; this Sketchpath has version {RULES}), so its work cannot be done "
            "again and compared. `replay` and `export` still show it as it was"
        )


def rerun(
    file: RecordingFile,
    service: Annotated[Service, Option(help="The service to run alone.")],
) -> None:
    """Run one service in this process, on its recorded inputs, and compare its outputs."""
    if service is Service.SIMULATION:
        return verify(file)
    count = 0
    for count, output in enumerate(_outputs(file, service), start=1):
        if not output.is_same:
            raise JobFailed(
                f"{file}: output {count} of {service} differs: {output.label}\n"
                f"  recorded: {output.recorded!r:.{SHOWN_CHARACTERS}}\n"
                f"  now:      {output.again!r:.{SHOWN_CHARACTERS}}"
            )
    print(f"{file}: all {count} outputs of {service} come out the same")
    return None


def _outputs(file: Path, service: Service) -> Iterable["Rerun"]:
    from sketchpath.protocol.recording import Recording, read_run
    from sketchpath.services.common.runtime.rerun import NAME, rerun

    recording, run = Recording(file), read_run(file)
    tell_of_flaws(file, run)
    _check_comparable(file, run)
    if service is Service.PLANNER:
        from sketchpath.services.planner.rerun import rerun_planners

        return (output for part in run.stretches for output in rerun_planners(recording, part))
    if service is Service.BEHAVIOUR:
        from sketchpath.services.behaviour.rerun import rerun_behaviours

        return (output for part in run.stretches for output in rerun_behaviours(recording, part))
    if service is Service.AVATAR:
        from sketchpath.services.avatar.rerun import rerun_avatar

        return (output for part in run.stretches for output in rerun_avatar(part))
    if service is Service.FORMATION:
        from sketchpath.services.formation.rerun import rerun_formations

        return rerun_formations(recording)
    if service is Service.SKETCH:
        from sketchpath.services.sketch.core import Sketch

        drawings = (each for _, each in recording.messages("drawing") if isinstance(each, Drawing))
        handed_over = {(each.sender, each.number) for each in drawings if each.whole}
        return rerun(recording, Sketch(NAME), lambda message: _reading(message, handed_over))
    from sketchpath.services.input.core import Input

    # A tablet's or a page's samples may reach `input` without passing over the bus.
    pens = {pen.source for _, pen in recording.messages("pen") if isinstance(pen, Pen)}
    return rerun(recording, Input(NAME), lambda message: _stroke(message, {SCRIPT, *pens}))


def _reading(message: Message, handed_over: set[tuple[str, int]]) -> tuple[Hashable, object] | None:
    """Of a stroke that `sketch` hands over, its result is the drawing and not the command."""
    if isinstance(message, Drawing) and message.whole:
        return f"stroke {message.number} of {message.sender}", message
    if not isinstance(message, Submit) or (message.sender, message.number) in handed_over:
        return None
    if message.gesture:
        return f"stroke {message.number} of {message.sender}", message
    return None


def _stroke(message: Message, sources: set[str]) -> tuple[Hashable, object] | None:
    if not (isinstance(message, Stroke) and message.whole and message.source in sources):
        return None
    which = message.number if message.source == SCRIPT else f"at {message.began_seconds}"
    return f"{message.source}'s stroke {which}", msgspec.structs.replace(
        message, sender="", number=0
    )
