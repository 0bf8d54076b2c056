"""Measure: how each cell of a frame differs from the scene, as planes for the judge."""
