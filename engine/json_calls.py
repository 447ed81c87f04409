"""A `World` behind JSON requests, for one connection of `sketchpath serve`. It has no I/O.

The calls are read off `Calls`, so one that is added there is served too.
"""

import inspect
import logging
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from sketchpath.engine.world import World, WorldSnapshot
from sketchpath.protocol._arguments import duration, typed
from sketchpath.protocol._calls import Calls, Happening
from sketchpath.protocol.errors import BadInput, JobFailed

MAX_REQUEST_BYTES = 8 * 2**20
MAX_MAP_CELLS = 1024 * 1024
MAX_WAIT_SECONDS = 60.0  # of one step, and of one wait
MAX_SNAPSHOTS = 8
DECIMALS = 4

WITHHELD = "save", "submit", "state", "close"  # a file's name, binary values, the connection's end
CALLS = {
    name: member
    for name, member in vars(Calls).items()
    if not name.startswith("_") and name not in WITHHELD
}
OWN_CALLS = "open", "map", "read", "stream", "snapshot", "restore"
READABLE = [name for name, member in CALLS.items() if isinstance(member, property)] + ["events"]
BODIES = "time", "ids", "xy", "velocity", "heading"


class Request(msgspec.Struct, forbid_unknown_fields=True):
    call: str
    args: dict[str, Any] | tuple[()] | None = None  # some encoders write no arguments as []
    id: int | float | str | None = None


class _Numbered(msgspec.Struct):
    id: int | float | str | None = None


def _number(text: str) -> int | float:
    """JSON has one kind of number, and an engine may send back the id 7 as 7.0."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


_DECODER = msgspec.json.Decoder(Request, float_hook=_number)


class JsonCalls:
    def __init__(self, world: World) -> None:
        self._world, self._streamed = world, list[str]()
        self._snapshots: dict[int, WorldSnapshot] = {}

    def answer(self, text: bytes) -> list[bytes]:
        """The reply comes last. Only a streamed frame can precede it."""
        try:
            request = _parsed(text)
            out = [{"id": request.id, "result": self._call(request.call, request.args or {})}]
            if self._streamed and request.call in ("step", "wait_until_idle"):
                out.insert(0, {"frame": self.read(self._streamed)})
            return [msgspec.json.encode(message, enc_hook=_plain) for message in out]
        except BadInput as error:
            return [_error(text, "bad_input", str(error))]
        except JobFailed as error:
            return [_error(text, "refused", str(error))]
        except TimeoutError as error:
            return [_error(text, "timeout", str(error))]
        except Exception as error:
            logging.getLogger("sketchpath").exception("a request failed")
            return [_error(text, "internal", f"the call failed: {error!r:.200}")]

    def open(
        self,
        walkable: Any,
        kinds: Any = None,
        seed: Any = None,
        heights: Any = None,
        surfaces: Any = None,
    ) -> None:
        """An empty world on this map takes the place of the present one."""
        if not (isinstance(walkable, list) and all(isinstance(row, list) for row in walkable)):
            raise BadInput("walkable: give a list of rows, each a list of true or false")
        check_map_size(sum(map(len, walkable)), "walkable")
        self._world = World(walkable, kinds=kinds, seed=seed, heights=heights, surfaces=surfaces)

    def map(self) -> dict[str, Any]:
        state = self._world.state
        terrain, shape = state.terrain, (state.terrain.height, state.terrain.width)
        return {
            "width": terrain.width,
            "height": terrain.height,
            "surfaces": np.frombuffer(terrain.surface, np.uint8).reshape(shape),
            "heights": np.frombuffer(terrain.heights, "<f4").reshape(shape).astype(float),
            "kinds": state.kinds,
        }

    def read(self, fields: Any = BODIES) -> dict[str, Any]:
        return {name: self._call(name, {}) for name in _readable(fields)}

    def stream(self, fields: Any = BODIES) -> None:
        self._streamed = _readable(fields)

    def snapshot(self) -> int:
        number = max(self._snapshots, default=0) + 1
        self._snapshots[number] = self._world.snapshot()
        self._snapshots.pop(number - MAX_SNAPSHOTS, None)
        return number

    def restore(self, snapshot: Any) -> None:
        if (number := typed(snapshot, int, "snapshot")) not in self._snapshots:
            raise BadInput(f"snapshot: {number} is not among the latest {MAX_SNAPSHOTS}")
        self._world.restore(self._snapshots[number])

    def _call(self, name: str, arguments: dict[str, Any]) -> Any:
        if name not in CALLS and name not in OWN_CALLS:
            known = ", ".join(sorted([*CALLS, *OWN_CALLS]))
            raise BadInput(f"call: there is no {name!r:.40}; there are {known}")
        if isinstance(CALLS.get(name), property):
            if arguments:
                raise BadInput(f"{name} takes no arguments")
            return getattr(self._world, name)
        method: Callable[..., Any] = getattr(self if name in OWN_CALLS else self._world, name)
        try:
            inspect.signature(method).bind(**arguments)
        except TypeError as error:
            raise BadInput(f"{name}: {error!s:.200}") from None
        for key in arguments.keys() & {"seconds", "timeout"}:
            duration(arguments[key], key, MAX_WAIT_SECONDS)
        result = method(**arguments)
        return list(map(_fields_of, result)) if name == "events" else result


def check_map_size(cells: int, what: str) -> None:
    if cells > MAX_MAP_CELLS:
        raise BadInput(f"{what}: the map has {cells} cells, and the most served is {MAX_MAP_CELLS}")


def _fields_of(event: Happening) -> dict[str, Any]:
    return event._asdict() | vars(event)


def _readable(fields: Any) -> list[str]:
    names = list(dict.fromkeys(typed(fields, list[str], "fields")))
    if strangers := [name for name in names if name not in READABLE]:
        raise BadInput(f"fields: {strangers[0]!r:.40} is none of {', '.join(READABLE)}")
    return names


def _parsed(text: bytes) -> Request:
    if len(text) > MAX_REQUEST_BYTES:
        raise BadInput(f"the request has {len(text)} bytes; the most is {MAX_REQUEST_BYTES}")
    try:
        return _DECODER.decode(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise BadInput(f"the request is malformed: {error!s:.200}") from None


def _error(text: bytes, kind: str, message: str) -> bytes:
    try:
        number = msgspec.json.decode(text, type=_Numbered).id
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        number = None
    return msgspec.json.encode({"id": number, "error": {"type": kind, "message": message}})


def _plain(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise NotImplementedError(type(value).__name__)
    return (value.round(DECIMALS) if value.dtype.kind == "f" else value).tolist()
