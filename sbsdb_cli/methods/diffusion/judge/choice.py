"""Which weights suit a camera at rest.

Hundreds of moving dots look much like ripples, and weights that know swarms mark more of rough water. So
those are used only where the opening shows a swarm.
"""

from collections.abc import Sequence
from statistics import median

import numpy as np

from sbsdb_cli.core.frames import Picture
from sbsdb_cli.imaging.components import Components
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.model.samples import nth_lowest
from sbsdb_cli.methods.diffusion.parameters import FEW, SWARM_CONTRAST, SWARM_COUNT, SWARM_SIDEDNESS


def weights_for(pictures: Sequence[Picture], grid: Grid) -> str:
    """Their name. A swarm is darker than its ground, or brighter; shake, leaves and ripples are both."""
    chosen = pictures[:: max(len(pictures) // FEW, 1)]
    lumas = np.stack([grid.cells_of(picture)[0] for picture in chosen])
    away = lumas.astype(np.int16) - nth_lowest(lumas, len(lumas) // 2)
    fewer, more = sorted((away > SWARM_CONTRAST, away < -SWARM_CONTRAST), key=np.count_nonzero)
    is_one_sided = np.count_nonzero(more) > SWARM_SIDEDNESS * np.count_nonzero(fewer)
    is_swarm = is_one_sided and median(Components(dots).count for dots in more) >= SWARM_COUNT
    return "swarm" if is_swarm else "fixed"
