"""What a frame is measured against."""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.measure.evidence import Evidence, Limits, measure


class Snapshot(NamedTuple):
    """The scene at one moment. None of it ever changes."""

    background: Array
    samples: Array  # tiled
    limits: Limits
    deepest_shadow: int
    last: Array | None = None  # the cells of the frame that was last learnt from

    def measure(self, cells: Array) -> Evidence:
        evidence = Evidence(*np.empty((len(Evidence._fields), *cells.shape[1:]), np.uint8))
        measure(cells, self.background, self.samples, self.limits, evidence)
        return evidence

    def of_picture(self, cells: Array) -> "Snapshot":
        """With this one picture for a background, and no past."""
        return self._replace(background=cells, samples=self.samples[:, :, :0].copy(), last=None)
