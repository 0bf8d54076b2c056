"""Pictures to watch: any frame in 8 bits, with its objects tinted and boxed."""

import numpy as np

from sbsdb_cli.analysis.objects import boxes_of
from sbsdb_cli.compiled.kernels import U8_MAX, kernel, u16
from sbsdb_cli.core.frames import PLANE_STEPS, Array, Picture
from sbsdb_cli.imaging.colour import NEUTRAL
from sbsdb_cli.imaging.levels import Levels, bulk_of, levels_in_use

TINT, BOX = (120, 90, 230), (215, 30, 145)  # red and yellow, as Y, Cb and Cr
TINT_EIGHTHS = 3  # the object must stay recognisable under it
ROWS_PER_LINE_STEP = 1000  # a box's line is 2 pixels thick, and 2 more for each such number of rows
HEADROOM = 0.25  # of the first frame's range, for what is brighter later


@kernel
def tint(mask: Array, step: int, level: int, plane: Array) -> None:
    """Mix `level` into the uint8 `plane` where the uint8 `mask`, of `step` times its size, is set."""
    added = u16(TINT_EIGHTHS * level)
    for y in range(len(plane)):
        marks, row = mask[y * step], plane[y]
        for x in range(len(row)):
            tinted = u16(row[x] * (8 - TINT_EIGHTHS) + added) >> 3
            row[x] = tinted if marks[x * step] else row[x]


@kernel
def outline(boxes: Array, thickness: int, step: int, level: int, plane: Array) -> None:
    """Draw round each box, int64 (n, 4) in the frame's pixels, on a uint8 `plane` that is `step` times
    smaller. The boxes' sides and the thickness are multiples of `step`."""
    height, width = plane.shape
    line = thickness // step
    for box in range(len(boxes)):
        left, top = boxes[box, 0] // step, boxes[box, 1] // step
        right, bottom = boxes[box, 2] // step, boxes[box, 3] // step
        for y in range(max(top - line, 0), min(bottom + line, height)):
            is_side = top <= y < bottom
            for x in range(max(left - line, 0), min(left if is_side else right, width)):
                plane[y, x] = level
            for x in range(right, min(right + line, width)):
                plane[y, x] = level


def _shown_levels(picture: Picture) -> Levels:
    if picture.luma.itemsize == 1 or not picture.full_range:
        return Levels(0, picture.white)
    low, high = levels_in_use([picture.luma])
    low = low if len(picture.planes) == 1 else 0
    return Levels(low, low + min(max(round((high - low) * (1 + HEADROOM)), U8_MAX), picture.white))


def _tables(model: Picture, shown: Levels) -> list[Array]:
    """For each plane, the 8-bit level of each of its levels."""
    levels, gain = np.arange(model.white + 1), U8_MAX / shown.width
    luma, chroma = (levels - shown.low) * gain, (levels - model.neutral) * gain + NEUTRAL
    return [np.rint(table).clip(0, U8_MAX).astype(np.uint8) for table in (luma, chroma, chroma)]


def in_colour(picture: Picture) -> Picture:
    """An 8-bit picture, with three planes of its own."""
    half = [(side + 1) // 2 for side in picture.luma.shape]
    neutral = [np.full(half, NEUTRAL, np.uint8) for _ in PLANE_STEPS[len(picture.planes) :]]
    return Picture(
        (*(plane.copy() for plane in picture.planes), *neutral), picture.full_range, picture.matrix
    )


class Display:
    """Shows a clip's pictures in 8-bit colour. A deep recording is stretched by its first frame's range, and
    a frame that leaves that range by its own."""

    def __init__(self, first: Picture) -> None:
        self._shown = _shown_levels(first)
        self._tables = _tables(first, self._shown) if first.luma.itemsize > 1 else []

    def of(self, picture: Picture) -> Picture:
        """With planes of its own."""
        if not (tables := self._tables):
            return in_colour(picture)
        if not self._shown.holds(bulk_of([picture.luma])):
            tables = _tables(picture, _shown_levels(picture))
        planes = [table.take(plane) for table, plane in zip(tables, picture.planes, strict=False)]
        return in_colour(Picture(tuple(planes), picture.full_range, picture.matrix))

    def overlay(self, picture: Picture, mask: Array, objects: Array) -> Picture:
        shown = self.of(picture)
        for plane, step, level in zip(shown.planes, PLANE_STEPS, TINT, strict=True):
            tint(mask, step, level, plane)
        return boxed(shown, objects)


def boxed(shown: Picture, objects: Array) -> Picture:
    """On the planes of an 8-bit colour picture."""
    thickness = 2 + 2 * (len(shown.luma) // ROWS_PER_LINE_STEP)
    on_chroma = np.add(boxes_of(objects), (0, 0, 1, 1)) // 2 * 2
    for plane, step, level in zip(shown.planes, PLANE_STEPS, BOX, strict=True):
        outline(on_chroma, thickness, step, level, plane)
    return shown
