"""Keeping a method to the watched pixels: it sees only their bounding box, with the others black."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sbsdb_cli.core.frames import Array, Extent, Frame, Picture
from sbsdb_cli.core.separation import Appearance, Histogram, Separation
from sbsdb_cli.imaging.grey import full_range_grey


def _span(is_watched: Array) -> slice:
    """It starts and ends with a chroma sample."""
    places = np.flatnonzero(is_watched)
    return slice(int(places[0]) // 2 * 2, int(places[-1]) // 2 * 2 + 2)


class Confinement:
    def __init__(self, watched: Array) -> None:
        """From a boolean plane of the frame's size, with some pixel set."""
        rows, columns = _span(watched.max(axis=1)), _span(watched.max(axis=0))
        self.top, self.left = rows.start, columns.start
        halves = tuple(slice(span.start // 2, span.stop // 2) for span in (rows, columns))
        self._boxes = (rows, columns), halves, halves
        luma = np.ascontiguousarray(watched[rows, columns])
        even = np.pad(luma, [(0, side % 2) for side in luma.shape], mode="edge")
        chroma = even[::2, ::2] & even[::2, 1::2] & even[1::2, ::2] & even[1::2, 1::2]
        self._watched = luma, chroma, chroma
        self.extent = Extent(watched.size, None if luma.all() else luma)

    def cropped(self, picture: Picture) -> Picture:
        # Black, because it is the one colour that stays the same under any exposure.
        blacks = picture.luma_range()[0], picture.neutral, picture.neutral
        planes = []
        for plane, box, watched, black in zip(
            picture.planes, self._boxes, self._watched, blacks, strict=False
        ):
            if self.extent.watched is None:
                planes.append(np.ascontiguousarray(plane[box]))
            else:
                planes.append(np.full(watched.shape, black, plane.dtype))
                np.copyto(planes[-1], plane[box], where=watched)
        return picture.with_planes(*planes)

    def pasted(self, part: Picture, planes: Sequence[Array]) -> Picture:
        """The watched pixels of `part`, written over these whole planes."""
        for plane, own, box, watched in zip(planes, part.planes, self._boxes, self._watched, strict=False):
            np.copyto(plane[box], own, where=True if self.extent.watched is None else watched)
        return part.with_planes(*planes)

    def frames(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        return (replace(frame, picture=self.cropped(frame.picture), whole=frame) for frame in frames)


class Uncropped(Separation):
    """Ignored pixels are their own background."""

    def __init__(self, part: Separation, confinement: Confinement) -> None:
        assert part.frame.whole
        self.frame, self._part, self._confinement = part.frame.whole, part, confinement

    def _on_zeros(self, part: Picture) -> Picture:
        return self._confinement.pasted(part, [np.zeros(self.frame.picture.luma.shape, part.luma.dtype)])

    def mask(self) -> Array:
        return self._on_zeros(Picture((self._part.mask(),))).luma

    def background(self) -> Picture:
        part, seen = self._part.background(), self.frame.picture
        planes = seen.planes if len(part.planes) > 1 else [full_range_grey(seen)]
        return self._confinement.pasted(part, [plane.copy() for plane in planes])

    def difference(self) -> Picture:
        return self._on_zeros(self._part.difference())

    def appearance(self) -> Appearance:
        part = self._part.appearance()
        return part._replace(left=part.left + self._confinement.left, top=part.top + self._confinement.top)

    def histograms(self) -> Sequence[Histogram]:
        return self._part.histograms()
