"""The tracker's numbers that were chosen by measuring. A frame's size is the root of its area."""

# Time, in seconds. A frame counts for no less and no more than a tick, so that a time-lapse has a few frames
# for each decision, and a high-speed camera needs only a bounded number of them held back.
SHORTEST_TICK, LONGEST_TICK = 1 / 60, 1 / 5
COASTING = 0.3  # for which a track that is missed still looks for its object frame by frame
PROBATION = 0.6  # for which a new track is watched before it may carry on an older one
PATIENCE = 3.0  # the longest gap that is bridged
PARTED = 0.25  # for which two tracks are watched after a meeting, to tell who is who
VELOCITY_SECONDS = 0.25  # over which the velocity is averaged
SHARED_SECONDS = 0.6  # the same in a shared blob, where the place is half a guess
USUAL_SECONDS = 1.2  # over which the size and the look are averaged
PARTIAL_SECONDS = 2.5  # the same for the area, while most of the object seems hidden

# Motion
NEWBORN_SPEED = 0.35  # frame sizes a second: the scatter of a speed that is not yet known
SLACK = 0.17  # of an object's own variance: how its centroid wanders as its outline changes
SWERVE = 0.6  # of the way that it is expected to go
MOST_GAIN = 0.5  # of one frame's surprise in the velocity
MOST_SCATTER = 0.2  # of its area and its squared step; a track that may go anywhere would hop between objects
GATE = 45.0  # squared deviations from the expected place
DRIFT = 0.45  # of the way that a lost object may go, and of its size in each second

# Costs, as negative logarithms of likelihoods
PLACE_COST = 1.7  # for the logarithm of the squared deviations: objects dart, so the tail is heavy
AREA_SCATTER = 0.4  # of the logarithm of an object's area
LOOK_FLOOR = 2.2  # levels, added to what each part of a track's look has been seen to vary by
LOOK_COST = 3.7  # for a look that is off by as much as usual
MOST_COST = (
    5.0  # of the area, and of each part of the look: they change at will when an object is partly hidden
)
LINK_COST = 15.0  # the most for which a new track carries on an older one
MET_COST = 0.65  # for the logarithm of the squared deviations from the way that a track was going
MET_SLACK = 0.13  # of its area, for their variance
MET_DRIFT = 0.6  # and of what its steps have varied by
LOYALTY = 1.2  # what two tracks must gain by swapping after a meeting

# Objects that touch
CRUMB = 0.15  # of a track's area; a smaller blob is taken only if the track is in no other
INSIDE = 4.0  # squared deviations to the outline of an even ellipse
OVERLAP = 0.8  # the weight of a point that is nearer to another track
TURNING = 0.12  # of the way from a track's ellipse to that of its points, in a frame
VISIBLE = 0.3  # of its area, that a track must have to itself to count as seen
ROOM = 0.65  # of its area, that must be left of the blob by the others' areas

# Pieces, as shares of the object's usual area
PIECES_SPAN = 1.1  # at most, for all together; and of its usual sides
DUST = 0.045  # a smaller blob beside an object is passed over
PARTIAL = 0.58  # an object of which less shows is partly hidden
RECEDING = 0.12  # of its sides, by which an object may shrink while it goes its own length
HALF = 0.25  # two pieces that are larger than this are two objects
HALVED_SECONDS = 0.6  # once they have lasted so long
HALF_CHANGE = 0.08  # with shares that changed by less, as they would not behind a post

# What is an object. Each frame adds up to 1 to a track's trust, or takes up to 1 away.
UNREST = 0.9  # of its place and its area, for a frame that adds nothing
SPECK = 4.0  # pixels, likewise
ENOUGH_TRUST = 2.1
TRAVEL = 0.9  # of its width or height, that it must go while it is trusted
LEAST_TRAVEL = 3.0  # and pixels
FEWEST_SIGHTINGS = 3  # of a track that is worth remembering

# A known count
DOUBT = 0.3  # of its area, for the weight of a track that has not travelled
OUSTING = 2.0  # a track must be so many times as heavy to take another's place
USUAL_FRAMES = 50  # over which the weight of an individual is averaged
