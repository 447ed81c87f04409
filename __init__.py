"""Draw on 3D terrain, and crowds go the way that was drawn without ever colliding.

The names here load their modules when first used, so `import sketchpath` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sketchpath.engine.solving import Solved as Solved
    from sketchpath.engine.solving import solve as solve
    from sketchpath.engine.world import World as World
    from sketchpath.engine.world import WorldSnapshot as WorldSnapshot
    from sketchpath.protocol import BadInput as BadInput
    from sketchpath.protocol import Behaviour as Behaviour
    from sketchpath.protocol import Client as Client
    from sketchpath.protocol import Happening as Happening
    from sketchpath.protocol import JobFailed as JobFailed
    from sketchpath.protocol import Prop as Prop
    from sketchpath.protocol import Staging as Staging
    from sketchpath.protocol import Waypoint as Waypoint
    from sketchpath.protocol import connect as connect
    from sketchpath.protocol.values import Kind as Kind

_OFFERED = {
    "engine.solving": "Solved solve",
    "engine.world": "World WorldSnapshot",
    "protocol": "BadInput Behaviour Client Happening JobFailed Prop Staging Waypoint connect",
    "protocol.values": "Kind",
}
_HOMES = {name: module for module, names in _OFFERED.items() for name in names.split()}

if not TYPE_CHECKING:  # a type checker reads the imports above, and so can report a misspelt name
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'sketchpath' has no attribute {name!r}")
        globals()[name] = found = getattr(import_module(f"sketchpath.{_HOMES[name]}"), name)
        return found

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
