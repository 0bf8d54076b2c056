"""How the view moves from each frame to the next."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.frames import Array, Frame
from sbsdb_cli.imaging.warps import IN_PLACE, centre_move, corners_of, inverse, mapped, translation
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.moving.parameters import LEAST_OVERLAP, RENEWAL
from sbsdb_cli.methods.diffusion.register.alignment import FINEST, Details, Fit, align, refined


class Shot(NamedTuple):
    frame: Frame
    cells: Array
    step: Array | None  # the warp from the frame before; None if none fits


def overlap_of(warp: Array, shape: tuple[int, ...]) -> float:
    """Roughly, the share of a side that two views have in common."""
    corners = corners_of(shape)
    moved = mapped(warp, corners) / np.maximum(corners[2], 1)
    zoom = float(np.hypot(*(moved[2] - moved[0])) + np.hypot(*(moved[3] - moved[1]))) / 8**0.5
    return min(1 - float(np.abs(moved.mean(axis=0) - 0.5).max()), zoom, 1 / zoom)


class Tracker:
    """Aligns each frame with an earlier one for as long as that serves, so that errors do not add up."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._last: Details | None = None
        self._key: Details | None = None
        self._from_key, self._velocity, self._first_support = IN_PLACE, IN_PLACE, 0.0

    def _fit(self, known: Details, seen: Details, guess: Array) -> Fit:
        fit = align(known, seen, guess)
        finer = refined(known, seen, fit.warp, FINEST) if fit.holds else fit
        return finer if finer.holds else fit

    def _step_to(self, seen: Details) -> Array | None:
        size = self._grid.size
        if self._key and self._key is not self._last:
            fit = self._fit(self._key, seen, self._velocity @ self._from_key)
            if fit.holds:
                step, self._from_key = fit.warp @ inverse(self._from_key), fit.warp
                if (
                    fit.support < RENEWAL * self._first_support
                    or overlap_of(fit.warp, size) < (1 + LEAST_OVERLAP) / 2
                ):
                    self._key = seen
                return step
        if self._last and (fit := self._fit(self._last, seen, self._velocity)).holds:
            self._key, self._from_key, self._first_support = self._last, fit.warp, fit.support
            return fit.warp
        self._key = seen
        return None

    def follow(self, frame: Frame) -> Shot:
        cells = self._grid.cells_of(frame.picture)
        seen = Details(cells[0], self._grid)
        step, self._last = self._step_to(seen), seen
        if step is not None:
            self._velocity = translation(*centre_move(step, self._grid.size))
        return Shot(frame, cells, step)
