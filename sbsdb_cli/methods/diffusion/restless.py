"""Background that has begun to move: wind in the leaves, ripples on still water.

It is foreground at first, and foreground is never learnt. What gives it away is that a whole area keeps
moving, stays where it is, and on average still looks like the background.
"""

import numpy as np

from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.lanes import TILE
from sbsdb_cli.methods.diffusion.light import Lighting
from sbsdb_cli.methods.diffusion.tiles import repeated, smoothed

SAME_RATIO = 0.12  # a tile whose brightness is within this of the background's is the same on average
AREA = 0.5  # of the tiles around; an animal that fidgets on the spot is smaller, or has another brightness
FRINGE = 0.15  # of the tiles around; takes in the area's edge
RESTLESS_SECONDS = 2.0


class Restless:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._seconds = np.zeros([side // TILE for side in shape], np.float32)

    def review(self, lighting: Lighting, gain: float, moving: Array, elapsed: float) -> None:
        """`moving` marks the tiles that are foreground and not still."""
        stirring = (
            smoothed((moving & (np.abs(lighting.ratio / gain - 1) < SAME_RATIO)).astype(np.float32)) > AREA
        )
        self._seconds = (self._seconds + np.where(stirring, elapsed, -elapsed)).clip(0, 4 * RESTLESS_SECONDS)

    def unhide(self, hidden: Array) -> Array:
        """`hidden` less the restless areas, so that they are learnt."""
        restless = self._seconds >= RESTLESS_SECONDS
        return (
            hidden & ~repeated(smoothed(restless.astype(np.float32)) > FRINGE) if restless.any() else hidden
        )
