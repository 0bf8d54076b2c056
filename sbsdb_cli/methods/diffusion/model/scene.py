"""Everything that is known of the scene."""

from collections.abc import Sequence

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.imaging.warps import enlarged, inverse, warped, warped_picture
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.judge.network import Judge
from sbsdb_cli.methods.diffusion.measure.evidence import Tolerance, colour_distances
from sbsdb_cli.methods.diffusion.measure.snapshot import Snapshot
from sbsdb_cli.methods.diffusion.model.memory import Memory
from sbsdb_cli.methods.diffusion.model.plate import WHOLE, Plate
from sbsdb_cli.methods.diffusion.model.priming import EmptyScene
from sbsdb_cli.methods.diffusion.model.shadows import Shadows
from sbsdb_cli.methods.diffusion.parameters import SAMPLES
from sbsdb_cli.methods.diffusion.register.anchor import Anchor, aligned_with
from sbsdb_cli.methods.diffusion.register.exposure import in_light_of


class Scene:
    def __init__(
        self, grid: Grid, judge: Judge, pictures: Sequence[Picture], reference: Sequence[Picture] = ()
    ) -> None:
        self.grid = grid
        empty = EmptyScene(grid, judge, pictures)
        # The noise and the shadows are the input's own even so: a single picture has neither.
        known = EmptyScene(grid, judge, reference, only_first_scene=False) if reference else empty
        self.memory, self.plate = Memory(known.samples(SAMPLES)), known.plate()
        self.tolerance = empty.tolerance(self.background)
        self.shadows, self._anchor = Shadows(), Anchor(self.background, grid)
        self.last: Array | None = None
        self.visible_tiles = np.ones_like(grid.clear_tiles)  # that objects were last known not to cover
        self.rest_seconds = np.zeros(grid.shape, np.float32)  # for which each cell has been a still object
        for view in empty.views:
            self.shadows.learn(view.cells, self.background, self.snapshot().measure(view.cells).contrast, 0)

    @property
    def background(self) -> Array:
        return self.memory.background

    @property
    def anchor(self) -> Anchor:
        if self._anchor.cells is not self.background:
            self._anchor = Anchor(self.background, self.grid)
        return self._anchor

    def snapshot(self) -> Snapshot:
        return Snapshot(
            self.background, self.memory.tiled, self.tolerance.limits, self.shadows.deepest, self.last
        )

    def adopt(self, picture: Picture, background: Array, shown: Array) -> None:
        """Take a new background at once, and its detail from the cells where `picture` shows it."""
        self.memory.move_to(background)
        self.plate = self.plate.blended(picture, shown * np.uint8(WHOLE))

    def relight(self, gain: float) -> None:
        """Make it so many times as bright."""
        black = np.zeros_like(self.background)
        self.memory.move_to(in_light_of(black, self.background, 1 / gain))
        self.last = None

    def relight_part(self, cells: Array, ratio: float) -> None:
        """Where the frame has this other light. On blank ground, the judge would take it for an object."""
        relit = in_light_of(np.zeros_like(cells), self.background, 1 / ratio)
        is_relit = colour_distances(cells, relit) <= self.tolerance.limits.limit
        self.memory.move_to(np.where(is_relit, relit, self.background))

    def move(self, warp: Array, picture: Picture, cells: Array) -> None:
        """Follow a camera that has come to rest elsewhere. The new margin is taken from this frame."""
        back, grid, usual = inverse(warp), self.grid, self.tolerance.limits.usual
        self.memory = Memory([aligned_with(cells, sample, back, grid) for sample in self.memory.samples])
        self.plate = Plate(grid, warped_picture(self.plate.picture, enlarged(back, grid.cell), picture))
        self.tolerance, self.last = Tolerance(warped(usual, back, usual), self.background[0]), None

    def rescale(self, grid: Grid) -> None:
        """Go on with a grid for other levels. The plate has what the old one was too coarse for."""
        factor = np.float32(self.grid.unit / grid.unit)
        self.grid, self.plate = grid, Plate(grid, self.plate.render(self.background, 1.0))
        self.last = None
        deviations = (self.memory.samples.astype(np.float32) - self.background) * factor
        self.memory = Memory(list(np.rint(self.plate.cells + deviations).clip(0, U8_MAX).astype(np.uint8)))
        self.tolerance = Tolerance(self.tolerance.usual * factor, self.background[0])
