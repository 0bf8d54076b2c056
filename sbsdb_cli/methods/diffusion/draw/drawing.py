"""The pictures of one frame."""

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.core.separation import Appearance, Separation, lazy
from sbsdb_cli.imaging.grey import absolute_difference
from sbsdb_cli.imaging.warps import IN_PLACE, centre_move, enlarged, inverse, warped_mask, warped_picture
from sbsdb_cli.methods.diffusion.draw.outlines import draw_mask
from sbsdb_cli.methods.diffusion.judge.case import Case, level_for
from sbsdb_cli.methods.diffusion.model.plate import Plate
from sbsdb_cli.methods.diffusion.register.window import View


class Drawing(Separation):
    def __init__(self, view: View, case: Case, plate: Plate, sensitivity: float, is_blank: bool) -> None:
        self.frame, self.view, self.case, self._plate = view.frame, view, case, plate
        self._sensitivity, self._is_blank = sensitivity, is_blank
        self._back = enlarged(inverse(view.warp), plate.grid.cell)

    def mask(self) -> Array:
        sensitivity = self._sensitivity
        case = self.case.magnified(sensitivity)
        if self._is_blank or not np.count_nonzero(case.blocks):
            return np.zeros(self.frame.picture.luma.shape, np.uint8)
        return warped_mask(
            draw_mask(self.view, case, self._plate, level_for(sensitivity), sensitivity), self._back
        )

    @lazy
    def _background(self) -> Picture:
        in_place = self._plate.render(self.case.scene.background, self.view.gain)
        return warped_picture(in_place, self._back, self.frame.picture)

    def background(self) -> Picture:
        return self._background

    def difference(self) -> Picture:
        return absolute_difference(self.frame.picture, self._background)

    def appearance(self) -> Appearance:
        limit = self.case.scene.limits.limit
        if self._sensitivity > 1:
            limit = np.minimum(limit / np.float32(self._sensitivity), U8_MAX).astype(np.uint8)
        grid = self._plate.grid
        left, top = (0, 0) if self._back is IN_PLACE else centre_move(self.view.warp, grid.size) * grid.cell
        return Appearance(self.view.cells, limit, grid.cell, round(left), round(top))
