"""The paper's tagged text: a tag, or a key and its value, on each line."""

import re
from collections.abc import Iterator

from sketchpath.services.common.documents.behaviour_files.tree import Fault, Node, plain

TAG = re.compile(r"<\s*(/?)\s*(\w+)\s*(/?)>")
VALUE_COLUMN = 26
PAPERS_SPELLING = {"Influence": "Influnce"}


def parse(text: str) -> list[Node]:
    opened = [Node("")]
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if not line or line.startswith("#"):
            continue
        if not line.startswith("<"):
            key, *value = line.split(maxsplit=1)
            opened[-1].children.append(Node(key, "".join(value), line=number))
        elif not (tag := TAG.fullmatch(line)):
            raise Fault(number, f"{line[:40]!r} is no tag; a tag stands alone on its line")
        elif tag[1]:
            _close(opened, tag[2], number)
        else:
            opened[-1].children.append(section := Node(tag[2], line=number))
            if not tag[3]:
                opened.append(section)
    if len(opened) > 1:
        raise Fault(opened[-1].line, f"<{opened[-1].name}> is never closed")
    return opened[0].children


def _close(opened: list[Node], name: str, line: int) -> None:
    if len(opened) == 1:
        raise Fault(line, f"</{name}> closes nothing")
    if plain((last := opened.pop()).name) != plain(name):
        raise Fault(line, f"</{name}> comes while <{last.name}> of line {last.line} is still open")


def render(root: Node) -> str:
    return "".join(f"{line}\n" for line in _lines(root, ""))


def _lines(node: Node, indent: str) -> Iterator[str]:
    if node.value is not None:
        yield (
            f"{indent}{PAPERS_SPELLING.get(node.name, node.name)} ".ljust(VALUE_COLUMN) + node.value
        )
        return
    yield f"{indent}<{node.name}>"
    for child in node.children:
        yield from _lines(child, indent + "  ")
    yield f"{indent}</{node.name}>"
