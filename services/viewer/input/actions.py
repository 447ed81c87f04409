"""Everything that a button or a key does, in one table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from msgspec.structs import replace

from sketchpath.protocol import commands
from sketchpath.protocol.messages import Export, Save, Summon
from sketchpath.protocol.values import BEHAVIOUR_MODES, FORMATION_MODES, TICKS_PER_SECOND, Mode
from sketchpath.services.viewer.features.formations import begin_naming
from sketchpath.services.viewer.session import Brush, DebugLayer, Drawer, Session
from sketchpath.services.viewer.ui.icons import Line

T = TypeVar("T")
SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
WAITS_SECONDS = (0.0, 1.0, 2.0, 5.0, 10.0, 30.0)
VARIATIONS = (0.0, 0.1, 0.25, 0.5)
LOOKAHEADS_CELLS = (0.0, 2.0, 4.0, 8.0, 16.0, 32.0)
DETAILS = (0.0, 0.25, 0.5, 0.75, 1.0)
SCATTER_COUNTS = (10, 25, 50, 100, 250, 1000)
EXPORTS = {  # by `export`'s name for the format: its button's face, its label, and its tip
    "csv": ("CSV", "Table", "Positions and headings, 30 a second"),
    "gltf": ("GLB", "glTF", "The terrain and the animation, for Blender, Godot or Unity"),
    "pedpy": ("TXT", "PedPy", "Trajectories for PedPy"),
    "keepout": ("ROS", "Fences", "The fences as a keep-out mask"),
    "scen": ("SCEN", "Goals", "Starts and goals as a MovingAI scenario"),
    "tracks": ("PNG", "Tracks", "A picture of the tracks"),
    "heatmap": ("PNG", "Waiting", "A heat map of waiting"),
    "mp4": ("MP4", "Video", "The run so far as a video"),
    "gif": ("GIF", "Clip", "The run so far as an animated picture"),
}
FACE_CHARACTERS = 5
STEP_TICKS = TICKS_PER_SECOND // 4
ZOOM_FACTOR, TURN_DEGREES, TILT_DEGREES = 1.4, 30.0, 11.0
RESERVED_STEP_SECONDS = 0.5


@dataclass(frozen=True)
class UiAction:
    label: str
    tip: str
    run: Callable[[Session], object]
    key: str = ""  # as pygame names it, after any "ctrl+" and "shift+"
    is_on: Callable[[Session], object] = lambda _: False
    is_possible: Callable[[Session], object] = lambda _: True
    value: Callable[[Session], str] | None = None  # shown in place of an icon
    icon: Sequence[Line] = ()  # if `ICONS` has none of its name


def after(choices: Sequence[float], current: float) -> float:
    return next((choice for choice in choices if choice > current), choices[0])


def _flip(members: set[T], member: T) -> None:
    members ^= {member}


def _mode(mode: Mode, tip: str, key: str, label: str = "") -> UiAction:
    def run(s: Session) -> None:
        s.settings.mode, s.settings.brush, s.settings.save_as = mode, None, None
        if mode in FORMATION_MODES:
            s.settings.drawers.add("formation")
            s.outbox.append(Summon("formation"))  # so that it is up by the time of the stroke
        elif mode in BEHAVIOUR_MODES:
            s.outbox.append(Summon("behaviour"))

    def is_on(s: Session) -> bool:
        return (s.settings.brush or s.settings.mode) == mode

    return UiAction(label or mode.title(), tip, run, key, is_on)


def _brush(brush: Brush, label: str, tip: str, key: str) -> UiAction:
    def run(s: Session) -> None:
        s.settings.brush = None if s.settings.brush == brush else brush

    return UiAction(label, tip, run, key, lambda s: s.settings.brush == brush)


def _switch(name: str, label: str, tip: str, key: str = "") -> UiAction:
    def is_on(s: Session) -> bool:
        return bool(getattr(s.settings, name))

    return UiAction(label, tip, lambda s: setattr(s.settings, name, not is_on(s)), key, is_on)


def _drawer(name: Drawer, tip: str, key: str = "") -> UiAction:
    def is_on(s: Session) -> bool:
        return name in s.settings.drawers

    return UiAction(name.title(), tip, lambda s: _flip(s.settings.drawers, name), key, is_on)


def _debug_layer(name: DebugLayer, tip: str) -> UiAction:
    def run(s: Session) -> None:
        _flip(s.settings.debug_layers, name)

    return UiAction(name.title(), tip, run, is_on=lambda s: s.settings.shows(name))


def _staging(
    name: str, label: str, tip: str, choices: Sequence[float] = (), form: str = ""
) -> UiAction:
    """A switch, or with `choices` a button that steps through them."""

    def current(s: Session) -> float:
        return float(getattr(s.settings.staging, name))

    def run(s: Session) -> None:
        value = after(choices, current(s)) if choices else not current(s)
        s.settings.staging = replace(s.settings.staging, **{name: value})

    value = (lambda s: form.format(current(s))) if choices else None
    return UiAction(label, tip, run, is_on=current, value=value)


def _command(command: commands.Command) -> Callable[[Session], object]:
    return lambda s: s.replica.submit(command)


def _group(number: int) -> UiAction:
    def run(s: Session) -> None:
        use_group(s, number, s.settings.storing)

    def is_possible(s: Session) -> bool:
        return s.settings.storing or number in s.state.groups

    tip = f"Select group {number}; Ctrl+{number} stores it"
    return UiAction(
        "Group", tip, run, str(number), is_possible=is_possible, value=lambda _: str(number)
    )


def _export(name: str, face: str, label: str, tip: str) -> UiAction:
    return UiAction(
        label, tip, lambda s: s.outbox.append(Export(s.replica.name, name)), value=lambda _: face
    )


def _count(s: Session) -> None:
    s.settings.scatter_count = int(after(SCATTER_COUNTS, s.settings.scatter_count))
    s.settings.brush = "scatter"


def _paintable_kinds(s: Session) -> list[str]:
    """Those that fit on any one free cell."""
    return [name for name, kind in s.state.kinds.items() if kind.size == 1 and kind.moves != "swim"]


def _kind(s: Session) -> None:
    names = _paintable_kinds(s)
    s.settings.kind = dict(zip(names, names[1:] + names[:1], strict=True)).get(s.settings.kind, "")


def use_group(s: Session, number: int, store: bool) -> None:
    s.replica.submit(commands.Group(number, store))
    s.settings.storing = False
    if store:
        s.notices.say(f"The selection is now group {number}", s.now)


def _pause(s: Session) -> None:
    s.replica.submit(commands.Pace(not s.controls.paused, s.controls.speed))


def _step(s: Session) -> None:
    s.replica.submit(commands.Pace(True, s.controls.speed, STEP_TICKS))


def _speed(s: Session) -> None:
    s.replica.submit(commands.Pace(s.controls.paused, after(SPEEDS, s.controls.speed)))


def _stop(s: Session) -> None:
    agents = s.state.selection if len(s.state.selection) else s.state.ids
    s.replica.submit(commands.Stop(agents.tolist()))


def _smooth(s: Session) -> None:
    s.settings.lookahead_cells = after(LOOKAHEADS_CELLS, s.settings.lookahead_cells)


def _detail(s: Session) -> None:
    s.settings.detail = after(DETAILS, s.settings.detail)


def _formations(s: Session) -> None:
    if "formation" not in s.settings.drawers:
        ACTIONS["shape"].run(s)
        return
    s.settings.drawers.remove("formation")
    if s.settings.mode in FORMATION_MODES:
        ACTIONS["path"].run(s)


def _find(s: Session) -> None:
    positions, selected = s.state.positions(s.ticks), s.state.agents["selected"] != 0
    s.rig.frame(positions[selected] if selected.any() else positions)


def _look_ahead(seconds: float) -> Callable[[Session], object]:
    def run(s: Session) -> None:
        s.settings.reserved_ahead_seconds = max(0, s.settings.reserved_ahead_seconds + seconds)
        s.settings.debug_layers.add("reserved")

    return run


# fmt: off
ACTIONS: dict[str, UiAction] = {
    "path": _mode("path", "Select agents and draw their way", "p"),
    "fence": _mode("fence", "Draw fences; a tap lifts one", "f"),
    "area": _mode("area", "Send the selection into a loop", "r"),
    "behaviour": _mode("behaviour", "Teach a behaviour by gestures", "h", "Teach"),
    "waypoints": _mode("waypoints", "Place waypoints for scouts", "y", "Points"),
    "build": _drawer("build", "Obstacles and props"),
    "formation": UiAction("Form", "Draw formations", _formations,
                        is_on=lambda s: "formation" in s.settings.drawers),
    "line": _mode("line", "The selection stands along a line", "l"),
    "shape": _mode("shape", "The selection takes the shape that you draw", "o"),
    "template": _mode("template", "A drawing calls up a saved formation", "m"),
    "detail": UiAction("Detail", "How much of the hand's shake a shape keeps", _detail,
                     value=lambda s: f"{s.settings.detail:.0%}"),
    "close": _switch("close", "Close", "Join a shape's loose ends, and fill it"),
    "learn": UiAction("Learn", "Save the next drawing as a template",
                    lambda s: begin_naming(s, False), is_on=lambda s: s.settings.save_as),
    "child": UiAction("Child", "The next drawing also calls up a template that you have",
                    lambda s: begin_naming(s, True)),
    "add": _switch("add", "Multi", "A tap adds to the selection, as with Shift"),
    "spawn": _brush("spawn", "Add", "Paint new agents", "n"),
    "remove": _brush("remove", "Remove", "Rub agents out", "k"),
    "block": _brush("block", "Block", "Paint obstacles", "b"),
    "unblock": _brush("unblock", "Unblock", "Clear obstacles, trees and walls", "u"),
    "undo": UiAction("Undo", "Take back the latest order, fence or prop", _command(commands.Undo()),
                   "ctrl+z", is_possible=lambda s: s.controls.undoable),
    "redo": UiAction("Redo", "Do it again", _command(commands.Redo()),
                   "ctrl+y", is_possible=lambda s: s.controls.redoable),
    "stop": UiAction("Stop", "Stop the selection, or with none everyone", _stop, "x"),
    "pause": UiAction("Pause", "Stop or start the clock", _pause, "space",
                    lambda s: s.controls.paused),
    "step": UiAction("Step", "Go on by a quarter of a second", _step, "."),
    "speed": UiAction("Speed", "Change the clock's speed", _speed, "t",
                    value=lambda s: f"{s.controls.speed:g}x"),
    "restart": UiAction("Restart", "Play everything again from the start",
                      _command(commands.Restart()), "ctrl+r"),
    "staging": _drawer("staging", "How the next order is carried out"),
    "groups": _drawer("groups", "Numbered groups"),
    "view": _drawer("view", "Camera buttons"),
    "save": UiAction("Save", "Save the scene", lambda s: s.outbox.append(Save(s.replica.name)),
                   "ctrl+s"),
    "export": _drawer("export", "Write the run so far to a file"),
    "debug": _drawer("debug", "What the services see", "f3"),
    "help": _switch("card", "Help", "Gestures and keys", "?"),

    "scatter": _brush("scatter", "Scatter", "Draw a loop to scatter agents inside it", "c"),
    "count": UiAction("Count", "How many a loop gets", _count,
                    value=lambda s: str(s.settings.scatter_count)),
    "kind": UiAction("Kind", "Which of the scene's kinds is added", _kind,
                   is_possible=lambda s: len(_paintable_kinds(s)) > 1,
                   value=lambda s: (s.settings.kind or "plain")[:FACE_CHARACTERS]),
    **{f"export {name}": _export(name, *words) for name, words in EXPORTS.items()},

    "delay": _staging("delay", "Delay", "Wait before setting off", WAITS_SECONDS, "{:g} s"),
    "stagger": _staging("stagger", "Stagger", "Each waits up to this much longer",
                        WAITS_SECONDS, "{:g} s"),
    "vary": _staging("speed_variation", "Vary", "Each is up to this much slower",
                     VARIATIONS, "{:.0%}"),
    "together": _staging("keep_together", "Together", "All keep the pace of the slowest"),
    "spread": _staging("keep_spread", "Spread", "A wide crowd stays wide"),
    "patrol": _staging("patrol", "Patrol", "The route repeats"),
    "smooth": UiAction("Smooth", "How many cells ahead smoothing looks", _smooth,
                     value=lambda s: f"{s.settings.lookahead_cells:g}"),

    "store": _switch("storing", "Store", "Then tap a number to store the selection there"),
    **{f"group {number}": _group(number) for number in range(10)},
    "all": UiAction("All", "Select everyone",
                  lambda s: s.replica.submit(commands.Select(s.state.ids.tolist())), "ctrl+a"),

    "closer": UiAction("Closer", "Zoom in", lambda s: s.rig.zoom(ZOOM_FACTOR)),
    "farther": UiAction("Farther", "Zoom out", lambda s: s.rig.zoom(1 / ZOOM_FACTOR)),
    "left": UiAction("Left", "Turn left", lambda s: s.rig.orbit(-TURN_DEGREES)),
    "right": UiAction("Right", "Turn right", lambda s: s.rig.orbit(TURN_DEGREES)),
    "higher": UiAction("Higher", "Look from above", lambda s: s.rig.orbit(0, TILT_DEGREES)),
    "lower": UiAction("Lower", "Look from the side", lambda s: s.rig.orbit(0, -TILT_DEGREES)),
    "find": UiAction("Find", "Look at the selection, or at everyone", _find, "home"),

    "heights": _debug_layer("heights", "Height bands"),
    "occupied": _debug_layer("occupied", "The cells that agents hold now"),
    "stages": _debug_layer("stages", "Each stage in the treatment of the last stroke"),
    "reserved": _debug_layer("reserved", "The cells that agents hold at a time to come"),
    "earlier": UiAction("Earlier", "Reservations at an earlier time",
                      _look_ahead(-RESERVED_STEP_SECONDS), "["),
    "later": UiAction("Later", "Reservations at a later time",
                    _look_ahead(RESERVED_STEP_SECONDS), "]"),
}
# fmt: on
KEYS = {action.key: name for name, action in ACTIONS.items() if action.key} | {
    "ctrl+shift+z": "redo",
    "f1": "help",
}
