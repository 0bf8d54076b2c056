"""Holding a picture still, block by block, for as long as nothing visible changes in it."""

import numpy as np

from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.core.frames import PLANE_STEPS, Array, Picture
from sbsdb_cli.imaging.shrinking import halved

BLOCK = 16  # pixels a side, as in H.264
# A block is renewed if a mean over one of these squares strays by more than so many levels.
LUMA_LIMITS, CHROMA_LIMITS = {2: 16, 4: 10, BLOCK: 4}, {4: 11, BLOCK: 4}
LIMITS = [
    (plane, side, limit)
    for plane, limits in enumerate([LUMA_LIMITS, CHROMA_LIMITS, CHROMA_LIMITS])
    for side, limit in limits.items()
]
BLOCK_MEANS = len(LUMA_LIMITS) - 1  # their place among those
DRIFT, DRIFTING = 2, 0.25  # levels in one direction, and the share of such blocks at which all are renewed
# Noise raises the limits of the small squares: to this many times a block's usual peak, but only so far.
NOISE_MARGIN, MOST_RAISED = 2.0, 2.5


@kernel
def block_peaks(first: Array, second: Array, side: int, columns: Array, peaks: Array) -> None:
    """The largest difference of two uint8 planes in each square of this side. `columns` is scratch."""
    height, width = first.shape
    for row in range(len(peaks)):
        columns[:] = 0
        for y in range(row * side, min((row + 1) * side, height)):
            a, b = first[y], second[y]
            for x in range(width):
                columns[x] = max(columns[x], np.uint8(max(a[x], b[x]) - min(a[x], b[x])))
        for column in range(peaks.shape[1]):
            peaks[row, column] = 0
            for x in range(column * side, min((column + 1) * side, width)):
                peaks[row, column] = max(peaks[row, column], columns[x])


@kernel
def copy_blocks(source: Array, side: int, blocks: Array, target: Array) -> None:
    """Between uint8 planes, in the squares of this side that the boolean `blocks` marks."""
    height, width = source.shape
    for y in range(height):
        marks = blocks[y // side]
        for column in range(len(marks)):
            for x in range(column * side, min((column + 1) * side, width) if marks[column] else 0):
                target[y, x] = source[y, x]


def _peaks(first: Array, second: Array, side: int) -> Array:
    peaks = np.empty([-(-length // side) for length in first.shape], np.uint8)
    block_peaks(first, second, side, np.empty(first.shape[1], np.uint8), peaks)
    return peaks


class Scales:
    """An 8-bit colour picture, with its means for each of the LIMITS, and the blocks that hold objects."""

    def __init__(self, picture: Picture, mask: Array) -> None:
        self.picture, marks = picture, halved(mask, 1)
        self.means = [
            halved(picture.planes[plane], (side // PLANE_STEPS[plane]).bit_length() - 1)
            for plane, side, _ in LIMITS
        ]
        self.objects = _peaks(marks, np.zeros_like(marks), BLOCK // 2) > 0


class Holder:
    def __init__(self, first: Scales) -> None:
        self.shown = first.picture.with_planes(*(plane.copy() for plane in first.picture.planes))
        self._means, self._last = [means.copy() for means in first.means], first
        self._noise = 0.0

    def show(self, now: Scales) -> None:
        """Renew `shown` where there is an object or has just been one, and wherever it strays."""
        # A video may repeat a frame, or renew its noise at keyframes only.
        self._noise = float(np.median(_peaks(now.means[0], self._last.means[0], BLOCK // 2))) or self._noise
        raised = min(max(NOISE_MARGIN * self._noise / LUMA_LIMITS[2], 1), MOST_RAISED)
        renewed, self._last = now.objects | self._last.objects, now
        for means, held, (_, side, limit) in zip(now.means, self._means, LIMITS, strict=True):
            renewed |= _peaks(means, held, BLOCK // side) > (
                limit if side == BLOCK else round(limit * raised)
            )
        # When the light changes, blocks that follow one by one would show as a patchwork.
        drift = np.subtract(now.means[BLOCK_MEANS], self._means[BLOCK_MEANS], dtype=np.int16)
        renewed |= (
            abs(np.count_nonzero(drift >= DRIFT) - np.count_nonzero(drift <= -DRIFT)) > DRIFTING * drift.size
        )
        if renewed.any():
            for means, held, (_, side, _) in zip(now.means, self._means, LIMITS, strict=True):
                copy_blocks(means, BLOCK // side, renewed, held)
            for plane, held, step in zip(now.picture.planes, self.shown.planes, PLANE_STEPS, strict=True):
                copy_blocks(plane, BLOCK // step, renewed, held)
