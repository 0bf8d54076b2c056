"""The judge's input: planes of int16 from -128 to 127. The weights are trained on exactly these."""

from typing import NamedTuple

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.compiled.lanes import (
    LANES,
    Vector,
    absolute,
    as_f32,
    as_i16,
    excess,
    load,
    maximum,
    minimum,
    store,
    where,
)
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.colour import NEUTRAL
from sbsdb_cli.methods.diffusion.judge.layers import BLOCK
from sbsdb_cli.methods.diffusion.measure.evidence import colour_gap
from sbsdb_cli.methods.diffusion.model.shadows import STEPS

NAMES = (
    *("brightness", "saturation", "difference", "ratio", "blue tint", "red tint"),
    *("contrast", "usual noise", "ahead", "behind", "out of range", "shadow depth"),
    *("frame's edges", "background's edges", "shared edges", "new colour edges"),
)
# These only choose a scale for the judge's input, and are not tuned.
KNEES = 6, 20, 60  # levels at which `_squashed` flattens
FULL = 127
DARK = 8  # levels that are added before dividing, as a ratio of dark cells is noise
NEAR = (-3, -1, 0, 1, 3)  # cells; how far the background may have swayed


class Compared(NamedTuple):
    """uint8 (3, rows, columns), all in the scene's position and light."""

    cells: Array
    background: Array
    ahead: Array  # a frame a little later
    behind: Array  # and one a little earlier


@helper
def _within(levels: Vector, bound: int) -> Vector:
    return minimum(maximum(levels, -bound), bound)


@helper
def _squashed(levels: Vector) -> Vector:
    """Roughly a logarithm with the sign kept, so that faint differences keep their precision."""
    wide = as_i16(levels)
    steep = (_within(wide, KNEES[0]) << 2) + (_within(wide, KNEES[1]) << 1)
    return _within(steep + (_within(wide, KNEES[2]) >> 1) + (wide >> 3), FULL)


@helper
def _gradient(cells: Array, place: int, up: int, down: int) -> tuple[Vector, Vector]:
    across = as_i16(load(cells, place + 1)) - load(cells, place - 1)
    return across, as_i16(load(cells, place + down)) - load(cells, place - up)


@helper
def _colour_edges(cells: Array, place: int, up: int, down: int) -> Vector:
    size = cells.shape[1] * cells.shape[2]
    blue, red = _gradient(cells, size + place, up, down), _gradient(cells, 2 * size + place, up, down)
    return absolute(blue[0]) + absolute(blue[1]) + absolute(red[0]) + absolute(red[1])


@helper
def _out_of_range(luma: Vector, background: Array, y: int, x: int) -> Vector:
    height, width = background.shape[1:]
    lowest = highest = load(background, y * width + x)
    for down in NEAR:
        for across in NEAR:
            near = load(background, min(max(y + down, 0), height - 1) * width + x + across)
            lowest, highest = minimum(lowest, near), maximum(highest, near)
    return as_i16(excess(luma, highest)) - excess(lowest, luma)


@helper
def _put(row: Array, plane: int, x: int, levels: Vector) -> None:
    store(row[plane], x, levels)


@helper
def _fill(frames: Compared, contrast: Array, usual: Array, deepest: int, y: int, x: int, row: Array) -> None:
    cells, background = frames.cells, frames.background
    (height, width), size, place = usual.shape, usual.size, y * usual.shape[1] + x
    luma, cb, cr = load(cells, place), load(cells, size + place), load(cells, 2 * size + place)
    seen, known = as_i16(luma), as_i16(load(background, place))
    blue = as_i16(cb) - NEUTRAL
    red = as_i16(cr) - NEUTRAL
    light = minimum(as_f32(seen + DARK) / as_f32(known + DARK), 2)
    known_blue = as_i16(load(background, size + place)) - NEUTRAL
    known_red = as_i16(load(background, 2 * size + place)) - NEUTRAL
    up, down = width * (y > 0), width * (y < height - 1)
    (across, along) = _gradient(cells, place, up, down)
    (known_across, known_along) = _gradient(background, place, up, down)
    shared = absolute(across + known_across) - absolute(across - known_across)
    shared += absolute(along + known_along) - absolute(along - known_along)
    is_shadow_deep = ((seen + 1) * STEPS >= (known + 1) * deepest) & (seen < known)
    _put(row, 0, x, (seen + minimum(seen, KNEES[2]) * 2 >> 1) - FULL)
    _put(row, 1, x, _squashed(absolute(blue) + absolute(red)))
    _put(row, 2, x, _squashed(seen - known))
    _put(row, 3, x, _within(as_i16(as_f32((seen - known) * FULL) / as_f32(seen + known + 2 * DARK)), FULL))
    _put(row, 4, x, _squashed(blue - as_i16(light * known_blue) << 1))
    _put(row, 5, x, _squashed(red - as_i16(light * known_red) << 1))
    _put(row, 6, x, _squashed(load(contrast, place) >> 1))
    _put(row, 7, x, _squashed(load(usual, place)))
    _put(row, 8, x, _squashed(colour_gap(luma, cb, cr, frames.ahead, place, size)))
    _put(row, 9, x, _squashed(colour_gap(luma, cb, cr, frames.behind, place, size)))
    _put(row, 10, x, _squashed(_out_of_range(luma, background, y, x)))
    _put(row, 11, x, where(is_shadow_deep, as_i16(FULL // 2), 0))
    _put(row, 12, x, _squashed(absolute(across) + absolute(along)))
    _put(row, 13, x, _squashed(absolute(known_across) + absolute(known_along)))
    _put(row, 14, x, _squashed(shared >> 1))
    _put(
        row,
        15,
        x,
        _squashed(_colour_edges(cells, place, up, down) - _colour_edges(background, place, up, down)),
    )


@kernel
def fill_planes(
    frames: Compared, contrast: Array, usual: Array, deepest: int, blocks: Array, out: Array
) -> None:
    """Fill `out`, int16 (rows, PLANES, columns), at least in the boolean `blocks`. `contrast` and `usual`
    are uint8 for each cell, and `deepest` is `Shadows.deepest`."""
    height, width = usual.shape
    for y in range(height):
        x = 0
        while x < width:
            if blocks[y // BLOCK, x // BLOCK]:
                _fill(frames, contrast, usual, deepest, y, max(min(x, width - LANES), 0), out[y])
                x += LANES
            else:
                x += BLOCK
