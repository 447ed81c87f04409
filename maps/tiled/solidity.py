"""The names and properties by which games mark what is solid. Tiled itself defines none.

Each question has three answers: True for solid, False for expressly not, and None for no word.
"""

import re
from functools import lru_cache

from sketchpath.maps.tiled.document import Marked

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
COLLISION = r"(colli[sd]|colis|kollis)[a-z]*"
WALL = r"(wall|obstacle|solid|block|blocker|barrier)s?|blocked|blocking|impass[ai]ble"
PASSABLE = r"walk|walkable|pass[ai]ble|traversable"
NOT = r"(no|non|not|un|without) ?"

DENIED = re.compile(rf"\b{NOT}({COLLISION}|{WALL})\b|\b{COLLISION} ?(less|free|off|none)\b")
# A layer's name is tried against these in turn, and the first that any layer fits is taken.
LAYER_NAMES = (
    re.compile(rf".*{COLLISION}.*"),
    re.compile(rf"({WALL}|{NOT}({PASSABLE})) ?(layer|tiles|objects)? ?[0-9]*"),
    re.compile(rf"(?!.*(deco|shad|back|\bbg\b|\btop|over|above|art))(.* )?({WALL})( .*)?"),
)
SOLID = re.compile(
    rf"((is|has|can|ge) ?)?(collisions?|collides?|collider|collid[ai]ble|colliding|{WALL}"
    rf"|blocks (movement|move)|{NOT}({PASSABLE}))"
)
OPEN = re.compile(rf"((is|can) ?)?({PASSABLE}|{NOT}({COLLISION}|{WALL})|sensor|trigger)")
KIND_KEYS = re.compile(r"(tile |collision )?(type|class|kind)")
FALSE = {"false", "f", "no", "n", "none", "off", "0", "0.0"}


@lru_cache(4096)
def words_of(name: str) -> str:
    """ "isSolid", "is_solid" and "Is Solid" are all "is solid"."""
    return " ".join(WORD.findall(name[:200])).lower()


def by_properties(thing: Marked) -> bool | None:
    """By its properties first, and then by its class."""
    answers = [_by_property(words_of(key), value) for key, value in thing.values().items()]
    answers.append(by_class(thing.class_name))
    return next((answer for answer in answers if answer is not None), None)


def by_class(name: str) -> bool | None:
    words = words_of(name)
    return True if SOLID.fullmatch(words) else False if OPEN.fullmatch(words) else None


def is_denied(name: str) -> bool:
    """As in "Decor (no collision)"."""
    return bool(DENIED.search(words_of(name)))


def _by_property(key: str, value: object) -> bool | None:
    text = str(value).strip()
    if KIND_KEYS.fullmatch(key):
        return by_class(text)
    if key == "body type":
        return text.lower() == "static" or None
    if (meaning := by_class(key)) is None:
        return None
    if text.lower() in FALSE:  # what is no sensor, or does not say "no collision", may be anything
        return not meaning if meaning or re.search(PASSABLE, key) else None
    return meaning
