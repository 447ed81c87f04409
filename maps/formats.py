"""Finding a map or scene by path or bundled name, and reading a map by its content."""

from pathlib import Path

from maps.movingai import parse_map
from maps.native import terrain_from_json
from maps.terrain import Terrain
from protocol.documents import parse_json
from protocol.errors import BadInput
from protocol.files import read_text

BUNDLED = Path(__file__).parent / "bundled"
MAP_SUFFIX, SCENE_SUFFIX = ".terrain", ".json"


def locate(name: str, folder: Path = Path(), suffixes: tuple[str, ...] = (MAP_SUFFIX,)) -> Path:
    """The file `name` in `folder`, or else the bundled file of that name."""
    bundled = {
        path.stem: path for suffix in reversed(suffixes) for path in BUNDLED.glob(f"*{suffix}")
    }
    path = folder / name
    try:
        is_folder, exists = path.is_dir(), path.exists()
    except OSError:
        return path  # reading it will name the cause
    if name in bundled and (is_folder or not exists):
        return bundled[name]
    if not exists:
        names = ", ".join(sorted(bundled))
        raise BadInput(f"{path}: no such file, and not a bundled name ({names})")
    return path


def is_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "["))


def read_map(path: Path) -> Terrain:
    text = read_text(path)
    if not text.strip():
        raise BadInput(f"{path}: the file is empty")
    if is_json(text):
        return terrain_from_json(parse_json(text, path), path)
    return parse_map(text, path)
