"""The memory: what the scene has looked like, as samples weighted by their diffusion kernel."""

from collections.abc import Sequence

import numpy as np

from sbsdb_cli.core.compiling import f32, kernel, u8
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.sliding import SlidingKernel
from sbsdb_cli.methods.diffusion.grid import TILE
from sbsdb_cli.methods.diffusion.tiles import NEGLIGIBLE, Shading, interpolation, smoothed, tile_distances

SAMPLES = 20
EPSILON_FACTOR = 0.5  # of a tile's usual distance between near samples
EPSILON_QUANTILE = 0.2  # low, so that objects in most samples do not set the scale
EPSILON_FLOOR = 4.0  # squared levels; compressed stills differ by exactly 0 until a keyframe
SHARPNESS = 4  # power of the degree; it lets the largest cluster of samples outvote the rest


@kernel
def blend_samples(samples: Array, weights: Array, sums: Array, out: Array) -> None:
    """The samples' weighted mean. Weights are (samples, tile rows, columns), interpolated between rows."""
    count, planes, height, width = samples.shape
    last = weights.shape[1] - 1
    for y in range(height):
        place = min(max((y + 0.5) / TILE - 0.5, 0.0), last)
        upper, share = int(place), f32(place - int(place))
        for plane in range(planes):
            for x in range(width):
                sums[x] = 0.5
            for sample in range(count):
                above, below = weights[sample, upper], weights[sample, min(upper + 1, last)]
                row = samples[sample, plane, y]
                for x in range(width):
                    sums[x] += (above[x] + share * (below[x] - above[x])) * f32(row[x])
            target = out[plane, y]
            for x in range(width):
                target[x] = u8(np.int32(sums[x]))


def _smoothed_distances(cells: Array, others: Sequence[Array]) -> Array:
    return smoothed(tile_distances(cells, others))


class Memory:
    background: Array  # the projection of the samples: uint8 (3, rows, columns)
    shading: Shading  # of the background
    epsilon: Array  # for each tile

    def __init__(self, samples: Array) -> None:
        """From uint8 (samples, 3, rows, columns), which it keeps and changes."""
        self.samples = samples
        self._kernel = SlidingKernel(len(samples), _smoothed_distances)
        for sample in samples:
            self._kernel.push(sample)
        self._project()

    def add(self, cells: Array, hidden: Array) -> None:
        """Replace the oldest sample, except where objects hide the scene."""
        oldest = self.samples[self._kernel.next_slot]
        np.copyto(oldest, cells, where=~hidden)
        self._kernel.push(oldest)
        self._project()

    def move_to(self, background: Array) -> None:
        """Make this the background. All samples move by one amount, so their kernel stays as it is."""
        raised = np.maximum(background, self.background) - self.background
        lowered = self.background - np.minimum(background, self.background)
        for sample in self.samples:
            sample += np.minimum(raised, ~sample)
            sample -= np.minimum(lowered, sample)
        self._set_background(background)

    def _set_background(self, background: Array) -> None:
        self.background = background
        self.shading = Shading.of(background)

    def _project(self) -> None:
        self.epsilon = EPSILON_FACTOR * self._usual_distance() + EPSILON_FLOOR
        self._set_background(self._weighted_mean())

    def _weighted_mean(self) -> Array:
        degrees = self._kernel.degrees(self.epsilon, count_self=False)
        typicality = degrees / degrees.max(axis=0)
        weights = np.maximum(typicality, NEGLIGIBLE) ** SHARPNESS
        weights /= weights.sum(axis=0)
        background = np.empty_like(self.samples[0])
        along_rows = weights @ interpolation(weights.shape[2]).T
        blend_samples(self.samples, along_rows, np.empty(background.shape[2], np.float32), background)
        return background

    def _usual_distance(self) -> Array:
        """For each tile, a low quantile of the samples' distances to their second nearest."""
        distances = self._kernel.distances
        nearest = np.full_like(distances[0], np.inf)
        second = nearest.copy()
        for slot, row in enumerate(distances):
            others = row.copy()
            others[slot] = np.inf
            np.minimum(second, np.maximum(nearest, others), out=second)
            np.minimum(nearest, others, out=nearest)
        return np.nan_to_num(np.sort(second, axis=0)[int(EPSILON_QUANTILE * len(second))], posinf=0)
