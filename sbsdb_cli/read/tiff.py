"""TIFF files, a frame at a time."""

import logging
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from sbsdb_cli.core.errors import NoChannelsError
from sbsdb_cli.core.frames import Array
from sbsdb_cli.read.axes import TIME_AXES, Axis, axes_of, could_be_time, frame_rate, planes_of_channel
from sbsdb_cli.read.orientation import EXIF_TAG, Orientation
from sbsdb_cli.read.tiff_pixels import is_subsampled, pixels_of
from sbsdb_cli.runtime.limits import check_frame_size
from sbsdb_cli.settings.options import Settings

Pages = Sequence[int | None]  # the page of each plane, or None for one that the file lacks

# tifffile logs what it cannot parse and goes on; `TiffStack.count` tells of what is missing instead.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def _is_cut(file: tifffile.TiffFile) -> bool:
    """The last page of a whole file links to no further one."""
    handle, size = file.filehandle, file.tiff.offsetsize
    handle.seek(file.pages.next_page_offset or 0)
    return handle.read(size) != bytes(size)


def _outer_axes(series: Any) -> list[Axis]:
    """Without those that lie within a page."""
    count = len(series.shape)
    while count and math.prod(series.shape[count:]) < series.keyframe.size:
        count -= 1
    return axes_of(series.axes[:count], series.shape[:count])


def _pages_of(file: tifffile.TiffFile, every: Iterable[Any]) -> Pages:
    pages = (page for series in every for page in series.pages)
    return [page.index if page is not None and page.parent is file else None for page in pages]


def _own_part(file: tifffile.TiffFile, axes: list[Axis], pages: Pages) -> tuple[list[Axis], Pages]:
    """A recording may have been stopped early, or have its other positions and time points in other files."""
    if _is_cut(file) or len(pages) != math.prod(axis.size for axis in axes):
        return axes, pages
    grid = np.array(pages, object).reshape([axis.size for axis in axes])
    part = grid[np.ix_(*map(np.unique, np.nonzero(np.not_equal(grid, np.array(None)))))]
    return axes_of("".join(axis.code for axis in axes), part.shape), part.ravel().tolist()


def _layout(file: tifffile.TiffFile) -> tuple[list[Axis], Pages | None]:
    """The pages are None where the first describes all planes, and the others lie right behind it."""
    first, count = file.pages.first, len(file.pages)
    if file.is_ome and count == 1:  # whatever else it describes is in other files
        return [], [0]
    if (imagej := file.imagej_metadata) and not file.is_ome:  # of a cut file, tifffile's series lose the axes
        sizes = tuple(int(imagej.get(key, 1)) for key in ("frames", "slices", "channels"))
        images = max(int(imagej.get("images", 1)), count)
        axes = axes_of("TZC", sizes) if math.prod(sizes) == images else axes_of("I", (images,))
        return axes, None if axes and count == 1 and first.is_contiguous else range(count)
    # tifffile takes long over thousands of series of one picture each.
    is_plain = first.shaped_description == f'{{"shape": {list(first.shape)}}}' or (
        count == 1 and not first.flags
    )
    every = [] if is_plain else [series for series in file.series if not series.keyframe.is_reduced]
    if file.is_ome:
        every = [series for series in every if set(_pages_of(file, [series])) != {None}]
    axes = _outer_axes(every[0]) if every else []
    if file.is_ome and len(every) > 1:
        return _own_part(file, [Axis("R", len(every)), *axes], _pages_of(file, every))
    if axes and count == 1 and every[0].dataoffset is not None:
        return axes, None
    if len(axes) > 1 or (axes and axes[0].code not in "IQ" and len(every) == 1):
        return _own_part(file, axes, _pages_of(file, every[:1]))
    levels = (level for series in (file.series if every else ()) for level in series.levels)
    thumbnails = _pages_of(
        file, (one for one in levels if one.keyframe.is_reduced and not one.keyframe.is_subifd)
    )
    pages = sorted(set(range(count)).difference(thumbnails))
    return axes_of("I", (len(pages),)), pages


def is_one_picture(path: Path) -> bool:
    """Whatever its channels."""
    with tifffile.TiffFile(path) as file:
        return not _is_cut(file) and all(
            axis.code == "C" and not could_be_time(axis, file) for axis in _layout(file)[0]
        )


def check_planes_are_frames(paths: Sequence[Path]) -> None:
    """An OME stack may be saved with a file for each plane."""
    with tifffile.TiffFile(paths[0]) as file:
        axes = _outer_axes(file.series[0]) if file.is_ome and len(file.pages) == 1 else []
    if len(axes) > 1 and len(paths) > max(axis.size for axis in axes):
        held = " and ".join(map(str, axes))
        raise ValueError(f"its files hold {held}; give those of one series in time as a glob")


class TiffStack:
    def __init__(self, file: tifffile.TiffFile, settings: Settings) -> None:
        """The file is not kept: each pass over the stack opens its own."""
        first, channel = file.pages.first, settings.channel
        axes, pages = _layout(file)
        self._sample = None
        if channel and first.samplesperpixel > 1 and "C" not in [axis.code for axis in axes]:
            if channel > first.samplesperpixel:
                raise NoChannelsError(f"--channel {channel}: it has {first.samplesperpixel} channels")
            self._sample, channel = channel - 1, None
        planes, along = planes_of_channel(axes, channel)
        self._has_one_header = pages is None
        self._places: list[int | None] = list(planes)
        if pages is not None:
            self._places = [pages[plane] if plane < len(pages) else None for plane in planes]
            if not _is_cut(file):
                self._places = [place for place in self._places if place is not None]
            elif None not in self._places:
                self._places.append(None)
        self.count, self.readable = len(self._places), len(self._places) - self._places.count(None)
        self.notes: list[str] = []
        if along and self.count > 1 and along.code not in TIME_AXES:
            if not (settings.fps or could_be_time(along, file)):
                other_way = "choose one with --channel, or " * (along.code == "C")
                raise ValueError(
                    f"it holds {along} and no time; {other_way}give --fps to take them as frames"
                )
            self.notes.append(f"its {along} were taken as frames")
        self.rate = frame_rate(file) if self.count > 1 else None
        self.orientation = Orientation.of_exif(first.tags.valueof(EXIF_TAG, 1))
        self.is_subsampled = is_subsampled(first)

    def read(self, file: tifffile.TiffFile, index: int) -> Array:
        """Grey or RGB pixels, channels last."""
        if (place := self._places[index]) is None:
            raise ValueError("the file ends before this page")
        page: Any = file.pages.first if self._has_one_header else file.pages[place].aspage()
        check_frame_size(file.filename, page.imagewidth, page.imagelength)
        if self._has_one_header:
            file.filehandle.seek(page.dataoffsets[0] + place * page.nbytes)
            samples = file.filehandle.read_array(file.byteorder + page.dtype.char, page.size).reshape(
                page.shape
            )
        else:
            samples = page.asarray(maxworkers=1)
        pixels = pixels_of(page, samples)
        return pixels if self._sample is None else pixels[..., self._sample]
