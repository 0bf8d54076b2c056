"""Masks -> objects, events, pictures to watch, and scores."""
