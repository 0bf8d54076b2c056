"""Every option, declared once. Free of NumPy, so that the command line starts at once."""
