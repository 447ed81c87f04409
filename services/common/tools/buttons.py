"""Every button that the window and the page share, and the window's own that belong to no feature.

A button says what it does as data, so that both carry it out alike. Fields are those of the tool
settings, which the window keeps in `ToolSettings` and the page in settings.js.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from sketchpath.protocol import commands
from sketchpath.protocol.state import State
from sketchpath.protocol.stored import documents_of
from sketchpath.protocol.values import BEHAVIOUR_MODES, FORMATION_MODES, TICKS_PER_SECOND, Mode
from sketchpath.protocol.waypoints import Waypoints, read_waypoints
from sketchpath.services.common import people
from sketchpath.services.common.documents.sentence import sentence_in
from sketchpath.services.common.tools.rows import Drawer

Brush = Literal["spawn", "scatter", "remove", "block", "unblock", "prop"]
Question = Callable[[State, int], object]  # about the state, for a person

# The services that read these modes' strokes. Each is summoned when its mode is chosen.
READERS = dict.fromkeys(FORMATION_MODES, "formation") | dict.fromkeys(BEHAVIOUR_MODES, "behaviour")
SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
WAITS_SECONDS = (0.0, 1.0, 2.0, 5.0, 10.0, 30.0)
STEP_TICKS = TICKS_PER_SECOND // 4
EXPORTS = {  # by `export`'s name for the format: its button's face, its label, and its tip
    "csv": ("CSV", "Table", "Positions and headings, 30 a second"),
    "gltf": ("GLB", "glTF", "The terrain and the animation, for Blender, Godot or Unity"),
    "pedpy": ("TXT", "PedPy", "Trajectories for PedPy"),
    "keepout": ("ROS", "Fences", "The fences as a keep-out mask"),
    "scen": ("SCEN", "Goals", "Starts and goals as a MovingAI scenario"),
    "tracks": ("PNG", "Tracks", "A picture of the tracks"),
    "heatmap": ("PNG", "Waiting", "A heat map of waiting"),
    "mp4": ("MP4", "Video", "A video, from the chosen camera or this view"),
    "gif": ("GIF", "Clip", "The same as an animated picture"),
}


@dataclass(frozen=True)
class SetsMode:
    mode: Mode
    drawer: Drawer | None = None  # opens with it


@dataclass(frozen=True)
class TakesBrush:
    """A second press puts the brush down."""

    brush: Brush


@dataclass(frozen=True)
class Switches:
    field: str  # "staging.patrol" is a field of the field `staging`


@dataclass(frozen=True)
class Dials:
    """Each press takes the next of the choices."""

    field: str
    choices: tuple[float, ...]
    form: str  # of the value on the button's face
    lights: bool = False  # it is lit while the value is not 0
    brush: Brush | None = None  # is taken up with it


@dataclass(frozen=True)
class Opens:
    drawer: Drawer
    mode: Mode | None = None  # is set on opening, and left on closing


@dataclass(frozen=True)
class Submits:
    command: Callable[[State, int], commands.Command]


@dataclass(frozen=True)
class Recalls:
    """A numbered group. After Store, it stores the selection instead."""

    number: int


Does = SetsMode | TakesBrush | Switches | Dials | Opens | Submits | Recalls


@dataclass(frozen=True)
class Button:
    label: str
    tip: str
    does: Does | None = None  # with none, the window and the page each have code of its name
    key: str = ""  # as pygame names it, after any "ctrl+" and "shift+"
    only: Literal["window", "page"] | None = None
    is_possible: Question = lambda state, person: True
    is_on: Question = lambda state, person: False
    face: Callable[[State], str] | None = None  # shown in place of an icon


def after(choices: Sequence[float], current: float) -> float:
    return next((choice for choice in choices if choice > current), choices[0])


def paintable_kinds(state: State) -> list[str]:
    """Those that fit on any one free cell."""
    return [name for name, kind in state.kinds.items() if kind.size == 1 and kind.moves != "swim"]


def has_waypoints(state: State) -> bool:
    placed = read_waypoints(state.documents)
    return bool(placed and placed.points)


def _always(command: commands.Command) -> Submits:
    return Submits(lambda state, person: command)


def _group(number: int) -> Button:
    return Button(
        "Group",
        f"Select group {number}; Ctrl+{number} stores it",
        Recalls(number),
        str(number),
        is_possible=lambda s, person: any(g.number == number for g in s.person(person).groups),
        face=lambda _: str(number),
    )


def _export(face: str, label: str, tip: str) -> Button:
    return Button(label, tip, only="window", face=lambda _: face)


def _windows(label: str, tip: str, does: Does | None = None, key: str = "") -> Button:
    return Button(label, tip, does, key, only="window")


# fmt: off
BUTTONS: dict[str, Button] = {
    "path": Button("Path", "Select agents and draw their way", SetsMode("path"), "p"),
    "fence": Button("Fence", "Draw fences; a tap lifts one", SetsMode("fence"), "f"),
    "area": Button("Area", "Send the selection into a loop", SetsMode("area"), "r"),
    "behaviour": Button("Teach", "Teach a behaviour by gestures", SetsMode("behaviour"), "h"),
    "waypoints": Button("Points", "Place waypoints for scouts", SetsMode("waypoints"), "y"),
    "build": Button("Build", "Obstacles, and in the window props", Opens("build")),
    "formation": Button("Form", "Draw formations", Opens("formation", "shape")),
    "line": Button("Line", "The selection stands along a line", SetsMode("line", "formation"), "l"),
    "shape": Button("Shape", "The selection takes the shape that you draw",
                    SetsMode("shape", "formation"), "o"),
    "template": Button("Template", "A drawing calls up a saved formation",
                       SetsMode("template", "formation"), "m"),
    "detail": Button("Detail", "How much of the hand's shake a shape keeps",
                     Dials("detail", (0.0, 0.25, 0.5, 0.75, 1.0), "{:.0%}")),
    "close": Button("Close", "Join a shape's loose ends, and fill it", Switches("close")),
    "learn": Button("Learn", "Save the next drawing as a template"),
    "child": _windows("Child", "The next drawing also calls up a template that you have"),
    "cancel": Button("Cancel", "Drop the behaviour that is being taught", key="delete",
                     is_possible=lambda s, person: sentence_in(s.documents, person).is_begun),
    "destroy": Button("Use up", "The action destroys its target, as an X on the target says",
                      is_possible=lambda s, person: sentence_in(s.documents, person).may_destroy),
    "points_auto": Button("Auto", "Place waypoints over the whole map",
                          is_possible=lambda s, _: not has_waypoints(s)),
    "points_clear": Button("Clear", "Lift all the waypoints",
                           _always(commands.Store(documents_of(None, Waypoints()))),
                           is_possible=lambda s, _: has_waypoints(s)),
    "add": Button("Multi", "A tap adds to the selection, as with Shift", Switches("add")),

    "spawn": Button("Add", "Paint new agents", TakesBrush("spawn"), "n"),
    "scatter": Button("Scatter", "Draw a loop to scatter agents inside it",
                      TakesBrush("scatter"), "c"),
    "count": Button("Count", "How many a loop gets",
                    Dials("scatter_count", (10, 25, 50, 100, 250, 1000), "{:g}", brush="scatter")),
    "kind": Button("Kind", "Which of the scene's kinds is added",
                   is_possible=lambda s, _: len(paintable_kinds(s)) > 1),
    "remove": Button("Remove", "Rub agents out", TakesBrush("remove"), "k"),
    "block": Button("Block", "Paint obstacles", TakesBrush("block"), "b"),
    "unblock": Button("Unblock", "Clear obstacles, trees and walls", TakesBrush("unblock"), "u"),

    "undo": Button("Undo", "Take back the last thing that you did", _always(commands.Undo()),
                   "ctrl+z", is_possible=lambda s, person: s.person(person).undoable),
    "redo": Button("Redo", "Do it again", _always(commands.Redo()),
                   "ctrl+y", is_possible=lambda s, person: s.person(person).redoable),
    "stop": Button("Stop", "Stop your selection, or with none all who are nobody else's",
                   Submits(lambda s, person: commands.Stop(people.stopped_by(s, person).tolist())),
                   "x"),
    "pause": Button("Pause", "Stop or start the clock",
                    Submits(lambda s, _: commands.Pace(not s.controls.paused, s.controls.speed)),
                    "space", is_on=lambda s, _: s.controls.paused),
    "step": Button("Step", "Go on by a quarter of a second",
                   Submits(lambda s, _: commands.Pace(True, s.controls.speed, STEP_TICKS)), "."),
    "speed": Button("Speed", "Change the clock's speed",
                    Submits(lambda s, _: commands.Pace(s.controls.paused,
                                                       after(SPEEDS, s.controls.speed))),
                    "t", face=lambda s: f"{s.controls.speed:g}x"),
    "restart": Button("Restart", "Play everything again from the start",
                      _always(commands.Restart()), "ctrl+r"),

    "staging": Button("Staging", "How the order is carried out", Opens("staging")),
    "groups": Button("Groups", "Numbered groups", Opens("groups")),
    "view": Button("View", "Camera buttons", Opens("view")),
    "save": Button("Save", "Save the whole shot", key="ctrl+s"),
    "export": _windows("Export", "Write the run so far, or the time line's shot", Opens("export")),
    "debug": _windows("Debug", "What the services see", Opens("debug"), "f3"),
    "help": Button("Help", "Gestures and keys", Switches("card"), "?"),
    "more": Button("More", "All the other tools", Switches("more"), only="page"),
    **{f"export {name}": _export(*words) for name, words in EXPORTS.items()},

    "delay": Button("Delay", "Wait before setting off",
                    Dials("staging.delay", WAITS_SECONDS, "{:g} s", lights=True)),
    "stagger": Button("Stagger", "Each waits up to this much longer",
                      Dials("staging.stagger", WAITS_SECONDS, "{:g} s", lights=True)),
    "vary": Button("Vary", "Each is up to this much slower",
                   Dials("staging.speed_variation", (0.0, 0.1, 0.25, 0.5), "{:.0%}", lights=True)),
    "together": Button("Together", "All keep the pace of the slowest",
                       Switches("staging.keep_together")),
    "spread": Button("Spread", "A wide crowd stays wide", Switches("staging.keep_spread")),
    "patrol": Button("Patrol", "The route repeats", Switches("staging.patrol")),
    "smooth": Button("Smooth", "How many cells ahead smoothing looks",
                     Dials("lookahead_cells", (0.0, 2.0, 4.0, 8.0, 16.0, 32.0), "{:g}")),

    "store": Button("Store", "Then tap a number to store the selection there", Switches("storing")),
    **{f"group {number}": _group(number) for number in range(10)},
    "all": Button("All", "Select everyone", Submits(lambda s, _: commands.Select(s.ids.tolist())),
                  "ctrl+a"),

    "closer": Button("Closer", "Zoom in"),
    "farther": Button("Farther", "Zoom out"),
    "left": _windows("Left", "Turn left"),
    "right": _windows("Right", "Turn right"),
    "higher": _windows("Higher", "Look from above"),
    "lower": _windows("Lower", "Look from the side"),
    "find": Button("Find", "Look at the selection, or at everyone", key="home"),
    "finger": Button("Finger", "One finger draws; or else it moves the view",
                     Switches("finger_draws"), only="page"),

    "heights": _windows("Heights", "Height bands"),
    "occupied": _windows("Occupied", "The cells that agents hold now"),
    "stages": _windows("Stages", "Each stage in the treatment of the last stroke"),
    "reserved": _windows("Reserved", "The cells that agents hold at a time to come"),
    "earlier": _windows("Earlier", "Reservations at an earlier time", key="["),
    "later": _windows("Later", "Reservations at a later time", key="]"),
}
# fmt: on
KEYS = {button.key: name for name, button in BUTTONS.items() if button.key} | {
    "ctrl+shift+z": "redo",
    "f1": "help",
}
