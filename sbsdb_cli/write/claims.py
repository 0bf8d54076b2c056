"""Whether a run may write where it was told to. Decided before any work."""

import os
import re
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sbsdb_cli.core.errors import OutputError
from sbsdb_cli.filenames.suffixes import IMAGE_SUFFIXES
from sbsdb_cli.write.kinds import REPORT
from sbsdb_cli.write.target import WORK_SUFFIX, Target

NUMBERED_FRAME = re.compile(r"[0-9]{6,}\.png")
FILE_MANAGER_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep", WORK_SUFFIX}


@dataclass(frozen=True)
class Origin:
    """What a run reads."""

    name: str
    files: Sequence[Path]  # everything read, a reference too
    stems: Sequence[str]  # the frames' names; empty where they are numbered
    is_live: bool = False
    is_standard_input: bool = False

    def reads(self, status: os.stat_result) -> bool:
        """Whether this is one of its files, by any name. The shell may have opened one as standard input."""
        own = [os.fstat(0)] if self.is_standard_input else map(Path.stat, self.files)
        return stat.S_ISREG(status.st_mode) and any(os.path.samestat(status, other) for other in own)

    def as_seen_from(self, target: Target) -> str:
        if self.is_live:
            return self.name
        source = Path(self.name).resolve()
        if source.anchor != target.path.anchor:
            return source.as_posix()
        return Path(os.path.relpath(source, target.path.parent)).as_posix()


def is_own_result(target: Target, origin: Origin, kind: str) -> bool:
    """Whether this run would make it again. No run can do that for a live input."""
    record = None if origin.is_live else target.earlier_record()
    return record is not None and (record.input, record.kind) == (origin.as_seen_from(target), kind)


def check_claim(name: str, target: Target, origin: Origin, kind: str, overwrite: bool) -> None:
    if not target.path.exists():
        return
    if not (target.path.is_dir() if target.is_folder else target.path.is_file()):
        raise OutputError(f"{name}: exists, and is not a {'folder' if target.is_folder else 'regular file'}")
    if _holds_an_input(target, origin, kind):
        raise OutputError(f"{name}: {'holds' if target.is_folder else 'is'} an input; choose another output")
    if overwrite:
        return
    record = target.earlier_record()
    if record is None:
        if not target.is_folder or any(
            entry.name not in FILE_MANAGER_LITTER for entry in target.path.iterdir()
        ):
            raise OutputError(
                f"{name}: exists, and is not a result of sbsdb; --overwrite allows writing there"
            )
    elif not is_own_result(target, origin, kind):
        source = "an earlier run" if origin.is_live and record.input == origin.name else record.input
        raise OutputError(f"{name}: holds the {record.kind} of {source}; --overwrite replaces it")
    elif target.is_folder and kind != REPORT:
        due = {f"{stem}.png" for stem in origin.stems}
        for entry in target.path.iterdir():
            if (entry.name in due if due else NUMBERED_FRAME.fullmatch(entry.name)) and not record.owns(
                entry.name
            ):
                raise OutputError(
                    f"{name}: {entry.name} is not part of the earlier result; --overwrite may replace it"
                )


def _holds_an_input(target: Target, origin: Origin, kind: str) -> bool:
    if not target.is_folder:
        return origin.reads(target.path.stat())
    if kind == REPORT:
        return any(target.path in (file.resolve(), file.resolve().parent) for file in origin.files)
    images = [file for file in origin.files if file.suffix.lower() in IMAGE_SUFFIXES]
    folders = {file.parent for file in images} | {
        file.resolve().parent for file in images if file.is_symlink()
    }
    return any(target.path.samefile(folder) for folder in folders)
