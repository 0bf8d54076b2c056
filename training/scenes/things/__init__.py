"""Objects. Each kind is a function that gives a `Figure`."""
