"""The overlapping blocks of the paper's parallel form."""

from collections.abc import Sequence, Set
from itertools import pairwise, product

import numpy as np

from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.methods.subtraction import Planes

Region = tuple[slice, slice]


def _spans(length: int, count: int, overlap: int) -> list[slice]:
    """Neighbours share `overlap` pixels in all."""
    borders = [length * part // count for part in range(count + 1)]
    before, after = overlap // 2, overlap - overlap // 2
    return [slice(max(start - before, 0), min(stop + after, length)) for start, stop in pairwise(borders)]


class Blocks:
    def __init__(self, shape: tuple[int, ...], blocks: tuple[int, int], overlap: int) -> None:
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

    def join(self, parts: Sequence[Planes], wanted: Set[str]) -> Planes:
        """Masks by OR, backgrounds and differences by their mean. What is not wanted stays zero."""
        if len(parts) == 1:
            return parts[0]
        whole = Planes(*(np.zeros(self._covers.shape, plane.dtype) for plane in parts[0]))
        for kind in wanted:
            total = getattr(whole, kind)
            for region, part in zip(self.regions, parts, strict=True):
                total[region] += getattr(part, kind)  # for booleans, + is OR
            if kind != "mask":
                total /= self._covers
        return whole
