"""Versioned JSON files, read into typed values with errors that name the place."""

import difflib
import json
import math
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from .errors import BadInput

T = TypeVar("T")


def parse_json(text: str, path: Path) -> Any:
    def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            keys = [key for key, _ in pairs]
            repeated = next(key for key in keys if keys.count(key) > 1)
            raise BadInput(f"{path}: the key {repeated!r} appears twice in one object")
        return found

    def finite(literal: str) -> float:
        if not math.isfinite(value := float(literal)):
            line = text.count("\n", 0, text.find(literal)) + 1
            raise BadInput(f"{path}: line {line}: {literal} is not a finite number")
        return value

    try:
        return json.loads(
            text, object_pairs_hook=unique_keys, parse_float=finite, parse_constant=finite
        )
    except json.JSONDecodeError as error:
        where = f"{path}: line {error.lineno}, column {error.colno}"
        raise BadInput(f"{where}: not valid JSON: {error.msg}") from None
    except BadInput:
        raise
    except (RecursionError, ValueError) as error:
        raise BadInput(f"{path}: not valid JSON: {error}") from None


def convert(document: Any, into: type[T], path: Path, newest_format: int) -> T:
    version = document.get("format", 1) if isinstance(document, dict) else 1
    if type(version) is int and not 1 <= version <= newest_format:
        raise BadInput(
            f"{path}: at format: this is format {version}, "
            f"and this Sketchpath reads up to format {newest_format}"
        )
    try:
        return msgspec.convert(document, into)
    except msgspec.ValidationError as error:
        raise BadInput(f"{path}: {explain(str(error), into)}") from None


def explain(message: str, into: type) -> str:
    """msgspec's complaint in our words."""
    cause, _, place = message.partition(" - at ")
    place = place.replace("`", "").replace("$.", "") or "the top level"
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        schemas = msgspec.json.schema(into)["$defs"].values()
        keys = {key for schema in schemas for key in schema.get("properties", {})}
        near = difflib.get_close_matches(unknown[1], sorted(keys - {unknown[1]}), n=1)
        cause = f"unknown key {unknown[1]!r}" + (f"; did you mean {near[0]!r}?" if near else "")
    elif missing := re.fullmatch(r"Object missing required field `(.*)`", cause):
        cause = f"the key {missing[1]!r} is missing"
    return f"at {place}: {cause[0].lower()}{cause[1:]}"
