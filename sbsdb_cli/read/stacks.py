"""TIFF files as clips: a stack, or a file for each frame."""

from collections.abc import Iterable
from pathlib import Path

import tifffile

from sbsdb_cli.core.errors import InputError, reported_as
from sbsdb_cli.read.images import ImageSource
from sbsdb_cli.read.pages import Page, Pages, PageSource
from sbsdb_cli.read.stills import StillDecoder
from sbsdb_cli.read.tiff import TiffStack, check_planes_are_frames
from sbsdb_cli.settings.options import Settings


class _StackSource(PageSource):
    def __init__(self, name: str, path: Path, stack: TiffStack, settings: Settings) -> None:
        super().__init__(name, [path], settings)
        self._stack, self.notes = stack, stack.notes
        self._describe(stack.count, stack.rate)

    def _pages(self, numbers: Iterable[int], decoder: StillDecoder) -> Pages:
        with reported_as(InputError, self.name), tifffile.TiffFile(self.files[0]) as file:
            for number in numbers:
                with reported_as(InputError, f"{self.name}: page {number}"):
                    yield number, (self._stack.read(file, number - 1), self._stack.orientation)


def only_page(path: Path, settings: Settings, decoder: StillDecoder) -> Page:
    """Of a file that is one frame of a sequence."""
    with tifffile.TiffFile(path) as file:
        stack = TiffStack(file, settings)
        if stack.readable > 1:
            raise ValueError(f"it has {stack.readable} pages; give a multi-page TIFF as an input of its own")
        if stack.is_subsampled:
            return decoder.by_ffmpeg(path, "tiff", path.read_bytes())
        return stack.read(file, 0), stack.orientation


def tiff_source(name: str, files: list[Path], settings: Settings) -> PageSource:
    if len(files) > 1:
        check_planes_are_frames(files)
        return ImageSource(name, files, settings)
    with tifffile.TiffFile(files[0]) as file:
        stack = TiffStack(file, settings)
    if stack.count == 1:
        return ImageSource(name, files, settings)
    return _StackSource(name, files[0], stack, settings)
