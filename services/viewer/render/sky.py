"""What lies behind the map."""

from sketchpath.services.common.art import palette
from sketchpath.services.common.strokes.camera import axes
from sketchpath.services.viewer.render import gl
from sketchpath.services.viewer.render.view import View

HAZE_RISE = -0.1  # a ray that falls more steeply sees only the plain, as in sky.frag


class Sky:
    """Draw it after the scenery, on a picture that was cleared to the plain's colour."""

    def __init__(self) -> None:
        self._program, self._square = gl.Program("sky"), gl.Batch.square()

    def draw(self, view: View) -> None:
        _, up, forward = axes(view.camera)
        half_height = view.camera.height_pixels / 2 / view.pixels_per_cell / view.camera.distance
        middle, more = float(forward[2]), float(up[2]) * half_height
        if middle + more > HAZE_RISE:
            gl.set_pass("decal")
            self._program.use(
                rises=(middle, more, 0.0),
                zenith=palette.unit(palette.ZENITH),
                horizon=palette.unit(palette.HORIZON),
                plain=palette.unit(palette.PLAIN),
            )
            self._square.draw()
