"""Draws layers over the world, keeping a texture for each picture lately shown."""

from collections.abc import Sequence

import numpy as np

from sketchpath.services.viewer.render import gl
from sketchpath.services.viewer.ui.layers import Layer, LayerPicture, Lines, Sprite

MOST_TEXTURES = 512


class Overlay:
    def __init__(self) -> None:
        self._line_program, self._lines = gl.Program("line"), gl.Batch.square((4, 1, 4))
        self._sprite_program, self._square = gl.Program("sprite"), gl.Batch.square()
        self._textures: dict[tuple[LayerPicture, float], tuple[gl.Texture, gl.Size]] = {}

    def draw(self, layers: Sequence[Layer], size: gl.Size, density: float) -> None:
        gl.set_pass("overlay")
        for layer in layers:
            if isinstance(layer, Lines):
                self._line_program.use(window=(size[0] / density, size[1] / density))
                self._lines.draw_each(layer.rows)
            else:
                self._draw_sprite(layer, size, density)

    def _draw_sprite(self, sprite: Sprite, size: gl.Size, density: float) -> None:
        texture, (width, height) = self._texture(sprite.picture, sprite.scale * density)
        left = min(sprite.x * density - width * sprite.anchor[0], size[0] - width)
        top = min(sprite.y * density - height * sprite.anchor[1], size[1] - height)
        box = max(0, round(left)), max(0, round(top)), width, height
        self._sprite_program.use(window=size, box=box, picture=texture.bind(0))
        self._square.draw()

    def _texture(self, picture: LayerPicture, scale: float) -> tuple[gl.Texture, gl.Size]:
        found = self._textures.pop((picture, scale), None)
        if found is None:
            image = picture.paint(scale).convert("RGBa")
            found = gl.Texture(np.asarray(image)), image.size
        self._textures[picture, scale] = found  # the last is the latest used
        if len(self._textures) > MOST_TEXTURES:
            self._textures.pop(next(iter(self._textures)))[0].release()
        return found
