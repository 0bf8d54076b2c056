"""SBSDB as published: on-line, off-line and parallel. The equations are in docs/methods.md."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence, Set
from concurrent.futures import Executor
from typing import TypeVar

import numpy as np

from sbsdb_cli.core.bases import first_vector, median_epsilon
from sbsdb_cli.core.compiling import kernel
from sbsdb_cli.core.frames import Array, ClipInfo, Frame, Result
from sbsdb_cli.core.settings import PaperSettings
from sbsdb_cli.core.sliding import SlidingKernel
from sbsdb_cli.core.thresholds import FLOOR
from sbsdb_cli.methods.blocks import Blocks, Region
from sbsdb_cli.methods.difference import full_range_grey
from sbsdb_cli.methods.sampling import describe, whole_clip
from sbsdb_cli.methods.subtraction import Planes, separate, used_white

Outcome = TypeVar("Outcome")

FLAT = 1e-3  # levels; a background with less range than this is flat but for rounding
WORKING_BYTES = 40  # for each pixel: backgrounds, differences and their sums over the blocks


@kernel
def squared_distance(first: Array, second: Array) -> int:
    """Exact, for 8 and 16 bits."""
    total = np.uint64(0)
    for y in range(first.shape[0]):
        a, b = first[y], second[y]
        for x in range(len(a)):
            away = np.uint32(max(a[x], b[x]) - min(a[x], b[x]))
            total += np.uint32(away * away)
    return int(total)


@kernel
def add_weighted(grey: Array, weight: float, total: Array) -> None:
    """Flat arrays."""
    for i in range(len(total)):
        total[i] += weight * np.float32(grey[i])


def _distances(grey: Array, others: Sequence[Array]) -> Array:
    return np.array([0 if other is grey else squared_distance(grey, other) for other in others], np.float64)


class Block:
    """The whole method, on one region of the frame."""

    def __init__(self, region: Region, size: int, settings: PaperSettings) -> None:
        self._region, self._settings = region, settings
        self._kernel = SlidingKernel(size, _distances)
        self._background: Array | None = None

    def push(self, grey: Array) -> None:
        self._kernel.push(np.ascontiguousarray(grey[self._region]))
        self._background = None

    def separate(self, grey: Array, white: int) -> Planes:
        settings = self._settings
        if self._background is None:
            self._background = self._project(white)
        floor = 0 if settings.stretch else FLOOR
        part = np.ascontiguousarray(grey[self._region])
        return separate(part, self._background, settings.polarity, white, settings.mu, floor)

    def _project(self, white: int) -> Array:
        greys = self._kernel.items
        epsilon = self._settings.epsilon or median_epsilon(self._kernel.distances)
        weights = first_vector(self._kernel.degrees(epsilon), self._settings.basis)
        # The stretch magnifies rounding errors, and at 16 bits those of float32 would show.
        background = np.zeros(greys[0].shape, np.float32 if greys[0].itemsize == 1 else np.float64)
        for grey, weight in zip(greys, weights.astype(background.dtype), strict=True):
            add_weighted(grey.ravel(), weight, background.ravel())
        if self._settings.stretch and (span := background.max() - (lowest := background.min())) > FLAT:
            background -= lowest
            background *= white / span
        return background


class PaperMethod:
    def __init__(self, settings: PaperSettings, info: ClipInfo, wanted: Set[str], pool: Executor) -> None:
        self._window, self._wanted, self._pool = settings.window, wanted, pool
        spread = whole_clip(info.first)
        size = settings.window or spread.count
        self.sampling = None if settings.window else spread
        self.notes: list[str] = []
        self._layout = Blocks(info.first.luma.shape, settings.blocks, settings.overlap)
        self._blocks = [Block(region, size, settings) for region in self._layout.regions]
        self._white = used_white(info.first, [info.first.luma])
        held = size * (info.first.luma.nbytes if self.sampling else 3 * info.first.nbytes)
        self.memory_needed = held + WORKING_BYTES * info.first.luma.size + 8 * size * size * len(self._blocks)

    def _in_each_block(self, action: Callable[[Block], Outcome]) -> list[Outcome]:
        return list((self._pool.map if len(self._blocks) > 1 else map)(action, self._blocks))

    def _push(self, frame: Frame) -> Array:
        grey = full_range_grey(frame.picture)
        self._white = max(self._white, used_white(frame.picture, [grey]))
        self._in_each_block(lambda block: block.push(grey))
        return grey

    def prime(self, samples: Iterator[Frame], reference: Iterator[Frame] | None) -> None:
        numbers = []
        for frame in reference or samples:
            self._push(frame)
            numbers.append(frame.number)
        self.notes.append(describe(numbers))

    def process(self, frames: Iterator[Frame]) -> Iterator[Result]:
        waiting: deque[tuple[Frame, Array]] = deque()
        for frame in frames:
            waiting.append((frame, self._push(frame) if self._window else full_range_grey(frame.picture)))
            if len(waiting) == (self._window or 1):
                yield self._result(*waiting.popleft())
        while waiting:  # the last frames keep the last full window's background
            yield self._result(*waiting.popleft())

    def _result(self, frame: Frame, grey: Array) -> Result:
        parts = self._in_each_block(lambda block: block.separate(grey, self._white))
        return self._layout.join(parts, self._wanted).as_result(frame, self._wanted)
