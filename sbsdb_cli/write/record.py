"""The hidden record that says what an output is, and so which files a rerun may replace."""

import hashlib
import itertools
import json
import os
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sbsdb_cli.core.version import VERSION
from sbsdb_cli.filenames.suffixes import RECORD_SUFFIX

FORMAT_VERSION = 2
READABLE_FORMATS = (1, 2)
FORMAT_1_VERSION = "0.1.0"  # of the product; that format does not name it
FOLDER_RECORD = RECORD_SUFFIX
FINGERPRINT_BYTES = 1 << 16
STATE_BYTES = 16


def record_path(output: Path, is_folder: bool) -> Path:
    return output / FOLDER_RECORD if is_folder else output.with_name(f".{output.name}{RECORD_SUFFIX}")


def fingerprint(path: Path) -> str:
    """Tells a result from another file put in its place, and survives copying, as a date would not."""
    size = path.stat().st_size
    with path.open("rb") as file:
        checksum = zlib.crc32(file.read(FINGERPRINT_BYTES))
        file.seek(max(0, size - FINGERPRINT_BYTES))
        return f"{size}-{zlib.crc32(file.read(), checksum):08x}"


def state_of(files: Sequence[Path]) -> str:
    """Changes when any of the files does."""
    digest = hashlib.blake2b(fingerprint(files[0]).encode() if files else b"", digest_size=STATE_BYTES)
    for file in files:
        status = file.stat()
        digest.update(os.fsencode(f"{file.name}/{status.st_size}/{status.st_mtime_ns}/"))
    return digest.hexdigest()


@dataclass(frozen=True)
class Record:
    input: str = ""  # relative to the folder that holds the output, so the two can move together
    kind: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    input_state: str = ""  # of every file that was read
    clips: int | None = None  # that were cut with a table of events, if any were asked for
    first_frame: int = 1
    frames: int = 0
    damaged_input: bool = False
    stems: list[str] = field(default_factory=list)  # of a folder's files, unless they are numbered
    files: list[str] = field(default_factory=list)  # of a report
    fingerprints: list[str] = field(default_factory=list)  # of a file, then of the one that it replaces
    format_version: int = FORMAT_VERSION
    version: str = VERSION  # of the product that made the output
    is_growing: bool = False  # a live run is still writing the folder, or was killed while it was

    @classmethod
    def load(cls, path: Path) -> "Record | None":
        """None where there is no record that this version understands: the output is then not ours."""
        try:
            stored = {"version": FORMAT_1_VERSION, **json.loads(path.read_bytes())}
            record = cls(**{entry.name: stored[entry.name] for entry in fields(cls) if entry.name in stored})
        except (OSError, ValueError, KeyError, TypeError):
            return None
        if "format_version" not in stored or record.format_version not in READABLE_FORMATS:
            return None
        return record._with_frames_in(path.parent) if record.is_growing else record

    def _with_frames_in(self, folder: Path) -> "Record":
        """A live run numbers its files without a gap."""
        numbers = itertools.count(self.first_frame)
        stop = next(number for number in numbers if not (folder / f"{number:06d}.png").exists())
        return replace(self, frames=stop - self.first_frame)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1, default=str) + "\n", encoding="ascii")

    def owns(self, file_name: str) -> bool:
        """Whether this file of a folder is part of the result."""
        stem = file_name.removesuffix(".png")
        if self.files:
            return file_name == FOLDER_RECORD or file_name in self._names
        if stem == file_name:
            return file_name == FOLDER_RECORD
        if self.stems:
            return stem in self._names
        return (
            stem.isdecimal()
            and stem == f"{int(stem):06d}"
            and 0 <= int(stem) - self.first_frame < self.frames
        )

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.stems or self.files)
