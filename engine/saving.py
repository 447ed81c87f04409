"""`save`, for `World` and `Client`: this moment as a scene."""

from dataclasses import replace
from pathlib import Path

from sketchpath.maps.formats import MAP_SUFFIX
from sketchpath.maps.native import format_terrain
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol._overwriting import Output, check_outputs, starts_with
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_bytes, write_atomically
from sketchpath.protocol.opening import Opening
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.state import State
from sketchpath.services.autosave.ledger import SaveLedger
from sketchpath.services.autosave.places import SceneFiles, unused
from sketchpath.services.autosave.scenes import format_scene, scene_now
from sketchpath.services.common.runtime.runfiles import Start


def save_scene(file: Path, opening: Opening, ticks: float, source: SceneFiles | None) -> None:
    """Where the map's own file is not known, the map is written beside the scene."""
    outputs = replace(source, scene=file).outputs if source else [Output(file, "the scene")]
    check_outputs(outputs, opening.inputs)
    if file.is_file() and starts_with(b"\x89MCAP")(file):  # perhaps this very run's
        raise BadInput(f"{file}: writing the scene would overwrite a recording")
    ledger = SaveLedger(Start(opening.snapshot, opening.script))
    ledger.tick = max(ledger.tick, round(ticks))
    blank = source.blank_scene(file) if source else Scene(_write_map(file, ledger.state).name)
    with write_atomically(file) as output:
        output.write(format_scene(scene_now(ledger, blank)))


def _write_map(scene: Path, state: State) -> Path:
    """Under the scene's name. Another map of that name is left alone."""
    data = format_terrain(Terrain.from_data(state.terrain)).encode()
    stems = scene.stem, f"{scene.stem}-{state.terrain_hash[:8]}"
    for path in (scene.with_name(stem + MAP_SUFFIX) for stem in stems):
        if path != scene and path.is_file() and read_bytes(path) == data:
            return path
        if path != scene and not path.exists():
            break
    else:
        path = unused(scene.with_name(stems[1]), MAP_SUFFIX)
    with write_atomically(path) as output:
        output.write(data)
    return path
