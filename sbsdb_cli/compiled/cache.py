"""Compiled kernels on disk. Whatever is wrong with the cache, the kernel is just compiled again."""

import pickle
import re
import sys
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

CHECKSUM_BYTES, NAME_BYTES = 4, 8


@cache
def _source_checksums(module: str) -> frozenset[int]:
    """Of a module's source, and of all that it imports from its own package."""
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    imported = re.findall(rf"^from ({module.partition('.')[0]}\.\S+) import", source.decode(), re.MULTILINE)
    return frozenset({zlib.crc32(source)}).union(*map(_source_checksums, imported))


class _Files:
    """A file for each signature, named after it. numba's own store numbers its files through an index, and
    two processes that fill that at once can give one number to two signatures."""

    def __init__(self, stem: Path, sources: frozenset[int]) -> None:
        self._stem = stem
        self._stamp = zlib.crc32(repr((numba.__version__, sorted(sources))).encode())

    def _path(self, key: object) -> Path:
        return Path(f"{self._stem}.{blake2b(repr(key).encode(), digest_size=NAME_BYTES).hexdigest()}.nbc")

    def _checksum(self, content: bytes) -> bytes:
        """It fails for a file that is damaged, and for one that was compiled from other sources."""
        return zlib.crc32(content, self._stamp).to_bytes(CHECKSUM_BYTES)

    def load(self, key: object) -> object:
        stored = self._path(key).read_bytes()
        checksum, content = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        return pickle.loads(content) if content and checksum == self._checksum(content) else None

    def save(self, key: object, compiled: object) -> None:
        content, unfinished = serialize.dumps(compiled), Path(f"{self._stem}.{uuid.uuid4().hex}.part")
        try:
            unfinished.write_bytes(self._checksum(content) + content)
            unfinished.replace(self._path(key))
        finally:
            unfinished.unlink(missing_ok=True)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Lies where numba's would. Raises RuntimeError if there is no folder to write to."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # A kernel holds the helpers and constants that it imports, so a change to their files counts too.
        sources = _source_checksums(function.__module__)
        self._cache_file = _Files(Path(self.cache_path, self._impl.filename_base), sources)

    def load_overload(self, signature: object, context: object) -> object:
        """Without first importing all that numba could compile: 0.3 s. No kernel links to any of that."""
        with suppress(OSError):
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):
            self._save_overload(signature, compiled)
