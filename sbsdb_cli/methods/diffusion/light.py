"""Changes of light: the tiles that are the background, only brighter or darker."""

from collections.abc import Callable

import numpy as np

from sbsdb_cli.core.colour import NEUTRAL
from sbsdb_cli.core.compiling import U8_MAX, kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.lanes import LANES, absolute, load, maximum, store, where
from sbsdb_cli.core.shapes import Components, dilated
from sbsdb_cli.methods.diffusion.grid import GAIN_BITS, Grid, fixed_point, scaled
from sbsdb_cli.methods.diffusion.tiles import Shading, interpolated, smoothed, tile_distance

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


@kernel
def fit_light(
    means: Array,
    variance: Array,
    known_means: Array,
    known_variance: Array,
    luma_distance: Array,
    chroma_distance: Array,
    fit: Array,
    marks: Array,
) -> None:
    """Take each tile for the known one in another light.

    `fit` gets the ratio, the covariance and the two tints. `marks` gets the tiles that this explains, and
    those of them that are not clipped.
    """
    for i in range(0, variance.size, LANES):
        mean, known, own, other = (
            load(means[0], i),
            load(known_means[0], i),
            load(variance, i),
            load(known_variance, i),
        )
        ratio, step = (mean + 1) / (known + 1), mean - known
        covariance = (own + other - (load(luma_distance, i) - step * step)) / 2
        misfit = own + ratio * (ratio * other - 2 * covariance) + load(chroma_distance, i)
        for plane in range(1, len(means)):
            chroma, known_chroma = load(means[plane], i) - NEUTRAL, load(known_means[plane], i) - NEUTRAL
            misfit -= (chroma - known_chroma) * (chroma - known_chroma)
            store(fit[1 + plane], i, chroma - ratio * known_chroma)
        explained = misfit < MISFIT_FLOOR + MISFIT_SHARE * own
        store(fit[0], i, ratio)
        store(fit[1], i, covariance)
        store(marks[0], i, explained)
        store(marks[1], i, explained & (known > DARKEST) & (maximum(known, mean) < BRIGHTEST))


@kernel
def mark_strays(mean: Array, known: Array, tint: Array, explained: Array, gain: float, out: Array) -> None:
    """The explained tiles whose light is not the frame's `gain`."""
    for i in range(0, out.size, LANES):
        expected = gain * load(known, i)
        is_tinted = absolute(load(tint[0], i)) + absolute(load(tint[1], i)) > RELIT_TINT
        is_off = absolute(load(mean, i) - expected) > maximum(RELIT * expected, RELIT_LEVELS)
        store(out, i, load(explained, i) & (is_tinted | is_off))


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

    def __init__(self, frame: Shading, background: Shading, grid: Grid) -> None:
        self.frame, self._background, self._grid = frame, background, grid
        fit, marks = np.empty((4, *frame.mean.shape), np.float32), np.empty((2, *frame.mean.shape), bool)
        luma = tile_distance(frame.cells[:1], background.cells[:1])
        chroma = tile_distance(frame.cells[1:], background.cells[1:])
        fit_light(
            frame.means, frame.variance, background.means, background.variance, luma, chroma, fit, marks
        )
        self.ratio, self._covariance, self._tint = fit[0], fit[1], fit[2:]
        self.explained, self._unclipped = marks[0], marks[1]

    @property
    def is_black(self) -> bool:
        """Whether the frame is too dark to show the scene at all."""
        return bool(
            self.frame.mean.max() < BLACK * self._background.level
            and np.count_nonzero(self._grid.clear_tiles) >= LEAST_BLACKOUT * self._grid.frame_tiles
        )

    def exposure(self, visible: Array | bool = True) -> float:
        """The ratio of light that most of the scene shares."""
        witnesses = self._unclipped & visible & self._grid.clear_tiles
        ratios = self.ratio[witnesses]
        if len(ratios) < LEAST_WITNESSES * self._grid.frame_tiles and not self._fill_a_region(witnesses):
            return 1.0
        ratios.partition(len(ratios) // 2)
        gain = float(ratios[len(ratios) // 2])
        return gain if abs(gain - 1) > STEADY else 1.0

    def _fill_a_region(self, tiles: Array) -> bool:
        """Whether these few tiles are most of what is watched, and show the background's pattern."""
        if 2 * np.count_nonzero(tiles) <= np.count_nonzero(self._grid.clear_tiles):
            return False
        seen, known = self.frame.variance[tiles].sum(), self._background.variance[tiles].sum()
        return bool(self._covariance[tiles].sum() > SAME_PATTERN * np.sqrt(seen * known + 1))

    def _strays(self, gain: float) -> Array:
        strays = np.empty_like(self.explained)
        mark_strays(self.frame.mean, self._background.mean, self._tint, self.explained, gain, strays)
        return strays

    def relit_tiles(self, gain: float, calm: Callable[[], Array], visible: Array) -> Array:
        """Large patches whose light differs from the frame's `gain`. `calm` tiles hold no moving edge."""
        candidates, frame_tiles = self._strays(gain), self._grid.frame_tiles
        relit = np.zeros(candidates.shape, bool)
        if np.count_nonzero(candidates) < LEAST_AREA * frame_tiles:
            return relit
        if Components(candidates, diagonal=False).areas().max() < LEAST_AREA * frame_tiles:
            return relit
        smooth = self.explained & ~self._jumps()
        patches = Components(candidates & smooth, diagonal=False)
        votes = np.minimum(self._background.variance / TEXTURED, 1)
        kept = np.clip(self._covariance / (self.ratio * np.maximum(self._background.variance, 1e-3)), -1, 1)
        for number in np.flatnonzero(patches.areas() >= LEAST_AREA * frame_tiles):
            patch = patches.paint(np.arange(patches.count) == number)
            area = np.count_nonzero(patch) / frame_tiles
            if area < SUDDEN_AREA and visible[patch].mean() > PASSING:
                continue  # it passes as a shadow, which is what it most likely is
            border = dilated(patch, 1) & ~patch
            is_soft = np.count_nonzero(border & smooth) >= SOFT_BORDER * np.count_nonzero(border)
            is_see_through = (votes * kept)[patch].sum() > SEE_THROUGH * (votes[patch].sum() + 1)
            is_sudden = visible[patch].mean() > MOSTLY and area > SUDDEN_AREA
            # A hard-edged patch that moves is a vehicle's shadow, and will be gone before it could be learnt.
            if is_soft or ((is_see_through or is_sudden) and calm()[patch | border].mean() > MOSTLY):
                relit |= patch
        return relit

    def _jumps(self) -> Array:
        jumps = np.zeros(self.ratio.shape, bool)
        for one, other in ((np.s_[..., 1:, :], np.s_[..., :-1, :]), (np.s_[..., 1:], np.s_[..., :-1])):
            between = np.abs(np.log(self.ratio[one] / self.ratio[other])) > np.log(JUMP)
            between |= np.abs(self._tint[one] - self._tint[other]).sum(axis=0) > TINT_JUMP
            between &= self.explained[one] & self.explained[other]
            jumps[one] |= between
            jumps[other] |= between
        return jumps

    def relit_background(self, gain: float, relit: Array) -> Array:
        """The background in the frame's light. Under objects, the light of the tiles around goes on."""
        background = self._background.cells
        chroma_step = self.frame.means[1:] - self._background.means[1:]
        known = relit | (self.explained & ~self._strays(gain))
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
