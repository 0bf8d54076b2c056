"""Inputs -> output files: one job, or many on worker processes or a cluster."""
