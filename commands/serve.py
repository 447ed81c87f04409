"""`serve`: the calls of `World`, as JSON over a WebSocket."""

import gc
import os
from contextlib import closing, suppress
from typing import Annotated

import typer

from sketchpath.services.supervisor.hub import Listen


def serve(
    scene: Annotated[str, typer.Argument(help="A scene, a map, or the name of a bundled one.")],
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Off loopback, a token is needed.")
    ] = "127.0.0.1:8765",
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="ORIGIN", help="Admit web pages from here, as http://localhost:8000."),
    ] = None,
) -> None:
    """Give each connection a world of its own, for a game in any engine."""
    from sketchpath.engine.json_calls import check_map_size
    from sketchpath.engine.server import WorldServer
    from sketchpath.engine.world import World

    host, port = Listen.parse(listen)
    first = World(scene)
    check_map_size(first.state.terrain.width * first.state.terrain.height, scene)
    start = first.snapshot()  # so the files are read once, and may change afterwards

    def new_world() -> World:
        world = World([[True]])
        world.restore(start)
        return world

    token = os.environ.get("SKETCHPATH_TOKEN", "")
    server = WorldServer(new_world, host, port, allow_origin or [], token)
    with closing(server), suppress(KeyboardInterrupt):
        trial = World([[True] * 8])  # no connection waits for the kernels to load
        trial.order(trial.spawn([(0, 0)]), goal=(7, 0))
        trial.step(0.5)
        _ = trial.xy
        gc.freeze()  # or each reply's lists would set off a walk through all that is loaded
        print(server.address, flush=True)
        server.serve_forever()
