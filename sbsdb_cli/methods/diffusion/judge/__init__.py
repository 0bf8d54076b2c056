"""Judge: a small network that turns the measured planes into the odds of an object in each cell."""
