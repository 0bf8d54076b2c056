"""When a change of light calls for a new background, and which."""

import math
from collections.abc import Callable

import numpy as np

from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.shapes import dilated, seeded
from sbsdb_cli.methods.diffusion.tiles import repeated
from sbsdb_cli.methods.diffusion.window import Entry

EXPOSURE_RANGE = 1.3  # beyond this ratio the memory is relit; dividing it out would magnify the noise
SETTLING_SECONDS = 2.0  # after a change of light, while lamps warm up and the camera adjusts
LATELY_SECONDS = 0.4  # foreground that came this shortly before a change of light is part of it
FLOODED = 0.03  # of the tiles; so much new, still foreground while the light settles is more of the same


class Relighting:
    def __init__(self) -> None:
        self._changed = -math.inf
        self._last_visible = np.array(-math.inf)

    def follow(
        self, entry: Entry, still_tiles: Callable[[], Array], visible: Array, time: float
    ) -> tuple[Array, Array] | None:
        """The background in the frame's light, and the cells that show it. None if the old one stands."""
        self._last_visible = np.where(visible, time, self._last_visible)
        relit = entry.lighting.relit_tiles(entry.gain, still_tiles, visible)
        if np.count_nonzero(relit) or not 1 / EXPOSURE_RANGE < entry.gain < EXPOSURE_RANGE:
            self._changed = time
        elif time - self._changed > SETTLING_SECONDS:
            return None
        # Highlights and hard edges of light follow no ratio, and lamps come on in stages. So tiles that are
        # still and held no object are taken as they are, unless moving edges cut them off, like a car's roof.
        still = still_tiles()
        calm = dilated(~dilated(~still, 1), 1) & still
        shown = seeded(calm & (self._last_visible > self._changed - LATELY_SECONDS), visible, 1)
        if self._changed < time and (shown & ~visible).mean() < FLOODED:
            return None
        cells = repeated(shown)
        return np.where(cells, entry.aligned, entry.lighting.relit_background(entry.gain, relit)), cells
