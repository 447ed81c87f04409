"""Messages to frames and back. A message is two frames: the topic, and `[version, body]`."""

from collections.abc import Sequence
from typing import Any, TypeVar

import msgpack
import msgspec

from .messages import Message
from .topics import BY_MESSAGE, BY_NAME

VERSION = 1
MAX_ARRAY_ITEMS = 200_000
MAX_MAP_KEYS = 4096
MAX_TEXT_BYTES = 2**16

T = TypeVar("T")


class BadMessage(ValueError):
    """Frames that are no message of this version."""


class WrongVersion(BadMessage):
    """Frames from another version of the protocol."""


def pack(value: Any) -> bytes:
    data: bytes = msgpack.packb([VERSION, msgspec.to_builtins(value, builtin_types=(bytes,))])
    return data


def unpack(data: bytes, into: type[T], *, trusted: bool = False) -> T:
    """Limits keep a small frame from unpacking to something huge; our own files need none."""
    try:
        envelope = msgpack.unpackb(
            data,
            max_array_len=len(data) if trusted else min(len(data), MAX_ARRAY_ITEMS),
            max_map_len=min(len(data), MAX_MAP_KEYS),
            max_str_len=MAX_TEXT_BYTES,
            max_ext_len=0,
        )
        version, body = msgspec.convert(envelope, tuple[int, Any])
        if version == VERSION:
            return msgspec.convert(body, into, builtin_types=(bytes,))
    except (ValueError, OverflowError, msgspec.ValidationError, msgpack.UnpackException) as error:
        raise BadMessage(str(error) or type(error).__name__) from None
    raise WrongVersion(f"protocol version {version}, but this side speaks {VERSION}")


def encode(message: Message) -> list[bytes]:
    return [BY_MESSAGE[type(message)].name.encode(), pack(message)]


def decode(frames: Sequence[bytes]) -> Message:
    if len(frames) != 2:
        raise BadMessage(f"{len(frames)} frames, not 2")
    topic = BY_NAME.get(frames[0][:64].decode(errors="replace"))
    if topic is None:
        raise BadMessage(f"unknown topic {frames[0][:64]!r}")
    return unpack(frames[1], topic.message)
