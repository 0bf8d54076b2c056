"""Convolutions in 16-bit integers on chosen blocks. Every processor gives the same numbers.

All layers lie in one flat int16 array, the arena, each as (rows, columns, channels) padded with zeros.
"""

from typing import NamedTuple

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.compiled.lanes import (
    SUMS,
    Vector,
    load_pairs,
    load_sums,
    maximum,
    minimum,
    store_sums,
    times_pair,
)
from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.judge.layers import COARSEST, WEIGHT_BITS

TOGETHER = 8  # pixels whose sums stay in registers
HIGHEST = 2**15 - 1
FINER, SAME, COARSER, RELATIONS = range(4)  # the level that a layer reads, against its own
# The columns of the tables of layers, of what they read, and of levels.
LEVEL, START, CHANNELS, LOWEST, FIRST_READ, STOP_READ, FIRST_WEIGHT, FIRST_BIAS, IS_READ_SIDEWAYS = range(9)
RELATION, PITCH, FIRST_OFFSET, STOP_OFFSET = range(4)
ORIGIN, STRIDE = range(2)


class Tables(NamedTuple):
    """A network, laid out for one arena."""

    levels: Array
    layers: Array
    reads: Array
    offsets: Array  # the place of each pair of inputs, for the pixel of index 0
    weights: Array  # int16, in the order in which they are used
    biases: Array


@helper
def _list_block(level: Array, relation: int, top: int, left: int, side: int, out: Array) -> None:
    for y in range(side):
        start = level[ORIGIN] + (2 * (top + y) >> relation) * level[STRIDE]
        for x in range(side):
            out[y * side + x] = start + (2 * (left + x) >> relation)


@helper
def _list_pixels(blocks: Array, levels: Array, pixels: Array, counts: Array) -> None:
    """For each level, list the pixels of the chosen blocks, by their index in it and in the levels beside it.

    `pixels` is (levels, RELATIONS, most), and each list is filled up to a multiple of TOGETHER.
    """
    for level in range(1, COARSEST + 1):
        side, count, listed = 1 << COARSEST - level, 0, pixels[level]
        for row in range(blocks.shape[0]):
            for column in range(blocks.shape[1]):
                if blocks[row, column]:
                    for relation in range(RELATIONS):
                        _list_block(
                            levels[level + relation - 1],
                            relation,
                            row * side,
                            column * side,
                            side,
                            listed[relation, count:],
                        )
                    count += side * side
        while count % TOGETHER:
            for relation in range(RELATIONS):
                listed[relation, count] = listed[relation, 0]
            count += 1
        counts[level] = count


@helper
def _finish(sums: Vector, lowest: int, place: int, arena: Array) -> None:
    store_sums(arena, place, minimum(maximum(sums >> WEIGHT_BITS, lowest), HIGHEST))


@helper
def _convolve(layer: Array, tables: Tables, pixels: Array, first: int, arena: Array) -> None:
    """One layer, for TOGETHER pixels."""
    weight, (_, _, reads, offsets, weights, biases) = layer[FIRST_WEIGHT], tables
    for channel in range(0, layer[CHANNELS], SUMS):
        a = b = c = d = e = f = g = h = load_sums(biases, layer[FIRST_BIAS] + channel)
        for index in range(layer[FIRST_READ], layer[STOP_READ]):
            at, pitch = pixels[reads[index, RELATION], first:], reads[index, PITCH]
            pa, pb, pc, pd = at[0] * pitch, at[1] * pitch, at[2] * pitch, at[3] * pitch
            pe, pf, pg, ph = at[4] * pitch, at[5] * pitch, at[6] * pitch, at[7] * pitch
            for offset in offsets[reads[index, FIRST_OFFSET] : reads[index, STOP_OFFSET]]:
                pairs = load_pairs(weights, weight)
                weight += 2 * SUMS
                a, b = a + times_pair(arena, pa + offset, pairs), b + times_pair(arena, pb + offset, pairs)
                c, d = c + times_pair(arena, pc + offset, pairs), d + times_pair(arena, pd + offset, pairs)
                e, f = e + times_pair(arena, pe + offset, pairs), f + times_pair(arena, pf + offset, pairs)
                g, h = g + times_pair(arena, pg + offset, pairs), h + times_pair(arena, ph + offset, pairs)
        at = pixels[SAME, first:]
        start = layer[START] + channel
        pitch = layer[CHANNELS]
        lowest = layer[LOWEST]
        _finish(a, lowest, start + at[0] * pitch, arena)
        _finish(b, lowest, start + at[1] * pitch, arena)
        _finish(c, lowest, start + at[2] * pitch, arena)
        _finish(d, lowest, start + at[3] * pitch, arena)
        _finish(e, lowest, start + at[4] * pitch, arena)
        _finish(f, lowest, start + at[5] * pitch, arena)
        _finish(g, lowest, start + at[6] * pitch, arena)
        _finish(h, lowest, start + at[7] * pitch, arena)


@kernel
def run_layers(tables: Tables, blocks: Array, pixels: Array, counts: Array, arena: Array) -> None:
    """Compute each layer in the boolean `blocks`, within the int16 `arena`. What other blocks could read is
    then set to 0 again. `pixels` and `counts` are scratch for `_list_pixels`."""
    _list_pixels(blocks, tables.levels, pixels, counts)
    for layer in tables.layers:
        for first in range(0, counts[layer[LEVEL]], TOGETHER):
            _convolve(layer, tables, pixels[layer[LEVEL]], first, arena)
    zeros = load_sums(tables.biases, 0) * 0
    for layer in tables.layers:
        for pixel in pixels[layer[LEVEL], SAME, : counts[layer[LEVEL]] * layer[IS_READ_SIDEWAYS]]:
            for channel in range(0, layer[CHANNELS], SUMS):
                store_sums(arena, layer[START] + pixel * layer[CHANNELS] + channel, zeros)
