"""The pictures of one frame, drawn from what was known when it was examined."""

import numpy as np

from sbsdb_cli.core.compiling import U8_MAX
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.core.separation import Appearance, Separation, lazy
from sbsdb_cli.methods.difference import absolute_difference
from sbsdb_cli.methods.diffusion.outlines import draw_mask
from sbsdb_cli.methods.diffusion.scene import Snapshot
from sbsdb_cli.methods.diffusion.segmentation import Objects
from sbsdb_cli.methods.diffusion.shake import unshifted, unshifted_picture
from sbsdb_cli.methods.diffusion.window import Entry


class Drawing(Separation):
    def __init__(
        self,
        entry: Entry,
        distance: Array,
        objects: Objects,
        scene: Snapshot,
        sensitivity: float,
    ) -> None:
        self.frame, self._entry = entry.frame, entry
        self._distance, self._objects, self._scene, self._sensitivity = distance, objects, scene, sensitivity
        self._back = entry.shift.times(-scene.plate.grid.cell)

    def mask(self) -> Array:
        if not self._objects.rows.stop:
            return np.zeros(self.frame.picture.luma.shape, np.uint8)
        aligned, gain = self._entry.aligned_picture(self._scene.plate), self._entry.gain
        mask = draw_mask(aligned, gain, self._objects, self._distance, self._scene, self._sensitivity)
        return unshifted(mask, self._back)

    @lazy
    def _background(self) -> Picture:
        in_place = self._scene.plate.render(self._scene.background, self._entry.gain)
        return unshifted_picture(in_place, self._back, self.frame.picture)

    def background(self) -> Picture:
        return self._background

    def difference(self) -> Picture:
        return absolute_difference(self.frame.picture, self._background)

    def appearance(self) -> Appearance:
        limit = self._scene.limit
        if self._sensitivity > 1:
            limit = np.minimum(limit / np.float32(self._sensitivity), U8_MAX).astype(np.uint8)
        return Appearance(self._entry.cells, limit, self._scene.plate.grid.cell, *self._back.times(-1))
