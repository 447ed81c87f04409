"""What the table's buttons do in the window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import TypeVar

import msgspec

from sketchpath.protocol import commands
from sketchpath.protocol.messages import Save, Summon
from sketchpath.services.common.motion.shown import shown_positions
from sketchpath.services.common.people import WINDOW, selected_by
from sketchpath.services.common.tools import buttons
from sketchpath.services.common.tools.buttons import BUTTONS, after, paintable_kinds
from sketchpath.services.common.tools.icons import ICONS, Line, arc, line
from sketchpath.services.common.tools.rows import MODE_ROWS, Drawer
from sketchpath.services.viewer.features.formations import begin_naming
from sketchpath.services.viewer.session import DebugLayer, Session
from sketchpath.services.viewer.ui.rows import PARENTS

T = TypeVar("T")
Run = Callable[[Session], object]
FACE_CHARACTERS = 9
ZOOM_FACTOR, TURN_DEGREES, TILT_DEGREES = 1.4, 30.0, 11.0
RESERVED_STEP_SECONDS = 0.5
DEBUG_LAYERS: tuple[DebugLayer, ...] = "heights", "occupied", "stages", "reserved"


@dataclass(frozen=True)
class UiAction:
    label: str
    tip: str
    run: Run
    key: str = ""  # as pygame names it, after any "ctrl+" and "shift+"
    is_on: Callable[[Session], object] = lambda _: False
    is_possible: Callable[[Session], object] = lambda _: True
    value: Callable[[Session], str] | None = None  # shown in place of an icon
    icon: Sequence[Line] = ()  # if `ICONS` has none of its name


def action_of(name: str, run: Run | None = None) -> UiAction:
    """The table's button of this name. `run` is for one whose doing the table leaves open."""
    button = BUTTONS[name]
    does, face = button.does, button.face
    action = UiAction(
        button.label,
        button.tip,
        run or partial(_run, does),
        button.key,
        lambda s: button.is_on(s.state, WINDOW) or _is_on(does, s),
        lambda s: button.is_possible(s.state, WINDOW),
        face and (lambda s: face(s.state)),
    )
    if isinstance(does, buttons.Dials):
        return replace(action, value=lambda s: does.form.format(_setting(s, does.field)))
    if isinstance(does, buttons.Recalls):
        return replace(action, is_possible=lambda s: s.settings.storing or action.is_possible(s))
    return action


def opening(drawer: Drawer, label: str, tip: str, icon: Sequence[Line]) -> UiAction:
    """A button of the window's own that opens a row."""
    does = buttons.Opens(drawer)
    return UiAction(label, tip, partial(_run, does), is_on=partial(_is_on, does), icon=icon)


def open_row(s: Session, drawer: Drawer | None, pressed: Drawer | None = None) -> None:
    """It takes the place of any other. The debug view stays on beneath it."""
    kept = s.settings.drawers & {"debug"} - {pressed}
    s.settings.drawers = kept | {drawer} if drawer else kept


def _is_open(drawer: Drawer, s: Session) -> bool:
    return any(drawer in (each, PARENTS.get(each)) for each in s.settings.drawers)


def use_group(s: Session, number: int, store: bool) -> None:
    s.submit(commands.Group(number, store))
    s.settings.storing = False
    if store:
        s.notices.say(f"The selection is now group {number}", s.now)


def _run(does: buttons.Does | None, s: Session) -> None:
    settings = s.settings
    match does:
        case buttons.SetsMode(mode, drawer):
            settings.mode, settings.brush, settings.save_as = mode, None, None
            if drawer:
                open_row(s, drawer)
            s.outbox += [Summon(buttons.READERS[mode])] if mode in buttons.READERS else []
        case buttons.TakesBrush(brush):
            settings.brush = None if settings.brush == brush else brush
        case buttons.Switches(field):
            _set(s, field, not _setting(s, field))
        case buttons.Dials(field, choices):
            _set(s, field, after(choices, _setting(s, field)))
            settings.brush = does.brush or settings.brush
        case buttons.Opens(drawer, mode):
            closed = set(settings.drawers) if _is_open(drawer, s) else set()
            open_row(s, None if closed else drawer, drawer)
            if mode and drawer in settings.drawers:
                _run(buttons.SetsMode(mode), s)
            elif any(
                BUTTONS[settings.mode].does == buttons.SetsMode(settings.mode, d) for d in closed
            ):
                _run(buttons.SetsMode("path"), s)
        case buttons.Submits(command):
            s.submit(command(s.state, WINDOW))
        case buttons.Recalls(number):
            use_group(s, number, settings.storing)


def _is_on(does: buttons.Does | None, s: Session) -> bool:
    match does:
        case buttons.SetsMode(tool) | buttons.TakesBrush(tool):
            return (s.settings.brush or s.settings.mode) == tool
        case buttons.Switches(field) | buttons.Dials(field, lights=True):
            return bool(_setting(s, field))
        case buttons.Opens(drawer):
            return _is_open(drawer, s)
    return False


def _setting(s: Session, field: str) -> float:
    return float(attrgetter(field)(s.settings))


def _set(s: Session, field: str, value: object) -> None:
    name, _, inner = field.partition(".")
    if inner:
        value = msgspec.structs.replace(getattr(s.settings, name), **{inner: value})
    setattr(s.settings, name, value)


def _flip(members: set[T], member: T) -> None:
    members ^= {member}


def _debug_layer(name: DebugLayer) -> UiAction:
    action = action_of(name, lambda s: _flip(s.settings.debug_layers, name))
    return replace(action, is_on=lambda s: s.settings.shows(name))


def _kind(s: Session) -> None:
    names = paintable_kinds(s.state)
    s.settings.kind = dict(zip(names, names[1:] + names[:1], strict=True)).get(s.settings.kind, "")


def _find(s: Session) -> None:
    positions, selected = shown_positions(s.state, s.ticks), selected_by(s.state, WINDOW)
    s.rig.frame(positions[selected] if selected.any() else positions)


def _look_ahead(seconds: float, s: Session) -> None:
    s.settings.reserved_ahead_seconds = max(0, s.settings.reserved_ahead_seconds + seconds)
    s.settings.debug_layers.add("reserved")


RUNS: dict[str, Run] = {
    "child": lambda s: begin_naming(s, True),
    "save": lambda s: s.outbox.append(Save(s.replica.name)),
    "closer": lambda s: s.rig.zoom(ZOOM_FACTOR),
    "farther": lambda s: s.rig.zoom(1 / ZOOM_FACTOR),
    "left": lambda s: s.rig.orbit(-TURN_DEGREES),
    "right": lambda s: s.rig.orbit(TURN_DEGREES),
    "higher": lambda s: s.rig.orbit(0, TILT_DEGREES),
    "lower": lambda s: s.rig.orbit(0, -TILT_DEGREES),
    "find": _find,
    "earlier": partial(_look_ahead, -RESERVED_STEP_SECONDS),
    "later": partial(_look_ahead, RESERVED_STEP_SECONDS),
}
OF_MODES = {name for row in MODE_ROWS.values() for group in row for name in group}  # features' own
ACTIONS: dict[str, UiAction] = {
    **{
        name: action_of(name)
        for name, b in BUTTONS.items()
        if b.does and b.only != "page" and name not in OF_MODES
    },
    **{name: action_of(name, run) for name, run in RUNS.items()},
    **{name: _debug_layer(name) for name in DEBUG_LAYERS},
    "tools": replace(
        opening("tools", "Tools", "Fences, areas, formations, teaching, steering", ICONS["more"]),
        is_on=lambda s: (
            _is_open("tools", s) or (s.settings.mode != "path" and not s.settings.brush)
        ),
    ),
    "clock": opening(
        "clock", "Clock", "Restart, step and speed", [arc(12, 12, 9), line(12, 7, 12, 12, 16, 14)]
    ),
    "learn": replace(
        action_of("learn", lambda s: begin_naming(s, False)), is_on=lambda s: s.settings.save_as
    ),
    "kind": replace(
        action_of("kind", _kind), value=lambda s: (s.settings.kind or "plain")[:FACE_CHARACTERS]
    ),
}
