"""One frame before the judge."""

import math

import numpy as np

from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.separation import lazy
from sbsdb_cli.imaging.boxes import box_count
from sbsdb_cli.methods.diffusion.judge.layers import EVEN, ODDS_BITS
from sbsdb_cli.methods.diffusion.judge.network import Judge
from sbsdb_cli.methods.diffusion.measure.changes import changed_blocks
from sbsdb_cli.methods.diffusion.measure.evidence import Evidence
from sbsdb_cli.methods.diffusion.measure.planes import Compared, fill_planes
from sbsdb_cli.methods.diffusion.measure.snapshot import Snapshot
from sbsdb_cli.methods.diffusion.parameters import BLUR, SUSPICION


def level_of(odds: float) -> int:
    """The verdict for these odds of an object."""
    return EVEN + round(math.log(odds) * (1 << ODDS_BITS))


SUSPECTED = level_of(
    1 / SUSPICION
)  # learning an object by mistake costs more than leaving some background out


class Case:
    """A pure function of frames and a snapshot that never change, so any thread may judge it, at any time."""

    def __init__(self, judge: Judge, scene: Snapshot, cells: Array, ahead: Array | None = None) -> None:
        """`ahead` is a frame a little later. Of that and the last one, each stands in for the other."""
        self.judge, self.scene, self.cells, self.ahead = judge, scene, cells, ahead

    @lazy
    def evidence(self) -> Evidence:
        return self.scene.measure(self.cells)

    @lazy
    def blocks(self) -> Array:
        return changed_blocks(self.evidence.contrast)

    @lazy
    def verdict(self) -> Array:
        """uint8 for each cell; see `level_of`."""
        return self.verdict_on(self.blocks)

    def fill(self, blocks: Array, planes: Array) -> None:
        """Write the judge's input for these blocks into int16 (rows, PLANES, columns)."""
        scene = self.scene
        others = [cells for cells in (self.ahead, scene.last) if cells is not None] or [self.cells]
        frames = Compared(self.cells, scene.background, others[0], others[-1])
        fill_planes(frames, self.evidence.contrast, scene.limits.usual, scene.shadow_steps, blocks, planes)

    def verdict_on(self, blocks: Array) -> Array:
        if not np.count_nonzero(blocks):
            return np.zeros(self.judge.shape, np.uint8)
        self.fill(blocks, self.judge.planes)
        return self.judge.verdict(blocks)

    def hidden(self) -> Array:
        """The cells from which the background cannot be learnt."""
        return box_count(self.verdict, BLUR, SUSPECTED) > 0
