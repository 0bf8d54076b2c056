"""One frame before the judge."""

import math
from copy import copy

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.separation import lazy
from sbsdb_cli.imaging.boxes import box_count
from sbsdb_cli.methods.diffusion.judge.layers import EVEN, ODDS_BITS
from sbsdb_cli.methods.diffusion.judge.network import Judge
from sbsdb_cli.methods.diffusion.measure.changes import changed_blocks
from sbsdb_cli.methods.diffusion.measure.evidence import Evidence
from sbsdb_cli.methods.diffusion.measure.planes import Compared, fill_planes
from sbsdb_cli.methods.diffusion.measure.snapshot import Snapshot
from sbsdb_cli.methods.diffusion.measure.thin import thin_parts
from sbsdb_cli.methods.diffusion.parameters import BLUR, SENSITIVITY_POWER, SUSPICION


def level_of(odds: float) -> int:
    """The verdict for these odds of an object."""
    return EVEN + round(math.log(odds) * (1 << ODDS_BITS))


def level_for(sensitivity: float) -> int:
    """The lowest verdict of an object."""
    return level_of(sensitivity**-SENSITIVITY_POWER)


# Learning an object by mistake costs more than leaving some background out.
SUSPECTED = level_of(1 / SUSPICION)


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
        return self.changed()

    def changed(self, sensitivity: float = 1.0) -> Array:
        return changed_blocks(self.evidence.contrast, sensitivity)

    @lazy
    def verdict(self) -> Array:
        """uint8 for each cell; see `level_of`."""
        return self.verdict_on(self.blocks)

    def magnified(self, factor: float) -> "Case":
        """With the differences from the background so many times as large. Magnified noise would look like
        ripples, so only what lies beyond a share of the limit grows."""
        if factor == 1:
            return self
        scene = self.scene
        noise = scene.limits.limit * np.float32(factor**-0.5 if factor > 1 else 0)

        def grown(cells: Array) -> Array:
            away = cells.astype(np.float32) - scene.background
            beyond = away - away.clip(-noise, noise)
            return (cells + (factor - 1) * beyond + 0.5).clip(0, U8_MAX).astype(np.uint8)

        ahead, last = (None if cells is None else grown(cells) for cells in (self.ahead, scene.last))
        case = copy(self)
        case.scene, case.cells, case.ahead = scene._replace(last=last), grown(self.cells), ahead
        # Outlines go by real levels.
        case.evidence = case.scene.measure(case.cells)._replace(distance=self.evidence.distance)
        case.blocks = case.changed()
        case.verdict = case.verdict_on(case.blocks)
        return case

    def fill(self, blocks: Array, planes: Array) -> None:
        """Write the judge's input for these blocks into int16 (rows, PLANES, columns)."""
        scene = self.scene
        others = [cells for cells in (self.ahead, scene.last) if cells is not None] or [self.cells]
        frames = Compared(self.cells, scene.background, others[0], others[-1])
        fill_planes(frames, self.evidence.contrast, scene.limits.usual, scene.deepest_shadow, blocks, planes)

    def verdict_on(self, blocks: Array) -> Array:
        if not np.count_nonzero(blocks):
            return np.zeros(self.judge.shape, np.uint8)
        self.fill(blocks, self.judge.planes)
        return self.judge.verdict(blocks)

    def thin_parts(self, found: int, suspected: int) -> Array:
        return thin_parts(self.verdict, self.evidence.contrast, found, suspected)

    def hidden(self, cell: int) -> Array:
        """The cells, of so many pixels a side, from which the background cannot be learnt."""
        marks, above = (self.thin_parts(EVEN, SUSPECTED + 1), 0) if cell > 1 else (self.verdict, SUSPECTED)
        return box_count(marks, BLUR, above) > 0
