"""The judge's weights, laid out for a grid of one size."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX, kernel
from sbsdb_cli.compiled.lanes import LANES, SUMS, as_u8, load, maximum, minimum, picker, store
from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.judge.convolution import HIGHEST, RELATIONS, TOGETHER, Tables, run_layers
from sbsdb_cli.methods.diffusion.judge.layers import (
    ACTIVATION_BITS,
    BLOCK,
    COARSEST,
    EVEN,
    LAYERS,
    ODDS_BITS,
    PLANES,
    Tap,
    by_layer,
)

WEIGHTS = {name: Path(__file__).with_name(f"{name}.npz") for name in ("fixed", "moving", "swarm")}
PADDING = 4  # pixels round each layer; the widest reach of a tap
SIDE = 4  # cells, of a pixel of the last layer

# From the cells of four such pixels to each of their rows.
row_0, row_1, row_2, row_3 = (
    picker(pixel * SIDE * SIDE + row * SIDE + x for pixel in range(BLOCK // SIDE) for x in range(SIDE))
    for row in range(SIDE)
)


@kernel
def unpack_odds(odds: Array, blocks: Array, verdict: Array) -> None:
    """From the last layer, int16 (rows, columns, 16) with its padding, to uint8 cells; 0 off the blocks."""
    width = verdict.shape[1]
    for i in range(0, verdict.size, LANES):
        store(verdict, i, as_u8(0))
    for y in range(0, len(verdict), SIDE):
        for x in range(0, width, BLOCK):
            if blocks[y // BLOCK, x // BLOCK]:
                pixels = load(odds[PADDING + y // SIDE], (PADDING + x // SIDE) * SIDE * SIDE)
                levels = minimum(maximum((pixels >> ACTIVATION_BITS - ODDS_BITS) + EVEN, 0), U8_MAX)
                for row, cells in enumerate((row_0(levels), row_1(levels), row_2(levels), row_3(levels))):
                    store(verdict, (y + row) * width + x, cells)


@kernel
def judge_blocks(
    tables: Tables, blocks: Array, space: tuple[Array, Array, Array], odds: Array, verdict: Array
) -> None:
    """`run_layers` in this space, which holds the `odds`, and then `unpack_odds`."""
    run_layers(tables, blocks, space[0], space[1], space[2])
    unpack_odds(odds, blocks, verdict)


@cache
def shipped_weights(name: str) -> Array:
    """int32, as `by_layer` reads them."""
    with np.load(WEIGHTS[name]) as file:
        return file["weights"]


class _Workspace(threading.local):
    def __init__(
        self, spans: dict[str, slice], shapes: dict[str, tuple[int, int, int]], most_pixels: int
    ) -> None:
        size = max(span.stop for span in spans.values())
        spare = np.zeros(size + LANES, np.int16)
        self.arena = spare[-spare.ctypes.data % LANES // spare.itemsize :][:size]  # on a cache line
        self.pixels = np.empty((COARSEST + 1, RELATIONS, most_pixels + TOGETHER), np.int32)
        self.counts = np.zeros(COARSEST + 1, np.int64)
        self.planes, self.odds = (
            self.arena[spans[name]].reshape(shapes[name]) for name in ("planes", "odds")
        )


class Judge:
    """Any number of threads may use it at once."""

    def __init__(self, shape: tuple[int, ...], weights: Array, pool: Executor | None = None) -> None:
        """Both sides of the grid are multiples of BLOCK."""
        self.map: Callable[..., Iterator[Any]] = pool.map if pool else map  # for work on many cases
        self.shape, (height, width) = shape, shape
        self._shapes = {
            name: ((height >> level) + 2 * PADDING, (width >> level) + 2 * PADDING, channels)
            for name, (level, channels, _) in LAYERS.items()
        } | {"planes": (height, PLANES, width)}
        ends = np.cumsum([np.prod(one) for one in self._shapes.values()]).tolist()
        self._spans = dict(zip(self._shapes, map(slice, [0, *ends], ends), strict=False))
        self._tables = self._tables_for(weights)
        self._workspace = _Workspace(self._spans, self._shapes, height * width // 4)

    def _inputs(self, tap: Tap) -> Array:
        """Their places in the arena for the pixel of index 0, as (rows, columns, channels)."""
        steps = np.arange(tap.side) * tap.dilation - (tap.side == 3) * tap.dilation
        strides = np.empty(self._shapes[tap.layer], np.uint8).strides
        by_row, by_column, by_channel = (
            (strides[0], strides[2], strides[1]) if tap.layer == "planes" else strides
        )
        rows, columns, channels = np.ix_(steps, steps, np.arange(LAYERS[tap.layer].channels))
        return self._spans[tap.layer].start + rows * by_row + columns * by_column + channels * by_channel

    def _levels(self) -> Array:
        """For each level, the index of its first pixel and the pixels in a row."""
        strides = (self.shape[1] >> np.arange(1, COARSEST + 2)) + 2 * PADDING
        return np.array([(0, PLANES * self.shape[1]), *zip(PADDING * (strides + 1), strides, strict=True)])

    def _tables_for(self, weights: Array) -> Tables:
        layers, reads = list[tuple[int, ...]](), list[tuple[int, ...]]()
        offsets, pairs, biases = list[int](), list[Array](), list[int]()
        read_sideways = {tap.layer for layer in LAYERS.values() for tap in layer.taps if tap.side == 3}
        for name, (matrix, bias) in by_layer(weights).items():
            layer, columns, first_read = LAYERS[name], list[int](), len(reads)
            for tap in layer.taps:
                places, source = self._inputs(tap).ravel(), LAYERS[tap.layer]
                order = places.argsort()  # so that the inputs lie in pairs
                columns += (len(columns) + order).tolist()
                relation, pitch = source.level - layer.level + 1, source.channels if source.level else 1
                reads.append((relation, pitch, len(offsets), len(offsets) + len(order) // 2))
                offsets += places[order[::2]].tolist()
            output = layer.level, self._spans[name].start, layer.channels, -HIGHEST if name == "odds" else 0
            inputs = first_read, len(reads), sum(map(len, pairs)), len(biases)
            layers.append((*output, *inputs, name in read_sideways))
            pairs.append(matrix[:, columns].reshape(-1, SUMS, len(columns) // 2, 2).swapaxes(1, 2).ravel())
            biases += bias.tolist()
        numbers = np.concatenate(pairs).astype(np.int16), np.array(biases, np.int32)
        return Tables(self._levels(), np.array(layers), np.array(reads), np.array(offsets), *numbers)

    @property
    def planes(self) -> Array:
        """int16 (rows, PLANES, columns), this thread's own: fill the blocks to be judged."""
        return self._workspace.planes

    def verdict(self, blocks: Array) -> Array:
        """uint8 for each cell: EVEN for even odds, more for an object, and 0 outside the boolean `blocks`."""
        space, verdict = self._workspace, np.empty(self.shape, np.uint8)
        judge_blocks(self._tables, blocks, (space.pixels, space.counts, space.arena), space.odds, verdict)
        return verdict
