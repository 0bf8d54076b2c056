"""What becomes of foreground that has stopped moving."""

import numpy as np

from sbsdb_cli.core.compiling import kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.lanes import LANES, as_f32, bits, load, store, where
from sbsdb_cli.core.shapes import Components, dilated
from sbsdb_cli.methods.diffusion.ghosts import Comparison
from sbsdb_cli.methods.diffusion.segmentation import Objects

SETTLED_SECONDS = 0.5  # at rest for this long, a patch is examined
GHOST_SHARE = 0.6  # a ghost's outline in the frame is below this share of that in the background
SAME_PATTERN = 0.75  # a patch whose gradients correlate this well with the background's is the background
JOINED_SHARE = 0.1  # of its outline
MARGIN = 3  # cells round a patch that its blur and its shadow's edge reach


@kernel
def count_rest(
    found: Array, hidden: Array, still: Array, elapsed: float, enough: float, seconds: Array, settled: Array
) -> bool:
    """Run the clock of still foreground, and reset it where the scene shows. Whether any cell has settled."""
    seen = 0
    for i in range(0, seconds.size, LANES):
        before, hides, rests = load(seconds, i), load(hidden, i), load(found, i) & load(still, i)
        after = where(hides > 0, before + as_f32(rests) * elapsed, 0)
        marks = where(after >= enough, rests, 0)
        seen |= bits(marks > 0)
        store(settled, i, marks)
        store(seconds, i, after)
    return seen != 0


class Resting:
    """For how long each cell has been foreground and still."""

    def __init__(self, shape: tuple[int, ...], absorb_after: float) -> None:
        self.seconds = np.zeros(shape, np.float32)
        self._absorb_after = absorb_after

    def review(
        self, objects: Objects, still: Array, cells: Array, background: Array, elapsed: float
    ) -> Array | None:
        """The cells that should now become background, if any. Passers-by only pause the clock."""
        settled, enough = np.empty_like(still), float(min(SETTLED_SECONDS, self._absorb_after))
        if not count_rest(objects.found, objects.hidden, still, elapsed, enough, self.seconds, settled):
            return None
        parts = Components(settled)
        comparison = Comparison.of(parts, objects.found, cells, background)
        is_overdue = parts.sums(self.seconds >= self._absorb_after) > parts.areas() / 2
        # Part of a camouflaged object can look like a ghost, but it is joined to the rest of the object.
        joined = parts.sums(dilated(objects.found & ~settled, 1))
        stands_alone = joined <= JOINED_SHARE * comparison.outline_length
        is_ghost = comparison.ghosts(GHOST_SHARE)
        is_same_pattern = comparison.likeness > SAME_PATTERN
        leaving = (stands_alone & (is_ghost | is_same_pattern)) | is_overdue
        if not leaving.any():
            return None
        region = parts.paint(leaving)
        region |= dilated(region, MARGIN) & ~objects.found
        self.seconds[region] = 0
        return region
