"""Register: bring a frame to the position and the exposure of the scene."""
