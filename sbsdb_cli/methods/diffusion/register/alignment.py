"""The warp between two views of one scene, found from coarse to fine."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.boxes import box_count
from sbsdb_cli.imaging.shrinking import halved
from sbsdb_cli.imaging.warps import IN_PLACE, enlarged, mapped, warped
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.register.consensus import consensus
from sbsdb_cli.methods.diffusion.register.matching import FLAT, X, Y, detail_of, matches_of
from sbsdb_cli.methods.diffusion.register.parameters import (
    DETAIL_RADIUS,
    FEWEST_MATCHES,
    LEAST_SUPPORT,
    SIMPLER,
)


class Search(NamedTuple):
    halvings: int  # of the grid
    tiles: int
    reach: int  # pixels of that level


WIDE, COARSE, FINE, FINEST = Search(2, 80, 20), Search(2, 120, 6), Search(0, 400, 2), Search(0, 600, 1)


class Fit(NamedTuple):
    warp: Array
    support: float  # the share of the detailed tiles that agree with it
    matches: float  # and their weight
    places: Array  # of the tiles that were matched, as rows of x and y at the level searched

    @property
    def holds(self) -> bool:
        return self.support >= LEAST_SUPPORT and self.matches >= FEWEST_MATCHES


class Details:
    """Of one view's luma, at each size that is asked for."""

    def __init__(self, luma: Array, grid: Grid) -> None:
        self._luma, self._grid, self._levels = luma, grid, dict[int, Array]()

    def at(self, halvings: int) -> Array:
        if halvings not in self._levels:
            inside, ignored = np.s_[: self._grid.size[0], : self._grid.size[1]], self._grid.ignored
            detail = detail_of(halved(np.ascontiguousarray(self._luma[inside]), halvings))
            if ignored:  # its outline is fixed to the frame
                detail[
                    box_count(halved(ignored.partly[inside] * np.uint8(FLAT), halvings), DETAIL_RADIUS) > 0
                ] = FLAT
            self._levels[halvings] = detail
        return self._levels[halvings]


def refined(known: Details, seen: Details, guess: Array, search: Search) -> Fit:
    scale, reference = 1 << search.halvings, known.at(search.halvings)
    aligned = warped(seen.at(search.halvings), enlarged(guess, 1 / scale), FLAT)
    matches, votes = matches_of(reference, aligned, search.tiles, search.reach)
    rest, support = consensus(matches, reference.shape)
    warp = guess @ enlarged(rest, scale)
    return Fit(warp / np.cbrt(np.linalg.det(warp)), support / max(votes, 1), support, matches[:, X : Y + 1])


def align(known: Details, seen: Details, guess: Array = IN_PLACE) -> Fit:
    """From `known` to `seen`. Fine detail may be lost to blur or noise; the coarse fit then stands."""
    coarse = refined(known, seen, guess, COARSE)
    if not coarse.holds:
        coarse = refined(known, seen, refined(known, seen, guess, WIDE).warp, COARSE)
    fine = refined(known, seen, coarse.warp, FINE)
    return fine if fine.holds else coarse


def _simplified(warp: Array, places: Array) -> Array:
    """A shift, or one with zoom and roll, if that does as well at these places. Terms that only fit noise
    are what makes a chain of warps drift: a false zoom bends all that follows."""
    before, after = (one @ (1, 1j) for one in (places, mapped(warp, places)))
    middle, new_middle = before.mean(), after.mean()
    before, after = before - middle, after - new_middle
    for turn in 1 + 0j, np.vdot(before, after) / np.vdot(before, before):
        if np.linalg.norm(after - turn * before) < SIMPLER * len(places) ** 0.5:
            shift = new_middle - turn * middle
            return np.array(
                [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
            )
    return warp


def finely_aligned(known: Details, seen: Details, guess: Array) -> Fit:
    """For warps that are to be chained."""
    fit = align(known, seen, guess)
    finer = refined(known, seen, fit.warp, FINEST) if fit.holds else fit
    return finer._replace(warp=_simplified(finer.warp, finer.places)) if finer.holds else fit
