"""Measurements of speed and accuracy beside other tools, and the figures in the docs."""
