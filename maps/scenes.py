"""Opening a scene, or a bare map as a scene, and checking it against its terrain."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec import DecodeError, Raw, to_builtins
from msgspec.json import decode
from msgspec.structs import replace

from sketchpath.maps.crowds import AddedAgents
from sketchpath.maps.formats import (
    AS_IT_IS,
    MAP_SUFFIX,
    SCENE_SUFFIX,
    is_json,
    locate,
    read_map,
    text_head,
    top_level,
    users_files,
)
from sketchpath.maps.placement import loose_group, standing_heights
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol._inputs import noting_inputs
from sketchpath.protocol.arrays import pack_ints
from sketchpath.protocol.changes import Born, Column, Furnished, Updated, Written
from sketchpath.protocol.documents import parse_json
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text
from sketchpath.protocol.limits import MAX_AGENTS
from sketchpath.protocol.props import Prop, numbered
from sketchpath.protocol.scene import Scene, check_ids, scene_from_json
from sketchpath.protocol.sources import MapOptions, Scatter
from sketchpath.protocol.state import DEFAULT_KIND, THOUSANDTHS, Snapshot, State, hash_terrain
from sketchpath.protocol.stored import documents_of
from sketchpath.protocol.values import Agent, Cell, Kind

AGENTS_ON_A_BARE_MAP = 40
MAP_KEYS = {"surface", "layers", "asset"}  # of .terrain, Tiled and glTF


@dataclass(frozen=True)
class LoadedScene:
    """A scene with its terrain."""

    scene: Scene
    terrain: Terrain
    inputs: tuple[str, ...] = ()  # the paths of all the user's files that went into it

    def snapshot(self) -> Snapshot:
        """The state at time zero."""
        data, kinds = self.terrain.to_data(), {DEFAULT_KIND: Kind(), **self.scene.kinds}
        state = State(Snapshot(hash_terrain(data), data, kinds, self.scene.seed))
        state.motion = self.scene.motion
        for change in births(self.terrain, kinds, self.scene.agents):
            state.change(change)
        state.cameras, state.hint = self.scene.cameras, self.scene.hint
        state.change(Furnished(numbered(self.scene.props, ())))
        for document in documents_of(self.scene.behaviours or None, self.scene.waypoints):
            state.change(Written(document))
        return state.snapshot()


def births(terrain: Terrain, kinds: dict[str, Kind], agents: list[Agent]) -> list[Born | Updated]:
    numbers = {name: number for number, name in enumerate(kinds)}
    rows = [(agent.id, numbers[agent.kind or DEFAULT_KIND], *agent.at, 0) for agent in agents]
    born = np.array(rows, np.int32).reshape(-1, 5)
    for number, kind in enumerate(kinds.values()):
        if (chosen := born[:, 1] == number).any():
            heights = standing_heights(terrain, kind.moves, kind.size)
            born[chosen, 4] = heights[born[chosen, 3], born[chosen, 2]]
    traits: dict[Column, list[int]] = {
        "team": [agent.team for agent in agents],
        "hold": [agent.hold for agent in agents],
        "speed": [round((agent.speed or 0) * THOUSANDTHS) for agent in agents],
    }
    ids = pack_ints(born[:, 0])
    updates = [Updated(name, ids, pack_ints(row)) for name, row in traits.items() if any(row)]
    return [Born(pack_ints(born)), *updates]


@dataclass(frozen=True)
class Extras:
    """What the command line adds to a scene or a map. Paths are from the working folder."""

    map_options: MapOptions = AS_IT_IS
    agents_from: Path | None = None
    scatter: int | None = None
    empty: bool = False  # a bare map gets no agents of its own


def load_scene(name: str, extras: Extras | None = None) -> LoadedScene:
    """`name` is the path of a scene or a map, or the name of a bundled one.

    The scene lists every agent, wherever it came from, and has the mask's full path.
    """
    with noting_inputs() as read:
        loaded = _open(name, extras or Extras())
    return LoadedScene(loaded.scene, loaded.terrain, tuple(users_files(read)))


def _open(name: str, extras: Extras) -> LoadedScene:
    path = locate(name, suffixes=(SCENE_SUFFIX, MAP_SUFFIX))
    document = _scene_document(path)
    scene = Scene(str(path.resolve())) if document is None else scene_from_json(document, path)
    try:
        map_path = path if document is None else locate(scene.map, path.parent)
    except BadInput as error:
        raise BadInput(f"{path}: at map: {error}") from None
    flags = to_builtins(_from_folder(extras.map_options, Path()))
    options = replace(_from_folder(scene.map_options, path.parent), **flags)
    terrain = read_map(map_path, options)
    if document is None and not terrain.walkable.any():
        raise BadInput(f"{path}: no cell of the map is walkable")
    agents = _all_agents(scene, terrain, extras, path)
    if document is None and not (agents or extras.empty):
        cells = loose_group(terrain, AGENTS_ON_A_BARE_MAP)
        agents = [Agent(number, cell) for number, cell in enumerate(cells, start=1)]
    scene = replace(scene, agents=agents, map_options=options, agents_from=None, scatter=[])
    check_ids(scene, path)
    loaded = LoadedScene(scene, terrain)
    _check_cells(loaded, path)
    return loaded


def _from_folder(options: MapOptions, folder: Path) -> MapOptions:
    return replace(options, mask=options.mask and str((folder / options.mask).absolute()))


def _scene_document(path: Path) -> object | None:
    """The file's JSON, unless the file is a map."""
    if not is_json(head := text_head(path)) and not (head and path.suffix.lower() == SCENE_SUFFIX):
        return None
    text = read_text(path)
    keys = top_level(text, path)
    if "map" not in keys and (MAP_KEYS & keys.keys() or path.suffix == MAP_SUFFIX):
        return None
    with suppress(DecodeError):  # counted before they are read; the full check names other faults
        if (count := len(decode(keys.get("agents", b"[]"), type=list[Raw]))) > MAX_AGENTS:
            raise BadInput(f"{path}: at agents: there are {count}, and the limit is {MAX_AGENTS}")
    document: object = parse_json(text, path)
    return document if document is not None else []


def _all_agents(scene: Scene, terrain: Terrain, extras: Extras, path: Path) -> list[Agent]:
    crowd = AddedAgents(scene, terrain)
    if misfit := crowd.misfit(scene.agents):
        hint = crowd.swap_hint([], scene.agents)
        raise BadInput(f"{path}: at agents[{misfit[0]}]: {misfit[1]}{hint}")
    if scene.agents_from is not None:
        crowd.add_table(path.parent / scene.agents_from)
    for index, wish in enumerate(scene.scatter):
        crowd.scatter(wish, f"{path}: at scatter[{index}]")
    if extras.agents_from is not None:
        crowd.add_table(extras.agents_from)
    if extras.scatter is not None:
        crowd.scatter(Scatter(extras.scatter), f"{path}: --scatter")
    return crowd.agents


def _check_cells(loaded: LoadedScene, path: Path) -> None:
    scene, terrain = loaded.scene, loaded.terrain
    named = {f"props[{index}]": _under([prop]) for index, prop in enumerate(scene.props)}
    named["waypoints"] = scene.waypoints.points if scene.waypoints else []
    for index, step in enumerate(scene.script):
        named[f"script[{index}].{step.actions[0]}"] = [
            *(step.block or step.unblock or [agent.at for agent in step.spawn or []]),
            *_under(step.place or []),
            *(step.steer.cells if step.steer else []),
            *(step.waypoints.points if step.waypoints else []),
        ]
    for place, cells in named.items():
        for x, y in cells:
            if not terrain.holds(x, y):
                raise BadInput(
                    f"{path}: at {place}: the cell [{x}, {y}] "
                    f"is outside the {terrain.width} x {terrain.height} map"
                )


def _under(props: list[Prop]) -> list[Cell]:
    return [prop.cell for prop in props]
