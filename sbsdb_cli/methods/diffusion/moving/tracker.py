"""How the view moves from each frame to the next."""

from typing import NamedTuple

from sbsdb_cli.core.frames import Array, Frame
from sbsdb_cli.imaging.warps import IN_PLACE, centre_move, corners_of, displacement, inverse, translation
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.moving.parameters import COASTING, LEAST_OVERLAP, RENEWAL
from sbsdb_cli.methods.diffusion.register.alignment import FINE, FINEST, Details, finely_aligned, refined

ALIGNABLE = (1 + LEAST_OVERLAP) / 2  # the overlap that pins a warp down


class Shot(NamedTuple):
    frame: Frame
    cells: Array
    step: Array | None  # the warp from the frame before; None at a cut, or if none has fitted for long
    is_placed: bool  # or else the step is only a guess, and the next that is placed makes up for it


def overlap_of(warp: Array, shape: tuple[int, ...]) -> float:
    """Roughly, the share of a side that two views have in common."""
    (right, bottom), placed = corners_of(shape)[2].tolist(), corners_of(shape) @ warp[:, :2].T + warp[:, 2]
    if placed[:, 2].min() <= 0:  # behind the camera
        return 0.0
    a, b, c, d = (complex(x / w / max(right, 1), y / w / max(bottom, 1)) for x, y, w in placed.tolist())
    zoom, aside = (abs(c - a) + abs(d - b)) / 8**0.5, (a + b + c + d) / 4 - (0.5 + 0.5j)
    return min(1 - abs(aside.real), 1 - abs(aside.imag), zoom, 1 / zoom)


class Tracker:
    """Aligns each frame with an earlier one for as long as that serves, so that errors do not add up."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._last: Details | None = None
        self._key: Details | None = None
        self._from_key, self._velocity = IN_PLACE, IN_PLACE
        self._usual_support, self._coasted = 0.0, COASTING

    def _step_by_key(self, key: Details, last: Details, seen: Details) -> Array | None:
        fit = finely_aligned(key, seen, self._velocity @ self._from_key)
        if not fit.holds:
            return None
        step, self._from_key = fit.warp @ inverse(self._from_key), fit.warp
        self._usual_support = fit.support if key is last else self._usual_support
        enough = RENEWAL * self._usual_support
        # If the last frame fits no better, something hides the ground, and a new key would follow that.
        is_stale = fit.support < enough and refined(last, seen, step, FINEST).support >= enough
        if is_stale or overlap_of(fit.warp, self._grid.size) < ALIGNABLE:
            self._key, self._from_key = seen, IN_PLACE
        return step

    def _step_to(self, key: Details, last: Details, seen: Details) -> Array | None:
        if (step := self._step_by_key(key, last, seen)) is not None or key is last:
            return step
        fit = finely_aligned(last, seen, self._velocity)
        if (
            not fit.holds
            or displacement(fit.warp @ inverse(self._velocity), self._grid.size) > 2 * FINE.reach
        ):
            return None
        self._key, self._from_key = seen, IN_PLACE
        return fit.warp

    @property
    def _may_coast(self) -> bool:
        return self._coasted < COASTING

    def follow(self, frame: Frame) -> Shot:
        cells = self._grid.cells_in(frame)
        last, self._last = self._last, (seen := Details(cells[0], self._grid))
        step = self._step_to(self._key, last, seen) if self._key and last else None
        if step is not None:
            if not self._coasted % COASTING:
                self._velocity = translation(*centre_move(step, self._grid.size))
            self._coasted = 0
            return Shot(frame, cells, step, True)
        if self._may_coast:
            self._coasted, self._from_key = self._coasted + 1, self._velocity @ self._from_key
            return Shot(frame, cells, self._velocity, False)
        self._key, self._from_key, self._velocity = seen, IN_PLACE, IN_PLACE
        return Shot(frame, cells, None, True)
