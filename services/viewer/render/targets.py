"""Things to draw on: the window, and pictures with depths off the screen."""

from PIL import Image

from sketchpath.services.common.art.palette import Colour, unit
from sketchpath.services.viewer.render.gl import GL, Size, set_pass

DEPTHS = GL.GL_DEPTH_BUFFER_BIT | GL.GL_STENCIL_BUFFER_BIT


class Target:
    """The window itself."""

    def __init__(self, size: Size) -> None:
        self.size, self._id = size, 0

    def bind(self) -> None:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._id)
        GL.glViewport(0, 0, *self.size)

    def clear(self, colour: Colour) -> None:
        self.bind()
        set_pass("solid")
        red, green, blue = unit(colour)
        GL.glClearColor(red, green, blue, 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | DEPTHS)

    def copy_to(self, other: "Target") -> None:
        """The picture. Leaves the other bound."""
        self._blit(other, GL.GL_COLOR_BUFFER_BIT, 0, self.size[1])

    def mirror_to(self, other: "Target") -> None:
        """The picture and the depths, upside down. Leaves the other bound.

        Mesa keeps a window's rows in the opposite order to an offscreen target's, so this is the
        copy that it can make without drawing: 0.3 ms against 13 in software.
        """
        self._blit(other, GL.GL_COLOR_BUFFER_BIT | DEPTHS, self.size[1], 0)

    def read(self) -> Image.Image:
        """The picture. A target with several samples must be copied to a plain one first."""
        self.bind()
        pixels = GL.glReadPixels(0, 0, *self.size, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
        upside_down = Image.frombytes("RGBA", self.size, bytes(pixels))
        return upside_down.transpose(Image.Transpose.FLIP_TOP_BOTTOM).convert("RGB")

    def release(self) -> None:
        pass

    def _blit(self, other: "Target", parts: int, first_row: int, last_row: int) -> None:
        other.bind()
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self._id)
        width, height = self.size
        GL.glBlitFramebuffer(
            0, 0, width, height, 0, first_row, width, last_row, parts, GL.GL_NEAREST
        )


class Offscreen(Target):
    def __init__(self, size: Size, samples: int = 0) -> None:
        super().__init__(size)
        self._id, self._stores = GL.glGenFramebuffers(1), GL.glGenRenderbuffers(2)
        self._samples = min(samples, int(GL.glGetIntegerv(GL.GL_MAX_SAMPLES)))
        self.bind()
        self._attach(self._stores[0], GL.GL_DEPTH24_STENCIL8, GL.GL_DEPTH_STENCIL_ATTACHMENT)
        self._attach_picture()

    def release(self) -> None:
        GL.glDeleteFramebuffers(1, [self._id])
        GL.glDeleteRenderbuffers(2, self._stores)

    def _attach_picture(self) -> None:
        self._attach(self._stores[1], GL.GL_RGBA8, GL.GL_COLOR_ATTACHMENT0)

    def _attach(self, store: int, form: int, place: int) -> None:
        GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, store)
        GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, self._samples, form, *self.size)
        GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, place, GL.GL_RENDERBUFFER, store)


class WindowCopy(Offscreen):
    """Its colours are in a window's order, blue first, which only a texture can be asked for."""

    def release(self) -> None:
        super().release()
        GL.glDeleteTextures([self._picture])

    def _attach_picture(self) -> None:
        self._picture, flat = GL.glGenTextures(1), GL.GL_TEXTURE_2D
        GL.glBindTexture(flat, self._picture)
        GL.glTexImage2D(flat, 0, GL.GL_RGBA, *self.size, 0, GL.GL_BGRA, GL.GL_UNSIGNED_BYTE, None)
        GL.glFramebufferTexture2D(
            GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, flat, self._picture, 0
        )
