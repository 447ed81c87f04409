"""Writes the reference half of protocol.md from the topic table: `python -m docs.make_protocol`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import inspect as types

from sketchpath.protocol.opening import Opening
from sketchpath.protocol.recording import Gap
from sketchpath.protocol.state import Snapshot
from sketchpath.protocol.topics import TOPICS

PAGE = Path(__file__).with_name("protocol.md")
MARK = "<!-- Everything below is written by `python -m docs.make_protocol`. -->"
ELSEWHERE = {"Step": "a scene's script step"}
PLAIN = {
    types.BoolType: "bool",
    types.BytesType: "bin",
    types.NoneType: "nil",
    types.StrType: "str",
    types.IntType: "int",
    types.FloatType: "float",
}


def page() -> str:
    return "\n".join([PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK, *reference(), ""])


def reference() -> Iterator[str]:
    yield "\n## Topics\n"
    yield "| Topic | Body | Sender | When | A guest may send, a second |"
    yield "| --- | --- | --- | --- | --- |"
    for topic in TOPICS:
        body, rate = _link(topic.message.__name__), topic.guest_rate or "none"
        yield f"| `{topic.name}` | {body} | {topic.sender} | {topic.rate} | {rate} |"
    yield "\n## Types"
    roots = types.multi_type_info([*(topic.message for topic in TOPICS), Snapshot, Opening, Gap])
    waiting = [root for root in roots if isinstance(root, types.StructType)]
    for struct in waiting:  # it grows as types are met
        yield from _section(struct, waiting)


def _section(struct: types.StructType, met: list[types.StructType]) -> Iterator[str]:
    yield f"\n### {struct.cls.__name__}\n"
    if struct.cls.__doc__:
        yield inspect.cleandoc(struct.cls.__doc__) + "\n"
    yield "| Key | Type | If left out | Note |\n| --- | --- | --- | --- |"
    if struct.tag:
        yield f'| `{struct.tag_field}` | `"{struct.tag}"` | required | |'
    source = inspect.getsource(struct.cls)
    for field in struct.fields:
        found = re.search(rf"((?:^    #.*\n)*)    {field.name}:.*?(?:  # (.*))?$", source, re.M)
        note = " ".join(f"{found[1]} {found[2] or ''}".replace("#", "").split()) if found else ""
        yield f"| `{field.name}` | {_name(field.type, met)} | {_default(field)} | {note} |"


def _name(kind: types.Type, met: list[types.StructType]) -> str:
    match kind:
        case types.StructType(cls=cls) if cls.__name__ in ELSEWHERE:
            return ELSEWHERE[cls.__name__]
        case types.StructType(cls=cls):
            if all(other.cls is not cls for other in met):
                met.append(kind)
            return _link(cls.__name__)
        case types.UnionType():
            return " or ".join(_name(one, met) for one in kind.types)
        case types.LiteralType():
            return " or ".join(f"`{msgspec.json.encode(value).decode()}`" for value in kind.values)
        case types.ListType() | types.VarTupleType():
            return f"array of {_name(kind.item_type, met)}"
        case types.TupleType():
            return f"[{', '.join(_name(one, met) for one in kind.item_types)}]"
        case types.DictType():
            return f"map of str to {_name(kind.value_type, met)}"
        case types.IntType() | types.FloatType() if kind.ge is not None and kind.le is not None:
            usual = kind.le in (2**31 - 1, 1e9)
            return PLAIN[type(kind)] + ("" if usual else f" from {kind.ge:g} to {kind.le:.10g}")
    return PLAIN[type(kind)]


def _default(field: types.Field) -> str:
    if field.required:
        return "required"
    value = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    if isinstance(value, msgspec.Struct):
        return "its defaults"
    return "empty" if value in (b"", "", [], {}) else f"`{msgspec.json.encode(value).decode()}`"


def _link(name: str) -> str:
    return f"[{name}](#{name.lower()})"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
