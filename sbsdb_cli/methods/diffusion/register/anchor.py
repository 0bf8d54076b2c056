"""A camera at rest: how a frame is displaced from the background, if at all."""

import numpy as np

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.compiled.lanes import LANES, as_u16, gap, leading, load, minimum, total, where
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.warps import IN_PLACE, displacement, warped
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.parameters import SAME_SCENE
from sbsdb_cli.methods.diffusion.register.alignment import Details, align
from sbsdb_cli.methods.diffusion.register.parameters import (
    BLANK_DIFFERENCE,
    DIFFERENCE_CAP,
    IN_PLACE_SHARE,
    LEAST_SUPPORT,
    NEGLIGIBLE_MOVE,
    SPREAD,
    TILE_NOISE,
)
from sbsdb_cli.methods.diffusion.tiles import tile_distances

BANDS, ROW_STEP = 3, 3  # a region is LANES wide and one of so many high; one row in so many is read


@helper
def _misfit(luma: Array, background: Array, places: tuple[int, int], count: int, offset: int) -> int:
    costs = as_u16(0)
    for place in range(places[0], places[1], ROW_STEP * luma.shape[1]):
        costs += minimum(gap(load(luma, place + offset), load(background, place)), DIFFERENCE_CAP)
    return total(where(leading(count), costs, 0))


@kernel
def is_in_place(luma: Array, background: Array) -> bool:
    """Whether most regions of two uint8 planes, but for blank ones, clearly differ least without a shift."""
    (height, width), votes = luma.shape, 0
    rows = (height - 2) // BANDS
    for top in range(1, 1 + rows * BANDS, rows):
        for x in range(1, width - 1, LANES):
            places, count = (top * width + x, (top + rows) * width), min(width - 1 - x, LANES)
            own, aside = _misfit(luma, background, places, count, 0), luma.size * DIFFERENCE_CAP
            for offset in 1, -1, width, -width:
                aside = min(aside, _misfit(luma, background, places, count, offset))
            is_blank = own * ROW_STEP < BLANK_DIFFERENCE * rows * count and IN_PLACE_SHARE * own <= aside
            votes += 1 if own < IN_PLACE_SHARE * aside else 0 if is_blank else -1
    return votes >= 0


def snapped(warp: Array, grid: Grid) -> Array:
    return warp if displacement(warp, grid.size) > NEGLIGIBLE_MOVE else IN_PLACE


class Anchor:
    """The cells that frames are aligned with."""

    def __init__(self, cells: Array, grid: Grid) -> None:
        self.cells, self._luma, self._grid, self._details = cells, cells[0], grid, Details(cells[0], grid)

    def warp_to(self, luma: Array, guess: Array = IN_PLACE) -> Array | None:
        """None if the frame has nothing in common with the anchor."""
        if is_in_place(luma, self._luma):
            return IN_PLACE
        fit = align(self._details, Details(luma, self._grid), guess)
        if fit.support < SAME_SCENE:
            return None
        warp, doubt = snapped(fit.warp, self._grid), max(LEAST_SUPPORT / fit.support, 1) ** 2
        return warp if warp is IN_PLACE or self._helps_everywhere(luma, warp, doubt) else IN_PLACE

    def _helps_everywhere(self, luma: Array, warp: Array, doubt: float) -> bool:
        """A warp that follows a large object mends one place only, and spoils the fit of the scene around.
        The more `doubt` there is of the warp, the less it may spoil."""
        moved = warped(luma, warp, luma, self._grid.size)
        before, after = tile_distances(self._luma[None], [luma[None], moved[None]])
        spoilt = np.count_nonzero(after > 2 * before + TILE_NOISE)
        mended = (before > 2 * after + TILE_NOISE).nonzero()
        return bool(2 * doubt * spoilt < len(mended[0])) and all(
            places.max() - places.min() > SPREAD * side
            for places, side in zip(mended, before.shape, strict=True)
        )


def aligned_with(background: Array, cells: Array, warp: Array, grid: Grid) -> Array:
    """The cells in the background's place, and like it wherever either of them shows nothing."""
    if warp is IN_PLACE:
        return np.where(grid.ignored.wholly, background, cells) if grid.ignored else cells
    grid.draw_warped(cells, warp, aligned := background.copy())
    return aligned
