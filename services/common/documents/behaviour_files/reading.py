"""A tree as behaviours. Nothing in it is passed over: what is not understood is an error."""

import difflib
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

from sketchpath.protocol.behaviours import Action, Alternative, Behaviour, Percept, Stage
from sketchpath.protocol.values import Value
from sketchpath.services.common.documents.behaviour_files.tree import Fault, Node, plain
from sketchpath.services.common.documents.behaviour_files.vocabulary import (
    ACTION_KEYS,
    BEHAVIOUR_KEYS,
    FORMAT,
    PERCEPT_KEYS,
    STROKE,
    Keys,
    Spelling,
)

V = TypeVar("V", bound=Value)
Fields = dict[str, tuple[Node, Any]]  # each with where it stands in the file


def behaviours_of(nodes: list[Node]) -> list[tuple[int, Behaviour]]:
    """Each with its first line. Several may follow each other, or stand in one <Behaviors>."""
    is_wrapped = len(nodes) == 1 and plain(nodes[0].name) == "behaviors"
    root = nodes[0] if is_wrapped else Node("", children=nodes, line=1)
    _check_names(root, ["Behavior"])
    return [(node.line, _behaviour(node)) for node in _sections(root, "Behavior", least=1)]


def _behaviour(node: Node) -> Behaviour:
    for version in _named(node, "Format"):
        if version.value != str(FORMAT):
            newest = f"this Sketchpath reads up to format {FORMAT}"
            raise Fault(version.line, f"this is format {version.value}, and {newest}")
    fields = _fields(node, BEHAVIOUR_KEYS, "Format", "GroundPercepts", "BehaviorLayer", "Icon")
    for key in ("CharacterName", "BehaviorName"):
        if not _named(node, key):
            raise Fault(node.line, f"<{node.name}> has no {key}")
    for ground in _sections(node, "GroundPercepts", most=1):
        _check_names(ground, ["Percept"])
        fields["ground"] = ground, list(map(_percept, _sections(ground, "Percept")))
    for icon in _sections(node, "Icon", most=1):
        _check_names(icon, ["Stroke"])
        fields["icon"] = icon, [_value(stroke, STROKE) for stroke in icon.children]
    layers = _sections(node, "BehaviorLayer", least=1)
    return _made(Behaviour, node, fields | {"stages": (layers[-1], list(map(_stage, layers)))})


def _stage(node: Node) -> Stage:
    _check_names(node, ["PrimaryPair", "SecondaryPair"])
    pairs = _sections(node, "PrimaryPair", least=1) + _sections(node, "SecondaryPair")
    return _made(Stage, node, {"alternatives": (pairs[-1], list(map(_alternative, pairs)))})


def _alternative(node: Node) -> Alternative:
    _check_names(node, ["Percept", "Action"])
    (action,) = _sections(node, "Action", least=1, most=1)
    fields: Fields = {
        "percepts": (node, list(map(_percept, _sections(node, "Percept")))),
        "action": (action, _made(Action, action, _fields(action, ACTION_KEYS))),
    }
    return _made(Alternative, node, fields)


def _percept(node: Node) -> Percept:
    fields = _fields(node, PERCEPT_KEYS)
    if _named(node, "TargetType"):  # whatever the PerceptType says: figure 5 gives food a 1
        fields["type"] = node, "target"
    elif _named(node, "TerrainType"):
        fields["type"] = node, "terrain"
    elif "type" not in fields or fields["type"][1] == "target":
        raise Fault(node.line, f"<{node.name}> needs a TargetType, or the PerceptType 0 or 1")
    return _made(Percept, node, fields)


def _fields(node: Node, keys: Keys, *others: str) -> Fields:
    _check_names(node, [*keys, *others])
    fields: Fields = {}
    for key, (field, spelling) in keys.items():
        for child in _named(node, key):
            if field in fields:
                first = fields[field][0]
                raise Fault(child.line, f"{child.name} repeats {first.name} of line {first.line}")
            fields[field] = child, _value(child, spelling)
    return fields


def _value(node: Node, spelling: Spelling) -> Any:
    if not node.value:
        raise Fault(node.line, f"{node.name} has no value")
    try:
        return spelling.read(node.value)
    except ValueError as error:
        raise Fault(node.line, f"{node.name}: {error}") from None


def _made(into: type[V], node: Node, fields: Fields) -> V:
    """The limits are those of the protocol's types."""
    try:
        values = msgspec.to_builtins({name: value for name, (_, value) in fields.items()})
        return msgspec.convert(values, into)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        at = fields.get(place.rstrip("`").partition("[")[0], fields.get("target", (node,)))[0]
        for word, ours in (("`float`", "a number"), ("`str`", "a name"), ("`array`", "a list")):
            cause = cause.replace(word, ours)
        raise Fault(at.line, f"{at.name}: {cause[0].lower()}{cause[1:]}") from None


def _named(node: Node, name: str) -> list[Node]:
    return [child for child in node.children if plain(child.name) == plain(name)]


def _sections(node: Node, name: str, least: int = 0, most: int | None = None) -> list[Node]:
    found = _named(node, name)
    if len(found) < least:
        raise Fault(node.line, f"{_title(node)} has no <{name}>")
    if most is not None and len(found) > most:
        raise Fault(found[most].line, f"{_title(node)} has a second <{name}>")
    for section in found:
        if section.value is not None:
            raise Fault(section.line, f"{name} is a section, from <{name}> to </{name}>")
    return found


def _check_names(node: Node, known: Iterable[str]) -> None:
    names = {plain(name): name for name in known}
    for child in node.children:
        if plain(child.name) not in names:
            near = difflib.get_close_matches(plain(child.name), names, n=1)
            hint = (
                f"did you mean {names[near[0]]}?" if near else f"it has {', '.join(names.values())}"
            )
            raise Fault(child.line, f"{child.name[:40]!r} is unknown in {_title(node)}; {hint}")


def _title(node: Node) -> str:
    return f"<{node.name}>" if node.name else "the file"
