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


def is_stored(document: Document) -> bool:
    return document.key in KEYS and document.owner == OWNER


def contents_of(documents: Mapping[str, Document]) -> dict[str, Any]:
    """Those that are there, by their keys in a scene. Raises msgspec.DecodeError."""
    types = zip(KEYS, (Behaviours, Waypoints), strict=True)
    ours = {key: document for key, document in documents.items() if is_stored(document)}
    return {key: msgspec.json.decode(ours[key].body, type=t) for key, t in types if key in ours}


def documents_of(taught: list[Behaviour] | None, placed: Waypoints | None) -> list[Document]:
    bodies = zip(KEYS, (taught, placed), strict=True)
    return [Document(k, OWNER, 1, msgspec.json.encode(v)) for k, v in bodies if v is not None]
