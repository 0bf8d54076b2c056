"""Draw: from the verdict on the grid to pictures at full resolution."""
