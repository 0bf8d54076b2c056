"""The numbers for a travelling camera that were chosen by measuring. Lengths are cells of the grid.

The moving judge is trained on evidence that these shape.
"""

AHEAD_SECONDS, BEHIND_SECONDS = 1.3, 4.0  # over which the samples of a frame are spread
FAR_SAMPLES = 8  # in all; half on each side, unless the clip ends there
NEAR_FRAMES = 3  # to the two samples that tell what moves now
NEAR_SHARE = 0.25  # of a vote, for those two: a slow object is in them both
LEAST_OVERLAP = 0.55  # of each side of the frame, or of its zoom, for a sample
EPSILON = 40  # levels at which two samples of a cell have no affinity left
RENEWAL = 0.75  # of its first support; below that, frames are aligned with a newer one
COASTING = 8  # frames for which a camera is taken to go on as before, while something hides the ground
# A camera that stays within one of these reaches for so many seconds has come to rest. The second is shake.
RESTS = (4, 2.5), (28, 12.0)
