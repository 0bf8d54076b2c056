"""The overlapping blocks of the paper's parallel form."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.core.frames import Array, Extent

Region = tuple[slice, slice]


def _spans(length: int, count: int, overlap: int) -> list[slice]:
    """Neighbours share `overlap` pixels in all."""
    borders = [length * part // count for part in range(count + 1)]
    before, after = overlap // 2, overlap - overlap // 2
    return [slice(max(start - before, 0), min(stop + after, length)) for start, stop in pairwise(borders)]


class Blocks:
    def __init__(
        self, shape: tuple[int, ...], extent: Extent, blocks: tuple[int, int] = (1, 1), overlap: int = 0
    ) -> None:
        self.frame_pixels = extent.frame_pixels
        (height, width), (columns, rows) = shape, blocks
        if any(
            count > 1 and length // count < max(overlap, 1)
            for length, count in ((width, columns), (height, rows))
        ):
            raise SettingsError(
                f"--blocks {columns}x{rows} with --overlap {overlap} does not fit frames of {width}x{height}"
            )
        self.regions: list[Region] = list(
            product(_spans(height, rows, overlap), _spans(width, columns, overlap))
        )
        self._covers = np.zeros(shape, np.uint8)
        for region in self.regions:
            self._covers[region] += 1

    def join(self, parts: Sequence[Array]) -> Array:
        """Masks by OR, backgrounds and differences by their mean."""
        if len(parts) == 1:
            return parts[0]
        whole = np.zeros(self._covers.shape, parts[0].dtype)
        for region, part in zip(self.regions, parts, strict=True):
            whole[region] += part  # for booleans, + is OR
        return whole if whole.dtype == bool else np.divide(whole, self._covers, out=whole)
