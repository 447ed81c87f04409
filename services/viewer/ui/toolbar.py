"""Where the buttons and the minimap are in a window of a given size."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from sketchpath.services.common.tools.buttons import BUTTONS
from sketchpath.services.common.tools.rows import Drawer, Groups
from sketchpath.services.viewer.ui.rows import MAIN_ROW, further_row

# In design pixels, which `scale` turns into the window's.
BUTTON, GROUP_GAP, PADDING, MARGIN, MINIMAP = 52, 8, 4, 10, 168
PANEL_WIDTH, CLOCK_HEIGHT = 240, 36
DESIGN_SIZE = (1280, 800)
LEAST_SCALE = 13 / 16  # below this the toolbar wraps, so that a pen can still hit its buttons


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.left < self.width and 0 <= y - self.top < self.height


@dataclass(frozen=True)
class ToolbarRow:
    box: Box
    offsets: dict[str, int]  # of each action's button from the row's left, in design pixels


@dataclass(frozen=True)
class ToolbarLayout:
    scale: float
    rows: list[ToolbarRow]
    buttons: dict[str, Box]
    minimap: Box
    left_panel: Box  # room for panels: under the clock or the minimap, and clear of every row
    right_panel: Box
    ceiling: float  # the top of the further row, whether or not one is open

    def button_at(self, x: float, y: float) -> str | None:
        return next((name for name, box in self.buttons.items() if box.holds(x, y)), None)

    def covers(self, x: float, y: float) -> bool:
        return self.minimap.holds(x, y) or any(row.box.holds(x, y) for row in self.rows)


def scale_for(size: tuple[float, float]) -> float:
    fit = min(size[0] / DESIGN_SIZE[0], size[1] / DESIGN_SIZE[1])
    return max(LEAST_SCALE, int(fit * 16) / 16)  # in steps, so that resizing seldom repaints


@lru_cache(maxsize=8)
def lay_out(
    size: tuple[float, float],
    drawers: frozenset[Drawer],
    cells: tuple[int, int],
    further: tuple[Groups, ...] = (),
) -> ToolbarLayout:
    """`cells` is the map's width and height. Rows stack up from the bottom edge."""
    scale, rows, buttons = scale_for(size), list[ToolbarRow](), {}
    room, height = size[0] / scale - 2 * MARGIN, (BUTTON + 2 * PADDING) * scale
    for groups in filter(None, (MAIN_ROW, further_row(drawers, further))):
        for offsets in reversed(_wrap(groups, room)):
            width = (max(offsets.values()) + BUTTON + PADDING) * scale
            top = (
                rows[-1].box.top - PADDING * scale if rows else size[1] - MARGIN * scale
            ) - height
            rows.append(ToolbarRow(box := Box((size[0] - width) / 2, top, width, height), offsets))
            for name, offset in offsets.items():
                buttons[name] = Box(box.left + offset * scale, top, BUTTON * scale, height)
    main_top = rows[len(_wrap(MAIN_ROW, room)) - 1].box.top
    ceiling = min(rows[-1].box.top, main_top - PADDING * scale - height) - PADDING * scale
    side = min(MINIMAP * scale, size[1] / 4)
    width, height = (max(side * count / max(cells), 8) for count in cells)
    margin = MARGIN * scale
    minimap = Box(size[0] - margin - width, margin, width, height)
    width = min(PANEL_WIDTH * scale, size[0] / 3)
    floor = min(row.box.top for row in rows if row is rows[0] or row.box.left < margin + width)
    left, right = (
        Box(x, top, width, max(floor - margin - top, 0))
        for x, top in (
            (margin, margin + CLOCK_HEIGHT * scale),
            (size[0] - margin - width, 2 * margin + height),
        )
    )
    return ToolbarLayout(scale, rows, buttons, minimap, left, right, ceiling)


def _wrap(groups: Groups, room: float) -> list[dict[str, int]]:
    rows: list[dict[str, int]] = [{}]
    left = PADDING
    for names in groups:
        group = [name for name in names if name not in BUTTONS or BUTTONS[name].only != "page"]
        if rows[-1] and left + len(group) * BUTTON + PADDING > room:
            rows.append({})
            left = PADDING
        rows[-1].update({name: left + place * BUTTON for place, name in enumerate(group)})
        left += len(group) * BUTTON + GROUP_GAP
    return rows
