"""The 3D view as a picture, made without a window."""

from pathlib import Path

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import unpack_floats
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.state import State
from sketchpath.services.viewer.input.orbit import OrbitCamera
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.render.polylines import on_ground
from sketchpath.services.viewer.window import SIZE_PIXELS, NoWindow, unseen_window


def write_screenshot(state: State, path: Path) -> None:
    """Shows the state at its own tick, framing the agents and their routes."""
    orbit = OrbitCamera(Terrain.from_data(state.terrain), SIZE_PIXELS)
    routes = [on_ground(orbit.terrain, unpack_floats(o.route, 2)) for o in state.orders.values()]
    orbit.frame(np.concatenate([state.positions(state.tick), *routes]))
    try:
        with unseen_window(SIZE_PIXELS):
            from sketchpath.services.viewer.render.renderer import (
                Renderer,  # needs OpenGL to be there
            )

            renderer = Renderer(thrifty=False)
            renderer.begin(SIZE_PIXELS)
            renderer.draw_world(state, orbit.camera, state.tick, Accents(finished_routes=True))
            picture = renderer.picture()
    except NoWindow as error:
        raise JobFailed(f"{path}: no screenshot was made: {error}") from None
    with write_atomically(path) as file:
        picture.save(file, "PNG")
