"""The default method: the diffusion kernel for each tile, at two time scales. See docs/diffusion.md."""
