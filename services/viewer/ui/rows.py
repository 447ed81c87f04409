"""The window's rows of buttons: the main row, and one further row above it."""

from sketchpath.services.common.tools import rows
from sketchpath.services.common.tools.rows import Drawer, Groups

MAIN_ROW: Groups = (
    ("file",),
    ("path", "tools", "spawn", "build"),
    ("undo", "redo", "stop"),
    ("pause", "clock", "timeline"),
    ("staging", "view", "help"),
)
DRAWERS: dict[Drawer, Groups] = {
    **rows.DRAWERS,
    "file": (("new", "open", "recent", "scenes"), ("save", "save as"), ("export",)),
    "tools": (("fence", "area", "formation"), ("behaviour", "waypoints", "follow"), ("groups",)),
    "clock": (("restart", "step", "speed"),),
    "crowd": (*rows.DRAWERS["crowd"], ("remove",)),
    "staging": (*rows.DRAWERS["staging"], ("pace", "pin", "pin time")),
    "export": (*rows.DRAWERS["export"], ("camera", "clean", "walk"), ("cancel export",)),
}
PARENTS: dict[Drawer, Drawer] = {"export": "file", "formation": "tools", "groups": "tools"}
BRINGING_ROWS = "behaviour", "waypoints", "follow", "spawn", "scatter"  # they close any other


def further_row(drawers: frozenset[Drawer], of_features: tuple[Groups, ...]) -> Groups:
    """The row that was opened; or else the buttons that go with whatever is being done."""
    opened = [DRAWERS[name] for name in DRAWERS if name in drawers and name != "debug"]
    if opened:
        return opened[0]
    rest = (DRAWERS["debug"],) if "debug" in drawers else of_features
    return tuple(group for row in rest for group in row)
