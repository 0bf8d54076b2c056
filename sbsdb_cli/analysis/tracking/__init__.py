"""Objects -> tracks. Start at `tracker.py`."""
