"""`sbsdb`, with a per-pixel median of the samples in place of their kernel-weighted mean."""

import numpy as np

from sbsdb_cli.__main__ import main
from sbsdb_cli.methods.diffusion.memory import Memory

if __name__ == "__main__":
    Memory._weighted_mean = lambda memory: np.median(memory.samples, axis=0).astype(np.uint8)
    main()
