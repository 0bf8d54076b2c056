"""Image sequences: a file for each frame, or one multi-page TIFF."""

import re
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from sbsdb_cli.core.errors import DamagedInputError, InputError, reported_as
from sbsdb_cli.core.frames import Array, ClipInfo, FloatScale, Frame, Picture
from sbsdb_cli.core.settings import ASSUMED_RATE, ReadSettings
from sbsdb_cli.core.suffixes import IMAGE_SUFFIXES, RECORD_SUFFIX, TIFF_SUFFIXES
from sbsdb_cli.read.orientation import Orientation
from sbsdb_cli.read.source import Frames, RereadableSource
from sbsdb_cli.read.stills import StillDecoder, needs_scale, scale_for

Page = Picture | tuple[Array, Orientation]  # a TIFF's pixels wait for the scale of the whole clip


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def natural_key(path: Path) -> tuple[list[str | int], str]:
    """Sorts 2 before 10, in any letter case."""
    parts = re.split(r"([0-9]+)", str(path).removesuffix(path.suffix).casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name


def images_among(name: str, paths: Iterable[Path]) -> list[Path]:
    """The visible image files, in natural order."""
    images = [
        path for path in paths if is_image(path) and not path.name.startswith(".") and not path.is_dir()
    ]
    if not images:
        raise InputError(f"{name}: no image files found")
    records = {
        record for folder in {path.parent for path in images} for record in folder.glob(f".*{RECORD_SUFFIX}")
    }
    if records:  # a plate or a preview that was saved among the frames is none of them
        images = [
            path for path in images if path.with_name(f".{path.name}{RECORD_SUFFIX}") not in records
        ] or images
    images.sort(key=natural_key)
    stem, uses = Counter(path.stem for path in images).most_common(1)[0]
    if uses > 1:
        first, second, *_ = (path for path in images if path.stem == stem)
        raise InputError(f"{name}: {first} and {second} would both be the frame '{stem}'")
    return images


class ImageSource(RereadableSource):
    def __init__(self, name: str, files: list[Path], settings: ReadSettings) -> None:
        super().__init__(name, files, settings)
        self._count = len(files)
        if len(files) == 1 and files[0].suffix.lower() in TIFF_SUFFIXES:
            from sbsdb_cli.read.tiff import TiffStack  # slow to import, and most runs never need it

            with closing(TiffStack(files[0])) as stack:
                self._count = stack.count
        self._is_stack = self._count > len(files)
        self.stems = [] if self._is_stack else [path.stem for path in files]
        self._describe()

    def _describe(self) -> None:
        settings = self.settings
        self._rate = settings.fps or ASSUMED_RATE
        self._scale = self._find_scale()
        with closing(self._read([1])) as frames:
            first = next(frames).picture
        self.info = ClipInfo(first, self._rate, not settings.fps, 1 / self._rate, self._count)

    def _find_scale(self) -> FloatScale | None:
        """For float and wide integer pixels, one pass over the clip finds their range, so none is clipped."""
        ranges: list[tuple[float, float]] = []
        whole_numbers = True
        with suppress(InputError), closing(self._pages(range(1, self._count + 1), StillDecoder())) as pages:
            for _, page in pages:
                if isinstance(page, Picture) or not needs_scale(page[0]):
                    break
                values = page[0][np.isfinite(page[0])]
                ranges.append((float(values.min()), float(values.max())) if values.size else (0.0, 0.0))
                whole_numbers &= page[0].dtype.kind != "f"
        return scale_for(float(np.min(ranges)), float(np.max(ranges)), whole_numbers) if ranges else None

    def _pages(
        self, numbers: Iterable[int], decoder: StillDecoder
    ) -> Generator[tuple[int, Page], None, None]:
        if self._is_stack:
            from sbsdb_cli.read.tiff import TiffStack

            with reported_as(InputError, self.name), closing(TiffStack(self.files[0])) as stack:
                for number in numbers:
                    with reported_as(InputError, f"{self.name}: page {number}"):
                        yield number, (stack.read(number - 1), stack.orientation)
        else:
            for number in numbers:
                with reported_as(InputError, str(self.files[number - 1])):
                    yield number, self._only_page(self.files[number - 1], decoder)

    @staticmethod
    def _only_page(path: Path, decoder: StillDecoder) -> Page:
        if path.suffix.lower() not in TIFF_SUFFIXES:
            return decoder.read_file(path)
        from sbsdb_cli.read.tiff import TiffStack

        with closing(TiffStack(path)) as stack:
            if stack.readable > 1:
                raise ValueError(
                    f"it has {stack.readable} pages; give a multi-page TIFF as an input of its own"
                )
            return stack.read(0), stack.orientation

    def _read(self, numbers: Iterable[int]) -> Frames:
        decoder = StillDecoder()
        with closing(self._pages(numbers, decoder)) as pages:
            for number, page in pages:
                if not isinstance(page, Picture):
                    if needs_scale(page[0]) != bool(self._scale):
                        raise InputError(f"{self.name}: frame {number} has another pixel type than the first")
                    page = page[1].apply(decoder.from_pixels(page[0], self._scale))
                yield Frame(
                    page, number, (number - 1) / self._rate, self.stems[number - 1] if self.stems else None
                )

    def _count_up_to(self, last: int) -> int:
        return min(self._count, last)

    def _read_some(self, numbers: list[int]) -> Frames:
        frame = None
        try:
            for frame in self._read(numbers):
                yield frame
        except InputError:
            if frame is None:
                raise

    def _read_span(self, span: range) -> Frames:
        reached = span.start - 1
        try:
            for frame in self._read(range(span.start, min(span.stop, self._count + 1))):
                yield frame
                reached = frame.number
        except InputError as error:
            raise DamagedInputError(
                f"{self.name}: damaged: read {reached} of {self._count} frames: {error}"
            ) from error
