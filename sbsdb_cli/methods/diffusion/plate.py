"""The background at full resolution and depth, and the outlines that it gives to objects.

The plate holds the detail within each cell. Its level in each cell comes from the memory, as an offset, so
it follows whatever the memory learns.
"""

import numpy as np

from sbsdb_cli.core.compiling import clamp, f32, i32, kernel
from sbsdb_cli.core.frames import FOREGROUND, Array, Picture
from sbsdb_cli.methods.diffusion.grid import Grid, exposed
from sbsdb_cli.methods.diffusion.segmentation import OUTLINE, THIN_PIXELS, Objects
from sbsdb_cli.methods.diffusion.shapes import Components, seeded

Planes = tuple[Array, ...]

SHARE_BITS = 7
WHOLE = 1 << SHARE_BITS
ROUNDING = 1  # grid levels; an offset this small is only rounding, and would add noise to a deep plate
CRUMB_CELLS, BODY_CELLS = 12, 60
EDGE_SHARE = 0.3  # of the contrast nearby; a fainter pixel is blur or ringing, and would make a halo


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


@kernel
def outline_bars(
    places: Array, limit: Array, distance: Array, per_limit: float, per_distance: float, out: Array
) -> None:
    """For cells at these flat places, the difference that a pixel must pass to be foreground."""
    height, width = limit.shape
    for i in range(len(places)):
        y, x = divmod(places[i], width)
        strongest = 0
        for near_y in range(max(y - 1, 0), min(y + 2, height)):
            for near_x in range(max(x - 1, 0), min(x + 2, width)):
                strongest = max(strongest, distance[near_y, near_x])
        out[i] = max(f32(per_limit) * limit[y, x], f32(per_distance) * strongest)


@kernel
def mark_pixels(
    places: Array,
    columns: int,
    halvings: int,
    bars: Array,
    offsets: Array,
    frame: Planes,
    plate: Planes,
    mask: Array,
) -> None:
    """In the cells at these flat places, mark pixels whose |ΔY| + |ΔCb| + |ΔCr| passes the cell's bar."""
    height, width = mask.shape
    for i in range(len(places)):
        row, column = divmod(places[i], columns)
        for y in range(row << halvings, min((row + 1) << halvings, height)):
            for x in range(column << halvings, min((column + 1) << halvings, width)):
                away = abs(i32(frame[0][y, x]) - i32(plate[0][y, x]) - offsets[0, i])
                for c in range(1, len(frame)):
                    away += abs(i32(frame[c][y >> 1, x >> 1]) - i32(plate[c][y >> 1, x >> 1]) - offsets[c, i])
                mask[y, x] = FOREGROUND if away > bars[i] else 0


@kernel
def fill_cells(cells: Array, halvings: int, mask: Array) -> None:
    """Mark every pixel of the marked cells."""
    side = 1 << halvings
    for cell_row in range(-(-mask.shape[0] // side)):
        marks, first = cells[cell_row], mask[cell_row * side]
        count = 0
        for x in range(len(marks)):
            count |= marks[x]
        if count:
            for x in range(len(first)):
                first[x] = marks[np.uintp(x >> halvings)] * FOREGROUND
            for y in range(cell_row * side + 1, min((cell_row + 1) * side, mask.shape[0])):
                row = mask[y]
                for x in range(len(row)):
                    row[x] = first[x]


def _remove_crumbs(mask: Array, objects: Objects, cell: int) -> None:
    """Judging pixel by pixel leaves specks beside an object, each of which would count as another."""
    rows = np.flatnonzero(objects.doubtful.any(axis=1))
    part = mask[rows[0] * cell : (rows[-1] + 1) * cell]
    pieces = Components(part)
    areas = pieces.areas()
    is_small = areas < CRUMB_CELLS * cell * cell
    if is_small.any():
        y, x = pieces.places()
        hidden, found = (plane[rows[0] : rows[-1] + 1] for plane in (objects.hidden, objects.found))
        beside_a_body = seeded(hidden, found, BODY_CELLS)[y // cell, x // cell]
        pieces.erase((is_small & beside_a_body) | (areas < THIN_PIXELS), part)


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

    def _offsets(self, background: Array, gain: float, places: Array | None = None) -> Array:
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
            self.picture.planes, self._offsets(background, gain), self._halvings, strict=False
        ):
            planes.append(np.empty_like(plate))
            add_offsets(
                plate, offsets, halvings, self.picture.white, np.empty(plate.shape[1], np.int32), planes[-1]
            )
        return self.picture.with_planes(*planes)

    def mask(
        self,
        picture: Picture,
        background: Array,
        gain: float,
        objects: Objects,
        limit: Array,
        distance: Array,
    ) -> Array:
        mask = np.zeros(picture.luma.shape, np.uint8)
        places = np.flatnonzero(objects.doubtful ^ objects.solid)
        if not places.size and not objects.solid.any():
            return mask
        fill_cells(objects.solid.view(np.uint8), self._grid.halvings, mask)
        bars = np.empty(len(places), np.float32)
        unit = self._grid.unit * gain
        outline_bars(places, limit, distance, OUTLINE * unit, EDGE_SHARE * unit, bars)
        offsets = self._offsets(background, gain, places)[:, 0].copy()
        mark_pixels(
            places,
            limit.shape[1],
            self._grid.halvings,
            bars,
            offsets,
            picture.planes,
            self.picture.planes,
            mask,
        )
        _remove_crumbs(mask, objects, self._grid.cell)
        return mask
