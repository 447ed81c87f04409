"""What a page may send: one JSON object a WebSocket message, told apart by `type`."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from sketchpath.protocol.messages import PenSample
from sketchpath.protocol.values import Camera, Point, Tool, Wire
from sketchpath.services.common.strokes.painting import Brush


class _Request(Wire, frozen=True, tag=str.lower):
    pass


class Next(_Request, frozen=True):
    """The page has drawn the last frame. So a slow page gets fewer frames, never older ones."""


class Draw(_Request, frozen=True):
    """Samples of a stroke, as in a `Pen` message."""

    camera: Camera
    samples: list[PenSample]
    tool: Tool = Tool()
    cancel: bool = False


class Paint(_Request, frozen=True):
    """A whole line of a brush, in cells."""

    brush: Brush
    line: Annotated[list[Point], Meta(min_length=1)]
    pixels_per_cell: Annotated[float, Meta(gt=0, le=1e4)]


class Press(_Request, frozen=True):
    """A button that acts at once."""

    button: Literal["undo", "redo", "stop", "pause", "step", "restart", "save", "all"]


class Speed(_Request, frozen=True):
    speed: Annotated[float, Meta(ge=0.01, le=100)]


class GroupRequest(_Request, frozen=True):
    number: Annotated[int, Meta(ge=0, le=9)]
    store: bool = False


Request = Next | Draw | Paint | Press | Speed | GroupRequest
DECODER: msgspec.json.Decoder[Request] = msgspec.json.Decoder(Request)
