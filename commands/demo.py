"""`sketchpath` alone: the demo, in a window if there can be one."""

import sys
from pathlib import Path

from sketchpath.commands.run import play
from sketchpath.exports.run_folder import folder_outputs
from sketchpath.protocol._overwriting import Output, starts_with
from sketchpath.services.common.runtime.setup import Options
from sketchpath.services.supervisor.children import ProcessTable
from sketchpath.services.supervisor.stack import ViewerFailed

FOLDER = Path("sketchpath-demo")


def demo(table: ProcessTable) -> None:
    try:
        play(table, "demo", Options(window=True, title="demo"), None, keep_history=False)
    except ViewerFailed as error:
        print(f"sketchpath: {error}, so the demo plays headless", file=sys.stderr)
        _play_headless(table)


def _play_headless(table: ProcessTable) -> None:
    from sketchpath.exports.tracks import write_track_picture
    from sketchpath.exports.trajectories import write_run
    from sketchpath.maps.terrain import Terrain

    picture = Output(FOLDER / "tracks.png", "the picture", starts_with(b"\x89PNG"))
    outputs = [*folder_outputs(FOLDER), picture]
    history, _ = play(table, "tour", Options(clock="stepped"), None, True, outputs=outputs)
    assert history is not None
    write_run(history, FOLDER)
    write_track_picture(Terrain.from_data(history.terrain), history.tracks(), picture.path)
    arrived = sum(len(event.agents) for _, event in history.events if event.event == "arrived")
    print(f"{arrived} agents walked the drawn way. Wrote:")
    for name in ("tracks.png", "trajectories.csv", "events.jsonl"):
        print(f"  {FOLDER / name}")
