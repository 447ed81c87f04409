"""What both formats hold: sections in which there are keys with values, and further sections."""

from dataclasses import dataclass, field


@dataclass
class Node:
    """A key has a value, and a section has none."""

    name: str
    value: str | None = None
    children: list["Node"] = field(default_factory=list)
    line: int = 0


class Fault(ValueError):
    """What is wrong with a file, for whoever knows the file's name to report."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def plain(name: str) -> str:
    """A name without regard to case, to British spelling, or to the paper's misprint."""
    return name.casefold().replace("behaviour", "behavior").replace("influnce", "influence")
