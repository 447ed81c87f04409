"""The few OpenGL 3.3 objects that the renderer is built from. Each needs a current context."""

import ctypes
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import OpenGL
from numpy.typing import ArrayLike, NDArray

OpenGL.ERROR_CHECKING = False  # it doubles the cost of a call; tests ask `last_error` instead
from OpenGL import GL as GL  # noqa: E402

SHADERS = Path(__file__).parent / "shaders"
SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")
FLOAT_BYTES = 4
Size = tuple[int, int]
Uniform = int | float | tuple[float, ...]


def is_software() -> bool:
    name = GL.glGetString(GL.GL_RENDERER).decode().lower()
    return any(word in name for word in SOFTWARE_RENDERERS)


def largest_texture_pixels() -> int:
    return int(GL.glGetIntegerv(GL.GL_MAX_TEXTURE_SIZE))


def last_error() -> int:
    return int(GL.glGetError())


def set_pass(kind: Literal["solid", "decal", "overlay"]) -> None:
    """Solids hide things, decals are only hidden, overlays neither. Alpha is premultiplied."""
    for feature, wanted in (
        (GL.GL_DEPTH_TEST, kind != "overlay"),
        (GL.GL_CULL_FACE, kind == "solid"),
        (GL.GL_BLEND, kind != "solid"),
    ):
        (GL.glEnable if wanted else GL.glDisable)(feature)
    GL.glDepthMask(kind == "solid")
    GL.glFrontFace(GL.GL_CW)  # y runs down the map, so the world is left-handed
    GL.glBlendFunc(GL.GL_ONE, GL.GL_ONE_MINUS_SRC_ALPHA)


class Program:
    """`shaders/NAME.vert` with `NAME.frag`, or with another's; `common.glsl` precedes both.

    A file that is not in `folder` is taken from the viewer's own.
    """

    def __init__(
        self, name: str, fragment: str = "", defines: Sequence[str] = (), folder: Path = SHADERS
    ) -> None:
        self._id = GL.glCreateProgram()
        head = "#version 330 core\n" + "".join(f"#define {word}\n" for word in defines)
        head += (SHADERS / "common.glsl").read_text()
        files = {
            GL.GL_VERTEX_SHADER: f"{name}.vert",
            GL.GL_FRAGMENT_SHADER: f"{fragment or name}.frag",
        }
        for stage, file in files.items():
            shader = GL.glCreateShader(stage)
            path = folder / file if (folder / file).exists() else SHADERS / file
            GL.glShaderSource(shader, head + path.read_text())
            GL.glCompileShader(shader)
            if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
                raise RuntimeError(f"{file}: {GL.glGetShaderInfoLog(shader)!r}")
            GL.glAttachShader(self._id, shader)
        GL.glLinkProgram(self._id)
        if not GL.glGetProgramiv(self._id, GL.GL_LINK_STATUS):
            raise RuntimeError(f"{name}: {GL.glGetProgramInfoLog(self._id)!r}")
        self._places: dict[str, int] = {}
        self._values: dict[str, Uniform] = {}

    def use(self, **uniforms: Uniform) -> None:
        """An int names a texture unit, and sixteen floats are a matrix, row by row."""
        GL.glUseProgram(self._id)
        for name, value in uniforms.items():
            if name not in self._places:
                self._places[name] = GL.glGetUniformLocation(self._id, name)
            if self._values.get(name) != value and self._places[name] >= 0:
                self._values[name] = value
                _set_uniform(self._places[name], value)


def _set_uniform(place: int, value: Uniform) -> None:
    if isinstance(value, int):
        GL.glUniform1i(place, value)
    elif isinstance(value, float):
        GL.glUniform1f(place, value)
    elif len(value) == 16:
        GL.glUniformMatrix4fv(place, 1, True, np.array(value, np.float32))
    else:
        (GL.glUniform2f, GL.glUniform3f, GL.glUniform4f)[len(value) - 2](place, *value)


class Batch:
    """Indexed triangles, drawn once or once for each instance.

    A layout gives the floats in each attribute; the instances' follow the vertices'.
    """

    def __init__(
        self,
        vertices: ArrayLike,
        triangles: ArrayLike,
        layout: Sequence[int],
        instance_layout: Sequence[int] = (),
    ) -> None:
        self._array, self._buffers = GL.glGenVertexArrays(1), GL.glGenBuffers(3)
        GL.glBindVertexArray(self._array)
        indices = np.ascontiguousarray(triangles, np.uint32)
        self._count = indices.size
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, self._buffers[0])
        GL.glBufferData(GL.GL_ELEMENT_ARRAY_BUFFER, indices.nbytes, indices, GL.GL_STATIC_DRAW)
        _fill(self._buffers[1], vertices, GL.GL_STATIC_DRAW)
        _describe(layout, first=0, divisor=0)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._buffers[2])
        _describe(instance_layout, first=len(layout), divisor=1)

    @classmethod
    def square(cls, instance_layout: Sequence[int] = ()) -> "Batch":
        """From (-1, -1) to (1, 1)."""
        corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
        return cls(corners, [(0, 1, 2), (0, 2, 3)], (2,), instance_layout)

    def draw(self) -> None:
        GL.glBindVertexArray(self._array)
        GL.glDrawElements(GL.GL_TRIANGLES, self._count, GL.GL_UNSIGNED_INT, None)

    def draw_each(self, instances: NDArray[np.floating]) -> None:
        if count := len(instances):
            GL.glBindVertexArray(self._array)
            _fill(self._buffers[2], instances, GL.GL_STREAM_DRAW)
            GL.glDrawElementsInstanced(
                GL.GL_TRIANGLES, self._count, GL.GL_UNSIGNED_INT, None, count
            )

    def release(self) -> None:
        GL.glDeleteBuffers(3, self._buffers)
        GL.glDeleteVertexArrays(1, [self._array])


def _fill(buffer: int, values: ArrayLike, usage: int) -> None:
    singles = np.ascontiguousarray(values, np.float32)
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer)
    GL.glBufferData(GL.GL_ARRAY_BUFFER, singles.nbytes, singles, usage)


def _describe(layout: Sequence[int], first: int, divisor: int) -> None:
    stride = sum(layout) * FLOAT_BYTES
    for index, floats in enumerate(layout):
        offset = ctypes.c_void_p(sum(layout[:index]) * FLOAT_BYTES)
        GL.glEnableVertexAttribArray(first + index)
        GL.glVertexAttribPointer(first + index, floats, GL.GL_FLOAT, False, stride, offset)
        GL.glVertexAttribDivisor(first + index, divisor)


class Texture:
    """Rows of RGBA bytes, or of single floats."""

    def __init__(self, texels: NDArray[np.generic] | None = None, smooth: bool = False) -> None:
        self._id, self._smooth = GL.glGenTextures(1), smooth
        # Blending two mipmap levels costs a software renderer a third of its frame.
        self._mipmaps = GL.GL_LINEAR_MIPMAP_NEAREST if is_software() else GL.GL_LINEAR_MIPMAP_LINEAR
        self.blend_texels(smooth)
        for axis in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T):
            GL.glTexParameteri(GL.GL_TEXTURE_2D, axis, GL.GL_CLAMP_TO_EDGE)
        if texels is not None:
            self.write(texels)

    def blend_texels(self, blend: bool) -> None:
        self.bind(0)
        far = GL.GL_NEAREST_MIPMAP_NEAREST if self._smooth else GL.GL_NEAREST
        far, near = (self._mipmaps, GL.GL_LINEAR) if blend else (far, GL.GL_NEAREST)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, far)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MAG_FILTER, near)

    def write(self, texels: NDArray[np.generic]) -> None:
        self.bind(0)
        inner, outer, number = GL.GL_RGBA8, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE
        if texels.ndim == 2:
            inner, outer, number = GL.GL_R32F, GL.GL_RED, GL.GL_FLOAT
        data = np.ascontiguousarray(texels, np.float32 if texels.ndim == 2 else np.uint8)
        height, width = texels.shape[:2]
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, inner, width, height, 0, outer, number, data)
        if self._smooth:
            GL.glGenerateMipmap(GL.GL_TEXTURE_2D)

    def bind(self, unit: int) -> int:
        GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._id)
        return unit

    def release(self) -> None:
        GL.glDeleteTextures([self._id])
