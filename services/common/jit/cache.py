"""The folder of compiled kernels. A file in it counts only if it ends with its own checksum.

A power cut leaves files that are empty, short or partly zeros. numba would raise on the first two,
and run the third as machine code.

numba names a kernel's folder after the path of its source, and does not notice an edit to a callee
or a constant in another file. Here the name is a hash of the module's source and of all the source
that it imports, so an entry is never stale, and every copy of the same code shares it.
"""

import io
import os
import secrets
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

from sketchpath.services.common.jit.fingerprint import fingerprint

CHECKSUM_BYTES = 4


def wanted_cache_folder() -> Path:
    return Path(os.environ.get("SKETCHPATH_CACHE") or platformdirs.user_cache_dir("sketchpath"))


@cache
def cache_folder() -> Path:
    """SKETCHPATH_CACHE or the user's cache folder; a temporary one if that cannot be written."""
    folder = wanted_cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Not by tempfile, which on Windows tries other names for ever in a folder that is barred.
        (trial := folder / f".{secrets.token_hex(4)}").touch()
        trial.unlink()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="sketchpath-kernels-"))
    return folder / "kernels"


def is_sound(path: Path) -> bool:
    try:
        data = path.read_bytes()
    except OSError:
        return False
    body = data[:-CHECKSUM_BYTES]
    return bool(body) and data[-CHECKSUM_BYTES:] == _checksum(body)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(CHECKSUM_BYTES)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """What is unsound is missing, so numba compiles the kernel and writes the file again."""

    def _load_index(self) -> Any:
        return super()._load_index() if is_sound(Path(self._index_path)) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if is_sound(Path(self._data_path(name))) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (held := io.BytesIO())
        with super()._open_for_write(path) as file:
            file.write(held.getvalue() + _checksum(held.getvalue()))  # pickle ignores the tail


class _ContentLocator:
    """Tells numba where a kernel is kept. Installs with other compilers keep out of its way."""

    def __init__(self, function: Any, source: str) -> None:
        compiler = f"numba-{numba.__version__}-numpy-{np.__version__}"
        self._folder = cache_folder() / fingerprint(Path(source).resolve()) / compiler
        self._line = function.__code__.co_firstlineno
        self._py_file = source  # numba names it in its warning of a kernel that it cannot keep

    @classmethod
    def from_function(cls, function: Any, source: str) -> "_ContentLocator":
        return cls(function, source)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> None:
        """The folder's name stands for the source."""

    def get_disambiguator(self) -> str:
        return str(self._line)


class _ByContent(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_ContentLocator,)


class CheckedCache(FunctionCache):  # type: ignore[misc]
    _impl_class = _ByContent

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import its whole compiler, and scipy. Machine code needs neither."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs the next start its time, and nothing else
            super().save_overload(signature, compiled)
