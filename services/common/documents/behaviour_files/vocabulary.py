"""The keys of a behaviour file, the fields that they stand for, and how their values are spelt."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

FORMAT = 1  # a file without the key Format, as the paper's is, has this one


class Spelling(NamedTuple):
    read: Callable[[str], Any]  # raises ValueError with the cause
    write: Callable[[Any], str]


def _read_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        hint = "; write a decimal point, not a comma" if "," in text else ""
        raise ValueError(f"{text[:40]!r} is not a number{hint}") from None
    if not math.isfinite(number):
        raise ValueError(f"{text[:40]!r} is not a finite number")
    return number


def _read_name(text: str) -> str:
    if not text.startswith('"'):
        return text
    try:
        name: str = json.loads(text)
        name.encode()
    except ValueError:
        raise ValueError(f"{text[:40]} is not quoted as JSON quotes a string") from None
    return name


def _write_name(name: str) -> str:
    is_plain = name and name == name.strip() and name.isprintable() and not name.startswith('"')
    return name if is_plain else json.dumps(name)


def _read_stroke(text: str) -> list[tuple[float, float]]:
    numbers = [_read_number(word) for word in text.split()]
    if len(numbers) % 2:
        raise ValueError(f"there are {len(numbers)} numbers, and each point has an x and a y")
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _one_of(words: Mapping[str, str]) -> Spelling:
    """Each value's spellings, the one that is written first."""
    values = {word.casefold(): value for value, line in words.items() for word in line.split()}

    def read(text: str) -> str:
        if (value := values.get(text.casefold())) is None:
            known = ", ".join(line.split()[0] for line in words.values())
            raise ValueError(f"{text[:40]!r} is not one of {known}")
        return value

    return Spelling(read, lambda value: words[value].split()[0])


NUMBER = Spelling(_read_number, lambda number: repr(float(number)))
NAME = Spelling(_read_name, _write_name)
STROKE = Spelling(_read_stroke, lambda line: " ".join(NUMBER.write(n) for p in line for n in p))
PERCEPT_TYPE = _one_of({"none": "0 none", "terrain": "1 terrain", "target": "2 target"})
ANIMATION = _one_of(
    {
        "stand": "standing stand",
        "walk": "walking walk",
        "run": "running run",
        "eat": "eating eat",
        "sit": "sitting sit",
        "fly": "flying fly",
    }
)
MEANS = _one_of({"walk": "walk walking run running", "fly": "fly flying", "swim": "swim swimming"})
STEERING = _one_of(
    {
        "none": "none",
        "pursuit": "pursuit pursue",
        "flight": "fleeing flee flight",
        "wander": "wandering wander",
    }
)
INFLUENCE = _one_of({"none": "None", "destroy": "Destroy", "feed": "Feed"})

Keys = Mapping[str, tuple[str, Spelling]]
BEHAVIOUR_KEYS: Keys = {
    "CharacterName": ("kind", NAME),
    "BehaviorName": ("name", NAME),
    "Intention": ("threshold", NUMBER),
    "IntentionGrowth": ("growth", NUMBER),
}
PERCEPT_KEYS: Keys = {
    "PerceptType": ("type", PERCEPT_TYPE),
    "TargetType": ("target", NAME),
    "TerrainType": ("target", NAME),
    "Radius": ("radius", NUMBER),
    "AxisAngle": ("axis_degrees", NUMBER),
    "RangeAngle": ("range_degrees", NUMBER),
}
ACTION_KEYS: Keys = {
    "AnimationType": ("animation", ANIMATION),
    "NavigMeans": ("means", MEANS),
    "SteeringStyle": ("steering", STEERING),
    "Influence": ("influence", INFLUENCE),
    "Seconds": ("seconds", NUMBER),
}
