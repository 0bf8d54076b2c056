"""Exposure: how much brighter than the background a frame is, and whether it shows the scene at all."""

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX, kernel
from sbsdb_cli.compiled.lanes import LANES, TILE, as_u16, leading, load, maximum, store, total, where
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.colour import NEUTRAL
from sbsdb_cli.methods.diffusion.grid import GAIN_BITS, Grid, fixed_point, scaled
from sbsdb_cli.methods.diffusion.parameters import (
    BLACK,
    CLIPPED,
    EXPOSURE_RANGE,
    MARGIN_FLOOR,
    MISFIT_FLOOR,
    MISFIT_SHARE,
    SAME_CELLS,
    SAME_PATTERN,
    SAME_SCENE,
    STEADY,
    TELLING_SHARE,
)
from sbsdb_cli.methods.diffusion.tiles import (
    CB,
    CHROMA_DISTANCE,
    CR,
    LUMA,
    LUMA_DISTANCE,
    VARIANCE,
    Shading,
    repeated,
)

HIGHEST_RATIO, BISECTIONS = 32.0, 20  # above any unclipped tile's ratio; to the precision of a gain
RATIO, COVARIANCE, FITS = range(3)


@kernel
def fit_light(seen: Array, known: Array, fit: Array, unclipped: Array) -> tuple[int, int]:
    """Take each tile for the known one in another light. From two `tile_moments`, fill `fit`, float32
    (FITS, *tiles), and mark in the boolean `unclipped` where that holds. Returns the number of tiles with
    detail, and of those in which it holds."""
    detailed = shared = 0
    for i in range(0, unclipped.size, LANES):
        mean, known_mean = load(seen[LUMA], i), load(known[LUMA], i)
        own, other = load(seen[VARIANCE], i), load(known[VARIANCE], i)
        ratio, step = (mean + 1) / (known_mean + 1), mean - known_mean
        covariance = (own + other - (load(seen[LUMA_DISTANCE], i) - step * step)) / 2
        misfit = own + ratio * (ratio * other - 2 * covariance) + load(seen[CHROMA_DISTANCE], i)
        for plane in CB, CR:
            chroma, known_chroma = load(seen[plane], i) - NEUTRAL, load(known[plane], i) - NEUTRAL
            misfit -= (chroma - known_chroma) * (chroma - known_chroma)
        holds = misfit < MISFIT_FLOOR + MISFIT_SHARE * own
        has_detail = (maximum(own, other) > 2 * MISFIT_FLOOR) & leading(unclipped.size - i)
        detailed, shared = detailed + total(as_u16(has_detail)), shared + total(as_u16(has_detail & holds))
        store(fit[RATIO], i, ratio)
        store(fit[COVARIANCE], i, covariance)
        store(unclipped, i, holds & (known_mean > CLIPPED) & (maximum(known_mean, mean) < U8_MAX - CLIPPED))
    return detailed, shared


@kernel
def median_ratio(
    ratios: Array, conditions: tuple[Array, Array, Array], witnesses: Array
) -> tuple[float, int]:
    """Mark the boolean `witnesses` where all conditions hold. Returns the upper median of the float32
    `ratios` there, and their number. Bisection has no branches to guess, unlike sorting."""
    median, step, count = 0.0, HIGHEST_RATIO, 0
    for i in range(0, ratios.size, LANES):
        holds = load(conditions[0], i) & load(conditions[1], i) & load(conditions[2], i)
        store(witnesses, i, holds)
        count += total(as_u16(holds))
    for _ in range(BISECTIONS):
        step, below = step / 2, as_u16(0)
        for i in range(0, ratios.size, LANES):
            below += load(witnesses, i) & (load(ratios, i) < median + step)
        median += step * (total(below) <= count // 2)
    return median, count


@kernel
def expose(cells: Array, gain: int, background: Array, out: Array) -> None:
    """All uint8 (3, rows, columns): `cells` in `gain` (fixed point) times the light. A clipped highlight is
    not dimmed below the background, which it may be."""
    for plane in range(len(cells)):
        source, target, zero = cells[plane], out[plane], NEUTRAL if plane else 0
        for i in range(0, source.size, LANES):
            levels = load(source, i)
            lit = scaled(levels, zero, gain, zero)
            if not plane and gain < 1 << GAIN_BITS:
                lit = where(levels >= U8_MAX - CLIPPED, maximum(lit, load(background, i)), lit)
            store(target, i, lit)


def _is_near(ratios: Array, gain: float) -> Array:
    return (ratios > gain / EXPOSURE_RANGE) & (ratios < gain * EXPOSURE_RANGE)


class Lighting:
    """A frame's tiles set against the background's."""

    def __init__(self, cells: Array, background: Shading, grid: Grid) -> None:
        self.frame, self._background, self._grid = Shading(cells, background.cells), background, grid
        shape = grid.clear_tiles.shape
        self._fit = np.empty((FITS, *shape), np.float32)
        self._unclipped = np.empty(shape, bool)
        detailed, shared = fit_light(self.frame.moments, background.moments, self._fit, self._unclipped)
        self.is_black = self._is_far_darker(self.frame, background)  # too dark to show the scene at all
        self.shows_the_scene = not (self.is_black or self._is_far_darker(background, self.frame)) and (
            detailed < TELLING_SHARE * grid.frame_tiles
            or shared > SAME_SCENE * detailed
            or self.shares_cells()
        )

    def shares_cells(self) -> bool:
        """In the tiles with detail. A swarm on plain ground is in all of those, but leaves much of each."""
        seen, known = self.frame, self._background
        tiles = (np.maximum(seen.variance, known.variance) > 2 * MISFIT_FLOOR) & self._grid.clear_tiles
        is_alike = np.abs(seen.cells[0].astype(np.int16) - known.cells[0]) <= MARGIN_FLOOR
        return bool(
            np.count_nonzero(is_alike & repeated(tiles)) > SAME_CELLS * np.count_nonzero(tiles) * TILE**2
        )

    def _is_far_darker(self, dark: Shading, light: Shading) -> bool:
        return bool(dark.brightest < BLACK * light.level) and self._grid.is_telling

    def _median_in(self, tiles: Array) -> tuple[float, int, Array]:
        conditions, witnesses = (tiles, self._unclipped, self._grid.clear_tiles), np.empty_like(tiles)
        return *median_ratio(self._fit[RATIO], conditions, witnesses), witnesses

    def exposure(self, visible: Array) -> float:
        """The ratio of light that most of the scene shares."""
        gain, count, witnesses = self._median_in(visible)
        is_few = count < TELLING_SHARE * self._grid.frame_tiles
        if not count or abs(gain - 1) <= STEADY:
            return 1.0
        is_doubtful = is_few or not 1 / EXPOSURE_RANGE < gain < EXPOSURE_RANGE
        return 1.0 if is_doubtful and self._is_covered(witnesses, gain, is_few) else gain

    def second_light(self, gain: float) -> float | None:
        """The ratio of a quite different light than `gain`, if a telling share of the frame has that."""
        other, count, tiles = self._median_in(~_is_near(self._fit[RATIO], gain))
        if count < TELLING_SHARE * self._grid.frame_tiles:
            return None
        return None if self._is_covered(tiles, other, False) else other / gain

    def _is_covered(self, witnesses: Array, gain: float, is_few: bool) -> bool:
        """Whether the tiles with this gain lack the background's pattern, and so show a plain object. Where
        there is no pattern to go by, only a small region counts as covered."""
        tiles = witnesses & _is_near(self._fit[RATIO], gain)
        known = self._background.variance[tiles].mean()
        shows_through = self._fit[COVARIANCE, tiles].mean() > SAME_PATTERN * gain * known
        return not shows_through and (is_few or known > MISFIT_FLOOR)


def in_light_of(background: Array, cells: Array, gain: float) -> Array:
    """Take an exposure of `gain` out of the cells."""
    if gain == 1:
        return cells
    corrected = np.empty_like(cells)
    expose(cells, fixed_point(1 / gain), background, corrected)
    return corrected
