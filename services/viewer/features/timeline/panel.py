"""The time line's panel: a ruler, a lane for the camera's keys, and a bar for each step."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from sketchpath.protocol.scene import Step
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.art import palette
from sketchpath.services.common.art.dyes import colours_of
from sketchpath.services.common.runtime.notices import count_of
from sketchpath.services.common.shots.edits import agents_of
from sketchpath.services.viewer.features.timeline.editor import ShotEditor
from sketchpath.services.viewer.ui.layers import Layer, Sprite, polyline, segments
from sketchpath.services.viewer.ui.toolbar import MARGIN, Box, ToolbarLayout
from sketchpath.services.viewer.ui.widgets import PANEL_ALPHA, Sheet, text_width

# In design pixels.
RULER, KEYS, LANE, LANES, SIDE, FOOT = 26, 14, 22, 3, 20, 4
HEIGHT = RULER + KEYS + LANES * LANE + FOOT
REACH, TEXT_SIZE, LEAST_TICK_GAP = 8, 12, 44
MOST_LANES = 16  # beyond LANES they grow thinner, and beyond these they are shared
RULER_STEPS = 1, 2, 5, 10, 30, 60, 300, 1800, 7200, 86_400
UNTAKEN_SECONDS = 2.0  # the length of an order's bar until a take says more
WORDS = {"spawn": "add", "block": "obstacles", "unblock": "clear", "place": "props"}


class Bar(NamedTuple):
    step: Step
    seconds: float  # its length
    lane: int
    colour: palette.Colour
    words: str
    is_trouble: bool


def bars_of(editor: ShotEditor, earlier: list[Bar]) -> list[Bar]:
    """What is set up at time zero belongs to the scene, and has no bar. Nor has a selection."""
    state, bars, ends = editor.state, [], list[float]()
    lengths = {tuple(agents_of(bar.step)): bar.seconds for bar in earlier if bar.step.orders}
    kinds = _kind_numbers(state, editor.shot.script)
    colours, names = colours_of(state.kinds), list(state.kinds)
    for step in editor.shot.script:
        action, agents = step.actions[0], agents_of(step)
        if action in ("select", "store", "recall") or not (step.t or agents):
            continue
        outcome, colour, words = (
            editor.outcome_of(step),
            palette.DIM_TEXT,
            WORDS.get(action, action),
        )
        seconds = lengths.get(tuple(agents), UNTAKEN_SECONDS) if step.orders else 0.0
        if outcome:
            seconds = outcome.end_tick / TICKS_PER_SECOND - step.t
        if step.orders:
            kind = int(np.bincount([kinds.get(agent, 0) for agent in agents] or [0]).argmax())
            colour, words = colours[kind], count_of(len(agents), "agent")
            words = f"{len(agents):,} {names[kind]}" if kind else words
            words += f", {step.t:g} s"
            if outcome and outcome.arrived:
                words += f" to {step.t + seconds:.1f} s"
        lane = next((n for n, end in enumerate(ends) if end <= step.t), len(ends))
        ends[lane : lane + 1] = [step.t + max(seconds, UNTAKEN_SECONDS)]
        is_trouble = bool(outcome and outcome.trouble)
        bars.append(Bar(step, seconds, lane % MOST_LANES, colour, words, is_trouble))
    return bars


def _kind_numbers(state: State, script: list[Step]) -> dict[int, int]:
    numbers = {name: number for number, name in enumerate(state.kinds)}
    later = {a.id: numbers.get(a.kind or "", 0) for step in script for a in step.spawn or []}
    return later | dict(zip(state.ids.tolist(), state.agents["kind"].tolist(), strict=True))


@dataclass(frozen=True)
class Geometry:
    """Where times and lanes lie in the window."""

    box: Box
    scale: float
    seconds: float  # from the left end to the right
    lanes: int

    @classmethod
    def of(cls, layout: ToolbarLayout, editor: ShotEditor, bars: list[Bar]) -> "Geometry":
        scale, margin = layout.scale, MARGIN * layout.scale
        width = 2 * layout.rows[0].box.centre[0] - 2 * margin
        box = Box(margin, layout.ceiling - HEIGHT * scale, width, HEIGHT * scale)
        lanes = max([LANES, *(bar.lane + 1 for bar in bars)])
        seconds = max([editor.last_tick / TICKS_PER_SECOND, *(bar.step.t for bar in bars), 1])
        return cls(box, scale, 5.0 * math.ceil(seconds / 5), lanes)

    @property
    def pixels_per_second(self) -> float:
        return (self.box.width - 2 * SIDE * self.scale) / self.seconds

    @property
    def lane_pixels(self) -> float:
        return LANE * LANES / self.lanes * self.scale

    @property
    def keys_y(self) -> float:
        return self.box.top + (RULER + KEYS / 2) * self.scale

    def x_of(self, seconds: float) -> float:
        return self.box.left + SIDE * self.scale + seconds * self.pixels_per_second

    def seconds_at(self, x: float) -> float:
        return (x - self.x_of(0)) / self.pixels_per_second

    def y_of(self, bar: Bar) -> float:
        return self.box.top + (RULER + KEYS) * self.scale + (bar.lane + 0.5) * self.lane_pixels

    def is_on(self, bar: Bar, x: float, y: float) -> bool:
        reach, left = REACH * self.scale, self.x_of(bar.step.t)
        is_along = left - reach <= x <= self.x_of(bar.step.t + bar.seconds) + reach
        return is_along and abs(y - self.y_of(bar)) <= self.lane_pixels / 2

    def is_near(self, seconds: float, x: float) -> bool:
        return abs(self.x_of(seconds) - x) <= REACH * self.scale


@dataclass(frozen=True)
class Ruler:
    width: float
    seconds: float

    def paint(self, scale: float) -> Image.Image:
        sheet, each = Sheet(self.width, HEIGHT, scale), (self.width - 2 * SIDE) / self.seconds
        sheet.fill(palette.PANEL, 12, PANEL_ALPHA)
        step = next((s for s in RULER_STEPS if s * each >= LEAST_TICK_GAP), RULER_STEPS[-1])
        for second in range(0, int(self.seconds) + 1, step):
            x = SIDE + second * each
            sheet.text(str(second), (x, 12), TEXT_SIZE, palette.DIM_TEXT, "mm")
            sheet.lines([[(0, 0), (0, HEIGHT - RULER - 2)]], (x, RULER - 4), palette.BUTTON, 1)
        return sheet.image


@dataclass(frozen=True)
class Caption:
    text: str
    ink: palette.Colour

    def paint(self, scale: float) -> Image.Image:
        sheet = Sheet(text_width(self.text, TEXT_SIZE, scale) + 2, 16, scale)
        sheet.text(self.text, (0, 8), TEXT_SIZE, self.ink)
        return sheet.image


def ruler_layers(at: Geometry) -> list[Layer]:
    return [Sprite(Ruler(at.box.width / at.scale, at.seconds), at.box.left, at.box.top, at.scale)]


def bar_layers(at: Geometry, bar: Bar, is_chosen: bool) -> list[Layer]:
    y, radius = at.y_of(bar), at.lane_pixels * 0.4
    left, right = at.x_of(bar.step.t), at.x_of(bar.step.t + bar.seconds)
    inset = radius if right - left > 2 * radius else (right - left) / 2
    line = np.array([(left + inset, y), (right - inset, y)])
    rim = palette.SELECTED if is_chosen else palette.TROUBLE if bar.is_trouble else palette.DISABLED
    layers: list[Layer] = [
        polyline(line, radius + (2 if is_chosen or bar.is_trouble else 0.8) * at.scale, rim),
        polyline(line, radius, bar.colour),
    ]
    if at.lanes <= LANES + 2:
        words = "! " * bar.is_trouble + bar.words
        fits = right - left > (text_width(words, TEXT_SIZE, at.scale) + 20) * at.scale
        ink = palette.PANEL if fits and np.dot(bar.colour, (3, 6, 1)) > 1400 else palette.TEXT
        x = left + 10 * at.scale if fits else max(right, left + radius) + 6 * at.scale
        layers.append(Sprite(Caption(words, ink), x, y, at.scale, (0, 0.5)))
    return layers


def dot_layers(at: Geometry, times: list[float], y: float, colour: palette.Colour) -> list[Layer]:
    dots = np.array([(at.x_of(seconds), y) for seconds in times]).reshape(-1, 2)
    return [
        segments(dots, dots, 6.5 * at.scale, palette.PANEL),
        segments(dots, dots, 5 * at.scale, colour),
    ]


def range_layers(at: Geometry, first: float, last: float | None) -> list[Layer]:
    """The part that is exported, as a line under the ruler."""
    if not first and last is None:
        return []
    y, end = at.box.top + (RULER - 4) * at.scale, min(last or at.seconds, at.seconds)
    return [
        polyline(np.array([(at.x_of(first), y), (at.x_of(end), y)]), 2 * at.scale, palette.SELECTED)
    ]


def playhead_layers(at: Geometry, seconds: float) -> list[Layer]:
    x, top = at.x_of(seconds), at.box.top + (RULER - 4) * at.scale
    line = np.array([(x, top), (x, at.box.top + at.box.height - 4 * at.scale)])
    return [
        polyline(line, 1.0 * at.scale, palette.HIGHLIGHTED),
        polyline(line[:1], 4.5 * at.scale, palette.HIGHLIGHTED),
    ]
