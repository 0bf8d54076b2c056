"""Results -> files, finished or absent."""
