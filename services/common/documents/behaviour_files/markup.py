"""The tree as well-formed XML: an element for each section and for each key."""

import re
from xml.etree import ElementTree
from xml.parsers import expat

from sketchpath.services.common.documents.behaviour_files.tree import Fault, Node

# What the tagged text never has: a declaration, an attribute, or text on a tag's line.
SIGNS = re.compile(r"\A\s*<[?!]|^\s*<\w+(\s+[\w:]+\s*=|>.*</)", re.MULTILINE)


def is_xml(text: str) -> bool:
    return bool(SIGNS.search(text))


def parse(text: str) -> list[Node]:
    """With expat itself, since ElementTree does not tell an element's line."""
    parser, opened, texts = expat.ParserCreate(), [Node("")], [""]

    def start(name: str, attributes: dict[str, str]) -> None:
        line = parser.CurrentLineNumber
        keys = [
            Node(k, v, line=line)
            for k, v in attributes.items()
            if not k.startswith(("xml", "xsi:"))
        ]
        opened[-1].children.append(node := Node(name, None, keys, line))
        opened.append(node)
        texts.append("")

    def end(_: str) -> None:
        node, value = opened.pop(), texts.pop().strip()
        if value and node.children:
            raise Fault(node.line, f"<{node.name}> holds the loose text {value[:40]!r}")
        node.value = value or None

    def characters(data: str) -> None:
        texts[-1] += data

    def refuse(*_: object) -> None:
        raise Fault(parser.CurrentLineNumber, "a behaviour file has no DOCTYPE")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = characters, refuse
    try:
        # Blank lines may come before the declaration, and still count.
        parser.Parse(re.sub(r"\A(\s+)(<\?xml.*?\?>)", r"\2\1", text), True)
    except expat.ExpatError as error:
        raise Fault(error.lineno, f"not well-formed XML: {expat.ErrorString(error.code)}") from None
    return opened[0].children


def render(root: Node) -> str:
    ElementTree.indent(element := _element(root))
    body = ElementTree.tostring(element, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _element(node: Node) -> ElementTree.Element:
    element = ElementTree.Element(node.name)
    element.text = node.value
    element.extend(map(_element, node.children))
    return element
