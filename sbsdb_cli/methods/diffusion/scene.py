"""Everything that is known of the scene, and how a frame is measured against it."""

from collections.abc import Sequence

import numpy as np

from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.methods.diffusion.evidence import Evidence, Tolerance, gradient_distances, nearest_distances
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.memory import SAMPLES, Memory
from sbsdb_cli.methods.diffusion.priming import EmptyScene
from sbsdb_cli.methods.diffusion.segmentation import Objects, find_objects
from sbsdb_cli.methods.diffusion.shadows import Shadows
from sbsdb_cli.methods.diffusion.shake import Shift, unshifted, unshifted_picture

NOISE_SECONDS = 2.0  # the time over which a cell's usual distance is averaged
FASTEST_NOISE_RATE = 0.2  # so that at low frame rates it is still a mean of several frames
SHADOW_SECONDS = 60.0  # the time over which evidence of shadows is kept
PLATE_SHARE = 0.25  # of each new sample in the plate


class Scene:
    def __init__(
        self, grid: Grid, pictures: Sequence[Picture], reference: Sequence[Picture], sensitivity: float
    ) -> None:
        self._grid = grid
        empty = EmptyScene(grid, pictures, sensitivity)
        # The noise and the shadows are the input's own even so: a single picture has neither.
        known = EmptyScene(grid, reference, sensitivity, like_first=False) if reference else empty
        self.memory = Memory(known.samples(SAMPLES))
        self.plate = known.plate()
        self.colour = Tolerance.of_colour(empty.colour_noise(), self.background[0], sensitivity)
        self._texture = Tolerance.of_texture(empty.texture_noise(), self.background[0], sensitivity)
        self._shadows = Shadows()
        for view in empty.views:
            self._shadows.learn(view.cells, self.background, self.measure(view.cells), 0)

    @property
    def background(self) -> Array:
        return self.memory.background

    def measure(self, cells: Array) -> Evidence:
        distance, stretches = nearest_distances(
            cells, self.background, self.memory.samples, self.colour.limit
        )
        gradient = gradient_distances(cells, self.background)
        return Evidence(
            distance, gradient, stretches, self.colour.ratio(distance), self._texture.ratio(gradient)
        )

    def objects_in(self, cells: Array, evidence: Evidence) -> Objects:
        return find_objects(evidence, self._shadows.shaded(cells, self.background, evidence), self._grid.cell)

    def learn_variation(self, cells: Array, evidence: Evidence, hidden: Array, seconds: float) -> None:
        """Follow the noise and the shadows. `seconds` have passed since the last call."""
        rate = min(seconds / NOISE_SECONDS, FASTEST_NOISE_RATE)
        self.colour.learn(evidence.distance, hidden, rate, self.background[0])
        self._texture.learn(evidence.gradient, hidden, rate, self.background[0])
        self._shadows.learn(cells, self.background, evidence, min(seconds / SHADOW_SECONDS, rate))

    def remember(self, picture: Picture, cells: Array, evidence: Evidence, hidden: Array) -> None:
        self.memory.add(cells, hidden)
        self.plate.learn(
            picture, (~hidden & (evidence.distance <= self.colour.limit)) * np.float32(PLATE_SHARE)
        )

    def adopt(self, picture: Picture, background: Array, shown: Array) -> None:
        """Take a new background at once, and its detail from the cells where `picture` shows it."""
        self.memory.move_to(background)
        self.plate.learn(picture, shown)

    def move(self, shift: Shift, picture: Picture, cells: Array) -> None:
        """Follow a camera that has come to rest elsewhere. The new margin is taken from this frame."""
        back = shift.times(-1)
        self.memory = Memory(unshifted(self.memory.samples, back, cells))
        self.plate.learn(
            unshifted_picture(self.plate.picture, back.times(self._grid.cell), picture),
            np.ones(self._grid.shape),
        )
        for tolerance in (self.colour, self._texture):
            tolerance.usual = unshifted(tolerance.usual, back)
            tolerance.refresh(self.background[0])
