"""The table of tools, as the page gets it."""

from dataclasses import asdict

from sketchpath.protocol.behaviours import ANIMATIONS, NAVIGATING_ANIMATIONS
from sketchpath.protocol.state import State
from sketchpath.protocol.values import MANY_STROKE_MODES
from sketchpath.services.common import people
from sketchpath.services.common.art import palette
from sketchpath.services.common.tools import buttons, card, rows
from sketchpath.services.common.tools.icons import ICONS, Line

BUTTONS = {name: each for name, each in buttons.BUTTONS.items() if each.only != "window"}
PLAIN = buttons.Button("", "")
ASKING = {  # those whose look depends on the state
    name
    for name, each in BUTTONS.items()
    if (each.is_possible, each.is_on, each.face) != (PLAIN.is_possible, PLAIN.is_on, None)
}


def css(colour: palette.Colour) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)


def table() -> dict[str, object]:
    """What never changes."""
    return {
        "buttons": {name: _button(name, button) for name, button in BUTTONS.items()},
        "keys": {key: name for key, name in buttons.KEYS.items() if name in BUTTONS},
        "main": _ours(rows.MAIN_ROW),
        "short": _ours(rows.SHORT_ROW),
        "drawers": {name: row for name, all_ in rows.DRAWERS.items() if (row := _ours(all_))},
        "modes": {name: _ours(row) for name, row in rows.MODE_ROWS.items()},
        "many_stroke_modes": MANY_STROKE_MODES,
        "animations": sorted(ANIMATIONS, key=lambda each: each not in NAVIGATING_ANIMATIONS),
        "poses": ANIMATIONS,
        "card": [_entry(entry) for entry in card.ENTRIES if not entry.is_windows],
        "signs": [(meaning, _path(lines)) for meaning, lines in card.SIGNS.items()],
        "controls": card.PAGE_CONTROLS,
        "colours": [css(people.colour_of(people.WINDOW)), *map(css, palette.PEOPLE.values())],
    }


def faces(state: State, person: int) -> dict[str, tuple[bool, bool, str]]:
    """By button: whether it can be pressed, whether the state lights it, and what it shows."""
    return {
        name: (
            bool(button.is_possible(state, person)),
            bool(button.is_on(state, person)),
            button.face(state) if button.face else "",
        )
        for name, button in BUTTONS.items()
        if name in ASKING
    }


def _button(name: str, button: buttons.Button) -> dict[str, object]:
    does: dict[str, object] = {"type": type(button.does).__name__ if button.does else "Own"}
    if button.does and not isinstance(button.does, buttons.Submits):
        does |= asdict(button.does)
    if isinstance(button.does, buttons.Dials):
        does["faces"] = [button.does.form.format(choice) for choice in button.does.choices]
    words = {"label": button.label, "tip": button.tip, "key": button.key}
    return words | {"icon": _path(ICONS.get(name, [])), "does": does}


def _ours(groups: rows.Groups) -> list[list[str]]:
    return [kept for group in groups if (kept := [name for name in group if name in BUTTONS])]


def _entry(entry: card.CardEntry) -> dict[str, object]:
    lines = {"stroke": entry.stroke, "under": entry.under, "agents": [[p] for p in entry.agents]}
    words = {"title": entry.title, "words": " ".join(entry.words)}
    return {**{name: _path(each) for name, each in lines.items()}, **words}


def _path(lines: list[Line]) -> str:
    """For SVG. The first point comes twice, so that a line of one point is a dot."""
    return "".join("M" + "L".join(f"{x:.1f},{y:.1f}" for x, y in [ps[0], *ps]) for ps in lines)
