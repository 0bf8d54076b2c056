"""Changes of light: the tiles that are the background, only brighter or darker."""

from collections.abc import Callable

import numpy as np

from sbsdb_cli.core.colour import NEUTRAL
from sbsdb_cli.core.compiling import U8_MAX, kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.lanes import (
    LANES,
    absolute,
    as_u16,
    load,
    maximum,
    store,
    total,
    where,
)
from sbsdb_cli.core.shapes import Components, dilated
from sbsdb_cli.methods.diffusion.grid import GAIN_BITS, Grid, fixed_point, scaled
from sbsdb_cli.methods.diffusion.tiles import (
    CB,
    CHROMA_DISTANCE,
    CR,
    LUMA,
    LUMA_DISTANCE,
    VARIANCE,
    Shading,
    interpolated,
    smoothed,
)

MISFIT_FLOOR = 25.0  # squared levels that noise and a soft edge of light leave unexplained
MISFIT_SHARE = 0.3  # and this share of the tile's own variance
DARKEST, BRIGHTEST = 8, 235  # levels; a tile outside them is clipped, and its ratio says nothing
LEAST_WITNESSES = 0.1  # of the frame, to estimate the exposure from
SAME_PATTERN = 0.7  # in a smaller region, the correlation with the background that shows it is no object
LEAST_BLACKOUT = 0.25  # of the frame; a dark object may cover a smaller region
STEADY = 0.015  # an exposure within this of the background's is left alone
BLACK = 0.15  # of the background's mean brightness, for the frame's brightest tile
SATURATED = 250  # level

RELIT = 0.1  # a tile's light has changed if its ratio is this far from the frame's,
RELIT_LEVELS = 6.0  # and by at least this much
RELIT_TINT = 4.0  # or its chroma has, by this many levels
LEAST_AREA = 0.05  # of the frame; smaller patches are left to the tests for shadows and ghosts
JUMP = 1.25  # between the ratios of neighbouring tiles, is an object's edge that fell on their border
TINT_JUMP = 8.0  # levels; the same for chroma
TEXTURED = 9.0  # squared levels; each tile has one vote at most, and flatter tiles have less
SEE_THROUGH = 0.6  # the share of the background's texture that a change of light must keep
SOFT_BORDER = 0.65  # or else the share of its border that must fade out without an edge
SUDDEN_AREA = 0.15  # of the frame; no object appears over so much at once and is still
MOSTLY = 0.8
PASSING = 0.3  # of a small patch's tiles, still free of foreground
FILL_ROUNDS = 6  # each spreads the known light about two tiles further under objects
FILL_TRUST = 1e-3
HIGHEST_RATIO, BISECTIONS = 32.0, 20  # above any unclipped tile's ratio; to the precision of a gain
RATIO, TINT_CB, TINT_CR, COVARIANCE, FITS = range(5)  # tints have the places of their chroma


@kernel
def fit_light(seen: Array, known: Array, fit: Array, explained: Array, unclipped: Array) -> None:
    """From the moments of tiles, take each for the known one in another light, and mark where that holds."""
    for i in range(0, explained.size, LANES):
        mean, known_mean = load(seen[LUMA], i), load(known[LUMA], i)
        own, other = load(seen[VARIANCE], i), load(known[VARIANCE], i)
        ratio, step = (mean + 1) / (known_mean + 1), mean - known_mean
        covariance = (own + other - (load(seen[LUMA_DISTANCE], i) - step * step)) / 2
        misfit = own + ratio * (ratio * other - 2 * covariance) + load(seen[CHROMA_DISTANCE], i)
        for plane in CB, CR:
            chroma, known_chroma = load(seen[plane], i) - NEUTRAL, load(known[plane], i) - NEUTRAL
            misfit -= (chroma - known_chroma) * (chroma - known_chroma)
            store(fit[plane], i, chroma - ratio * known_chroma)
        holds = misfit < MISFIT_FLOOR + MISFIT_SHARE * own
        store(fit[RATIO], i, ratio)
        store(fit[COVARIANCE], i, covariance)
        store(explained, i, holds)
        store(unclipped, i, holds & (known_mean > DARKEST) & (maximum(known_mean, mean) < BRIGHTEST))


@kernel
def median_ratio(ratios: Array, witnesses: Array, count: int) -> float:
    """The upper median over the `count` witnesses. Bisection has no branches to guess, unlike sorting."""
    median, step = 0.0, HIGHEST_RATIO
    for _ in range(BISECTIONS):
        step, below = step / 2, as_u16(0)
        for i in range(0, ratios.size, LANES):
            below += load(witnesses, i) & (load(ratios, i) < median + step)
        median += step * (total(below) <= count // 2)
    return median


@kernel
def mark_strays(mean: Array, known: Array, fit: Array, explained: Array, gain: float, out: Array) -> int:
    """Mark and count the explained tiles whose light is not the frame's `gain`."""
    count = 0
    for i in range(0, out.size, LANES):
        expected = gain * load(known, i)
        is_tinted = absolute(load(fit[TINT_CB], i)) + absolute(load(fit[TINT_CR], i)) > RELIT_TINT
        is_off = absolute(load(mean, i) - expected) > maximum(RELIT * expected, RELIT_LEVELS)
        strays = load(explained, i) & (is_tinted | is_off)
        store(out, i, strays)
        count += total(strays)
    return count


@kernel
def expose(cells: Array, gain: int, background: Array, out: Array) -> None:
    """In `gain` times the light. A clipped highlight is not dimmed below the background, which it may be."""
    for plane in range(len(cells)):
        source, target, zero = cells[plane], out[plane], NEUTRAL if plane else 0
        for i in range(0, source.size, LANES):
            levels = load(source, i)
            lit = scaled(levels, zero, gain, zero)
            if not plane and gain < 1 << GAIN_BITS:
                lit = where(levels >= SATURATED, maximum(lit, load(background, i)), lit)
            store(target, i, lit)


class Lighting:
    """A frame's tiles set against the background's."""

    def __init__(self, cells: Array, background: Shading, grid: Grid, is_reference: bool = False) -> None:
        """Against the user's reference, only what keeps its pattern or has a soft border counts as light."""
        self._is_reference = is_reference
        self.frame, self._background, self._grid = Shading(cells, background.cells), background, grid
        shape = grid.clear_tiles.shape
        self._fit = np.empty((FITS, *shape), np.float32)
        self.explained, self._unclipped = np.empty(shape, bool), np.empty(shape, bool)
        fit_light(self.frame.moments, background.moments, self._fit, self.explained, self._unclipped)
        self.ratio = self._fit[RATIO]

    @property
    def is_black(self) -> bool:
        """Whether the frame is too dark to show the scene at all."""
        return bool(
            self.frame.mean.item(self.frame.mean.argmax()) < BLACK * self._background.level
            and np.count_nonzero(self._grid.clear_tiles) >= LEAST_BLACKOUT * self._grid.frame_tiles
        )

    def exposure(self, visible: Array) -> float:
        """The ratio of light that most of the scene shares."""
        witnesses = self._unclipped & visible & self._grid.clear_tiles
        count = np.count_nonzero(witnesses)
        if count < LEAST_WITNESSES * self._grid.frame_tiles and not self._fill_a_region(witnesses):
            return 1.0
        gain = median_ratio(self.ratio, witnesses, int(count))
        if self._is_reference and abs(gain - 1) > RELIT and self._is_an_object(witnesses, gain):
            return 1.0
        return gain if abs(gain - 1) > STEADY else 1.0

    def _is_an_object(self, witnesses: Array, gain: float) -> bool:
        """Whether the tiles with this ratio hide the background's pattern, while others are as they were."""
        unchanged, changed = (witnesses & (np.abs(self.ratio / one - 1) < RELIT / 2) for one in (1, gain))
        is_beside = np.count_nonzero(unchanged) >= LEAST_AREA * self._grid.frame_tiles
        return bool(is_beside) and not self._show_the_pattern(changed)

    def _fill_a_region(self, tiles: Array) -> bool:
        """Whether these few tiles are most of what is watched, and show the background's pattern."""
        is_most = 2 * np.count_nonzero(tiles) > np.count_nonzero(self._grid.clear_tiles)
        return bool(is_most) and self._show_the_pattern(tiles)

    def _show_the_pattern(self, tiles: Array) -> bool:
        seen, known = self.frame.variance[tiles].sum(), self._background.variance[tiles].sum()
        return bool(self._fit[COVARIANCE, tiles].sum() > SAME_PATTERN * np.sqrt(seen * known + 1))

    def _strays(self, gain: float) -> tuple[Array, int]:
        strays = np.empty(self.explained.shape, bool)
        return strays, mark_strays(
            self.frame.mean, self._background.mean, self._fit, self.explained, gain, strays
        )

    def relit_tiles(self, gain: float, calm: Callable[[], Array], visible: Array) -> Array:
        """Large patches whose light differs from the frame's `gain`. `calm` tiles hold no moving edge."""
        (candidates, count), frame_tiles = self._strays(gain), self._grid.frame_tiles
        relit, least = np.zeros(candidates.shape, bool), LEAST_AREA * frame_tiles
        if count < least or Components(candidates, diagonal=False).areas().max() < least:
            return relit
        smooth = self.explained & ~self._jumps()
        patches = Components(candidates & smooth, diagonal=False)
        votes = np.minimum(self._background.variance / TEXTURED, 1)
        kept = np.clip(
            self._fit[COVARIANCE] / (self.ratio * np.maximum(self._background.variance, 1e-3)), -1, 1
        )
        for number in np.flatnonzero(patches.areas() >= least):
            patch = patches.paint(np.arange(patches.count) == number)
            area = np.count_nonzero(patch) / frame_tiles
            if area < SUDDEN_AREA and visible[patch].mean() > PASSING:
                continue  # it passes as a shadow, which is what it most likely is
            border = dilated(patch, 1) & ~patch
            is_soft = np.count_nonzero(border & smooth) >= SOFT_BORDER * np.count_nonzero(border)
            is_see_through = (votes * kept)[patch].sum() > SEE_THROUGH * (votes[patch].sum() + 1)
            is_sudden = not self._is_reference and visible[patch].mean() > MOSTLY and area > SUDDEN_AREA
            # A hard-edged patch that moves is a vehicle's shadow, and will be gone before it could be learnt.
            if is_soft or ((is_see_through or is_sudden) and calm()[patch | border].mean() > MOSTLY):
                relit |= patch
        return relit

    def _jumps(self) -> Array:
        jumps, tint = np.zeros(self.ratio.shape, bool), self._fit[TINT_CB : TINT_CR + 1]
        for one, other in ((np.s_[..., 1:, :], np.s_[..., :-1, :]), (np.s_[..., 1:], np.s_[..., :-1])):
            between = np.abs(np.log(self.ratio[one] / self.ratio[other])) > np.log(JUMP)
            between |= np.abs(tint[one] - tint[other]).sum(axis=0) > TINT_JUMP
            between &= self.explained[one] & self.explained[other]
            jumps[one] |= between
            jumps[other] |= between
        return jumps

    def relit_background(self, gain: float, relit: Array) -> Array:
        """The background in the frame's light. Under objects, the light of the tiles around goes on."""
        background = self._background.cells
        chroma_step = self.frame.moments[CB : CR + 1] - self._background.moments[CB : CR + 1]
        known = relit | (self.explained & ~self._strays(gain)[0])
        ratio, *tints = interpolated(_filled_in(np.stack([self.ratio - gain, *chroma_step]), known))
        lit = np.stack([(background[0] + np.float32(1)) * (ratio + gain) - 1, *(background[1:] + tints)])
        return np.rint(lit.clip(0, U8_MAX)).astype(np.uint8)


def _filled_in(fields: Array, known: Array) -> Array:
    """Each field where it is known, spreading outwards from there, and zero beyond reach."""
    fields = fields * known
    for _ in range(FILL_ROUNDS):
        trust = smoothed(known.astype(np.float32))
        reached = trust > FILL_TRUST
        fields = np.where(known, fields, smoothed(fields) / np.maximum(trust, FILL_TRUST) * reached)
        known = known | reached
    return fields


def in_light_of(background: Array, cells: Array, gain: float) -> Array:
    """Take an exposure of `gain` out of the cells."""
    if gain == 1:
        return cells
    corrected = np.empty_like(cells)
    expose(cells, fixed_point(1 / gain), background, corrected)
    return corrected
