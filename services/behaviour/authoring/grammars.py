"""The five grammars, as tables from a place and a word to the next place.

A sentence is read by all of them at once, and each drops out at the first word that it lacks.
"""

from typing import Literal

Word = Literal[
    "subject",  # a double tap on a character
    "target",  # a tap on another character, or on a prop
    "group",  # a circle
    "arrow",
    "wander",
    "gait",  # a navigating animation, dropped on an arrow or a wander sign
    "act",  # any other animation, dropped on the subject
    "destroy",  # an X on the target
    "check",
    "icon",  # any drawing, after the check
    "open",  # a tap on a listed icon
    "strike",  # an X on the subject
    "delete",  # an X on a listed icon
    "remove",  # an X on a character or a prop, outside a sentence
]
Moves = dict[Word, str]
Reading = tuple[str, str]  # a grammar, and the place in it
START, ICON, DONE = "start", "icon", "done"

ALONE: Moves = {"wander": "steered", "act": "built"}
AIMED: Moves = {"arrow": "steered", **ALONE}
FINISH: Moves = {"check": ICON}
ANIMATE: Moves = {"gait": "built"}
TURN: Moves = {"subject": "chosen"}
AMEND: Moves = {"destroy": "built", "target": "built"}

GRAMMARS: dict[str, dict[str, Moves]] = {
    "new": {
        START: {"subject": "chosen"},
        "chosen": ALONE | {"subject": "chosen"},
        "steered": ANIMATE | ALONE | FINISH,
        "built": ALONE | FINISH,
        ICON: {"icon": DONE},
    },
    "target": {
        START: {"subject": "chosen"},
        "chosen": {"target": "aimed", "subject": "chosen"},
        "aimed": AIMED | {"target": "aimed"},
        "steered": ANIMATE | AIMED | FINISH,
        "built": AIMED | AMEND | FINISH,
        ICON: {"icon": DONE, "destroy": ICON},
    },
    "interaction": {
        START: {"group": "grouped"},
        "grouped": {"subject": "chosen", "group": "grouped"},
        "chosen": {"target": "aimed", "subject": "chosen"},
        "aimed": AIMED | {"target": "aimed", "subject": "chosen"},
        "steered": ANIMATE | AIMED | TURN | FINISH,
        "built": AIMED | AMEND | TURN | FINISH,
        ICON: {"icon": DONE, "subject": "chosen", "destroy": ICON},
    },
    "edit": {
        START: {"open": "opened"},
        "opened": {"subject": "built", "open": "opened"},
        "steered": ANIMATE | AIMED | {"check": DONE},
        "built": AIMED | ANIMATE | AMEND | {"strike": "built", "check": DONE},
    },
    "delete": {START: {"delete": DONE, "remove": DONE}},
}

# What to do next, by the place. Where two grammars fit, the first listed speaks for both.
HINTS: dict[Reading, str] = {
    (
        "new",
        "chosen",
    ): "Tap what the {subject} reacts to, draw a wave, or drag an animation onto it",
    ("interaction", "grouped"): "Double-tap the one that acts first",
    ("interaction", "chosen"): "Tap the one that the {subject} reacts to",
    ("edit", "opened"): "Double-tap a character that has this behaviour",
    ("new", "built"): "Draw a check to finish, or add a wave or an animation",
    ("target", "built"): "Draw a check to finish, an X on the {target}, or another action",
    ("interaction", "built"): "Double-tap the next one, add an action, or draw a check to finish",
    ("edit", "built"): "Add an action, X the {subject} to drop its last stage, or check to finish",
}
PLACE_HINTS = {
    "aimed": "Draw an arrow to the {target} or away, or drag an animation onto the {subject}",
    "steered": "Drag walk, run or fly onto the sign",
    ICON: "Draw an icon for the behaviour, then pause",
}
# In their place, while the subject eats a target that would never be gone.
EATING_HINTS = {
    "built": "Should eating use up the {target}? X it or press Use up. A check finishes",
    ICON: "Draw an icon, then pause. The {target} stays, unless you press Use up first",
}


def after(readings: list[Reading], word: Word) -> list[Reading]:
    """The readings that are left; none if the word does not fit. A sentence begins with none."""
    moves = ((name, GRAMMARS[name][place]) for name, place in readings or _at_start())
    return [(name, onward[word]) for name, onward in moves if word in onward]


def is_at(readings: list[Reading], place: str) -> bool:
    return any(each == place for _, each in readings)


def is_known(readings: list[Reading]) -> bool:
    return all(place in GRAMMARS.get(name, ()) for name, place in readings)


def hint_for(readings: list[Reading], eats_in_vain: bool = False) -> str:
    """With `{subject}` and `{target}` to fill in."""
    place = readings[0][1]
    offer = EATING_HINTS.get(place) if eats_in_vain else None
    return offer or HINTS.get(readings[0]) or PLACE_HINTS[place]


def _at_start() -> list[Reading]:
    return [(name, START) for name in GRAMMARS]
