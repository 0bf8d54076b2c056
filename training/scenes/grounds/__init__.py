"""Empty scenes. Each function gives float32 RGB."""
