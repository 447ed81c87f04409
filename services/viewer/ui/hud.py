"""What the window shows over the world: toolbar, minimap, hints, notices, and the pen's ink."""

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.art import palette
from sketchpath.services.common.art.dyes import colours_of, team_colours
from sketchpath.services.common.people import WINDOW, colour_of
from sketchpath.services.common.runtime.notices import count_of
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.common.tools import hints
from sketchpath.services.viewer.input.pointer import Pointer
from sketchpath.services.viewer.render.polylines import circle, on_ground
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui import card
from sketchpath.services.viewer.ui.layers import Layer, Sprite, outlined, polyline, segments
from sketchpath.services.viewer.ui.scrubber import is_replay
from sketchpath.services.viewer.ui.toolbar import MARGIN, ToolbarLayout
from sketchpath.services.viewer.ui.widgets import ButtonRow, Face, Label, MapPicture, text_width

INK_PIXELS, INK_LINGERS_SECONDS = 1.9, 0.25  # until the route is there to take its place
PIN_PIXELS = 56  # its height
MIDDLE_TOP, MIDDLE_BOTTOM = (0.5, 0.0), (0.5, 1.0)


def ink_layers(session: Session, pointer: Pointer, scale: float) -> list[Layer]:
    lingers = session.now - pointer.released_at < INK_LINGERS_SECONDS
    inks, camera = [*pointer.earlier], session.rig.camera
    if pointer.ink and (pointer.hold == "stroke" or pointer.brush or lingers):
        inks.append(pointer.ink)
    lines = [
        outlined(
            to_pixels(camera, on_ground(seen.terrain, line)), INK_PIXELS * scale, colour_of(person)
        )
        for person, seen in session.others_ink.seen_by(WINDOW, session.now).items()
        for line in seen.lines
    ]
    lines += [outlined(ink.pixels(camera), INK_PIXELS * scale, palette.HIGHLIGHTED) for ink in inks]
    return [layer for line in lines for layer in line]


def pen_layers(
    session: Session, pointer: Pointer, layout: ToolbarLayout, cursor: bool
) -> list[Layer]:
    """What follows the pen: a button's tip, what the stroke would do, and a tablet's cursor."""
    sample, scale, layers = pointer.sample, layout.scale, list[Layer]()
    if sample is None or not (sample.hover or sample.contact):
        return []
    if preview := pointer.preview:
        words = hints.words_for(preview)
        layers.append(Sprite(Label(words, 14), sample.x + 16 * scale, sample.y - 8, scale, (0, 1)))
    elif (name := _pointed_at(pointer, layout)) and not session.settings.card:
        action, top = pointer.features.actions[name], layout.rows[-1].box.top - 6 * scale
        tip = action.tip + (f"  ({action.key.title()})" if action.key else "")
        layers.append(
            Sprite(Label(tip, 13), layout.buttons[name].centre[0], top, scale, MIDDLE_BOTTOM)
        )
    if cursor:
        layers += outlined(circle(sample.x, sample.y, 8 * scale, 16), 0.8, palette.HIGHLIGHTED)
        layers += outlined(np.array([(sample.x, sample.y)]), 1.2, palette.HIGHLIGHTED)
    return layers


def toolbar_layers(session: Session, pointer: Pointer, layout: ToolbarLayout) -> list[Layer]:
    pointed_at = _pointed_at(pointer, layout)

    def face(name: str) -> Face:
        action = pointer.features.actions[name]
        value = action.value(session) if action.value else ""
        on, possible = bool(action.is_on(session)), bool(action.is_possible(session))
        icon = tuple(map(tuple, action.icon))
        return Face(name, action.label, value, on, possible, name == pointed_at, icon)

    return [
        Sprite(
            ButtonRow(tuple((offset, face(name)) for name, offset in row.offsets.items())),
            row.box.left,
            row.box.top,
            layout.scale,
        )
        for row in layout.rows
    ]


def minimap_layers(session: Session, layout: ToolbarLayout, positions: Floats) -> list[Layer]:
    box, rig, scale = layout.minimap, session.rig, layout.scale
    corner, size = np.array(box[:2]), np.array(box[2:])
    cells = np.array([rig.terrain.width, rig.terrain.height])

    def shown(points: Floats) -> Floats:
        return np.asarray(corner + ((points[:, :2] + 0.5) * (size / cells)).clip(2, size - 2))

    picture = MapPicture(rig.terrain, box.width / scale, box.height / scale)
    layers: list[Layer] = [Sprite(picture, box.left, box.top, scale)]
    # A crowd covers few of the minimap's pixels, and one dot will do for each pair of them.
    spots = np.rint(shown(positions) / 2) @ (1, 1j) * 2
    selected = session.state.agents["selected"] == WINDOW
    kinds, colours = session.state.agents["kind"], colours_of(session.state.kinds)
    if session.state.agents["team"].any():
        kinds, colours = team_colours(session.state).astype(np.int32), list(palette.TEAMS)
    groups = [(kinds == kind, colours[kind], 1.6) for kind in np.unique(kinds).tolist()]
    for chosen, colour, radius in ((selected, palette.SELECTED, 3.0), *groups):
        dots = np.unique(spots[chosen]).view(np.float64).reshape(-1, 2)
        layers.append(segments(dots, dots, radius * scale, colour))
    window = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], np.float64)
    window *= rig.camera.width_pixels, rig.camera.height_pixels
    return [*layers, polyline(shown(rig.on_level(window)), 0.7 * scale, palette.HIGHLIGHTED)]


def message_layers(session: Session, layout: ToolbarLayout, hint: str) -> list[Layer]:
    """The clock, the hint, and below it the notices, each with a mark at its place."""
    scale, rig = layout.scale, session.rig
    layers: list[Layer] = [
        Sprite(Label(_status(session), 14), MARGIN * scale, MARGIN * scale, scale)
    ]
    middle, top = rig.camera.width_pixels / 2, MARGIN * scale
    clock = MARGIN + text_width(_status(session), 14, scale) + 1.8 * 14
    half_hint = text_width(hint, 19, scale) / 2 + 0.9 * 19
    if middle < max(520, clock + half_hint) * scale:  # no room beside the clock
        top += 36 * scale
    if hint:
        size = min(19, int(19 * (2 * middle / scale - 60) / text_width(hint, 19, scale)))
        layers.append(Sprite(Label(hint, size), middle, top, scale, MIDDLE_TOP))
        top += 46 * scale
    for notice in session.notices.current(session.now):
        ground = palette.TROUBLE if notice.is_trouble else palette.PANEL
        layers.append(Sprite(Label(notice.text, 15, ground), middle, top, scale, MIDDLE_TOP))
        top += 36 * scale
        if notice.event.at:
            place = on_ground(rig.terrain, np.array([notice.event.at]))
            x, y = to_pixels(rig.camera, place)[0]
            x = np.clip(x, PIN_PIXELS * scale / 3, rig.camera.width_pixels - PIN_PIXELS * scale / 3)
            y = np.clip(y, PIN_PIXELS * scale, layout.rows[-1].box.top)
            layers[:0] = _mark(x, y, ground, scale)
    return layers


def card_layers(session: Session, layout: ToolbarLayout) -> list[Layer]:
    if not session.settings.card:
        return []
    width, height = session.rig.camera.width_pixels, layout.rows[0].box.top
    scale = min(layout.scale, 0.96 * width / card.WIDTH, 0.96 * height / card.HEIGHT)
    return [Sprite(card.Card(), width / 2, height / 2, scale, (0.5, 0.5))]


def hint_for(session: Session) -> str:
    settings, state = session.settings, session.state
    if is_replay(session):
        return ""
    if settings.save_as is not None and not settings.brush:
        return f"Type a name, then draw the template:  {settings.save_as}_"
    if state.hint and not (session.has_drawn or settings.brush) and settings.mode == "path":
        return state.hint
    return hints.hint_for(settings.brush or settings.mode, state, WINDOW)


def _mark(x: float, y: float, colour: palette.Colour, scale: float) -> list[Layer]:
    """A pin. One whose place is out of sight stands at the window's edge, above the toolbar."""
    if np.isnan(x):
        return []
    ring = circle(0, 0, 11 * scale) * (1, 0.6) + (x, y)
    return [
        *outlined(ring, 1.2 * scale, palette.HIGHLIGHTED),
        *outlined(np.array([(x, y), (x, y - 26 * scale)]), 1.0 * scale, palette.HIGHLIGHTED),
        Sprite(Label("!", 15, colour), x, y - 24 * scale, scale, MIDDLE_BOTTOM),
    ]


def _status(session: Session) -> str:
    minutes, seconds = divmod(int(session.ticks / TICKS_PER_SECOND), 60)
    parts = [f"{minutes}:{seconds:02}" + " paused" * session.controls.paused]
    if session.editor:
        parts = [f"{session.ticks / TICKS_PER_SECOND:.2f} s"]
    parts.append(count_of(len(session.state.ids), "agent"))
    if selected := len(session.state.selection):
        parts.append(f"{selected:,} selected")
    return "    ".join(parts)


def _pointed_at(pointer: Pointer, layout: ToolbarLayout) -> str | None:
    sample = pointer.sample
    if sample is None or not sample.hover or pointer.hold not in (None, "spent"):
        return None
    return layout.button_at(sample.x, sample.y)
