"""SBSDB as published: on-line, off-line and parallel. The equations are in docs/methods.md."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from typing import TypeVar

import numpy as np

from sbsdb_cli.compiled.kernels import i32, kernel
from sbsdb_cli.core.bases import first_vector, median_epsilon
from sbsdb_cli.core.frames import Array, Extent, Frame, Picture
from sbsdb_cli.core.sliding import SlidingKernel
from sbsdb_cli.imaging.grey import full_range_grey
from sbsdb_cli.imaging.levels import Levels
from sbsdb_cli.methods.published.blocks import Blocks, Region
from sbsdb_cli.methods.published.subtraction import Background, Part, Rule, Subtraction, mixtures, used_range
from sbsdb_cli.methods.published.thresholds import FLOOR
from sbsdb_cli.methods.sampling import describe, whole_clip
from sbsdb_cli.settings.options import Settings

Outcome = TypeVar("Outcome")

FLAT = 1e-3  # levels; a background with less range than this is flat but for rounding
WORKING_BYTES = 40  # for each pixel: backgrounds, differences and their sums over the blocks


@kernel
def squared_distance(first: Array, second: Array) -> int:
    """Of two uint8 or uint16 planes, in squared levels. Exact; bytes add up in 32 bits, twice as fast."""
    total = 0
    for y in range(first.shape[0]):
        a, b, narrow = first[y], second[y], i32(0)
        for x in range(len(a)):
            away = i32(i32(a[x]) - i32(b[x]))
            if first.itemsize == 1:
                narrow = i32(narrow + away * away)
            else:
                total += away * away
        total += narrow
    return total


def _distances(grey: Array, others: Sequence[Array]) -> Array:
    return np.array([0 if other is grey else squared_distance(grey, other) for other in others], np.float64)


class Block:
    """The kernel and the background of one region of the frame."""

    def __init__(self, region: Region, size: int, model: Array, extent: Extent, settings: Settings) -> None:
        self.region, self._settings = region, settings
        self.watched = None if extent.watched is None else extent.watched[region]
        self._greys = np.empty((size, *model[region].shape), model.dtype)
        self._kernel = SlidingKernel(size, _distances)
        self._background: Background | None = None

    def push(self, grey: Array) -> None:
        slot = self._greys[self._kernel.next_slot]
        slot[:] = grey[self.region]
        self._kernel.push(slot)
        self._background = None

    def background(self, used: Levels) -> Background:
        if self._background is None:
            self._background = self._project(used)
        return self._background

    def _project(self, used: Levels) -> Background:
        epsilon = self._settings.epsilon or median_epsilon(self._kernel.distances)
        weights = first_vector(self._kernel.degrees(epsilon), self._settings.basis)
        # The stretch magnifies rounding errors, and at 16 bits those of float32 would show.
        dtype = np.float32 if self._greys.itemsize == 1 else np.float64
        (plane,), lowest, highest = mixtures(self._greys, weights[None], dtype)
        if self.watched is not None:
            seen = plane[self.watched]
            lowest, highest = float(seen.min(initial=highest)), float(seen.max(initial=lowest))
        # A hot or a dead pixel counts as white or black, which is all that it could be in 8 bits.
        lowest, highest = max(lowest, used.low), min(highest, used.high)
        if not self._settings.no_stretch and highest - lowest > FLAT:
            scale = used.width / (highest - lowest)
            return Background(plane, lowest - used.low / scale, scale)
        return Background(plane)


class PaperMethod:
    def __init__(self, settings: Settings, first: Picture, extent: Extent, pool: Executor) -> None:
        self._settings, self._pool = settings, pool
        self._rule = Rule(settings.polarity, settings.mu, FLOOR if settings.no_stretch else 0)
        size = settings.window or whole_clip(first).count
        self.notes, self.warnings = list[str](), list[str]()
        self._layout = Blocks(first.luma.shape, extent, settings.blocks, settings.overlap)
        self._blocks = [Block(region, size, first.luma, extent, settings) for region in self._layout.regions]
        self._first, self._watched = full_range_grey(first), extent.watched
        self._used = used_range(first, [self._first], self._watched)
        held = size * (3 * first.nbytes if settings.window else first.luma.nbytes)
        self.memory_needed = held + WORKING_BYTES * first.luma.size + 8 * size * size * len(self._blocks)

    def _in_each_block(self, action: Callable[[Block], Outcome]) -> list[Outcome]:
        return list((self._pool.map if len(self._blocks) > 1 else map)(action, self._blocks))

    def _push(self, frame: Frame) -> Array:
        grey = full_range_grey(frame.picture)
        if grey.itemsize > 1 and not self._used.holds(Levels(int(grey.min()), int(grey.max()))):
            self._used = self._used.joined(used_range(frame.picture, [grey, self._first], self._watched))
        self._in_each_block(lambda block: block.push(grey))
        return grey

    def prime(self, samples: Iterator[Frame], reference: Iterator[Frame] | None) -> None:
        numbers = []
        for frame in reference or samples:
            self._push(frame)
            numbers.append(frame.number)
        self.notes.append(describe(numbers))

    def prepare(self, frame: Frame) -> None:
        pass

    def process(self, frames: Iterator[Frame]) -> Iterator[Subtraction]:
        return (self._subtraction(frame, grey) for frame, grey in self._in_turn(frames))

    def _in_turn(self, frames: Iterator[Frame]) -> Iterator[tuple[Frame, Array]]:
        """Each frame, once the blocks hold its window."""
        window = self._settings.window
        waiting: deque[tuple[Frame, Array]] = deque()
        for frame in frames:
            waiting.append((frame, self._push(frame) if window else full_range_grey(frame.picture)))
            if len(waiting) == (window or 1):
                yield waiting.popleft()
        yield from waiting  # the last frames keep the last full window's background

    def _subtraction(self, frame: Frame, grey: Array) -> Subtraction:
        used = self._used
        backgrounds = self._in_each_block(lambda block: block.background(used))

        def separate_blocks() -> list[Part]:
            return [
                Part(grey[block.region], background, block.watched, used, self._rule)
                for block, background in zip(self._blocks, backgrounds, strict=True)
            ]

        return Subtraction(frame, self._layout, used, separate_blocks)
