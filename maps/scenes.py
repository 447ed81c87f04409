"""Opening a scene, or a bare map as a scene, and checking it against its terrain."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maps.formats import MAP_SUFFIX, SCENE_SUFFIX, is_json, locate, read_map
from maps.placement import passable, scatter, standing_heights
from maps.terrain import Surface, Terrain
from protocol.arrays import pack_ints
from protocol.changes import Born
from protocol.documents import parse_json
from protocol.errors import BadInput
from protocol.files import read_text
from protocol.scene import Scene, scene_from_json
from protocol.state import DEFAULT_KIND, Snapshot, State, hash_terrain
from protocol.values import Agent, Kind

AGENTS_ON_A_BARE_MAP = 40


@dataclass(frozen=True)
class Stage:
    """A scene with its terrain."""

    scene: Scene
    terrain: Terrain

    def snapshot(self) -> Snapshot:
        """The state at time zero."""
        data, kinds = self.terrain.to_data(), {DEFAULT_KIND: Kind(), **self.scene.kinds}
        state = State(Snapshot(hash_terrain(data), data, kinds, self.scene.seed))
        state.change(births(self.terrain, kinds, self.scene.agents))
        return state.snapshot()


def births(terrain: Terrain, kinds: dict[str, Kind], agents: list[Agent]) -> Born:
    numbers = {name: number for number, name in enumerate(kinds)}
    rows = [(agent.id, numbers[agent.kind or DEFAULT_KIND], *agent.at, 0) for agent in agents]
    born = np.array(rows, np.int32).reshape(-1, 5)
    for number, kind in enumerate(kinds.values()):
        if (chosen := born[:, 1] == number).any():
            heights = standing_heights(terrain, kind.moves, kind.size)
            born[chosen, 4] = heights[born[chosen, 3], born[chosen, 2]]
    return Born(pack_ints(born))


def open_stage(name: str) -> Stage:
    """`name` is the path of a scene or a map, or the name of a bundled one."""
    path = locate(name, suffixes=(SCENE_SUFFIX, MAP_SUFFIX))
    document = _scene_document(path)
    if document is None:
        terrain = read_map(path)
        if not terrain.walkable.any():
            raise BadInput(f"{path}: no cell of the map is walkable")
        cells = scatter(terrain, AGENTS_ON_A_BARE_MAP)
        agents = [Agent(number, cell) for number, cell in enumerate(cells, start=1)]
        return Stage(Scene(str(path.resolve()), agents=agents), terrain)
    scene = scene_from_json(document, path)
    try:
        map_path = locate(scene.map, path.parent)
    except BadInput as error:
        raise BadInput(f"{path}: at map: {error}") from None
    stage = Stage(scene, read_map(map_path))
    _check_agents(stage, path)
    _check_cells(stage, path)
    return stage


def _scene_document(path: Path) -> object | None:
    """The file's JSON, unless the file is a map."""
    text = read_text(path)
    if not is_json(text) and path.suffix.lower() != SCENE_SUFFIX:
        return None
    document: object = parse_json(text, path)
    keys = document.keys() if isinstance(document, dict) else set()
    if "map" not in keys and ("surface" in keys or path.suffix == MAP_SUFFIX):
        return None
    return document if document is not None else []


def _check_agents(stage: Stage, path: Path) -> None:
    terrain, taken = stage.terrain, dict[tuple[bool, int, int], int]()
    kinds = {DEFAULT_KIND: Kind(), **stage.scene.kinds}
    allowed = {kind.moves: passable(terrain, kind.moves) for kind in kinds.values()}
    for index, agent in enumerate(stage.scene.agents):
        kind, (left, top) = kinds[agent.kind or DEFAULT_KIND], agent.at
        where = f"{path}: at agents[{index}]: agent {agent.id} at [{left}, {top}]"
        if not _is_on_map(terrain, left, top, kind.size):
            raise BadInput(f"{where} is outside the {terrain.width} x {terrain.height} map")
        for y in range(top, top + kind.size):
            for x in range(left, left + kind.size):
                if not allowed[kind.moves][y, x]:
                    surface = Surface(terrain.surface[y, x]).name.lower()
                    raise BadInput(f"{where} is on a blocked cell: [{x}, {y}] is {surface}")
                other = taken.setdefault((kind.moves == "fly", x, y), agent.id)
                if other != agent.id:
                    raise BadInput(f"{where} overlaps agent {other} on the cell [{x}, {y}]")


def _check_cells(stage: Stage, path: Path) -> None:
    terrain = stage.terrain
    for index, step in enumerate(stage.scene.script):
        for x, y in step.block or step.unblock or [agent.at for agent in step.spawn or []]:
            if not _is_on_map(terrain, x, y, 1):
                raise BadInput(
                    f"{path}: at script[{index}].{step.actions[0]}: the cell [{x}, {y}] "
                    f"is outside the {terrain.width} x {terrain.height} map"
                )


def _is_on_map(terrain: Terrain, left: int, top: int, size: int) -> bool:
    return 0 <= left <= terrain.width - size and 0 <= top <= terrain.height - size
