"""Keeping an export off the map that the run was made on.

A run holds its terrain and no path, so the map is known by its content.
"""

from pathlib import Path

from exports.grids import map_bytes
from exports.run import Run
from maps.formats import read_map
from protocol.errors import BadInput
from protocol.files import read_bytes
from protocol.state import hash_terrain


def check_not_its_map(run: Run, file: Path, format_name: str) -> None:
    if not file.is_file():
        return
    try:
        is_its_map = hash_terrain(read_map(file).to_data()) == run.history.start.terrain_hash
    except BadInput:
        return
    # An earlier export of an unchanged map reads as that map too, and may be written again.
    if is_its_map and not (format_name == "map" and read_bytes(file) == map_bytes(run)):
        raise BadInput(f"{file}: is the map that the run was made on; give another name")
