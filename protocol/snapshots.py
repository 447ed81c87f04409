"""A whole state as one value, and its hash."""

import hashlib

import msgspec

from . import changes
from ._cameras import CameraTrack
from .codec import pack
from .errands import Errands
from .props import Prop
from .values import Count, Document, Fence, Kind, Motion, Order, TerrainData, Wire


class Snapshot(Wire, frozen=True):
    """A whole state, without the steps that are over."""

    terrain_hash: str
    terrain: TerrainData | None
    kinds: dict[str, Kind]
    seed: int = 0
    sequence: Count = 0
    tick: Count = 0
    agents: dict[str, bytes] = {}  # int32 columns, by name
    plan_rows: bytes = b""  # int32 (depart, arrive, x, y, z, progress)
    plan_lengths: bytes = b""  # int32
    orders: list[Order] = []
    fences: list[Fence] = []
    edits: bytes = b""  # int32 (x, y, closed)
    ground_version: Count = 0
    last_order: Count = 0
    last_fence: Count = 0
    groups: list[changes.Grouped] = []
    controls: changes.Controls = changes.Controls()
    applied: list[tuple[str, Count]] = []
    documents: list[Document] = []
    props: list[Prop] = []
    errands: Errands = Errands()
    steered: list[tuple[Count, bool]] = []
    poses: list[tuple[Count, bytes]] = []
    barred: bytes = b""  # int32 (x, y, x, y)
    people: list[changes.Person] = []
    cameras: list[CameraTrack] = []
    hint: str = ""
    plan_aims: bytes = b""  # int8 (x, y), for each of `plan_rows`
    motion: Motion = "grid"  # what runs made before there was a choice have
    drives: list[changes.Driven] = []
    queued: list[Order] = []
    queues: list[tuple[Count, list[Count]]] = []  # an agent, and the ids of its queued orders


# Recordings hold digests made without these fields, so each counts only where it is in use.
UNHASHED_DEFAULTS: dict[type, tuple[str, ...]] = {
    Snapshot: (
        "drives",
        "queued",
        "queues",
        "props",
        "errands",
        "steered",
        "poses",
        "barred",
        "people",
        "cameras",
        "hint",
        "plan_aims",
        "motion",
    ),
    Kind: ("body", "navigation", "sight", "colour", "terrain"),
    Order: (
        "person",
        "speed",
        "marks",
        "pace",
        "paced_tick",
        "leader",
        "within",
        "heading",
        "ticket",
    ),
}


def _hashed(value: msgspec.Struct, blank: msgspec.Struct) -> dict[str, object]:
    optional = UNHASHED_DEFAULTS[type(value)]
    fields = msgspec.structs.asdict(value).items()
    return {k: v for k, v in fields if k not in optional or v != getattr(blank, k)}


def hash_terrain(terrain: TerrainData) -> str:
    return hashlib.sha256(pack(terrain)).hexdigest()


def digest_of(snapshot: Snapshot) -> str:
    kinds = {name: _hashed(kind, Kind()) for name, kind in snapshot.kinds.items()}
    bare = _hashed(snapshot, Snapshot("", None, {})) | {"terrain": None, "kinds": kinds}
    bare["orders"] = [_hashed(order, Order(0, 0)) for order in snapshot.orders]
    return hashlib.sha256(pack(bare)).hexdigest()
