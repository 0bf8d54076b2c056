"""The background at full resolution and depth.

The plate holds the detail within each cell. Its level in each cell comes from the memory, as an offset, so
it follows whatever the memory learns.
"""

import numpy as np

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.compiled.lanes import (
    LANES,
    Vector,
    absolute,
    as_f32,
    as_i16,
    as_i32,
    load,
    maximum,
    minimum,
    store,
    where,
)
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.core.separation import lazy
from sbsdb_cli.imaging.colour import NEUTRAL
from sbsdb_cli.methods.diffusion.grid import Grid, by_pixel, fixed_point, scaled

SHARE_BITS = 7
WHOLE = 1 << SHARE_BITS
ROUNDING = 1  # grid levels; an offset this small is only rounding, and would add noise to a deep plate


@kernel
def blend(plate: Array, plane: Array, shares: Array, halvings: int, out: Array) -> None:
    """Move each pixel of `plate` towards `plane` by its cell's uint8 share of WHOLE. Those two and `out`
    are uint8 or uint16 planes, with 2^halvings pixels a side in a cell."""
    height, width = plate.shape
    for y in range(height):
        for x in range(0, width, LANES):
            old = load(plate, y * width + x)
            step = (as_i32(load(plane, y * width + x)) - old) * by_pixel(shares, y, x, halvings)
            store(out, y * width + x, old + ((step + WHOLE // 2) >> SHARE_BITS))


@helper
def offsets(background: Array, gain: int, own: Array, unit: float, plane: int, place: int) -> Vector:
    """What to add to the plate's levels in these cells, to give the background in `gain` times the light."""
    zero, at = NEUTRAL if plane else 0, plane * own[0].size + place
    levels = as_i16(scaled(load(background, at), zero, gain, zero)) - load(own, at)
    return as_i32(as_f32(where(absolute(levels) > ROUNDING, levels, 0)) * unit)


@kernel
def find_offsets(background: Array, gain: int, own: Array, unit: float, out: Array) -> None:
    """`offsets` for all cells, from two uint8 (3, rows, columns) into int32, in the picture's levels."""
    for plane in range(len(out)):
        for i in range(0, out[plane].size, LANES):
            store(out[plane], i, offsets(background, gain, own, unit, plane, i))


@kernel
def add_offsets(plate: Array, by_cell: Array, halvings: int, white: int, out: Array) -> None:
    """Add int32 levels for each cell to a uint8 or uint16 plane, with 2^halvings pixels a side in a
    cell."""
    height, width = plate.shape
    for y in range(height):
        for x in range(0, width, LANES):
            levels = by_pixel(by_cell, y, x, halvings) + load(plate, y * width + x)
            store(out, y * width + x, minimum(maximum(levels, 0), white))


class Plate:
    """Never changes, so that a result can be drawn from it while the next frame is learnt."""

    def __init__(self, grid: Grid, picture: Picture) -> None:
        self.grid, self.picture = grid, picture
        self._halvings = (grid.halvings, grid.halvings - 1, grid.halvings - 1)[: len(picture.planes)]

    @lazy
    def cells(self) -> Array:
        return self.grid.cells_of(self.picture)

    def blended(self, picture: Picture, shares: Array) -> "Plate":
        """With the picture blended in, by a uint8 share of WHOLE for each cell."""
        planes = [np.empty_like(plane) for plane in picture.planes]
        for own, seen, halvings, out in zip(
            self.picture.planes, picture.planes, self._halvings, planes, strict=True
        ):
            blend(own, seen, shares, halvings, out)
        return Plate(self.grid, self.picture.with_planes(*planes))

    def render(self, background: Array, gain: float) -> Picture:
        """The grid's background in `gain` times the light, with the plate's detail."""
        planes = [np.empty_like(plane) for plane in self.picture.planes]
        all_offsets = np.empty((len(planes), *self.grid.shape), np.int32)
        find_offsets(background, fixed_point(gain), self.cells, self.grid.unit, all_offsets)
        for own, by_cell, halvings, out in zip(
            self.picture.planes, all_offsets, self._halvings, planes, strict=False
        ):
            add_offsets(own, by_cell, halvings, self.picture.white, out)
        return self.picture.with_planes(*planes)
