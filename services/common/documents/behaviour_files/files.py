"""Reading and writing behaviour files."""

import os
import re
import sys
from pathlib import Path

from sketchpath.protocol.behaviours import Behaviour
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text
from sketchpath.services.common.documents.behaviour_files import markup, tagged
from sketchpath.services.common.documents.behaviour_files.reading import behaviours_of
from sketchpath.services.common.documents.behaviour_files.tree import Fault
from sketchpath.services.common.documents.behaviour_files.writing import tree_of

RENDERERS = {".txt": tagged.render, ".xml": markup.render}
MOST_STEM_CHARACTERS = 56  # four bytes each still fit a file's name


def read_behaviours(path: Path) -> list[tuple[int, Behaviour]]:
    """Each with its first line. The content tells the format, and not the file's name."""
    text = read_text(path)
    try:
        return behaviours_of((markup if markup.is_xml(text) else tagged).parse(text))
    except Fault as fault:
        raise BadInput(f"{path}: {fault}") from None


def format_behaviour(behaviour: Behaviour, suffix: str) -> str:
    return RENDERERS[suffix](tree_of(behaviour))


def files_of(behaviours: list[Behaviour], suffix: str) -> dict[str, bytes]:
    """A file's name and contents for each, in their order."""
    pairs = zip(file_stems(behaviours), behaviours, strict=True)
    return {stem + suffix: format_behaviour(each, suffix).encode() for stem, each in pairs}


def file_stems(behaviours: list[Behaviour]) -> list[str]:
    """Kind and name, made safe for any file system, and different from each other."""
    stems: list[str] = []
    for each in behaviours:
        title = f"{each.kind or 'default'} {each.name}".casefold()
        words = re.findall(r"\w+", os.fsdecode(title.encode(sys.getfilesystemencoding(), "ignore")))
        stem = base = "-".join(words)[:MOST_STEM_CHARACTERS] or "behaviour"
        for number in range(2, len(stems) + 2):
            stem = f"{base}-{number}" if stem in stems else stem
        stems.append(stem)
    return stems
