"""A behaviour as a tree, laid out as in the paper."""

from sketchpath.protocol.behaviours import Alternative, Behaviour, Percept, Stage
from sketchpath.protocol.values import Value
from sketchpath.services.common.documents.behaviour_files.tree import Node
from sketchpath.services.common.documents.behaviour_files.vocabulary import (
    ACTION_KEYS,
    BEHAVIOUR_KEYS,
    FORMAT,
    PERCEPT_KEYS,
    STROKE,
    Keys,
)


def tree_of(behaviour: Behaviour) -> Node:
    strokes = [Node("Stroke", STROKE.write(stroke)) for stroke in behaviour.icon]
    children = [
        Node("Format", str(FORMAT)),
        *_keys(behaviour, BEHAVIOUR_KEYS),
        Node("GroundPercepts", children=list(map(_percept, behaviour.ground))),
        *map(_stage, behaviour.stages),
        *([Node("Icon", children=strokes)] if strokes else []),
    ]
    return Node("Behavior", children=children)


def _stage(stage: Stage) -> Node:
    first, *others = stage.alternatives
    pairs = [_pair("PrimaryPair", first), *(_pair("SecondaryPair", other) for other in others)]
    return Node("BehaviorLayer", children=pairs)


def _pair(name: str, alternative: Alternative) -> Node:
    action = Node("Action", children=_keys(alternative.action, ACTION_KEYS))
    return Node(name, children=[*map(_percept, alternative.percepts), action])


def _percept(percept: Percept) -> Node:
    unused = {"TargetType"} if percept.type != "target" else set()
    unused |= {"TerrainType"} if percept.type != "terrain" or not percept.target else set()
    keys = [key for key in _keys(percept, PERCEPT_KEYS) if key.name not in unused]
    return Node("Percept", children=keys)


def _keys(value: Value, keys: Keys) -> list[Node]:
    found = ((key, spelling, getattr(value, field)) for key, (field, spelling) in keys.items())
    return [Node(key, spelling.write(item)) for key, spelling, item in found if item is not None]
