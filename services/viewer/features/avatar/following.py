"""Third-person control of one agent: the camera behind it, and the keys and pen that steer it."""

import math

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.messages import PenSample
from sketchpath.protocol.plans import X, Y
from sketchpath.services.common.humanoid.shown import posed
from sketchpath.services.common.humanoid.skeleton import HEADING
from sketchpath.services.common.motion.shown import shown_positions
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.features.avatar.chase import Chase
from sketchpath.services.viewer.features.avatar.driving import EIGHTH_RADIANS, Driver, Wish
from sketchpath.services.viewer.features.feature import Grip
from sketchpath.services.viewer.session import Session

AHEAD_KEYS = {"w": 1, "up": 1, "s": -1, "down": -1}
TURN_KEYS = {"d": 1, "right": 1, "a": -1, "left": -1}
TURN_REPEAT_SECONDS = 0.35
DEAD_PIXELS = 20.0  # a pen this near the body points nowhere
BACKWARDS_EIGHTHS = 2.6  # further round than this from straight up the screen
STEADY_EIGHTHS = 0.1  # a held pen keeps its direction until it is this far off
BODY_CELLS = 0.9  # the height of the point that the pen steers about


class Following(Grip):
    """As a grip, it is the held pen."""

    def __init__(self, session: Session, agent: int, chase: Chase) -> None:
        self._session, self.agent, self.chase = session, agent, chase
        state, slot = session.state, int(session.state.slots([agent])[0])
        self.kind = list(state.kinds.values())[state.agents["kind"][slot]]
        self.driver = Driver(session, agent, self.kind)
        self.keys: set[str] = set()
        self.pen: PenSample | None = None
        self.facing = round(session.rig.camera.yaw_degrees / 45 - 2) % 8  # in eighths of a turn
        if self.kind.body == "humanoid":
            heading = posed(state, session.ticks, np.array([slot])).keys[0, HEADING]
            self.facing = round(heading / EIGHTH_RADIANS) % 8
        self.wish: Wish | None = None
        self._turned_at, self._has_keys = -math.inf, False
        self._step: tuple[int, ...] = ()
        self._tapped: Wish | None = None  # it counts though the key was up again before a poll

    @property
    def slot(self) -> int | None:
        slots = self._session.state.slots([self.agent])
        return int(slots[0]) if len(slots) else None

    def feet(self, slot: int) -> Floats:
        return np.asarray(shown_positions(self._session.state, self._session.ticks)[slot])

    def body_pixel(self, slot: int) -> Floats:
        middle = np.add(self.feet(slot), (0, 0, BODY_CELLS))
        return np.asarray(to_pixels(self._session.rig.camera, middle[None])[0])

    def key(self, name: str, is_down: bool) -> None:
        if not is_down:
            self.keys.discard(name)
        elif name not in self.keys:
            self.keys.add(name)
            self._has_keys = True
            if name in TURN_KEYS:
                self._turn(TURN_KEYS[name])
            else:
                self._tapped = self._wish_by_keys()
                self.chase.come_round()

    def move(self, sample: PenSample) -> None:
        self.pen, self._has_keys = sample, False

    def release(self, sample: PenSample) -> None:
        if self.wish is None and (slot := self.slot) is not None:
            self._tapped = self._wish_by_pen(sample, slot)
        self.pen = None

    def cancel(self) -> None:
        self.pen = None

    def poll(self, slot: int) -> None:
        turn = sum(TURN_KEYS.get(name, 0) for name in self.keys)
        # On the move it turns once a step, so that a held key makes a curve and not a spin.
        repeat = max(TURN_REPEAT_SECONDS, min(1 / self.kind.speed, 1.0) if self.wish else 0)
        if turn and self._session.now - self._turned_at >= repeat:
            self._turn(1 if turn > 0 else -1)
        self._face_its_step(slot)
        held = self._wish_by_pen(self.pen, slot) if self.pen else self._wish_by_keys()
        self.wish = held or self._tapped
        if not self._session.replica.is_submitting:
            self._tapped = None
        self.driver.poll(slot, self.wish)

    def aim_camera(self, slot: int, seconds: float) -> None:
        rig, edits = self._session.rig, self._session.state.edits
        facing = self.facing * EIGHTH_RADIANS
        camera = self.chase.follow(rig.terrain, edits, self.feet(slot), facing, seconds)
        size = {name: getattr(rig.camera, name) for name in ("width_pixels", "height_pixels")}
        rig.camera = replace(camera, **size)

    def _turn(self, eighths: int) -> None:
        self.facing, self._turned_at = (self.facing + eighths) % 8, self._session.now
        self.chase.come_round()

    def _face_its_step(self, slot: int) -> None:
        """Keys say which way to face; otherwise each new step does."""
        state, ticks = self._session.state, self._session.ticks
        current = int(state.plans.current(ticks)[slot])
        step, before = state.plans.rows[[current, max(current - 1, state.plans.first[slot])]]
        east, south = (step - before)[X : Y + 1].tolist()
        is_new, self._step = self._step != (key := tuple(step[: Y + 1].tolist())), key
        is_by_keys = self._has_keys and self.agent in state.steered
        if is_new and (east or south) and not is_by_keys:
            back = 4 * state.steered.get(self.agent, False)
            self.facing = (round(math.atan2(south, east) / EIGHTH_RADIANS) + back) % 8

    def _wish_by_keys(self) -> Wish | None:
        ahead = sum(AHEAD_KEYS.get(name, 0) for name in self.keys)
        return Wish((self.facing + 4 * (ahead < 0)) % 8, ahead < 0) if ahead else None

    def _wish_by_pen(self, pen: PenSample, slot: int) -> Wish | None:
        """Straight up the screen from the body is straight away from the camera."""
        right, down = (pen.x, pen.y) - self.body_pixel(slot)
        if not math.hypot(right, down) > DEAD_PIXELS:
            return None
        aside = math.atan2(right, -down) / EIGHTH_RADIANS
        way, last = self._session.rig.camera.yaw_degrees / 45 - 2 + aside, self.wish
        is_steady = last and abs((way - last.eighths + 4) % 8 - 4) < STEADY_EIGHTHS
        return last if is_steady else Wish(way % 8, abs(aside) > BACKWARDS_EIGHTHS)
