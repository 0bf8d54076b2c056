"""Putting an output in place, so that it is complete or absent whenever the process dies.

An output grows in a hidden work folder beside its target, and is renamed into place at the end. The next
run on the same target finishes or clears whatever a killed one left there.
"""

import os
import shutil
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sbsdb_cli.write.record import FOLDER_RECORD, Record, fingerprint, record_path

WORK_SUFFIX = ".sbsdb-work"
UNFINISHED_FILE = f"{WORK_SUFFIX}.part"  # in a folder that is written in place
RETRIES = 3


class Target:
    def __init__(self, path: Path, is_folder: bool) -> None:
        self.path = path.resolve()
        self.is_folder = is_folder
        # A mount point or the working folder cannot be swapped for another, so it is filled file by file.
        self._in_place = (
            is_folder
            and self.path.is_dir()
            and (
                os.path.ismount(self.path)
                or Path.cwd().is_relative_to(self.path)
                or not os.access(self.path.parent, os.W_OK)
            )
        )
        self._work = self.path / WORK_SUFFIX if self._in_place else self._beside(WORK_SUFFIX)
        self._replaced = self._work / "replaced"
        self._own_work = self._work / uuid.uuid4().hex
        self._made_parents: list[Path] = []

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(f".{self.path.name}{suffix}")

    def earlier_record(self) -> Record | None:
        """The record of the result that is at the target now, if it is one."""
        record = Record.load(record_path(self.path, self.is_folder))
        if record and not self.is_folder:
            return record if self.path.is_file() and fingerprint(self.path) in record.fingerprints else None
        return record

    def recover(self) -> None:
        """Undo or finish a swap of folders that was cut short."""
        if not self._replaced.is_dir():
            return
        if not self.path.exists():
            self._replaced.rename(self.path)
            return
        record = Record.load(self._replaced / FOLDER_RECORD)
        for entry in list(self._replaced.iterdir()):
            is_ours = entry.name in (FOLDER_RECORD, UNFINISHED_FILE) or (
                record is not None and record.owns(entry.name)
            )
            if not is_ours and not os.path.lexists(self.path / entry.name):
                entry.rename(self.path / entry.name)
        self._throw_away(self._replaced)

    def stage(self) -> Path:
        """Where to write. A run that is still writing to this target loses its files, and fails."""
        self._made_parents = [parent for parent in self._work.parents if not parent.exists()]
        for _ in range(RETRIES):  # a job that fails beside this one removes the empty folders that it made
            with suppress(FileNotFoundError, FileExistsError):
                self._own_work.mkdir(parents=True)
                break
        self._own_work.mkdir(parents=True, exist_ok=True)
        for leftover in set(self._work.iterdir()) - {self._own_work, self._replaced}:
            with suppress(FileNotFoundError):
                self._throw_away(leftover)
        return self._own_work / f"output{'' if self.is_folder else self.path.suffix}"

    def rehearse(self) -> None:
        """Fail now where staging would both fail and cost an earlier result. Here it costs none."""

    def _throw_away(self, folder: Path) -> None:
        # Renamed first, so that nothing half deleted is ever taken for a result.
        shutil.rmtree(folder.rename(self._work / uuid.uuid4().hex), ignore_errors=True)

    def prepare(self, staged: Path, record: Record) -> None:
        """Do everything that needs disk space, so that `commit` only renames."""
        if not self.is_folder:
            earlier = [fingerprint(self.path)] if self.earlier_record() else []
            record = replace(record, fingerprints=[fingerprint(staged), *earlier])
        record.save(record_path(staged, self.is_folder))
        if self.path.exists():
            shutil.copymode(self.path, staged)

    def commit(self, staged: Path) -> None:
        if not self.is_folder:
            record_path(staged, False).replace(record_path(self.path, False))
            staged.replace(self.path)
        elif self._in_place:
            self._remove_own_files()
            for file in sorted(staged.iterdir(), key=lambda file: file.name == FOLDER_RECORD):
                file.replace(self.path / file.name)
        else:
            try:
                if self.path.exists():
                    self.path.rename(self._replaced)
                staged.rename(self.path)
            finally:
                self.recover()

    def clean_up(self) -> None:
        shutil.rmtree(self._own_work, ignore_errors=True)
        with suppress(OSError):  # stops at the first folder that holds something
            for folder in (self._work, *self._made_parents):
                folder.rmdir()

    def remove(self) -> None:
        """Delete the result that is here, and nothing else."""
        if self.is_folder:
            self._remove_own_files()
            with suppress(OSError):
                self.path.rmdir()
        else:
            self.path.unlink()
            record_path(self.path, False).unlink()

    def _remove_own_files(self) -> None:
        if record := self.earlier_record():
            (self.path / FOLDER_RECORD).unlink()
            for file in list(self.path.iterdir()):
                if record.owns(file.name) or file.name == UNFINISHED_FILE:
                    file.unlink()


class GrowingTarget(Target):
    """For live input, which cannot be read again: what has been written is in place, and stays."""

    def rehearse(self) -> None:
        super().stage()
        self.clean_up()

    def stage(self) -> Path:
        if self.earlier_record():
            self.remove()
        elif not self.is_folder:
            self.path.unlink(missing_ok=True)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return self.path

    def prepare(self, staged: Path, record: Record) -> None:
        fingerprints = [] if self.is_folder else [fingerprint(self.path)]
        path = record_path(self.path, self.is_folder)
        unfinished = path.with_name(UNFINISHED_FILE if self.is_folder else f"{path.name}.part")
        replace(record, fingerprints=fingerprints).save(unfinished)
        unfinished.replace(path)

    def commit(self, staged: Path) -> None:
        """It is there already."""


class ContinuedTarget(GrowingTarget):
    """A table that keeps the rows of earlier runs."""

    def stage(self) -> Path:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return self.path
