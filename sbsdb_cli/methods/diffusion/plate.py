"""The background at full resolution and depth.

The plate holds the detail within each cell. Its level in each cell comes from the memory, as an offset, so
it follows whatever the memory learns.
"""

import numpy as np

from sbsdb_cli.core.compiling import clamp, i32, kernel
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.core.separation import lazy
from sbsdb_cli.methods.diffusion.grid import Grid, exposed

SHARE_BITS = 7
WHOLE = 1 << SHARE_BITS
ROUNDING = 1  # grid levels; an offset this small is only rounding, and would add noise to a deep plate


@kernel
def spread_row(cells: Array, halvings: int, out: Array) -> None:
    """Give each pixel of a row its cell's value. With -1 halvings, a pixel spans two cells."""
    for x in range(len(out)):
        out[x] = cells[np.uintp(x >> halvings if halvings >= 0 else 2 * x)]


@kernel
def blend(plate: Array, plane: Array, shares: Array, halvings: int, row_shares: Array, out: Array) -> None:
    """Move each pixel of the plate towards the plane's, by its cell's share of WHOLE."""
    spread = -1
    for y in range(plate.shape[0]):
        cell_row = y >> halvings if halvings >= 0 else 2 * y
        if cell_row != spread:
            spread_row(shares[cell_row], halvings, row_shares)
            spread = cell_row
        row, seen, target = plate[y], plane[y], out[y]
        for x in range(len(row)):
            target[x] = row[x] + (i32(i32(seen[x] - row[x]) * row_shares[x] + WHOLE // 2) >> SHARE_BITS)


@kernel
def add_offsets(
    plate: Array, offsets: Array, halvings: int, white: int, row_offsets: Array, out: Array
) -> None:
    spread = -1
    for y in range(plate.shape[0]):
        cell_row = y >> halvings if halvings >= 0 else 2 * y
        if cell_row != spread:
            spread_row(offsets[cell_row], halvings, row_offsets)
            spread = cell_row
        row, target = plate[y], out[y]
        for x in range(len(row)):
            target[x] = clamp(row[x] + row_offsets[x], 0, white)


class Plate:
    """Never changes, so that a result can be drawn from it while the next frame is learnt."""

    def __init__(self, grid: Grid, picture: Picture) -> None:
        self.grid, self.picture = grid, picture
        self._halvings = (grid.halvings, grid.halvings - 1, grid.halvings - 1)[: len(picture.planes)]

    @lazy
    def _cells(self) -> Array:
        return self.grid.cells_of(self.picture)

    def blended(self, picture: Picture, shares: Array) -> "Plate":
        """With the picture blended in, by a share from 0 to 1 for each cell."""
        steps = (shares * np.float32(WHOLE) + np.float32(0.5)).astype(np.int32)
        planes = [np.empty_like(plane) for plane in picture.planes]
        for own, seen, halvings, out in zip(
            self.picture.planes, picture.planes, self._halvings, planes, strict=True
        ):
            blend(own, seen, steps, halvings, np.empty(own.shape[1], np.int32), out)
        return Plate(self.grid, self.picture.with_planes(*planes))

    def offsets(self, background: Array, gain: float, places: Array | None = None) -> Array:
        """What to add to the plate's levels to give the background: in all cells, or at these places."""
        own = self._cells
        if places is not None:
            background, own = (cells.reshape(3, 1, -1).take(places, axis=2) for cells in (background, own))
        levels = np.subtract(exposed(background, gain), own, dtype=np.int16)
        levels *= np.abs(levels) > ROUNDING
        return (levels * np.float32(self.grid.unit)).astype(np.int32)

    def render(self, background: Array, gain: float) -> Picture:
        """The grid's background in `gain` times the light, with the plate's detail."""
        planes, all_offsets = (
            [np.empty_like(plane) for plane in self.picture.planes],
            self.offsets(background, gain),
        )
        for own, offsets, halvings, out in zip(
            self.picture.planes, all_offsets, self._halvings, planes, strict=False
        ):
            add_offsets(own, offsets, halvings, self.picture.white, np.empty(own.shape[1], np.int32), out)
        return self.picture.with_planes(*planes)
