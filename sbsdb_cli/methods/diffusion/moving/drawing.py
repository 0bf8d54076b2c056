"""The pictures of one frame of a travelling camera."""

import numpy as np

from sbsdb_cli.core.frames import FOREGROUND, Array, Picture
from sbsdb_cli.core.separation import Appearance, Separation, lazy
from sbsdb_cli.imaging.boxes import box_count
from sbsdb_cli.imaging.grey import absolute_difference
from sbsdb_cli.imaging.warps import IN_PLACE, draw_picture, draw_warped, enlarged, enlarging, translation
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.judge.case import level_for
from sbsdb_cli.methods.diffusion.judge.network import Judge
from sbsdb_cli.methods.diffusion.measure.evidence import colour_distances
from sbsdb_cli.methods.diffusion.model.plate import Plate
from sbsdb_cli.methods.diffusion.moving.evidence import MovingCase
from sbsdb_cli.methods.diffusion.moving.parameters import EPSILON
from sbsdb_cli.methods.diffusion.moving.tracker import Shot
from sbsdb_cli.methods.diffusion.moving.trail import Samples


class MovingDrawing(Separation):
    def __init__(self, judge: Judge, grid: Grid, shot: Shot, samples: Samples, sensitivity: float) -> None:
        self.frame, self._shot, self._samples = shot.frame, shot, samples
        self._judge, self._grid, self._sensitivity = judge, grid, sensitivity
        self.is_judged = shot.is_placed and bool(samples.far)

    def case(self) -> MovingCase:
        """Not kept, as it is many times the size of a small frame."""
        return MovingCase(self._judge, self._grid, self._shot.cells, self._samples)

    def mask(self) -> Array:
        """Outlines follow the verdict between the cells: pixels are too loosely aligned to decide."""
        mask, cell = np.zeros(self.frame.picture.luma.shape, np.uint8), self._grid.cell
        if not self.is_judged:
            return mask
        case, level = self.case(), level_for(self._sensitivity)
        verdict = case.magnified(self._sensitivity).verdict * case.is_known
        inside = verdict[: self._grid.size[0], : self._grid.size[1]]
        rows, columns = (np.flatnonzero(inside.max(axis=axis) >= level) for axis in (1, 0))
        if len(rows):
            top, left = rows[0] * cell, columns[0] * cell
            box = mask[top : (rows[-1] + 1) * cell, left : (columns[-1] + 1) * cell]
            draw_warped(verdict, enlarging(1 / cell) @ translation(left, top), smooth := np.zeros_like(box))
            np.multiply(smooth >= level, np.uint8(FOREGROUND), out=box)
        return mask

    @lazy
    def _background(self) -> Picture:
        """Each place takes its detail from the first sample that shows the background there."""
        grid, picture = self._grid, self.frame.picture
        if not self.is_judged:
            return picture
        case, detail = self.case(), picture.with_planes(*map(np.copy, picture.planes))
        background, missing = case.scene.background, case.is_known
        for least_alike in 9, 1:  # of 3×3 cells
            for (shot, warp), aligned, votes in zip(case.samples, case.aligned, case.votes, strict=True):
                is_alike = (colour_distances(aligned, background) < EPSILON // 2) & (votes > 0)
                chosen = missing & is_alike & (box_count(is_alike, 1) >= least_alike)
                if chosen.any():
                    draw_picture(
                        shot.frame.picture, enlarged(warp, grid.cell), detail, grid.pixels_of(chosen)
                    )
                    missing = missing & ~chosen
        return Plate(grid, detail).render(background, 1.0)

    def background(self) -> Picture:
        return self._background

    def difference(self) -> Picture:
        return absolute_difference(self.frame.picture, self._background)

    def appearance(self) -> Appearance:
        step = IN_PLACE if self._shot.step is None else enlarged(self._shot.step, self._grid.cell)
        return Appearance(self._shot.cells, self._shot.cells[0], self._grid.cell, camera_step=step)
