"""How per-pixel loops are compiled and loaded, and the vectors that the busiest use. See docs/kernels.md."""
