"""Threads, signals, and the limits of this process."""
