"""Which blocks of a frame have changed. Only those are judged."""

import numpy as np

from sbsdb_cli.compiled.kernels import kernel
from sbsdb_cli.compiled.lanes import LANES, TILE, as_u16, excess, load, paired, store
from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.judge.layers import BLOCK
from sbsdb_cli.methods.diffusion.measure.evidence import ONE
from sbsdb_cli.methods.diffusion.parameters import CHANGED, QUIET


@kernel
def mark_changed_blocks(contrast: Array, quiet: int, enough: int, sums: Array, blocks: Array) -> None:
    """Mark the boolean blocks that hold a changed tile. The uint8 `contrast`, `quiet` and `enough` are in
    ratios of ONE, and `sums` is uint16 scratch, one for each tile."""
    width = contrast.shape[1]
    for top in range(0, contrast.size, TILE * width):
        for x in range(0, width, LANES):
            columns = as_u16(0)
            for at in range(top + x, top + x + TILE * width, width):
                columns += excess(load(contrast, at), quiet)
            store(sums, (top // TILE + x) // TILE, paired(paired(paired(columns))))
    for row in range(sums.shape[0]):
        for column in range(sums.shape[1]):
            blocks[row * TILE // BLOCK, column * TILE // BLOCK] |= sums[row, column] >= enough


def changed_blocks(contrast: Array, sensitivity: float = 1.0) -> Array:
    """Boolean, from each cell's distance as a ratio to its limit."""
    height, width = contrast.shape
    sums = np.empty((height // TILE, width // TILE), np.uint16)
    blocks = np.zeros((height // BLOCK, width // BLOCK), bool)
    mark_changed_blocks(
        contrast, round(QUIET * ONE / sensitivity), round(CHANGED * ONE / sensitivity), sums, blocks
    )
    return blocks
