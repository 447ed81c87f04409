"""A scene's behaviours and waypoints, as the documents that the state holds them in."""

from collections.abc import Mapping
from typing import Any

import msgspec

from . import behaviours, waypoints
from .behaviours import Behaviour, Behaviours
from .values import Document
from .waypoints import Waypoints

OWNER = "behaviour"
KEYS = behaviours.DOCUMENT, waypoints.DOCUMENT


def contents_of(documents: Mapping[str, Document]) -> dict[str, Any]:
    """Those that are there, by their keys in a scene. Raises msgspec.DecodeError."""
    types = zip(KEYS, (Behaviours, Waypoints), strict=True)
    return {k: msgspec.json.decode(documents[k].body, type=t) for k, t in types if k in documents}


def documents_of(taught: list[Behaviour] | None, placed: Waypoints | None) -> list[Document]:
    bodies = zip(KEYS, (taught, placed), strict=True)
    return [Document(k, OWNER, 1, msgspec.json.encode(v)) for k, v in bodies if v is not None]
