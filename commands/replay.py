"""`replay`: a recording, in the window or into files."""

import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from sketchpath.commands.export_button import exporting
from sketchpath.exports.run_folder import files_behind, folder_outputs, write_folder
from sketchpath.protocol._overwriting import check_outputs
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.services.common.runtime.setup import Options
from sketchpath.services.supervisor.stack import Stack, ViewerFailed

if TYPE_CHECKING:
    from sketchpath.protocol.recording import RecordedRun

RecordingFile = Annotated[Path, Argument(metavar="FILE.mcap", help="What `--record` wrote.")]


def replay(
    context: Context,
    file: RecordingFile,
    headless: Annotated[bool, Option("--headless", help="No window; give --out.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write trajectories.csv and events.jsonl.")
    ] = None,
) -> None:
    """Play a recording, with pause, step, speed and a scrubber."""
    from sketchpath.protocol.recording import read_run

    if out:
        check_outputs(folder_outputs(out), files_behind(file))
    run = read_run(file)
    tell_of_flaws(file, run)
    damaged_at = run.damaged_at
    if out or headless:
        _play_headless(file, run, out)
    if not headless:
        del run  # the player reads the file for itself
        options = Options(window=True, title=file.name, replay=str(file.resolve()))
        try:
            with (
                Stack(context.obj, Path(tempfile.gettempdir()), options) as stack,
                exporting(context.obj.launcher, file.stem, lambda *_: file) as offer_exports,
            ):
                stack.run(offer_exports)
        except ViewerFailed as error:
            raise ViewerFailed(f"{error}; --headless --out DIR plays without one") from None
    fail_if_damaged(file, damaged_at)


def fail_if_damaged(file: Path, damaged_at: list[int]) -> None:
    """Call when all that can be read has been put to use."""
    if damaged_at:
        more = f" and in {len(damaged_at) - 1} more places" * (len(damaged_at) > 1)
        raise JobFailed(f"{file}: is damaged at byte {damaged_at[0]}{more}")


def tell_of_flaws(file: Path, run: "RecordedRun") -> None:
    flaws = [f"has a gap: {gap.words}" for gap in run.gaps]
    for flaw in flaws + ["was cut short; it is read up to the tear"] * run.is_torn:
        print(f"sketchpath: {file} {flaw}", file=sys.stderr)


def _play_headless(file: Path, run: "RecordedRun", out: Path | None) -> None:
    from sketchpath.exports.trajectories import RunHistory
    from sketchpath.protocol.recording import journal_of
    from sketchpath.protocol.values import TICKS_PER_SECOND

    try:
        history = RunHistory(*journal_of(run.stretches[0]))
    except (ValueError, LookupError, AssertionError) as error:
        raise BadInput(f"{file}: its journal does not fit its scene: {error!r}") from None
    until = f"{history.tick / TICKS_PER_SECOND:g} s" + ", the first gap" * (len(run.stretches) > 1)
    if out:
        write_folder(history, out, run.stretches[0].opening.inputs)
    wrote = f"; wrote trajectories.csv and events.jsonl in {out}" if out else ""
    print(f"sketchpath: played up to {until}{wrote}", file=sys.stderr)
