"""A replay's time line, above the toolbar: press or drag on it to go there."""

import numpy as np

from sketchpath.protocol.messages import Seek
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.art import palette
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.layers import Layer, Sprite, polyline
from sketchpath.services.viewer.ui.toolbar import PADDING, Box, ToolbarLayout
from sketchpath.services.viewer.ui.widgets import Label

HEIGHT, CLOCK_WIDTH = 32, 124  # in design pixels


def is_replay(session: Session) -> bool:
    return bool(session.replica.clock and session.replica.clock.playhead)


def box_in(layout: ToolbarLayout) -> Box:
    main, height = layout.rows[0].box, HEIGHT * layout.scale
    top = layout.rows[-1].box.top - PADDING * layout.scale - height
    return Box(main.left, top, main.width, height)


def track_in(layout: ToolbarLayout) -> tuple[float, float]:
    """Where the recording's beginning and end lie, from the window's left."""
    box = box_in(layout)
    return box.left + box.height * 0.7, box.left + box.width - CLOCK_WIDTH * layout.scale


def seek(session: Session, layout: ToolbarLayout, x: float) -> None:
    (left, right), (_, length) = track_in(layout), _playhead(session)
    session.outbox.append(Seek(float(np.clip((x - left) / (right - left), 0, 1)) * length))


def scrubber_layers(session: Session, layout: ToolbarLayout) -> list[Layer]:
    if not is_replay(session):
        return []
    box, (left, right), (played, length) = box_in(layout), track_in(layout), _playhead(session)
    y, radius, scale = box.centre[1], box.height / 2, layout.scale
    here, end = left + (right - left) * played / max(length, 1), box.left + box.width

    def bar(start: float, stop: float, radius: float, colour: palette.Colour) -> Layer:
        return polyline(np.array([(start, y), (stop, y)]), radius, colour)

    clock = Label(f"{_minutes(played)} / {_minutes(length)}", 13)
    return [
        bar(box.left + radius, end - radius, radius, palette.PANEL),
        bar(left, right, 2.5 * scale, palette.DISABLED),
        bar(left, here, 2.5 * scale, palette.SELECTED),
        bar(here, here, 8 * scale, palette.SELECTED),
        Sprite(clock, (right + end) / 2, y, scale, (0.5, 0.5)),
    ]


def _playhead(session: Session) -> tuple[float, float]:
    clock = session.replica.clock
    if not (clock and clock.playhead):
        return 0.0, 0.0
    played, length = clock.playhead
    return min(max(played + session.ticks - clock.ticks, 0), length), length


def _minutes(ticks: float) -> str:
    minutes, seconds = divmod(int(ticks / TICKS_PER_SECOND), 60)
    return f"{minutes}:{seconds:02}"
