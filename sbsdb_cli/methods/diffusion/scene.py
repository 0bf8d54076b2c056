"""Everything that is known of the scene, and how a frame is measured against it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.compiling import U8_MAX
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.methods.diffusion.evidence import (
    COLOUR_MARGIN,
    TEXTURE_MARGIN,
    Evidence,
    Tolerance,
    colour_distances,
    measure,
)
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.memory import Memory
from sbsdb_cli.methods.diffusion.plate import WHOLE, Plate
from sbsdb_cli.methods.diffusion.priming import EmptyScene
from sbsdb_cli.methods.diffusion.segmentation import Objects, Ratios, Segmenter
from sbsdb_cli.methods.diffusion.shadows import Shadows
from sbsdb_cli.methods.diffusion.shake import Shift, unshifted, unshifted_picture
from sbsdb_cli.methods.sampling import SAMPLES

NOISE_SECONDS = 2.0  # the time over which a cell's usual distance is averaged
FASTEST_NOISE_RATE = 0.2  # so that at low frame rates it is still a mean of several frames
SHADOW_SECONDS = 60.0  # the time over which evidence of shadows is kept
POOLED_POWER = 0.5  # bodies are nearer the noise, so they get less of a raised sensitivity
PLATE_SHARE = 0.25  # of each new sample in the plate


def _scaled(ratios: Array, factor: float) -> Array:
    return np.minimum(ratios * np.float32(factor), U8_MAX).astype(np.uint8)


class Snapshot(NamedTuple):
    """What a result is drawn from."""

    plate: Plate
    background: Array
    limit: Array


class Scene:
    def __init__(self, grid: Grid, pictures: Sequence[Picture], reference: Sequence[Picture]) -> None:
        self._grid = grid
        empty = EmptyScene(grid, pictures)
        # The noise and the shadows are the input's own even so: a single picture has neither.
        known = EmptyScene(grid, reference, like_first=False) if reference else empty
        self.memory = Memory(known.samples(SAMPLES))
        self.plate = known.plate()
        self._colour = Tolerance(empty.colour_noise(), COLOUR_MARGIN, self.background[0])
        self._texture = Tolerance(empty.texture_noise(), TEXTURE_MARGIN, self.background[0])
        self._shadows = Shadows(grid.shape)
        self._planes = tuple(np.empty((len(Evidence._fields) - 1, *grid.shape), np.uint8))
        self._segmenter = Segmenter(grid)
        for view in empty.views:
            self._shadows.learn(view.cells, self.background, self.measure(view.cells), 0)

    @property
    def background(self) -> Array:
        return self.memory.background

    def snapshot(self) -> Snapshot:
        return Snapshot(self.plate, self.background, self._colour.limit)

    def measure(self, cells: Array) -> Evidence:
        """Only its distance outlasts the next call. The other planes are used again, so they stay cached."""
        evidence = Evidence(np.empty(self._grid.shape, np.uint8), *self._planes)
        measure(
            cells, self.background, self.memory.tiled, self._colour.limits, self._texture.limits, evidence
        )
        return evidence

    def objects_in(self, cells: Array, evidence: Evidence) -> Objects:
        unshaded = self._shadows.unshaded(cells, self.background, evidence)
        return self._segmenter.objects(Ratios(evidence.contrast, unshaded, unshaded, evidence.texture))

    def objects_at(self, sensitivity: float, cells: Array, evidence: Evidence) -> Objects:
        """For reporting only: the model learns the same at any sensitivity, so it cannot feed back."""
        unshaded = self._shadows.unshaded(cells, self.background, evidence)
        # Faint things get into the samples, and pass as shadows. Against the background alone they show.
        plain = self._colour.ratio(colour_distances(cells, self.background))
        faint = np.maximum(_scaled(unshaded, sensitivity), _scaled(plain, max(sensitivity - 1, 0)))
        pooled = min(sensitivity, sensitivity**POOLED_POWER)
        changed = np.maximum(faint, _scaled(evidence.contrast, sensitivity))
        ratios = Ratios(changed, _scaled(unshaded, pooled), faint, _scaled(evidence.texture, pooled))
        return self._segmenter.objects(ratios)

    def learn_variation(self, cells: Array, evidence: Evidence, hidden: Array, seconds: float) -> None:
        """Follow the noise and the shadows. `seconds` have passed since the last call."""
        rate = min(seconds / NOISE_SECONDS, FASTEST_NOISE_RATE)
        self._colour.learn(evidence.distance, hidden, rate, self.background[0])
        self._texture.learn(evidence.gradient, hidden, rate, self.background[0])
        self._shadows.learn(cells, self.background, evidence, min(seconds / SHADOW_SECONDS, rate))

    def remember(self, picture: Picture, cells: Array, evidence: Evidence, hidden: Array) -> None:
        self.memory.add(cells, hidden)
        is_clear = ~hidden & (evidence.distance <= self._colour.limit)
        self.plate = self.plate.blended(picture, is_clear * np.uint8(PLATE_SHARE * WHOLE))

    def adopt(self, picture: Picture, background: Array, shown: Array) -> None:
        """Take a new background at once, and its detail from the cells where `picture` shows it."""
        self.memory.move_to(background)
        self.plate = self.plate.blended(picture, shown * np.uint8(WHOLE))

    def move(self, shift: Shift, picture: Picture, cells: Array) -> None:
        """Follow a camera that has come to rest elsewhere. The new margin is taken from this frame."""
        back = shift.times(-1)
        self.memory = Memory(list(unshifted(self.memory.samples, back, cells)))
        self.plate = self.plate.blended(
            unshifted_picture(self.plate.picture, back.times(self._grid.cell), picture),
            np.full(self._grid.shape, WHOLE, np.uint8),
        )
        for tolerance in (self._colour, self._texture):
            tolerance.usual = unshifted(tolerance.usual, back)
            tolerance.refresh(self.background[0])

    def rescale(self, grid: Grid) -> None:
        """Go on with a grid for other levels. The plate has what the old one was too coarse for."""
        factor = np.float32(self._grid.unit / grid.unit)
        self._grid, self.plate = grid, Plate(grid, self.plate.render(self.background, 1.0))
        deviations = (self.memory.samples.astype(np.float32) - self.background) * factor
        self.memory = Memory(list(np.rint(self.plate.cells + deviations).clip(0, U8_MAX).astype(np.uint8)))
        for tolerance in (self._colour, self._texture):
            tolerance.usual *= factor
            tolerance.refresh(self.background[0])
