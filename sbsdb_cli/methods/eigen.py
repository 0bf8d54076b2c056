"""Eigen-background: each frame's projection on the clip's strongest modes. See docs/methods.md."""

from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import chain, islice

import numpy as np

from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.core.frames import Array, Extent, Frame, Picture, Sampling
from sbsdb_cli.core.settings import EigenSettings
from sbsdb_cli.core.threads import mapped
from sbsdb_cli.core.thresholds import FLOOR
from sbsdb_cli.methods.blocks import Blocks
from sbsdb_cli.methods.difference import full_range_grey
from sbsdb_cli.methods.sampling import describe, whole_clip
from sbsdb_cli.methods.subtraction import Rule, Subtraction, separate, used_white

PLATEAU_MODES = 4  # the spectrum has flattened where so many eigenvalues in a row
PLATEAU_RATIO = 1.5  # differ by less than this factor
MOST_AUTO_RANK = 16
NULL = 1e-12  # of the largest eigenvalue; less is rounding
STRIP = 8192  # pixels of every frame that are held as float64 at a time
BATCH_PIXELS = 4_000_000  # frames are projected several at a time, to read the modes less often
MOST_BATCH = 8


def rank_at_plateau(eigenvalues: Array) -> int:
    """How many of the descending eigenvalues stand above the plateau that moving things make.

    If there is no plateau, as in a very short clip, the widest gap decides.
    """
    spectrum = np.maximum(eigenvalues[:-1], NULL * eigenvalues[0])  # the mean took one dimension
    most = min(MOST_AUTO_RANK, len(spectrum) // 2)
    if not most or spectrum[0] <= 0:
        return 0
    for rank in range(most + 1):
        following = spectrum[rank : rank + PLATEAU_MODES]
        if len(following) > 1 and following[0] < PLATEAU_RATIO * following[-1]:
            return rank
    return int((spectrum[:most] / spectrum[1 : most + 1]).argmax()) + 1


class EigenMethod:
    _mean: Array  # (pixels,)
    _modes: Array  # (rank, pixels), orthonormal
    _white: int

    def __init__(self, settings: EigenSettings, first: Picture, extent: Extent, pool: Executor) -> None:
        self._settings, self._watched, self._pool = settings, extent.watched, pool
        self._layout, self._rule = (
            Blocks(first.luma.shape, extent),
            Rule(settings.polarity, settings.mu, FLOOR),
        )
        self._model = first
        spread = whole_clip(first)
        self.sampling: Sampling | None = spread
        self.notes: list[str] = []
        self._batch = min(max(BATCH_PIXELS // first.luma.size, 1), MOST_BATCH)
        floats = (
            min(MOST_AUTO_RANK if settings.rank is None else settings.rank, spread.count) + 4 * self._batch
        )
        self.memory_needed = spread.count * first.luma.nbytes + 4 * floats * first.luma.size

    def prime(self, samples: Iterator[Frame], reference: Iterator[Frame] | None) -> None:
        numbers, greys = [], []
        for frame in reference or samples:
            numbers.append(frame.number)
            greys.append(full_range_grey(frame.picture).flatten())  # a copy, to let the chroma go
        self._white = used_white(self._model, greys)
        self._mean = np.empty(len(greys[0]), np.float32)
        strips = [slice(start, start + STRIP) for start in range(0, len(self._mean), STRIP)]

        def centred(strip: slice) -> Array:
            pixels = np.array([grey[strip] for grey in greys], np.float64)
            self._mean[strip] = mean = pixels.mean(axis=0)
            pixels -= mean
            return pixels

        def products(strip: slice) -> Array:
            pixels = centred(strip)
            return pixels @ pixels.T

        def fill_modes(strip: slice) -> None:
            self._modes[:, strip] = mixtures @ centred(strip)

        eigenvalues, vectors = np.linalg.eigh(sum(self._pool.map(products, strips)))
        eigenvalues, vectors = eigenvalues[::-1], vectors[:, ::-1]
        rank = self._rank(eigenvalues)
        mixtures = (vectors[:, :rank] / np.sqrt(eigenvalues[:rank])).T
        self._modes = np.empty((rank, len(self._mean)), np.float32)
        list(self._pool.map(fill_modes, strips))
        self.notes.append(f"rank {rank}, {describe(numbers)}")

    def _rank(self, eigenvalues: Array) -> int:
        rank = rank_at_plateau(eigenvalues) if self._settings.rank is None else self._settings.rank
        if rank >= len(eigenvalues):
            raise SettingsError(
                f"--rank must be below {len(eigenvalues)}, the number of frames that it learns from"
            )
        return min(rank, int(np.count_nonzero(eigenvalues > NULL * max(eigenvalues[0], 1))))

    def process(self, frames: Iterator[Frame]) -> Iterator[Subtraction]:
        batches = iter(lambda: list(islice(frames, self._batch)), [])
        return chain.from_iterable(mapped(self._pool, self._results, batches, 1))

    def _results(self, batch: list[Frame]) -> list[Subtraction]:
        greys = [full_range_grey(frame.picture) for frame in batch]
        pixels = np.empty((len(batch), len(self._mean)), np.float32)
        for row, grey in zip(pixels, greys, strict=True):
            np.subtract(grey.ravel(), self._mean, out=row)
        backgrounds = np.matmul(pixels @ self._modes.T, self._modes, out=pixels)
        backgrounds += self._mean
        return [
            self._subtraction(frame, grey, background.reshape(grey.shape))
            for frame, grey, background in zip(batch, greys, backgrounds, strict=True)
        ]

    def _subtraction(self, frame: Frame, grey: Array, background: Array) -> Subtraction:
        return Subtraction(
            frame,
            self._layout,
            self._white,
            lambda: [separate(grey, background, self._watched, self._white, self._rule)],
        )
