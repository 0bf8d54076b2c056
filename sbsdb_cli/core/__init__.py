"""Frame types, errors, settings and the mathematics that the methods share."""
