"""From objects on the grid to a mask whose outlines follow them pixel by pixel."""

import numpy as np

from sbsdb_cli.core.compiling import kernel
from sbsdb_cli.core.frames import FOREGROUND, Array, Picture
from sbsdb_cli.core.lanes import (
    LANES,
    absolute,
    as_f32,
    as_u8,
    bits,
    leading,
    load,
    maximum,
    minimum,
    store,
    where,
)
from sbsdb_cli.core.shapes import Components, seeded
from sbsdb_cli.methods.diffusion.evidence import Evidence
from sbsdb_cli.methods.diffusion.grid import by_pixel
from sbsdb_cli.methods.diffusion.scene import Snapshot
from sbsdb_cli.methods.diffusion.segmentation import OUTLINE, THIN_PIXELS, Objects

Planes = tuple[Array, ...]

CRUMB_CELLS, BODY_CELLS = 12, 60  # a piece below the first area, beside one above the second, is a crumb
EDGE_SHARE = 0.3  # of the contrast nearby; a fainter pixel is blur or ringing, and would make a halo
HIGHEST_BAR = 1 << 20  # levels; beyond any difference, and within 32 bits at any sensitivity


@kernel
def outline_bars(
    rim: Array, limit: Array, distance: Array, per_limit: float, per_distance: float, out: Array
) -> None:
    """In the rim's cells at least, the difference that a pixel must pass to be foreground."""
    height, width = rim.shape
    for y in range(height):
        for x in range(0, width, LANES):
            if not bits(load(rim, y * width + x) > 0):
                continue
            strongest = as_u8(0)
            for near in range(max(y - 1, 0), min(y + 2, height)):
                place = near * width + x
                left = where(leading(1 if x == 0 else 0), 0, load(distance, place - 1))
                right = where(leading(width - 1 - x), load(distance, place + 1), 0)
                strongest = maximum(maximum(strongest, load(distance, place)), maximum(left, right))
            bar = maximum(per_limit * as_f32(load(limit, y * width + x)), per_distance * as_f32(strongest))
            store(out, y * width + x, minimum(bar, HIGHEST_BAR))


@kernel
def fill_cells(cells: Array, halvings: int, mask: Array) -> None:
    """Mark every pixel of the marked cells, and clear the others."""
    height, width = mask.shape
    for top in range(0, height, 1 << halvings):
        for x in range(0, width, LANES):
            marks = where(by_pixel(cells, top, x, halvings) > 0, as_u8(FOREGROUND), 0)
            for y in range(top, min(top + (1 << halvings), height)):
                store(mask[y], x, marks)


@kernel
def mark_pixels(
    rim: Array, halvings: int, bars: Array, offsets: Array, frame: Planes, plate: Planes, mask: Array
) -> None:
    """In the rim's cells, mark the pixels whose |ΔY| + |ΔCb| + |ΔCr| passes the cell's bar."""
    height, width = mask.shape
    for top in range(0, height, 1 << halvings):
        for x in range(0, width, LANES):
            is_rim = by_pixel(rim, top, x, halvings) > 0
            if not bits(is_rim):
                continue
            for y in range(top, min(top + (1 << halvings), height)):
                room = by_pixel(bars, y, x, halvings)
                for c in range(len(frame)):
                    expected = by_pixel(offsets[c], y, x, halvings) + by_pixel(plate[c], y, x, min(c, 1))
                    room -= absolute(expected - by_pixel(frame[c], y, x, min(c, 1)))
                store(mask[y], x, where(is_rim & (room < 0), FOREGROUND, load(mask, y * width + x)))


def _remove_crumbs(mask: Array, objects: Objects, cell: int) -> None:
    """Judging pixel by pixel leaves specks beside an object, each of which would count as another."""
    rows = objects.rows
    part = mask[rows.start * cell : rows.stop * cell]
    pieces = Components(part)
    areas = pieces.areas()
    is_small = areas < CRUMB_CELLS * cell * cell
    if np.count_nonzero(is_small):
        y, x = pieces.places()
        beside_a_body = seeded(objects.hidden[rows], objects.found[rows], BODY_CELLS)[y // cell, x // cell]
        pieces.erase((is_small & beside_a_body) | (areas < THIN_PIXELS), part)


def draw_mask(
    picture: Picture, gain: float, objects: Objects, evidence: Evidence, scene: Snapshot, sensitivity: float
) -> Array:
    """`picture` is aligned with the scene, and in `gain` times its light."""
    grid, plate = scene.plate.grid, scene.plate
    if objects.visible_tiles.all():
        return np.zeros(picture.luma.shape, np.uint8)
    mask, bars, unit = (
        np.empty(picture.luma.shape, np.uint8),
        np.empty(grid.shape, np.int32),
        grid.unit * gain,
    )
    fill_cells(objects.solid, grid.halvings, mask)
    outline_bars(
        objects.rim, scene.limit, evidence.distance, OUTLINE * unit / sensitivity, EDGE_SHARE * unit, bars
    )
    offsets = plate.offsets(scene.background, gain, objects.rim)
    mark_pixels(objects.rim, grid.halvings, bars, offsets, picture.planes, plate.picture.planes, mask)
    _remove_crumbs(mask, objects, grid.cell)
    return mask
