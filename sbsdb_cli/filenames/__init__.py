"""What the name of a file or a stream says about it. Free of NumPy, so that planning starts at once."""
