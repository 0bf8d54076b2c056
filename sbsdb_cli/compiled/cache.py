"""Machine code, on disk and in memory. Whatever is wrong with a file, its kernel is just compiled again."""

import ctypes
import os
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

import llvmlite
import numpy as np
from llvmlite import binding

from sbsdb_cli.compiled.kernels import loading

CHECKSUM_BYTES, NAME_BYTES = 4, 8
ENTRY = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.py_object)


@cache
def processor() -> tuple[str, str]:
    """Its name and its features."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def target_machine() -> Any:
    name, features = processor()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(name, features, opt=3, codemodel="jitdefault", jit=True)


@cache
def _engine() -> Any:
    # To numba's code, this name means the class itself, and not Python's pointer to it.
    binding.add_symbol("PyExc_ValueError", id(ValueError))
    return binding.create_mcjit_compiler(binding.parse_assembly(""), target_machine())


def entry_of(code: bytes, name: str) -> Callable[[object, object], Any]:
    engine = _engine()
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return ENTRY(engine.get_function_address(name))


@cache
def _source_checksums(module: str) -> frozenset[int]:
    """Of a module's source, and of all that it imports from its own package, such as constants."""
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    imported = re.findall(rf"^from ({module.partition('.')[0]}\.\S+) import", source.decode(), re.MULTILINE)
    return frozenset({zlib.crc32(source)}).union(*map(_source_checksums, imported))


@cache
def _compiler_checksums() -> frozenset[int]:
    return frozenset(zlib.crc32(path.read_bytes()) for path in Path(__file__).parent.rglob("*.py"))


@cache
def _folder_for(sources: Path) -> Path | None:
    """The first that can be written to."""
    named, own = os.environ.get("NUMBA_CACHE_DIR"), f"sbsdb-{zlib.crc32(bytes(sources)):08x}"
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - never raises
    for folder in *([Path(named, own)] if named else ()), sources / "__pycache__", Path(users, own):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def get_ready() -> None:
    """Do now what the first kernel would, as while the first frames are decoded."""
    with loading:  # a second engine would be freed with its machine code
        _engine()
    _compiler_checksums()


def _types_of(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return type(value), value.dtype.char, value.dtype.byteorder, value.ndim, value.flags.c_contiguous
    return type(value), [*map(_types_of, value)] if isinstance(value, tuple) else None


class CacheFile:
    """For one kernel, one mix of types and one kind of processor, so that processes need no lock."""

    def __init__(self, function: Callable[..., Any], example: object) -> None:
        code = function.__code__
        key = function.__module__, code.co_name, _types_of(example), processor(), sys.version_info[:2]
        self.name = f"{code.co_name}.{blake2b(repr(key).encode(), digest_size=NAME_BYTES).hexdigest()}"
        self.folder = _folder_for(Path(code.co_filename).absolute().parent)
        sources = sorted(_source_checksums(function.__module__) | _compiler_checksums())
        self._stamp = zlib.crc32(repr((llvmlite.__version__, sources)).encode())

    def _checksum(self, code: bytes) -> bytes:
        """It fails for a file that is damaged, and for one that was compiled from other sources."""
        return zlib.crc32(code, self._stamp).to_bytes(CHECKSUM_BYTES)

    def read(self) -> bytes | None:
        with suppress(OSError):
            stored = (self.folder / f"{self.name}.code").read_bytes() if self.folder else b""
            if (code := stored[CHECKSUM_BYTES:]) and stored.startswith(self._checksum(code)):
                return code
        return None

    def write(self, code: bytes) -> None:
        if self.folder:
            unfinished = self.folder / f"{uuid.uuid4().hex}.part"
            with suppress(OSError):
                try:
                    unfinished.write_bytes(self._checksum(code) + code)
                    unfinished.replace(self.folder / f"{self.name}.code")
                finally:
                    unfinished.unlink(missing_ok=True)
