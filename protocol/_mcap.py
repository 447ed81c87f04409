"""Walking through an MCAP file that may be cut short or damaged.

The `mcap` package stops at the first fault, and cannot tell one from the other. This follows only
the file's outer framing, so that it can find the next chunk; the package reads what is inside.
"""

import io
import mmap
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.stream_reader import breakup_chunk
from mcap.writer import MCAP0_MAGIC as MAGIC

from .errors import BadInput, JobFailed

FRAME = struct.Struct("<BQ")  # a record's opcode and length
FOOTER = struct.Struct("<QQI")  # where the summary and its offsets begin, and its checksum
COMPRESSION = re.compile(rb"\x04\x00\x00\x00zstd")  # in the head of each chunk that we write
COMPRESSION_AT = FRAME.size + 28
NOT_ZERO = re.compile(rb"[^\x00]")
MAX_RECORD_BYTES = 2**30
FAULTS = McapError, struct.error, ValueError, KeyError, OverflowError, zstandard.ZstdError
Data = mmap.mmap | bytes


class Damaged(BadInput, JobFailed):
    """Some of a recording's bytes have changed."""


class Flaw(NamedTuple):
    at: int  # the first byte of the record that cannot be read
    is_tear: bool  # the file just ends there; otherwise its bytes have changed


def is_mcap(data: Data) -> bool:
    return MAGIC in (data[: len(MAGIC)], data[-len(MAGIC) :])


def walk(data: Data) -> Iterator[records.McapRecord | Flaw]:
    """The header, channels and messages that can be read, and a `Flaw` where some cannot."""
    if not (is_sound := data[: len(MAGIC)] == MAGIC):
        yield Flaw(0, is_tear=False)
    at = len(MAGIC)
    while True:
        try:
            opcode, length = FRAME.unpack(data[at : at + FRAME.size])
            end = at + FRAME.size + length
            if end > len(data) or length > MAX_RECORD_BYTES:
                raise ValueError("a length past the end")
            if opcode == Opcode.DATA_END and not is_sound:
                return  # its checksum would only tell of the same damage again
            found = _contents(data, at, opcode, data[at + FRAME.size : end])
        except (*FAULTS, MemoryError):  # a damaged length can ask for any amount
            following, is_sound = _next_chunk(data, at), False
            yield Flaw(at, is_tear=not following and _is_tear(data, at))
            if not following:
                return
            at = following
            continue
        yield from found
        if opcode == Opcode.FOOTER:
            if (ending := data[end : end + len(MAGIC)]) != MAGIC:
                yield Flaw(end, is_tear=MAGIC.startswith(ending))
            return
        at = end


def _contents(data: Data, at: int, opcode: int, body: bytes) -> list[records.McapRecord]:
    """Raises one of FAULTS if the record is not as it was written."""
    stream = ReadDataStream(io.BytesIO(body))
    if opcode == Opcode.CHUNK:
        chunk = records.Chunk.read(stream)
        _require(stream.count == len(body))
        return breakup_chunk(chunk, validate_crc=True)
    _require(opcode != 0 and not COMPRESSION.match(data, at + COMPRESSION_AT))
    _require((opcode == Opcode.HEADER) == (at == len(MAGIC)))
    match opcode:
        case Opcode.HEADER:
            library = 4 + int.from_bytes(body[:4], "little")  # it follows the profile
            _require(int.from_bytes(body[library:][:4], "little") == len(body) - library - 4)
            return [records.Header.read(stream)]
        case Opcode.CHANNEL:
            return [records.Channel.read(stream)]
        case Opcode.MESSAGE:
            return [records.Message.read(stream, len(body))]
        case Opcode.MESSAGE_INDEX:  # a wrong length here would leap over chunks
            _require(int.from_bytes(body[2:6], "little") == len(body) - 6)
        case Opcode.DATA_END:
            _check(data, 0, at, *struct.unpack("<I", body))
        case Opcode.FOOTER:
            start, _, checksum = FOOTER.unpack(body)
            _check(data, start or at, at + FRAME.size + FOOTER.size - 4, checksum)
    return []


def _next_chunk(data: Data, after: int) -> int | None:
    """The summary names the compression too, but no chunk's two lengths stand around it."""
    for found in COMPRESSION.finditer(data, after + COMPRESSION_AT + 1):
        at, inner = found.start() - COMPRESSION_AT, data[found.end() : found.end() + 8]
        length = found.end() + 8 + int.from_bytes(inner, "little") - at - FRAME.size
        if FRAME.unpack(data[at : at + FRAME.size]) == (Opcode.CHUNK, length):
            return at
    return None


def _check(data: Data, start: int, end: int, checksum: int) -> None:
    """A checksum of 0 was not computed."""
    with memoryview(data) as view, view[start:end] as part:
        _require(not checksum or zlib.crc32(part) == checksum)


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("the record is damaged")


def _is_tear(data: Data, at: int) -> bool:
    """Whether the file ends inside the record that begins here. A power cut may add zeros."""
    if data[-len(MAGIC) :] == MAGIC and len(data) > len(MAGIC):
        return False
    if len(head := data[at : at + FRAME.size]) < FRAME.size or not NOT_ZERO.search(data, at):
        return True
    return bool(at + FRAME.size + FRAME.unpack(head)[1] > len(data))


def listed_channels(data: Data) -> Iterator[records.Channel]:
    """A finished file lists its channels again, so they outlast the chunk that began them."""
    tail = data[-len(MAGIC) - FOOTER.size :]
    if tail[FOOTER.size :] != MAGIC:
        return
    at = FOOTER.unpack_from(tail)[0]
    with suppress(*FAULTS):
        while (frame := FRAME.unpack(data[at : at + FRAME.size]))[0] == Opcode.CHANNEL:
            body = data[at + FRAME.size : (at := at + FRAME.size + frame[1])]
            yield records.Channel.read(ReadDataStream(io.BytesIO(body)))
