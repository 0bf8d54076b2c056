"""Camera shake: how far a frame is shifted from the background, in whole cells."""

import math
from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import gap, i32, kernel, u8
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.core.shapes import box_mean
from sbsdb_cli.methods.diffusion.grid import Ignored, halved
from sbsdb_cli.methods.diffusion.tiles import tile_distances

LEAST_SIDE = 96  # cells; a smaller picture would have too little overlap to trust
HALVINGS = 2  # of the grid, for the coarse search
COARSE_REACH = 6  # coarse cells each way
FINE_REACH = 2  # cells each way round the coarse answer
ROW_STEP = 3  # the fine search reads one row in so many
DETAIL_RADIUS = 7  # cells; wide enough for the detail to survive the blur of a shaking camera
DETAIL_CAP = 12  # levels; so that an object's strong edges do not outvote the scene
IN_PLACE = 0.9  # a frame that fits this much better than one cell to any side is not searched
LEAST_CORRELATION = 0.25  # a weaker match is chance, in a scene with nothing to hold on to
CLEARLY, TILE_NOISE = 2.0, 10.0  # one squared distance exceeds another: by this factor, plus this much
SPREAD = 0.4  # of the frame's width and height, for the tiles that a shift mends
SPOILT_SHARE = 0.6  # of the tiles that a shift mends


class Shift(NamedTuple):
    """What the background has at (x, y), the frame has at (x + dx, y + dy)."""

    dx: int = 0
    dy: int = 0

    def times(self, factor: float) -> "Shift":
        return Shift(int(self.dx * factor), int(self.dy * factor))


@kernel
def correlate(frame: Array, background: Array, dx: int, dy: int, row_step: int, out: Array) -> None:
    """The summed products where the two overlap, for each shift in a square round (dx, dy)."""
    height, width = frame.shape
    reach = len(out) // 2
    for i in range(len(out)):
        for j in range(len(out)):
            down, right = dy + i - reach, dx + j - reach
            total = i32(0)
            for y in range(max(-down, 0) + (min(down, 0) % row_step), height - max(down, 0), row_step):
                a, b = frame[y + down, max(right, 0) :], background[y, max(-right, 0) :]
                for x in range(width - abs(right)):
                    total = i32(total + a[x] * b[x])
            out[i, j] = total


@kernel
def is_in_place(luma: Array, background: Array) -> bool:
    """Whether the capped difference is clearly least without a shift, judged on a few rows."""
    height, width = luma.shape
    in_place, aside = 0, height * width * DETAIL_CAP
    for dy, dx in ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)):
        total = i32(0)
        for y in range(1, height - 1, ROW_STEP):
            a, b = luma[y + dy, 1 + dx :], background[y, 1:]
            for x in range(width - 2):
                total = i32(total + min(gap(a[x], b[x]), u8(DETAIL_CAP)))
        if dx or dy:
            aside = min(aside, total)
        else:
            in_place = total
    return in_place <= IN_PLACE * aside


def _detail(luma: Array) -> Array:
    """What is left without the local mean, which makes the match blind to exposure and to blur."""
    return np.subtract(luma, box_mean(luma, DETAIL_RADIUS), dtype=np.int16).clip(-DETAIL_CAP, DETAIL_CAP)


def _best_shift(
    frame: Array, background: Array, centre: Shift, reach: int, row_step: int
) -> tuple[Shift, float]:
    """With the correlation of the two pictures' detail there."""
    frame, background = _detail(frame), _detail(background)
    products = np.empty((2 * reach + 1,) * 2, np.int64)
    correlate(frame, background, *centre, row_step, products)
    row, column = divmod(int(products.argmax()), len(products))
    energies = (int(np.square(detail[::row_step]).sum()) + 1 for detail in (frame, background))
    correlation = products[row, column] / math.sqrt(math.prod(energies))
    return Shift(centre.dx + column - reach, centre.dy + row - reach), correlation


def estimate_shift(luma: Array, background: Array) -> Shift:
    if min(luma.shape) < LEAST_SIDE or is_in_place(luma, background):
        return Shift()
    rough, _ = _best_shift(halved(luma, HALVINGS), halved(background, HALVINGS), Shift(), COARSE_REACH, 1)
    shift, correlation = _best_shift(luma, background, rough.times(1 << HALVINGS), FINE_REACH, ROW_STEP)
    return (
        shift
        if any(shift) and correlation > LEAST_CORRELATION and _helps_everywhere(luma, background, shift)
        else Shift()
    )


def _helps_everywhere(luma: Array, background: Array, shift: Shift) -> bool:
    """A shift that follows a large object mends one place only, and spoils the fit of the scene around."""
    before, after = tile_distances(background[None], [luma[None], unshifted(luma, shift, luma)[None]])
    spoilt = np.count_nonzero(after > CLEARLY * before + TILE_NOISE)
    mended = np.argwhere(before > CLEARLY * after + TILE_NOISE)
    return bool(
        spoilt < SPOILT_SHARE * len(mended)
        and np.all(np.ptp(mended, axis=0) > SPREAD * np.array(before.shape))
    )


def unshifted(planes: Array, shift: Shift, filler: Array | None = None) -> Array:
    """The planes moved back by `shift`. Where they show nothing: `filler`, or else their own edge."""
    if not any(shift):
        return planes
    height, width = planes.shape[-2:]
    dx, dy = shift
    shown = planes[..., max(dy, 0) : height + min(dy, 0), max(dx, 0) : width + min(dx, 0)]
    if filler is None:
        return np.pad(
            shown, [(0, 0)] * (planes.ndim - 2) + [(max(-d, 0), max(d, 0)) for d in (dy, dx)], mode="edge"
        )
    out = np.array(np.broadcast_to(filler, planes.shape), planes.dtype, order="C")
    out[..., max(-dy, 0) : height + min(-dy, 0), max(-dx, 0) : width + min(-dx, 0)] = shown
    return out


def aligned_with(background: Array, cells: Array, shift: Shift, ignored: Ignored | None) -> Array:
    """The cells moved back by `shift`, and like the background wherever either of them shows nothing."""
    aligned = unshifted(cells, shift, background)
    if ignored is None:
        return aligned
    unseen = ignored.partly | unshifted(ignored.partly, shift) if any(shift) else ignored.wholly
    return np.where(unseen, background, aligned)


def unshifted_picture(picture: Picture, pixels: Shift, filler: Picture) -> Picture:
    if not any(pixels):
        return picture
    shifts = (pixels, pixels.times(0.5), pixels.times(0.5))
    return picture.with_planes(*map(unshifted, picture.planes, shifts, filler.planes))
