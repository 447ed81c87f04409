"""`run`: the full stack on a scene or a map."""

import dataclasses
import math
import sys
import tempfile
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer
from msgspec.structs import replace

from sketchpath.commands.agent_sources import AgentSources, play_solution, takes_agent_sources
from sketchpath.commands.clocks import ClockName, choose_clock
from sketchpath.commands.drawing_options import DrawingOptions, attending, takes_drawing_options
from sketchpath.commands.export_button import exporting, run_so_far
from sketchpath.commands.flags import reads_a_map
from sketchpath.commands.joined import is_join_file
from sketchpath.exports.run_folder import folder_outputs, write_folder
from sketchpath.maps.stock_kinds import with_stock_kinds
from sketchpath.protocol._inputs import noting_inputs
from sketchpath.protocol._overwriting import Output, check_outputs
from sketchpath.protocol._windows import once_closed
from sketchpath.protocol.bus import Address
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.protocol.joining import write_join_file
from sketchpath.protocol.limits import MAX_SECONDS
from sketchpath.protocol.messages import Clock
from sketchpath.protocol.sources import MapOptions
from sketchpath.services.autosave.unsaved import Reopen, is_unsaved, resolve_latest, title_of
from sketchpath.services.common.runtime.setup import PLANNING_BUDGET, Options
from sketchpath.services.recorder.claim import claimed, recording_outputs
from sketchpath.services.supervisor.children import ProcessTable
from sketchpath.services.supervisor.hub import Listen
from sketchpath.services.supervisor.restarter import GaveUp
from sketchpath.services.supervisor.stack import Stack, ViewerFailed

if TYPE_CHECKING:
    from sketchpath.exports.trajectories import RunHistory
    from sketchpath.maps.scenes import Extras
    from sketchpath.protocol.state import Snapshot


class Played(NamedTuple):
    history: "RunHistory | None"
    inputs: list[str]  # the files that it was made from


class MotionName(StrEnum):
    natural = "natural"
    grid = "grid"


class CutShort(JobFailed):
    """The launcher gave up on a run that had begun. What happened until then is still written."""

    def __init__(self, cause: GaveUp, played: Played) -> None:
        super().__init__(str(cause))
        self.played = played


@takes_drawing_options
@takes_agent_sources
@reads_a_map
def run(
    context: typer.Context,
    drawing: DrawingOptions,
    sources: AgentSources,
    reading: MapOptions,
    scene: Annotated[str, typer.Argument(help="A scene or a map: a file, or a bundled name.")],
    headless: Annotated[
        bool, typer.Option("--headless", help="No window; as fast as it goes, and repeatable.")
    ] = False,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="With --headless: follow the wall clock.")
    ] = False,
    until: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="End then at the latest.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write trajectories.csv and events.jsonl.")
    ] = None,
    screenshot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Save the 3D view at the end.")
    ] = None,
    join_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write what another process needs to join.")
    ] = None,
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Admit the join file's holders on PORT and PORT+1."),
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE.mcap", help="Record all traffic.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let --record replace an existing file.")
    ] = False,
    clock: Annotated[
        ClockName | None, typer.Option(help="With `external`, a client's `step` moves time on.")
    ] = None,
    motion: Annotated[
        MotionName | None, typer.Option(help="Show smooth bodies, or with `grid` the plan itself.")
    ] = None,
    planning_budget: Annotated[
        int,
        typer.Option(
            metavar="WORK",
            min=1,
            max=2**31 - 1,
            help="The planning in one tick of the external clock.",
        ),
    ] = PLANNING_BUDGET,
) -> None:
    """Run a scene or a map, in a window or without one."""
    if until is not None and not (math.isfinite(until) and 0 <= until <= MAX_SECONDS):
        raise BadInput(f"--until {until:g}: give seconds from 0 to {MAX_SECONDS:.0f}")
    if (listen or clock == "external") and not join_file:
        flag = "--listen" if listen else "--clock external"
        raise BadInput(f"{flag} needs --join-file FILE: nobody can join without one")
    scene = resolve_latest(scene)
    options = Options(
        clock=choose_clock(clock, headless, realtime, bool(drawing.web_listen)),
        window=not headless,
        until_seconds=until,
        title=Path(scene).stem,
        screenshot=str(screenshot.resolve()) if screenshot and not headless else None,
        record=str(record.absolute()) if record else None,
        overwrite=overwrite,
        listen=listen,
        motion=motion.value if motion else None,
        planning_budget=planning_budget,
    )
    if sources.scenario and (
        realtime or clock or join_file or record or drawing != DrawingOptions()
    ):
        raise BadInput("--scen only plays a solution; nothing joins, records, saves or clocks it")
    outputs = folder_outputs(out) if out else []
    outputs += [Output(screenshot, "the screenshot")] if screenshot else []
    try:
        if sources.scenario:
            played = Played(*play_solution(context.obj, scene, reading, sources, options, outputs))
            if played.history and options.motion:
                played.history.motion = options.motion
        else:
            from sketchpath.maps.scenes import Extras

            keep, extras = (
                bool(out or (screenshot and headless)),
                Extras(reading, sources.table, sources.scatter),
            )
            played = play(context.obj, scene, options, join_file, keep, drawing, extras, outputs)
    except ViewerFailed as error:
        raise ViewerFailed(f"{error}; --headless runs without one") from None
    except CutShort as failure:
        _write_outputs(failure.played, out, screenshot if headless else None)
        raise
    _write_outputs(played, out, screenshot if headless else None)


def _write_outputs(played: Played, out: Path | None, screenshot: Path | None) -> None:
    if played.history and out:
        write_folder(played.history, out, played.inputs)
        print(f"sketchpath: wrote trajectories.csv and events.jsonl in {out}", file=sys.stderr)
    if played.history and screenshot:
        from sketchpath.exports.screenshot import write_screenshot

        write_screenshot(played.history, screenshot)


def play(
    table: ProcessTable,
    scene: str,
    options: Options,
    join_file: Path | None,
    keep_history: bool,
    drawing: DrawingOptions | None = None,
    extras: "Extras | None" = None,
    outputs: Sequence[Output] = (),
) -> Played:
    """The scene, or the unsaved work that the user takes up in its place.

    `outputs` are the files that the caller will write, and are checked with the run's own.
    """
    drawing = drawing or DrawingOptions()
    outputs = [*outputs, *(recording_outputs(Path(options.record)) if options.record else [])]
    outputs += [Output(join_file, "the join file", is_join_file)] if join_file else []
    while True:
        try:
            return _play(table, scene, options, join_file, keep_history, drawing, extras, outputs)
        except Reopen as work:
            from sketchpath.maps.scenes import Extras

            scene, extras = str(work.path), Extras(empty=work.is_empty)
            # Save must not replace another scene's files.
            if title_of(work.path) != options.title or not is_unsaved(work.path):
                drawing = DrawingOptions(drawing.web_listen)
            drawing = DrawingOptions(
                drawing.web_listen, drawing.save, drawing.save_script, work.web_address
            )
            options = replace(options, title=title_of(work.path))


def _play(
    table: ProcessTable,
    scene: str,
    options: Options,
    join_file: Path | None,
    keep_history: bool,
    drawing: DrawingOptions,
    extras: "Extras | None",
    outputs: list[Output],
) -> Played:
    from sketchpath.maps.scenes import load_scene
    from sketchpath.services.autosave.places import SceneFiles
    from sketchpath.services.common.runtime.runfiles import Start, write_start

    with noting_inputs() as read:
        loaded = load_scene(scene, extras)
    if options.window:
        kinds = with_stock_kinds(loaded.scene.kinds)
        loaded = dataclasses.replace(loaded, scene=replace(loaded.scene, kinds=kinds))
    places, inputs = (
        SceneFiles.of(scene, loaded.scene, drawing.save, drawing.save_script),
        list(loaded.inputs),
    )
    check_outputs(outputs + places.outputs, read)
    listen = Listen.parse(options.listen) if options.listen else None
    if join_file and join_file.is_file():
        once_closed(join_file.unlink)  # an earlier run's would look as if this one were ready
    with tempfile.TemporaryDirectory(prefix="sketchpath-", ignore_cleanup_errors=True) as name:
        folder, snapshot, failure = Path(name), loaded.snapshot(), None
        snapshot = replace(snapshot, motion=options.motion or snapshot.motion)
        write_start(folder, start := Start(snapshot, loaded.scene.script, inputs))
        with (
            attending(drawing, places, start, folder, options) as attend,
            claimed(options.record, options.overwrite),
            Stack(table, folder, options, listen) as stack,
            exporting(table.launcher, options.title, run_so_far(folder)) as offer_exports,
        ):

            def on_ready(address: Address) -> None:
                attend(address)
                if options.window:
                    offer_exports(address)
                if join_file:
                    write_join_file(join_file, stack.guest_address, inputs)

            try:
                stack.run(on_ready)
            except GaveUp as error:
                if stack.clock.waiting_for:  # nothing has happened, so no earlier file is replaced
                    raise
                failure = error
        history = _history(snapshot, folder, stack.clock) if keep_history else None
    if failure:
        raise CutShort(failure, Played(history, inputs))
    return Played(history, inputs)


def _history(start: "Snapshot", folder: Path, clock: Clock) -> "RunHistory":
    from sketchpath.exports.trajectories import RunHistory
    from sketchpath.services.common.runtime.runfiles import read_journal

    history = RunHistory(start, read_journal(folder))
    if clock.sequence == history.sequence:  # a simulation that was down entered no ending
        history.tick = max(history.tick, int(clock.ticks))
    return history
