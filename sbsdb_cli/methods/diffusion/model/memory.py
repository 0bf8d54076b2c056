"""The memory: what the scene has looked like, as samples weighted by their diffusion kernel."""

from collections.abc import Sequence

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX, helper, kernel
from sbsdb_cli.compiled.lanes import LANES, TILE, Vector, as_f32, load, minimum, store, store_tile
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.sliding import FARTHEST, SlidingKernel
from sbsdb_cli.methods.diffusion.model.samples import distances_among, nth_lowest, put_sample, tiled, untiled
from sbsdb_cli.methods.diffusion.parameters import EPSILON_FACTOR, EPSILON_FLOOR, QUIET_QUANTILE, SHARPNESS
from sbsdb_cli.methods.diffusion.tiles import NEGLIGIBLE, Shading, interpolation, smoothed

SQUARINGS, TERMS = 8, 4  # exp(x) is a short series for x / 256, squared 8 times: good to 0.2% at FARTHEST
AROUND = 3  # tiles a side, whose weights reach the cells of the middle one
_MIDDLE = interpolation(AROUND)[TILE : 2 * TILE].T
INTERPOLATION = np.einsum("ry,cx->rcyx", _MIDDLE, _MIDDLE, order="C")


@helper
def _affinity(distance: Vector) -> Vector:
    """exp(-distance), as `sliding.affinities`."""
    small, power = minimum(distance, FARTHEST) / (1 << SQUARINGS), as_f32(1)
    for term in range(TERMS, 0, -1):
        power = 1 - small * (1 / term) * power
    for _ in range(SQUARINGS):
        power *= power
    return power


@kernel
def add_degrees(distances: Array, epsilon: Array, degrees: Array) -> None:
    """Add up each sample's affinities with the others, for each tile. All float32: `distances` is (n, n,
    *tiles) and `epsilon` (*tiles), in squared levels; `degrees` is (n, *tiles)."""
    for i in range(0, epsilon.size, LANES):
        scale = 1 / load(epsilon, i)
        for one in range(len(distances)):
            for other in range(one):
                affinity = _affinity(load(distances[one, other], i) * scale)
                store(degrees[one], i, load(degrees[one], i) + affinity)
                store(degrees[other], i, load(degrees[other], i) + affinity)


@kernel
def blend_samples(samples: Array, weights: Array, shares: Array, out: Array) -> None:
    """The tiled samples' mean, into uint8 (3, rows, columns). `weights` is float32 (n, *tiles), padded by
    one tile, and reaches the cells by `shares`, which is INTERPOLATION."""
    rows, columns, count = samples.shape[:3]
    for row in range(rows):
        for column in range(columns):
            y = cb = cr = as_f32(0.5)
            for sample in range(count):
                weight, known = as_f32(0), samples[row, column, sample]
                for near in range(AROUND * AROUND):
                    weight += weights[sample, row + near // AROUND, column + near % AROUND] * load(
                        shares, near * LANES
                    )
                y = y + weight * load(known, 0)
                cb = cb + weight * load(known, LANES)
                cr = cr + weight * load(known, 2 * LANES)
            corner = (row * out.shape[2] + column) * TILE
            store_tile(out[0], corner, y)
            store_tile(out[1], corner, cb)
            store_tile(out[2], corner, cr)


class Memory:
    background: Array  # the projection of the samples: uint8 (3, rows, columns)
    shading: Shading  # of the background
    epsilon: Array  # for each tile

    def __init__(self, samples: Sequence[Array]) -> None:
        """From uint8 cells."""
        self.tiled = tiled(samples)
        self._kernel: SlidingKernel[int] = SlidingKernel(len(samples), self._distances_from)
        for slot in range(len(samples)):
            self._kernel.push(slot)
        self._project()

    @property
    def samples(self) -> Array:
        """A copy, as (samples, 3, rows, columns)."""
        return untiled(self.tiled)

    def _distances_from(self, slot: int, slots: Sequence[int]) -> Array:
        return smoothed(distances_among(self.tiled, slot, len(slots)))

    def add(self, cells: Array, hidden: Array) -> None:
        """Replace the oldest sample, except where objects hide the scene."""
        self.tiled = self.tiled.copy()  # snapshots keep the old samples
        put_sample(cells, hidden, self._kernel.next_slot, self.tiled)
        self._kernel.push(self._kernel.next_slot)
        self._project()

    def move_to(self, background: Array) -> None:
        """Make this the background. All samples move by one amount, so their kernel stays as it is."""
        change = tiled([background]).astype(np.int16) - tiled([self.background])
        self.tiled = (self.tiled + change).clip(0, U8_MAX).astype(np.uint8)
        self._set_background(background)

    def _set_background(self, background: Array) -> None:
        self.background, self.shading = background, Shading.of(background)

    def _project(self) -> None:
        self.epsilon = EPSILON_FACTOR * self._usual_distance() + EPSILON_FLOOR
        self._set_background(self._weighted_mean())

    def _weighted_mean(self) -> Array:
        distances = self._kernel.distances
        degrees = np.full(distances.shape[1:], len(distances) == 1, np.float32)
        add_degrees(distances, self.epsilon, degrees)
        weights = np.maximum(degrees / degrees.max(axis=0), NEGLIGIBLE) ** SHARPNESS
        weights /= weights.sum(axis=0)
        background = np.empty((3, *(TILE * side for side in self.epsilon.shape)), np.uint8)
        blend_samples(
            self.tiled, np.pad(weights, ((0, 0), (1, 1), (1, 1)), "edge"), INTERPOLATION, background
        )
        return background

    def _usual_distance(self) -> Array:
        """For each tile, a low quantile of the samples' distances to their second nearest."""
        distances = self._kernel.distances
        if len(distances) <= 2:
            return np.zeros_like(distances[0, 0])
        second = nth_lowest(distances, 2)  # each sample is its own nearest
        return nth_lowest(second, int(QUIET_QUANTILE * len(second)))
