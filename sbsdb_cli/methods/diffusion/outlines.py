"""From objects on the grid to a mask whose outlines follow them pixel by pixel."""

import numpy as np

from sbsdb_cli.core.compiling import f32, i32, kernel
from sbsdb_cli.core.frames import FOREGROUND, Array, Picture
from sbsdb_cli.core.shapes import Components, seeded
from sbsdb_cli.methods.diffusion.evidence import Evidence
from sbsdb_cli.methods.diffusion.scene import Snapshot
from sbsdb_cli.methods.diffusion.segmentation import OUTLINE, THIN_PIXELS, Objects

Planes = tuple[Array, ...]

CRUMB_CELLS, BODY_CELLS = 12, 60  # a piece below the first area, beside one above the second, is a crumb
EDGE_SHARE = 0.3  # of the contrast nearby; a fainter pixel is blur or ringing, and would make a halo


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


def draw_mask(
    picture: Picture, gain: float, objects: Objects, evidence: Evidence, scene: Snapshot, sensitivity: float
) -> Array:
    """`picture` is aligned with the scene, and in `gain` times its light."""
    grid, plate = scene.plate.grid, scene.plate
    mask = np.zeros(picture.luma.shape, np.uint8)
    if not objects.doubtful.any():
        return mask
    fill_cells(objects.solid.view(np.uint8), grid.halvings, mask)
    places = np.flatnonzero(objects.doubtful ^ objects.solid)
    bars, unit = np.empty(len(places), np.float32), grid.unit * gain
    outline_bars(
        places, scene.limit, evidence.distance, OUTLINE * unit / sensitivity, EDGE_SHARE * unit, bars
    )
    offsets = plate.offsets(scene.background, gain, places).reshape(3, -1)
    mark_pixels(
        places, grid.shape[1], grid.halvings, bars, offsets, picture.planes, plate.picture.planes, mask
    )
    _remove_crumbs(mask, objects, grid.cell)
    return mask
