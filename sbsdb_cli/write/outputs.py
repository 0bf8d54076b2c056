"""The outputs of one run: claimed together, written frame by frame, and put in place together."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from sbsdb_cli.core.errors import OutputError, SettingsError, reported_as
from sbsdb_cli.core.frames import ClipInfo, Frame, Picture, Result
from sbsdb_cli.core.suffixes import IMAGE_SUFFIXES, TIFF_SUFFIXES, UNWRITABLE_VIDEO_SUFFIXES, VIDEO_SUFFIXES
from sbsdb_cli.write.claims import Origin, check_apart, check_claim, is_own_result
from sbsdb_cli.write.png import PngFolderWriter
from sbsdb_cli.write.record import Record
from sbsdb_cli.write.target import Target
from sbsdb_cli.write.video import VideoWriter

PARTIAL = ".partial"
PLATE = "plate"  # the one kind of output that is a single picture
JPEG_SUFFIXES = {".jpg", ".jpeg"}
PLATE_SUFFIXES = {".png", *JPEG_SUFFIXES, *TIFF_SUFFIXES}


class Writer(Protocol):
    def write(self, frame: Frame, picture: Picture) -> None: ...

    def close(self) -> None: ...


def _file_suffix(name: str) -> str:
    """Empty for a folder of PNGs."""
    suffix = "" if name.endswith(("/", os.sep)) else Path(name).suffix.lower()
    return suffix if suffix in IMAGE_SUFFIXES | VIDEO_SUFFIXES | UNWRITABLE_VIDEO_SUFFIXES else ""


def check_paths(paths: Mapping[str, str]) -> None:
    """Refuse outputs that are wrong whatever the input."""
    for kind, name in paths.items():
        suffix = _file_suffix(name)
        if kind == PLATE:
            if suffix not in PLATE_SUFFIXES:
                raise SettingsError(f"{name}: the plate is one picture; name a .png, .tif or .jpg file")
            continue
        if name in ("", "-"):
            raise SettingsError(f"'{name}' is not a path to write to")
        if suffix in UNWRITABLE_VIDEO_SUFFIXES:
            raise SettingsError(f"{name}: cannot write {suffix} exactly; use .mkv, .avi, .mp4 or .mov")
        if suffix in IMAGE_SUFFIXES - TIFF_SUFFIXES:
            raise SettingsError(
                f"{name}: there is a picture for every frame, so give a folder, a video or a .tif; "
                "for one picture of the empty scene, use 'sbsdb background'"
            )
    check_apart(list(paths.values()))


class Output:
    def __init__(self, kind: str, name: str, info: ClipInfo) -> None:
        self.kind, self.name, self._info = kind, name, info
        self._suffix = _file_suffix(name)
        if info.first.float_scale and kind != "mask" and self._suffix not in TIFF_SUFFIXES:
            raise OutputError(f"{name}: only a .tif can hold the {kind} of floating-point or signed pixels")
        if info.first.luma.itemsize > 1 and self._suffix in JPEG_SUFFIXES:
            raise OutputError(f"{name}: JPEG cannot hold 16 bits; name a .png or .tif file")
        self.target = Target(Path(name), is_folder=not self._suffix)

    def partial(self) -> "Output":
        """The output that takes this one's frames if the input turns out to be damaged."""
        path = Path(self.name) if Path(self.name).name not in ("", "..") else self.target.path
        name = path.with_suffix(PARTIAL + path.suffix) if self._suffix else f"{path}{PARTIAL}{os.sep}"
        return Output(self.kind, str(name), self._info)

    def open_writer(self, staged: Path) -> Writer:
        is_mask = self.kind == "mask"
        if self._suffix in TIFF_SUFFIXES:
            from sbsdb_cli.write.tiff import TiffStackWriter  # slow to import, and most runs never need it

            return TiffStackWriter(staged, self._info, is_mask)
        if self.kind == PLATE:
            from sbsdb_cli.write.still import StillWriter

            return StillWriter(staged)
        return VideoWriter(staged, self._info, is_mask) if self._suffix else PngFolderWriter(staged, is_mask)


class Outputs:
    """A context manager: whatever `commit` has not put in place by its end is removed."""

    def __init__(self, outputs: list[Output], origin: Origin, overwrite: bool) -> None:
        self._outputs, self._origin, self._overwrite = outputs, origin, overwrite
        self._begun: list[Target] = []
        self._open: list[tuple[Output, Path, Writer]] = []
        self._first_number = self.count = 0
        for output in outputs:
            self._claim(output)

    def _claim(self, output: Output) -> None:
        with reported_as(OutputError, output.name):
            output.target.recover()
            check_claim(output.name, output.target, self._origin, output.kind, self._overwrite)

    def _stage(self, output: Output) -> Path:
        self._begun.append(output.target)
        return output.target.stage()

    def __enter__(self) -> "Outputs":
        try:
            for output in self._outputs:
                with reported_as(OutputError, output.name):
                    staged = self._stage(output)
                    self._open.append((output, staged, output.open_writer(staged)))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *failure: object) -> None:
        for _, _, writer in self._open:
            with suppress(Exception):  # the error that brought us here is the one to report
                writer.close()
        for target in reversed(self._begun):
            target.clean_up()

    def write(self, result: Result) -> None:
        for output, _, writer in self._open:
            with reported_as(OutputError, output.name):
                writer.write(result.frame, result.pictures[output.kind])
        self._first_number = self._first_number or result.frame.number
        self.count += 1

    def commit(self, settings: dict[str, Any], damaged: bool = False, as_partial: bool = False) -> list[str]:
        """Put every output in place, and return their names. None moves until all are whole."""
        ready: list[tuple[Output, Path]] = []
        while self._open:
            output, staged, writer = self._open.pop(0)
            with reported_as(OutputError, output.name):
                writer.close()
                if as_partial:
                    output = output.partial()
                    self._claim(output)
                    staged = staged.rename(self._stage(output))
                else:
                    self._claim(output)  # something may have appeared there since the run began
                output.target.prepare(staged, self._record(output, settings, damaged))
            ready.append((output, staged))
        for output, staged in ready:
            with reported_as(OutputError, output.name):
                output.target.commit(staged)
                if not as_partial and is_own_result(
                    stale := output.partial().target, self._origin, output.kind
                ):
                    stale.remove()
        return [output.name for output, _ in ready]

    def _record(self, output: Output, settings: dict[str, Any], damaged: bool) -> Record:
        first = self._first_number
        settings = {name: "never" if value == math.inf else value for name, value in settings.items()}
        stems = self._origin.stems[first - 1 : first - 1 + self.count] if output.target.is_folder else []
        source = self._origin.as_seen_from(output.target)
        return Record(source, output.kind, settings, first, self.count, damaged, list(stems))
