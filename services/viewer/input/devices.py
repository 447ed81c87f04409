"""The mouse, the keyboard and a tablet, made into one pen and a few commands."""

import math
from pathlib import Path

import pygame
from msgspec.structs import replace

from sketchpath.protocol.messages import Pen, PenSample
from sketchpath.services.viewer.features.formations import type_name
from sketchpath.services.viewer.input.actions import use_group
from sketchpath.services.viewer.input.pointer import Pointer
from sketchpath.services.viewer.input.steering import KEY_MOTIONS, Steering, edge_motion
from sketchpath.services.viewer.session import Session

TABLET = "tablet"
LEFT, MIDDLE, RIGHT = pygame.BUTTON_LEFT, pygame.BUTTON_MIDDLE, pygame.BUTTON_RIGHT
CLICK_PIXELS = 6.0  # a right button that moves farther than this turns the camera
TURN_DEGREES_PER_PIXEL, WHEEL_FACTOR = 0.25, 1.18
# The desktop also reports a tablet's pen as a mouse. That echo is ignored for this long after the
# pen's last sample: while it is in range, and once it has left.
ECHO_IN_RANGE_SECONDS, ECHO_SECONDS = 3.0, 0.3


class Devices:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.pointer, self._steering = Pointer(session), Steering(session.rig, session.now)
        self._buttons: set[int] = set()
        self._mouse: tuple[float, float] | None = None
        self._dragging = False  # the camera, by the right or the middle button
        self._click: tuple[float, float] | None = None  # where a right click may be starting
        self._focused = True
        self._tablet_until: float | None = None

    @property
    def tablet_is_active(self) -> bool:
        return self._tablet_until is not None

    def handle(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.KEYDOWN | pygame.KEYUP:
                self._key(event)
            case pygame.WINDOWFOCUSLOST:
                self._focused = False
                self._let_go()
            case pygame.WINDOWFOCUSGAINED:
                self._focused = True
            case pygame.MOUSEWHEEL:
                self._session.rig.zoom(WHEEL_FACTOR**event.precise_y, self._mouse)
            case pygame.DROPFILE:
                any(feature.drop_file(Path(event.file)) for feature in self.pointer.features)
            case _ if not self.tablet_is_active:
                self._handle_mouse(event)

    def hear_tablet(self, pen: Pen) -> None:
        """A tablet reports whichever window it is used on, so it counts only with the focus."""
        if pen.source != TABLET or not self._focused:
            return
        if pen.cancel or not self.tablet_is_active:
            self._lift_pen()
        camera, now = self._session.rig.camera, self._session.now
        for sample in pen.samples:
            x, y = sample.x * camera.width_pixels, sample.y * camera.height_pixels
            in_range = sample.hover or sample.contact
            if not in_range and self.pointer.sample:  # a pen that is leaving has no position
                x, y = self.pointer.sample.x, self.pointer.sample.y
            self.pointer.take(replace(sample, x=x, y=y, seconds=now))
            self._tablet_until = now + (ECHO_IN_RANGE_SECONDS if in_range else ECHO_SECONDS)

    def poll(self) -> None:
        now, pointer = self._session.now, self.pointer
        if self._tablet_until is not None and now > self._tablet_until:
            self._tablet_until = None
            self._lift_pen()
        sample = pointer.sample
        if sample and not sample.contact and pointer.is_over_controls(sample):
            sample = None
        is_busy = self._dragging or pointer.hold in ("minimap", "scrubber", "grip", "spent")
        self._steering.poll(None if is_busy else sample, now)
        pointer.poll()
        for feature in pointer.features:
            feature.poll()

    def _handle_mouse(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.MOUSEMOTION:
                # A release can be lost, as to a window manager's grab; motion tells the truth.
                for button in [b for b in self._buttons if not event.buttons[b - 1]]:
                    self._buttons.remove(button)
                    self._dragging, self._click = False, None
                    self._send_mouse()
                self._move(event.pos)
            case pygame.MOUSEBUTTONDOWN if event.button in (LEFT, MIDDLE, RIGHT):
                self._press(event.button, event.pos)
            case pygame.MOUSEBUTTONUP if event.button in self._buttons:
                self._release(event.button, event.pos)
            case pygame.WINDOWLEAVE if not self._buttons:
                self._lift_pen()

    def _move(self, to: tuple[float, float]) -> None:
        rig, start = self._session.rig, self._mouse or to
        if self._click and math.dist(self._click, to) > CLICK_PIXELS:
            self._click = None
        if self._dragging and MIDDLE in self._buttons:
            rig.drag(start, to)
        elif self._dragging and not self._click:
            across, down = to[0] - start[0], to[1] - start[1]
            rig.orbit(across * TURN_DEGREES_PER_PIXEL, down * TURN_DEGREES_PER_PIXEL)
        self._mouse = to
        self._send_mouse()

    def _press(self, button: int, at: tuple[float, float]) -> None:
        if button in self._buttons:  # its release was lost
            self._buttons.remove(button)
            self._send_mouse()
        self._buttons.add(button)
        self._mouse = at
        sample = self._send_mouse()
        if button != LEFT:
            # Pressed at an edge, these are the barrel buttons of a pen that acts as a mouse.
            self._dragging = not any(edge_motion(sample, self._session.rig.camera))
            self._click = at if self._dragging and self._buttons == {RIGHT} else None
        else:
            self._click = None

    def _release(self, button: int, at: tuple[float, float]) -> None:
        self._buttons.remove(button)
        self._mouse, click, self._click = at, self._click, None
        self._dragging &= bool(self._buttons - {LEFT})
        if button == RIGHT and click:
            for contact in (True, False):
                self.pointer.take(
                    PenSample(*click, self._session.now, contact, barrel=(True, False))
                )
        self._send_mouse()

    def _send_mouse(self) -> PenSample:
        (x, y), camera, held = self._mouse or (0, 0), self._session.rig.camera, self._buttons
        inside = 0 <= x < camera.width_pixels and 0 <= y < camera.height_pixels
        # Turning the camera in mid-stroke must not make the stroke a right click.
        barrel = RIGHT in held and self.pointer.hold is None, MIDDLE in held
        sample = PenSample(x, y, self._session.now, LEFT in held, inside, barrel=barrel)
        self.pointer.take(sample)
        return sample

    def _lift_pen(self) -> None:
        """Drop any stroke, and forget where the pen is."""
        self.pointer.cancel()
        self._buttons.clear()
        self._dragging, self._click = False, None
        self.pointer.take(PenSample(0, 0, self._session.now, contact=False, hover=False))

    def _let_go(self) -> None:
        self._lift_pen()
        self._steering.keys.clear()
        self._session.shift_held = False
        for feature in self.pointer.features:
            feature.let_go()

    def _key(self, event: pygame.Event) -> None:
        session, name = self._session, pygame.key.name(event.key)
        session.shift_held = bool(event.mod & pygame.KMOD_SHIFT)
        control = bool(event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI))
        if pygame.KSCAN_1 <= event.scancode <= pygame.KSCAN_0:  # whatever the layout prints there
            name = str((event.scancode - pygame.KSCAN_1 + 1) % 10)
        if not control and type_name(session.settings, event):
            return
        is_up = event.type == pygame.KEYUP
        is_used = (is_up or not control) and any(f.key(name, event) for f in self.pointer.features)
        if is_up or is_used:
            self._steering.keys.discard(name)
        elif name == "escape":
            self._escape()
        elif event.unicode == "?":
            self._run("?")
        elif control and name.isdigit():
            use_group(session, int(name), store=True)
        elif control:
            self._run(f"ctrl+{'shift+' * session.shift_held}{name}")
        elif name in KEY_MOTIONS:
            self._steering.keys.add(name)
        else:
            self._run(name)

    def _escape(self) -> None:
        settings = self._session.settings
        was_drawing = bool(self.pointer.earlier)
        if self.pointer.cancel(whole_drawing=True) or was_drawing:
            return
        if not settings.card and not any(each.escape() for each in self.pointer.features):
            settings.mode, settings.brush, settings.storing = "path", None, False
            settings.save_as = None
        settings.card = False

    def _run(self, key: str) -> None:
        features = self.pointer.features
        if key in features.keys:
            features.run(features.keys[key])
