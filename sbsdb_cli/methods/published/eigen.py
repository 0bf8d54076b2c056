"""Eigen-background: each frame's projection on the clip's strongest modes. See docs/methods.md."""

from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import chain, islice, takewhile

import numpy as np

from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.compiled.lanes import LANES, as_f32, load, store
from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.core.frames import Array, Extent, Frame, Picture
from sbsdb_cli.imaging.grey import full_range_grey
from sbsdb_cli.imaging.levels import Levels
from sbsdb_cli.methods.published.blocks import Blocks
from sbsdb_cli.methods.published.subtraction import (
    CACHED_PIXELS,
    Background,
    Part,
    Rule,
    Subtraction,
    mixtures,
    used_range,
)
from sbsdb_cli.methods.published.thresholds import FLOOR
from sbsdb_cli.methods.sampling import describe, whole_clip
from sbsdb_cli.runtime.threads import mapped
from sbsdb_cli.settings.options import Settings

PLATEAU_MODES = 4  # the spectrum has flattened where so many eigenvalues in a row
PLATEAU_RATIO = 1.5  # differ by less than this factor
MOST_AUTO_RANK = 16
SLOW = 0.5  # the correlation of a mode's weights in neighbouring frames
REGIONS = 2  # across and down
ONE_SIDED = 0.75  # the share of a mode's energy that does not cancel within a region
NULL = 1e-12  # of the largest eigenvalue; less is rounding
STRIP = 8192  # pixels of every frame that are held as float64 at a time
BATCH_PIXELS = 8_300_000  # frames are projected several at a time, to read the modes less often
MOST_BATCH = 8


@kernel
def project(greys: Array, images: Array, sums: Array) -> None:
    """Add to `sums`, float64 (frames, images, LANES), the products of each frame less the first image with
    each other image. `greys` is (frames, pixels) of integers, and `images` float32 (images, pixels)."""
    for start in range(0, images[0].size, CACHED_PIXELS):
        for frame in range(len(greys)):
            grey, mean = greys[frame], images[0]
            for mode in range(1, len(images)):
                products, image = as_f32(0), images[mode]
                for i in range(start, min(start + CACHED_PIXELS, mean.size), LANES):
                    products += (load(grey, i) - load(mean, i)) * load(image, i)
                store(sums[frame, mode], 0, load(sums[frame, mode], 0) + products)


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


def is_motion(mode: Array, course: Array) -> bool:
    """Whether a mode, with this weight in each frame, is made by things that move slowly.

    Such a mode changes little from frame to frame, and what brightens one place darkens the next. Light
    flickers or, if it drifts, changes a whole neighbourhood in one direction.
    """
    rows, columns = (
        np.linspace(0, side, min(REGIONS, side), endpoint=False).astype(int) for side in mode.shape
    )
    signed = np.add.reduceat(np.add.reduceat(mode * np.abs(mode), rows), columns, axis=1)
    one_sidedness, steadiness = np.abs(signed).sum(), course[1:] @ course[:-1]  # both vectors have length 1
    return bool(steadiness > SLOW and one_sidedness < ONE_SIDED)


class EigenMethod:
    _images: Array  # (1 + rank, pixels): the mean, then the orthonormal modes
    _used: Levels

    def __init__(self, settings: Settings, first: Picture, extent: Extent, pool: Executor) -> None:
        self._settings, self._watched, self._pool = settings, extent.watched, pool
        self._layout = Blocks(first.luma.shape, extent)
        self._rule = Rule(settings.polarity, settings.mu, FLOOR)
        self._model = first
        spread = whole_clip(first)
        self.notes, self.warnings = list[str](), list[str]()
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
        shape = self._model.luma.shape
        self._used = used_range(self._model, [grey.reshape(shape) for grey in greys], self._watched)
        strips = [slice(start, start + STRIP) for start in range(0, len(greys[0]), STRIP)]

        def centred(strip: slice) -> tuple[Array, Array]:
            pixels = np.array([grey[strip] for grey in greys], np.float64)
            mean = pixels.mean(axis=0)
            pixels -= mean
            return pixels, mean

        def products(strip: slice) -> Array:
            pixels, _ = centred(strip)
            return pixels @ pixels.T

        def fill_modes(strip: slice) -> None:
            pixels, self._images[0, strip] = centred(strip)
            self._images[1:, strip] = shares @ pixels

        eigenvalues, vectors = np.linalg.eigh(sum(self._pool.map(products, strips)))
        eigenvalues, vectors = eigenvalues[::-1], vectors[:, ::-1]
        rank = self._rank(eigenvalues)
        shares = (vectors[:, :rank] / np.sqrt(eigenvalues[:rank])).T
        self._images = np.empty((1 + rank, len(greys[0])), np.float32)
        list(self._pool.map(fill_modes, strips))
        if self._settings.rank is None:
            modes = zip(self._images[1:], vectors.T, strict=False)
            rank = len(list(takewhile(lambda mode: not is_motion(mode[0].reshape(shape), mode[1]), modes)))
            self._images = self._images[: 1 + rank]
        self.notes.append(f"rank {rank}, {describe(numbers)}")

    def _rank(self, eigenvalues: Array) -> int:
        rank = rank_at_plateau(eigenvalues) if self._settings.rank is None else self._settings.rank
        if rank >= len(eigenvalues):
            raise SettingsError(
                f"--rank must be below {len(eigenvalues)}, the number of frames that it learns from"
            )
        return min(rank, int(np.count_nonzero(eigenvalues > NULL * max(eigenvalues[0], 1))))

    def prepare(self, frame: Frame) -> None:
        pass

    def process(self, frames: Iterator[Frame]) -> Iterator[Subtraction]:
        batches = iter(lambda: list(islice(frames, self._batch)), [])
        return chain.from_iterable(mapped(self._pool, self._results, batches, 1))

    def _results(self, batch: list[Frame]) -> list[Subtraction]:
        greys = np.stack([full_range_grey(frame.picture) for frame in batch])
        sums = np.zeros((len(batch), len(self._images), LANES))
        project(greys, self._images, sums)
        weights = sums.sum(axis=2)
        weights[:, 0] = 1
        backgrounds, _, _ = mixtures(self._images, weights, np.float32)
        return [
            self._subtraction(frame, grey, background.reshape(grey.shape))
            for frame, grey, background in zip(batch, greys, backgrounds, strict=True)
        ]

    def _subtraction(self, frame: Frame, grey: Array, background: Array) -> Subtraction:
        return Subtraction(
            frame,
            self._layout,
            self._used,
            lambda: [Part(grey, Background(background), self._watched, self._used, self._rule)],
        )
