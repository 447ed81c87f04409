"""An SDL window with an OpenGL 3.3 core context, or the reason why there is none."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pygame
from PIL import Image

from sketchpath.protocol.errors import JobFailed

SIZE_PIXELS, LEAST_SIZE_PIXELS = (1280, 800), (480, 320)
DESKTOP_SHARE = 0.9
UNSEEN_DRIVERS = ("offscreen", "dummy", "evdev")
DRIVER = "SDL_VIDEODRIVER"
SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", DRIVER)
SCREEN_REMEDY = "set DISPLAY or WAYLAND_DISPLAY, or run with --headless"
GL_REMEDY = (
    "install or update the graphics driver "
    "(on Debian or Ubuntu: apt install libgl1 libgl1-mesa-dri libegl1)"
)
GL_ATTRIBUTES = {
    pygame.GL_CONTEXT_MAJOR_VERSION: 3,
    pygame.GL_CONTEXT_MINOR_VERSION: 3,
    pygame.GL_CONTEXT_PROFILE_MASK: pygame.GL_CONTEXT_PROFILE_CORE,
    pygame.GL_CONTEXT_FLAGS: pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG,  # macOS insists
    pygame.GL_RED_SIZE: 8,
    pygame.GL_GREEN_SIZE: 8,
    pygame.GL_BLUE_SIZE: 8,
    pygame.GL_DEPTH_SIZE: 24,
    pygame.GL_STENCIL_SIZE: 8,  # depths are copied only between buffers of one format
}


class NoWindow(JobFailed):
    """The message gives the cause and the remedy, on one line."""


class Window:
    """Sizes and events are in the desktop's pixels; a dense screen has more to draw on."""

    def __init__(self, title: str, size: tuple[int, int], hidden: bool = False) -> None:
        self._sdl = _find_sdl()
        try:
            for attribute, value in GL_ATTRIBUTES.items():
                pygame.display.gl_set_attribute(attribute, value)
            dense = self._sdl is not None and not hidden
            self._window = pygame.Window(
                title, size, opengl=True, resizable=True, hidden=hidden, allow_high_dpi=dense
            )
            from sketchpath.services.viewer.render import gl

            self.is_software = gl.is_software()
        except (pygame.error, ImportError, AttributeError, OSError) as error:
            raise NoWindow(f"OpenGL 3.3 is not available ({error}); {GL_REMEDY}") from None
        self._window.minimum_size = LEAST_SIZE_PIXELS

    @property
    def size(self) -> tuple[int, int]:
        width, height = self._window.size
        return max(1, width), max(1, height)

    @property
    def drawable_size(self) -> tuple[int, int]:
        if self._sdl is None:
            return self.size
        width, height = ctypes.c_int(), ctypes.c_int()
        current = ctypes.c_void_p(self._sdl.SDL_GL_GetCurrentWindow())
        self._sdl.SDL_GL_GetDrawableSize(current, ctypes.byref(width), ctypes.byref(height))
        return max(1, width.value), max(1, height.value)

    def events(self) -> list[pygame.Event] | None:
        """What has happened since the last call, or None if the window is to close."""
        events = pygame.event.get()
        return None if any(e.type in (pygame.QUIT, pygame.WINDOWCLOSE) for e in events) else events

    def set_icon(self, icon: Image.Image) -> None:
        self._window.set_icon(pygame.image.frombytes(icon.tobytes(), icon.size, "RGBA"))

    def show_cursor(self, shown: bool) -> None:
        if shown != pygame.mouse.get_visible():
            pygame.mouse.set_visible(shown)

    def flip(self) -> None:
        self._window.flip()

    def close(self) -> None:
        self._window.destroy()
        pygame.display.quit()


def open_window(title: str) -> Window:
    os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")  # the first stroke counts too
    _start_video()
    # With no screen SDL quietly falls back on a driver that shows nothing.
    if pygame.display.get_driver() in UNSEEN_DRIVERS and not os.environ.get(DRIVER):
        raise NoWindow(f"there is no screen; {SCREEN_REMEDY}")
    desktop = pygame.display.get_desktop_sizes()[0]
    fit = DESKTOP_SHARE * min(desktop[0] / SIZE_PIXELS[0], desktop[1] / SIZE_PIXELS[1])
    scale = fit if fit < 1 else max(1, 0.8 * fit)
    return Window(title, (round(SIZE_PIXELS[0] * scale), round(SIZE_PIXELS[1] * scale)))


@contextmanager
def unseen_window(size: tuple[int, int]) -> Iterator[Window]:
    """A context to draw in: a hidden window, or with no screen SDL's offscreen driver."""
    try:
        _start_video()
        window = Window("Sketchpath", size, hidden=True)
    except NoWindow:
        pygame.display.quit()
        asked = os.environ.get(DRIVER)
        os.environ[DRIVER] = "offscreen"
        try:
            _start_video()
        finally:
            del os.environ[DRIVER]
            os.environ.update({DRIVER: asked} if asked else {})
        window = Window("Sketchpath", size, hidden=True)
    try:
        yield window
    finally:
        window.close()


def _start_video() -> None:
    # Asking SDL would have the Wayland library print a complaint of its own.
    if sys.platform == "linux" and not any(map(os.environ.get, SCREEN_VARIABLES)):
        raise NoWindow(f"there is no screen; {SCREEN_REMEDY}")
    try:
        pygame.display.init()
    except pygame.error as error:
        raise NoWindow(f"there is no screen ({error}); {SCREEN_REMEDY}") from None


def _find_sdl() -> ctypes.CDLL | None:
    """pygame's own SDL library, since pygame does not pass on a window's size in real pixels."""
    try:
        sdl = ctypes.CDLL("SDL2.dll" if sys.platform == "win32" else pygame.base.__file__)
        sdl.SDL_GL_GetCurrentWindow.restype = ctypes.c_void_p
    except (OSError, AttributeError):
        return None
    return sdl
