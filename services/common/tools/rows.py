"""Which buttons stand together. The window and the page each leave out those that they lack."""

from typing import Literal

Drawer = Literal[
    "formation",
    "staging",
    "groups",
    "view",
    "debug",
    "crowd",
    "export",
    "build",
    "file",
    "tools",
    "clock",
]
Groups = tuple[tuple[str, ...], ...]
MAIN_ROW: Groups = (
    ("path", "fence", "area", "formation"),
    ("behaviour", "waypoints", "follow"),
    ("spawn", "remove", "build"),
    ("undo", "redo", "stop"),
    ("pause", "step", "speed", "restart"),
    ("staging", "groups", "view"),
    ("save", "export", "help"),
)
DRAWERS: dict[Drawer, Groups] = {
    "formation": (("line", "shape", "template"), ("detail", "close"), ("learn", "child")),
    "staging": (("delay", "stagger", "vary"), ("together", "spread", "patrol"), ("smooth",)),
    "build": (
        ("block", "unblock"),
        ("beam", "branch", "pole", "door", "food"),
        ("height", "unplace"),
    ),
    "groups": (
        ("add", "store", "all"),
        *(tuple(f"group {n}" for n in ns) for ns in ("12345", "67890")),
    ),
    "view": (
        ("closer", "farther"),
        ("left", "right"),
        ("higher", "lower"),
        ("find", "finger", "debug"),
    ),
    "crowd": (("scatter", "count"), ("kind",)),  # open while agents are being added
    "export": tuple(
        tuple(f"export {name}" for name in names.split())
        for names in ("csv gltf pedpy", "keepout scen", "tracks heatmap", "mp4 gif")
    ),
    "debug": (("heights", "occupied", "stages"), ("reserved", "earlier", "later")),
}
# The buttons that come with a mode.
MODE_ROWS: dict[str, Groups] = {
    "behaviour": (("cancel", "destroy"), ("to text", "to xml", "import")),
    "waypoints": (("points_auto", "points_clear"),),
}
# All of the main row that a phone has room for. More opens the rest.
SHORT_ROW: Groups = (("path", "behaviour", "undo", "stop", "pause", "help", "more"),)
