"""One clean picture of all that a travelling camera has seen."""
