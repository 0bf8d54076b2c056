"""One frame of a travelling camera before the judge. Its samples are warped, so it stays sharp."""

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX
from sbsdb_cli.compiled.lanes import LANES, TILE
from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.components import dilated
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.judge.case import Case
from sbsdb_cli.methods.diffusion.judge.network import Judge
from sbsdb_cli.methods.diffusion.measure.evidence import Tolerance, colour_distances
from sbsdb_cli.methods.diffusion.measure.planes import FULL, NAMES
from sbsdb_cli.methods.diffusion.measure.snapshot import Snapshot
from sbsdb_cli.methods.diffusion.model.shadows import STEPS
from sbsdb_cli.methods.diffusion.moving.parameters import NEAR_SHARE
from sbsdb_cli.methods.diffusion.moving.trail import Samples
from sbsdb_cli.methods.diffusion.moving.vote import WHOLE_VOTE, Outcome, vote
from sbsdb_cli.methods.diffusion.register.exposure import Lighting, in_light_of
from sbsdb_cli.methods.diffusion.tiles import Shading, empty_tiles

# The planes that the moving judge has in place of these.
DISSENT, CHANGE_AS_FILMED = NAMES.index("shadow depth"), NAMES.index("new colour edges")


class MovingCase(Case):
    def __init__(self, judge: Judge, grid: Grid, cells: Array, samples: Samples) -> None:
        near = [sample for sample in (samples.ahead, samples.behind) if sample]
        self.samples, self._as_filmed = near + samples.far, cells
        self.aligned = np.empty((len(self.samples), *cells.shape), np.uint8)
        self.votes, self.gains = np.empty((len(self.samples), *grid.shape), np.uint8), []
        shading, self.aligned[:] = Shading.of(cells), cells
        for index, ((shot, warp), aligned) in enumerate(zip(self.samples, self.aligned, strict=True)):
            unseen = grid.draw_warped(shot.cells, warp, aligned)
            self.gains.append(gain := Lighting(aligned, shading, grid).exposure(empty_tiles(unseen)))
            if gain != 1:
                aligned[:] = in_light_of(cells, aligned, gain)
            share = NEAR_SHARE if index < len(near) else 1
            np.multiply(~unseen, np.uint8(share * WHOLE_VOTE), out=self.votes[index])
        outcome = Outcome(cells.copy(), np.empty(grid.shape, np.float32), np.empty(grid.shape, np.uint8))
        vote(self.aligned, self.votes, np.empty((len(self.samples), LANES), np.uint16), outcome)
        background, self.dissent = outcome.background, outcome.dissent
        for aligned, votes in zip(self.aligned[: len(near)], self.votes, strict=False):
            np.copyto(aligned, background, where=votes == 0)
        none = np.empty((*(side // TILE for side in grid.shape), 0, len(cells), LANES), np.uint8)
        limits, behind = Tolerance(outcome.noise, background[0]).limits, self.aligned[len(near) - 1]
        super().__init__(judge, Snapshot(background, none, limits, STEPS, behind), cells, self.aligned[0])

    @property
    def is_known(self) -> Array:
        return self.dissent < U8_MAX

    def changed(self, sensitivity: float = 1.0) -> Array:
        """With the blocks around: the inside of a slow object may be in the background too."""
        return dilated(super().changed(sensitivity), 1)

    def fill(self, blocks: Array, planes: Array) -> None:
        super().fill(blocks, planes)
        planes[:, DISSENT] = self.dissent >> 1
        # Burnt-in text is fixed to the frame more exactly than any subject that the camera follows.
        changes = [colour_distances(self._as_filmed, sample.shot.cells) for sample in self.samples]
        planes[:, CHANGE_AS_FILMED] = np.minimum(np.maximum.reduce(changes), np.uint8(FULL))
