"""Behaviour files, written from the window and dropped on it."""

import itertools
from contextlib import suppress
from pathlib import Path

from sketchpath.protocol.behaviours import MAX_BEHAVIOURS
from sketchpath.protocol.commands import Act, Store
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.state import State
from sketchpath.protocol.stored import documents_of
from sketchpath.services.common.documents.behaviour_files.files import files_of
from sketchpath.services.common.documents.behaviour_files.merging import (
    Renames,
    absent_targets,
    merged,
    read_for,
)
from sketchpath.services.common.documents.minds import behaviours_of
from sketchpath.services.common.documents.sentence import DOCUMENT, sentence_in
from sketchpath.services.common.runtime.notices import count_of

FOLDER = "behaviours"
ADVICE = "in Teach, double-tap who is to learn it and drop it again"


def export(state: State, suffix: str) -> str:
    """A file for each behaviour, in a new folder. Returns what to tell the user."""
    files = files_of(behaviours_of(state), suffix)
    try:
        folder = _new_folder(Path.cwd())
        for name, data in files.items():
            with write_atomically(folder / name) as file:
                file.write(data)
    except (OSError, BadInput) as error:
        return f"not exported: {error}"
    return f"exported {count_of(len(files), 'behaviour')} to {folder}"


def take_in(state: State, files: list[Path]) -> tuple[Store | None, str]:
    """All of the files' behaviours or none, and what to tell the user.

    A subject that has been chosen and shown nothing yet gets them for its kind.
    """
    clauses = sentence_in(state.documents).clauses
    is_chosen = len(clauses) == 1 and not clauses[0].stages
    renames: Renames = {None: clauses[0].subject.type} if is_chosen else {}
    try:
        new = read_for(list(state.kinds), files, renames, ADVICE)
    except BadInput as error:
        return None, _without_folders(str(error), files)
    had = behaviours_of(state)
    if len(behaviours := merged(had, new, may_replace=True)) > MAX_BEHAVIOURS:
        return None, f"not imported: a scene holds {MAX_BEHAVIOURS} behaviours"
    words = f"imported {count_of(len(new), 'behaviour')}"
    if replaced := len(had) + len(new) - len(behaviours):
        words += f", {replaced} in place of the same name"
    if absent := absent_targets(new.values(), state.kinds, state.props.values()):
        words += f"; the scene has no {absent[0]!r}"
    act = Act(dropped=[DOCUMENT]) if is_chosen else None
    return Store(documents_of(behaviours, None), act), words


def _new_folder(parent: Path) -> Path:
    numbers = itertools.count(2)
    folder = parent / FOLDER
    while True:
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        folder = parent / f"{FOLDER}-{next(numbers)}"


def _without_folders(text: str, files: list[Path]) -> str:
    """A notice is one short line."""
    for file in files:
        text = text.replace(str(file), file.name)
    return text
