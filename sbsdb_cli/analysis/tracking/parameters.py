"""The tracker's numbers that were chosen by measuring. A frame's size is the root of its area."""

# Time. A frame counts for no less and no more than this, so that a time-lapse has a few frames for each
# decision, and a high-speed camera needs only a bounded number of them held back.
SHORTEST_TICK, LONGEST_TICK = 1 / 60, 1 / 5
PROBATION = 0.6  # seconds for which a new track is watched before it may carry on an older one
COASTING = 0.45  # seconds for which a track that is missed still looks for its object frame by frame
PATIENCE = 3.0  # the longest gap that is bridged, in seconds
LEAST_SECONDS, FEWEST_SIGHTINGS = 0.2, 3  # of a track that is reported

# Motion
NEWBORN_SPEED = 0.35  # frame sizes a second: the scatter of a speed that is not yet known
VELOCITY_SECONDS, USUAL_SECONDS = 0.2, 1.0  # over which the velocity, and the size and the look, are averaged
SLACK = 0.25  # of an object's own variance: how its centroid wanders as its outline changes
SWERVE = 0.3  # of the way that it is expected to go
GATE = 25.0  # squared deviations from the expected place

# Costs, as negative logarithms of likelihoods
AREA_SCATTER = 0.3  # of the logarithm of an object's area
LOOK_SCATTER = 7.5  # levels
MOST_COST = 4.0  # of the area, and of the look: either changes at will when an object is partly hidden
LINK_COST = 9.0  # the most for which a new track carries on an older one

# Objects that touch, and pieces
CRUMB = 0.25  # of a track's area; a smaller blob is taken only if the track is in no other
INSIDE = 4.0  # squared deviations to the outline of an even ellipse
VISIBLE = 0.2  # of its area, that a track must have to itself to count as seen
PIECES_SPAN = 1.1  # of an object's usual sides, and of its area, for all its pieces together

# What is an object
UNREST = 1.5
SPECK = 3.0
ENOUGH_TRUST = 4.0
LEAST_TRAVEL = 3.0
DUST = 0.08
PARTIAL = 0.65
PARTIAL_SECONDS = 5.0
TRAVEL = 0.8
LOOK_SECONDS = 2.0
SHARED_SECONDS = 0.5
MOST_GAIN = 0.6
GROWTH = 0.5
HIDDEN_SPREAD = 0.1
BRAKING = 1.0
HALF = 0.3
HALVED_SECONDS = 0.6
HOLDING = 0.5
OVERLAP = 0.6
PLACE_COST = 3.0
DRIFT = 0.4
TURNING = 0.24
TURN_COST = 1.0
RECEDING = 0.2
CHROMA = 2.5
CHILD = 0.3
ROOM = 0.7
PARTED = 0.25
LOYALTY = 1.0
MET_DRIFT = 0.5
MET_TURN = 0.7
MET_LIKE = 1.0
MET_PLACE = 0.15

# A known count
DOUBT = 0.3  # of its area, for the weight of a track that has not travelled
OUSTING = 2.0  # a track must be so many times as heavy to take another's place
USUAL_FRAMES = 50  # over which the weight of an individual is averaged
MOST_SCATTER = 0.2
JOIN_TRUST = 2.0
HALF_CHANGE = 0.3
