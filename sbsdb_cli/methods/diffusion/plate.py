"""The background at full resolution and depth.

The plate holds the detail within each cell. Its level in each cell comes from the memory, as an offset, so
it follows whatever the memory learns.
"""

import numpy as np

from sbsdb_cli.core.compiling import clamp, i32, kernel
from sbsdb_cli.core.frames import Array, Picture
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
def blend(plate: Array, plane: Array, shares: Array, halvings: int, row_shares: Array) -> None:
    """Move each pixel of the plate towards the plane's, by its cell's share of WHOLE."""
    spread = -1
    for y in range(plate.shape[0]):
        cell_row = y >> halvings if halvings >= 0 else 2 * y
        if cell_row != spread:
            spread_row(shares[cell_row], halvings, row_shares)
            spread = cell_row
        row, seen = plate[y], plane[y]
        for x in range(len(row)):
            row[x] += i32(i32(seen[x] - row[x]) * row_shares[x] + WHOLE // 2) >> SHARE_BITS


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
    def __init__(self, grid: Grid, picture: Picture) -> None:
        self._grid = grid
        self._halvings = (grid.halvings, grid.halvings - 1, grid.halvings - 1)
        self.picture = picture.with_planes(*(plane.copy() for plane in picture.planes))
        self._cells: Array | None = None

    def learn(self, picture: Picture, shares: Array) -> None:
        """Blend the picture in, by a share from 0 to 1 for each cell."""
        steps = (shares * np.float32(WHOLE) + np.float32(0.5)).astype(np.int32)
        for plate, plane, halvings in zip(self.picture.planes, picture.planes, self._halvings, strict=False):
            blend(plate, plane, steps, halvings, np.empty(plate.shape[1], np.int32))
        self._cells = None

    def offsets(self, background: Array, gain: float, places: Array | None = None) -> Array:
        """What to add to the plate's levels to give the background: in all cells, or at these places."""
        if self._cells is None:
            self._cells = self._grid.cells_of(self.picture)
        own = self._cells
        if places is not None:
            background, own = (cells.reshape(3, 1, -1).take(places, axis=2) for cells in (background, own))
        levels = np.subtract(exposed(background, gain), own, dtype=np.int16)
        levels *= np.abs(levels) > ROUNDING
        return (levels * np.float32(self._grid.unit)).astype(np.int32)

    def render(self, background: Array, gain: float = 1) -> Picture:
        """The grid's background in `gain` times the light, with the plate's detail."""
        planes = []
        for plate, offsets, halvings in zip(
            self.picture.planes, self.offsets(background, gain), self._halvings, strict=False
        ):
            planes.append(np.empty_like(plate))
            add_offsets(
                plate, offsets, halvings, self.picture.white, np.empty(plate.shape[1], np.int32), planes[-1]
            )
        return self.picture.with_planes(*planes)
