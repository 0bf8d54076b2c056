"""TIFF files, a page at a time."""

import logging
from pathlib import Path

import numpy as np
import tifffile

from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.limits import check_frame_size
from sbsdb_cli.read.orientation import Orientation

ORIENTATION_TAG = 274

# tifffile logs what it cannot parse and goes on; `is_cut` reports that instead.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class TiffStack:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = tifffile.TiffFile(path)
        try:
            pages = self._file.pages
            self._first = pages.first
            self.readable = len(pages)
            self.count = max(self.readable, (self._file.imagej_metadata or {}).get("images", 1))
            # Past 4 GB, ImageJ describes the first page only and stores the others right behind it.
            self._headless = self.readable == 1 and self.count > 1 and self._first.is_contiguous
            self._has_broken_link = self._links_past_the_end()
            self.orientation = Orientation.of_exif(self._first.tags.valueof(ORIENTATION_TAG, 1))
        except Exception:
            self.close()
            raise
        if self._has_broken_link and not self._headless:
            self.count = max(self.count, self.readable + 1)

    def _links_past_the_end(self) -> bool:
        """The last page of a whole file links to no further one."""
        handle = self._file.filehandle
        handle.seek(self._file.pages.next_page_offset or 0)
        size = self._file.tiff.offsetsize
        return handle.read(size) != bytes(size)

    def close(self) -> None:
        self._file.close()

    def read(self, index: int) -> Array:
        """Grey or RGB pixels, channels last."""
        if not self._headless and index >= self.readable:
            raise ValueError("the file ends before this page")
        page = self._first if self._headless else self._file.pages[index].aspage()
        check_frame_size(str(self._path), page.imagewidth, page.imagelength)
        if self._headless:
            assert page.dtype is not None
            self._file.filehandle.seek(page.dataoffsets[0] + index * page.nbytes)
            stored = self._file.byteorder + page.dtype.char
            pixels = self._file.filehandle.read_array(stored, page.size).reshape(page.shape)
        else:
            pixels = page.asarray(maxworkers=1)
        if pixels.shape != page.shape or not pixels.size:
            raise ValueError("the page's pixels do not fit its description")
        if page.axes == "SYX":
            pixels = np.moveaxis(pixels, 0, -1)
        elif page.axes not in ("YX", "YXS"):
            raise ValueError(f"pages with the axes {page.axes} are not pictures")
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            return (page.colormap.T >> 8).astype(np.uint8)[pixels]
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and pixels.dtype.kind in "bu":
            return ~pixels if pixels.dtype.kind == "b" else (1 << page.bitspersample) - 1 - pixels
        if page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
            paper = 1 - pixels / np.iinfo(pixels.dtype).max
            return np.rint(paper[..., :3] * paper[..., 3:4] * np.iinfo(pixels.dtype).max).astype(pixels.dtype)
        return pixels
