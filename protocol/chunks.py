"""A large value as a run of `SnapshotChunk`s, and back."""

from .codec import pack
from .messages import Message, SnapshotChunk
from .values import Wire

CHUNK_BYTES = 2**20


def in_chunks(value: Wire, receiver: str, sequence: int) -> list[Message]:
    data = pack(value)
    chunks = [data[at : at + CHUNK_BYTES] for at in range(0, len(data), CHUNK_BYTES)]
    return [
        SnapshotChunk(receiver, sequence, index, len(chunks), chunk)
        for index, chunk in enumerate(chunks)
    ]


class Collector:
    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def add(self, chunk: SnapshotChunk) -> bytes | None:
        """Returns the packed value with its last chunk, unless one was lost."""
        if chunk.index == 0:
            self._chunks = []
        if chunk.index == len(self._chunks):
            self._chunks.append(chunk.data)
        if len(self._chunks) != chunk.count:
            return None
        data, self._chunks = b"".join(self._chunks), []
        return data
