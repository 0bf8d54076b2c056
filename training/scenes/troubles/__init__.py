"""What changes a picture and is no object. Each is a function from a `Stage` to an `Effect`."""
