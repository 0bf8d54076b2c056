"""Camera shake: how far a frame is shifted from the background, in whole cells."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.compiled.lanes import (
    LANES,
    as_i16,
    as_i32,
    as_u16,
    gap,
    leading,
    load,
    maximum,
    minimum,
    paired,
    store,
    total,
    where,
)
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.core.separation import lazy
from sbsdb_cli.imaging.boxes import box_mean
from sbsdb_cli.imaging.shrinking import halved
from sbsdb_cli.methods.diffusion.grid import Ignored
from sbsdb_cli.methods.diffusion.parameters import (
    DETAIL_CAP,
    DETAIL_RADIUS,
    FARTHEST_SHARE,
    IN_PLACE,
    SHAKE_REACH,
    SPREAD,
    TILE_NOISE,
)
from sbsdb_cli.methods.diffusion.tiles import tile_distances

HALVINGS = 2  # of the grid, for the coarse search
ROW_STEP = 3  # the fine search reads one row in so many


class Shift(NamedTuple):
    """What the background has at (x, y), the frame has at (x + dx, y + dy)."""

    dx: int = 0
    dy: int = 0

    def times(self, factor: float) -> "Shift":
        return Shift(int(self.dx * factor), int(self.dy * factor))


@kernel
def correlate(frame: Array, background: Array, dx: int, dy: int, row_step: int, out: Array) -> None:
    """The summed products of two int16 planes where they overlap, into int64 (side, side): for each shift
    in a square round (dx, dy) cells."""
    height, width = frame.shape
    reach = len(out) // 2
    for i in range(len(out)):
        for j in range(len(out)):
            down, right = dy + i - reach, dx + j - reach
            sums, overlap = paired(as_i32(0)), width - abs(right)
            for x in range(0, overlap, LANES):
                counted = leading(overlap - x)
                for y in range(max(-down, 0) + (min(down, 0) % row_step), height - max(down, 0), row_step):
                    a = where(counted, load(frame, (y + down) * width + max(right, 0) + x), 0)
                    sums += paired(as_i32(a) * as_i32(load(background, y * width + max(-right, 0) + x)))
            out[i, j] = total(sums)


@kernel
def is_in_place(luma: Array, background: Array) -> bool:
    """Whether two uint8 planes clearly differ least without a shift, judged on a few rows."""
    height, width = luma.shape
    in_place, aside = 0, height * width * DETAIL_CAP
    for dy, dx in ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)):
        cost = 0
        for x in range(1, width - 1, LANES):
            costs = as_u16(0)
            for y in range(1, height - 1, ROW_STEP):
                away = gap(load(luma, (y + dy) * width + x + dx), load(background, y * width + x))
                costs += minimum(away, DETAIL_CAP)
            cost += total(where(leading(width - 1 - x), costs, 0))
        if dx or dy:
            aside = min(aside, cost)
        else:
            in_place = cost
    return in_place <= IN_PLACE * aside


@kernel
def capped_difference(luma: Array, mean: Array, out: Array) -> None:
    """Of two uint8 planes, into int16 levels within ±DETAIL_CAP."""
    for i in range(0, out.size, LANES):
        store(out, i, minimum(maximum(as_i16(load(luma, i)) - load(mean, i), -DETAIL_CAP), DETAIL_CAP))


def _detail(luma: Array) -> Array:
    """What is left without the local mean, which makes the match blind to exposure and to blur."""
    out = np.empty(luma.shape, np.int16)
    capped_difference(luma, box_mean(luma, DETAIL_RADIUS), out)
    return out


def _best_shift(frame: Array, background: Array, centre: Shift, reach: int, row_step: int) -> Shift:
    """The one at which the two details correlate most."""
    products, offsets = np.empty((2 * reach + 1,) * 2, np.int64), np.arange(-reach, reach + 1)
    correlate(frame, background, *centre, row_step, products)
    too_low, too_wide = (
        np.abs(middle + offsets) > FARTHEST_SHARE * side
        for middle, side in zip(centre[::-1], frame.shape, strict=True)
    )
    products[too_low] = products[:, too_wide] = np.iinfo(np.int64).min
    row, column = divmod(int(products.argmax()), len(products))
    return Shift(centre.dx + column - reach, centre.dy + row - reach)


class Anchor:
    """The luma that frames are aligned with."""

    def __init__(self, luma: Array) -> None:
        self._luma = luma

    @lazy
    def _details(self) -> tuple[Array, Array]:
        return _detail(halved(self._luma, HALVINGS)), _detail(self._luma)

    def shift_of(self, luma: Array) -> Shift:
        if is_in_place(luma, self._luma):
            return Shift()
        (known_coarse, known), seen = self._details, _detail(luma)
        rough = _best_shift(
            _detail(halved(luma, HALVINGS)), known_coarse, Shift(), SHAKE_REACH >> HALVINGS, 1
        )
        shift = _best_shift(seen, known, rough.times(1 << HALVINGS), 1 << HALVINGS - 1, ROW_STEP)
        return shift if any(shift) and _helps_everywhere(luma, self._luma, shift) else Shift()


def _helps_everywhere(luma: Array, background: Array, shift: Shift) -> bool:
    """A shift that follows a large object mends one place only, and spoils the fit of the scene around."""
    before, after = tile_distances(background[None], [luma[None], unshifted(luma, shift, luma)[None]])
    spoilt = np.count_nonzero(after > 2 * before + TILE_NOISE)
    mended = (before > 2 * after + TILE_NOISE).nonzero()
    return bool(2 * spoilt < len(mended[0])) and all(
        places.max() - places.min() > SPREAD * side for places, side in zip(mended, before.shape, strict=True)
    )


def unshifted(planes: Array, shift: Shift, filler: Array | None = None) -> Array:
    """The planes moved back by `shift`. Where they show nothing: `filler`, or else their own edge."""
    if not any(shift):
        return planes
    height, width = planes.shape[-2:]
    dx, dy = shift
    top, bottom, left, right = max(-dy, 0), height - max(dy, 0), max(-dx, 0), width - max(dx, 0)
    out = np.empty(planes.shape, planes.dtype)
    out[..., top:bottom, left:right] = planes[..., top + dy : bottom + dy, left + dx : right + dx]
    rows = slice(top) if dy < 0 else slice(bottom, None)
    columns = slice(left) if dx < 0 else slice(right, None)
    out[..., rows, :] = (
        out[..., top if dy < 0 else bottom - 1, None, :] if filler is None else filler[..., rows, :]
    )
    out[..., columns] = (
        out[..., left if dx < 0 else right - 1, None] if filler is None else filler[..., columns]
    )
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
