"""Separate moving objects from the background in fixed-camera video, by Diffusion Bases."""
