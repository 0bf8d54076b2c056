"""While the camera travels, the background of each frame comes from the frames around it."""
