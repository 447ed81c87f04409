"""What a page may send: one JSON object a WebSocket message, told apart by `type`."""

from typing import Annotated

import msgspec
from msgspec import Meta

from sketchpath.protocol.limits import MAX_AGENTS
from sketchpath.protocol.messages import PenSample
from sketchpath.protocol.values import Camera, Point, Tool, Wire
from sketchpath.services.common.strokes.painting import Brush
from sketchpath.services.input.web.tools import BUTTONS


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
    count: Annotated[int, Meta(ge=1, le=MAX_AGENTS)] = 25  # of agents to scatter
    kind: Annotated[str, Meta(max_length=64)] = ""


class Press(_Request, frozen=True):
    """A button of the table of tools."""

    button: str
    store: bool = False  # for a numbered group

    def __post_init__(self) -> None:
        if self.button not in BUTTONS:
            raise ValueError("the page has no such button")


class OfferReply(_Request, frozen=True, tag="answer"):
    """To the offer of unsaved work."""

    take: bool


Request = Next | Draw | Paint | Press | OfferReply
DECODER: msgspec.json.Decoder[Request] = msgspec.json.Decoder(Request)
