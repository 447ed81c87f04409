"""What the gesture card says."""

import math
from typing import NamedTuple

from sketchpath.services.common.tools.icons import CROSS, Line, arc, line


class CardEntry(NamedTuple):
    """The sketches are 84 by 56: the stroke, any route or fence under it, and any agents."""

    title: str
    words: tuple[str, str]
    stroke: list[Line]
    under: list[Line]
    agents: Line
    is_windows: bool = False  # the page cannot do it


FEW, ROUTE = line(8, 34, 16, 42, 18, 30), [line(22, 36, 80, 36)]
# fmt: off
ENTRIES = (
    CardEntry("Select", ("Circle agents, or tap one.", "Tap the ground to clear."),
          [arc(42, 28, 22, -60, 290)], [], line(34, 30, 44, 36, 48, 22)),
    CardEntry("Path", ("Draw the way for the selection.", "Loops in it are walked too."),
          [[(22, 40), *arc(46, 24, 14, 90, -270), (80, 30)]], [], FEW),
    CardEntry("Go to", ("Press and hold, or right-click:", "they find the best way there."),
          [arc(64, 24, 1.5), arc(64, 24, 9)], [], FEW),
    CardEntry("Edit", ("Leave the route and rejoin it", "to replace the part between."),
          [arc(52, 36, 19, 170, 370)], ROUTE, FEW),
    CardEntry("Append", ("Start at the route's end", "and draw on."),
          [arc(54, 14, 22, 90, -10)], [line(22, 36, 50, 36)], FEW),
    CardEntry("Delete", ("Circle a part of the route:", "they stop before the gap."),
          [arc(52, 36, 12, -60, 290)], ROUTE, FEW),
    CardEntry("Area", ("With a selection, circle empty", "ground to send them into it."),
          [arc(60, 26, 19, -60, 290)], [], FEW),
    CardEntry("Fence", ("With no selection, circle", "ground to close it off."),
          [arc(42, 28, 22, -60, 290)], [line(30, 30, 44, 16), line(36, 40, 54, 22)], []),
    CardEntry("Lift", ("With no selection, strike", "through a fence to remove it."),
          [line(10, 46, 74, 10)], [arc(42, 28, 18)], []),
    CardEntry("Line", ("Press Form, then Line: the", "selection stands along it."),
          [line(8, 44, 76, 16)], [], line(11, 33, 30, 25, 49, 17, 68, 9)),
    CardEntry("Shape", ("Press Form, draw, and pause:", "the selection fills the shape."),
          [line(14, 50, 42, 4, 70, 50, 18, 50)], [], line(42, 24, 32, 41, 52, 41)),
    CardEntry("Template", ("Press Form, then Template:", "a drawing calls up a formation."),
          [line(42, 4, 57, 50, 18, 21, 66, 21, 27, 50, 42, 4)], [], []),
    CardEntry("Teach", ("Press Teach, double-tap an", "agent, and follow the hints."),
          [line(28, 34, 76, 20, 64, 15, 76, 20, 68, 30)], [], line(14, 38)),
    CardEntry("Waypoints", ("Press Points, and tap where", "scouts may turn."),
          [arc(x, y, 4) for x, y in ((12, 44), (40, 12), (72, 38))],
          [line(12, 44, 40, 12, 72, 38)], []),
    CardEntry("Prop", ("Press Build, choose a shape,", "then tap or drag on the ground."),
          [line(16, 48, 68, 42)], [line(16, 16, 68, 10)], [], is_windows=True),
    CardEntry("Steer", ("Press Steer, then hold the pen", "where the agent should go."),
          [arc(56, 12, 1.5), arc(56, 12, 9)], [line(32, 40, 46, 24)], line(26, 47), True),
)
SIGNS: dict[str, list[Line]] = {  # of Teach, on a grid of 24 by 24
    "To, from": [line(1, 12, 23, 12, 16, 6, 23, 12, 16, 18)],
    "Wander": [[(n, 12 - 6 * math.sin(n * 0.55)) for n in range(1, 24)]],
    "Destroy": CROSS,
    "Group": [arc(12, 12, 8.5)],
    "Finish": [line(3, 13, 9, 19, 22, 4)],
}
WINDOW_CONTROLS = (
    ("", "Pen", "Mouse", "Keys"),
    ("Pan", "hover at an edge, or tap the minimap", "middle button, drag", "W A S D, arrows"),
    ("Turn", "first barrel button at the left or right edge", "right button, drag",
     "Q, E; Page Up, Page Down"),
    ("Zoom", "second barrel button at the top or bottom edge", "wheel", "+, -"),
    ("Steer", "hold it ahead of the body, or below for backwards", "the same",
     "V, then W A S D or arrows"),
    ("Groups", "Groups on the toolbar", "", "Ctrl+1 stores, 1 selects"),
    ("Take back", "Undo on the toolbar", "", "Esc in mid-stroke; Ctrl+Z"),
)
PAGE_CONTROLS = (
    ("Pan, zoom", "Two fingers; or the middle button, the wheel and the arrow keys"),
    ("One finger", "It draws. Once a pen has been seen it moves the view; View, Finger switches"),
    ("Take back", "A second finger or Esc drops the stroke. Undo takes back what you did"),
    ("Together", "Each page has its own colour, selection, groups, Undo and lesson"),
)
# fmt: on
