"""Text on the planes of a frame."""

from functools import lru_cache

import numpy as np

from sbsdb_cli.core.frames import PLANE_STEPS, Array, Picture
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.write.figures.style import Colour, tag

KEPT_TAGS = 1024


class Captions:
    def __init__(self, model: Picture, size: int, kept: int = KEPT_TAGS) -> None:
        """For frames like `model`, in 8-bit colour, with letters of so many pixels."""
        self._model, self._size, self._converter = model, size, Converter()
        self.patch = lru_cache(kept)(self._new_patch)

    def _new_patch(self, text: str, colour: Colour) -> tuple[Array, ...]:
        picture = self._converter.from_array(np.array(tag(text, self._size, colour)))
        return self._converter.stored_like(self._model.with_planes(*picture.planes), picture).planes

    def paste(self, planes: tuple[Array, ...], text: str, colour: Colour, corner: complex) -> None:
        """By its lower left corner, but within the frame."""
        patches, shape = self.patch(text, colour), planes[0].shape
        height, width = patches[0].shape
        left, top = min(corner.real, shape[1] - width), min(corner.imag, shape[0]) - height
        for plane, patch, step in zip(planes, patches, PLANE_STEPS, strict=True):
            x, y = (max(round(side), 0) // 2 * 2 // step for side in (left, top))
            target = plane[y : y + len(patch), x : x + patch.shape[1]]
            target[:] = patch[: len(target), : target.shape[1]]
