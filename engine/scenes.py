"""The arguments of `World`, as a scene with its terrain."""

from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from sketchpath.engine.grids import terrain_of
from sketchpath.maps.scenes import Extras, LoadedScene, load_scene
from sketchpath.protocol._arguments import typed
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.sources import MapOptions

if TYPE_CHECKING:
    from sketchpath.services.autosave.places import SceneFiles

ARRAY = "array"  # in place of a map's name


def scene_of(
    source: Any, kinds: Any, seed: Any, heights: Any, surfaces: Any, map_options: Any
) -> tuple[LoadedScene, "SceneFiles | None"]:
    """The scene, and the files that it came from."""
    added = typed({"map": ARRAY, "kinds": {} if kinds is None else kinds}, Scene, "kinds").kinds
    if seed is not None:
        seed = typed({"map": ARRAY, "seed": seed}, Scene, "seed").seed
    if not isinstance(source, str | PathLike):
        if map_options is not None:
            raise BadInput("map_options: they say how to read a file, and this map is an array")
        scene = Scene(ARRAY, seed=seed or 0, kinds=added)
        return LoadedScene(scene, terrain_of(source, heights, surfaces)), None
    if heights is not None or surfaces is not None:
        raise BadInput("heights and surfaces go with an array; a map's file has its own")
    from sketchpath.services.autosave.places import SceneFiles

    options = typed({} if map_options is None else map_options, MapOptions, "map_options")
    loaded = load_scene(fspath(source), Extras(options))
    scene = loaded.scene
    for name in added.keys() & scene.kinds.keys():
        was, now = scene.kinds[name], added[name]
        if (was.size, was.moves) != (now.size, now.moves):
            raise BadInput(f"kinds: {name!r} is in the scene, so it must keep its size and moves")
    scene = replace(scene, kinds=scene.kinds | added, seed=scene.seed if seed is None else seed)
    return LoadedScene(scene, loaded.terrain), SceneFiles.of(fspath(source), scene, None, None)
