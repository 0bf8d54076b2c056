"""The numbers for following a camera that were chosen by measuring. Lengths are cells of the grid."""

# Detail
DETAIL_RADIUS = 3  # of the local mean that is taken out, and of the local contrast that is divided out
DETAIL_FLOOR = 1.5  # levels of contrast; dividing by less would only magnify noise
FAINT = 10.0  # of the normalised detail; a tile with so little has half a vote
ALIKE = 0.5  # the correlation from which two tiles show the same thing

# The warp
TOLERANCE = 0.5  # pixels of the level that is searched; a match that is farther off belongs to something else
STIFFNESS = 0.3  # in matches: how much speaks against stretching and perspective that nothing shows
LEAST_SUPPORT = 0.2  # the share of the detailed tiles that must agree
FEWEST_MATCHES = 4.0
SIMPLER = 0.12  # root mean square; a warp with fewer terms that comes so near takes the other's place
TRUST = 1.3  # another warp needs so many times the support of the expected one

# A camera at rest
DIFFERENCE_CAP = 12  # levels; so that an object's strong edges do not outvote the scene
IN_PLACE_SHARE = 0.95  # a region is in place if it fits this much better than one cell to any side
BLANK_DIFFERENCE = 4  # levels; a region that fits as well at any shift has nothing to go by
NEGLIGIBLE_MOVE = 0.35  # less is left alone, as resampling would only blur the frame
TILE_NOISE = 10.0  # squared levels; a warp mends or spoils a tile if it halves or doubles more than this
SPREAD = 0.4  # of the frame's width and height, for the tiles that a warp mends
SHAKE_REACH = 32  # a view that is farther from the scene has travelled
LEAST_DETAIL = 0.15  # the share of the tiles that must have some, for a view to tell of travel
LEAST_TRAVEL = 1.0  # in each third of a course, in one direction
LEAST_SPEED = 2.3  # in a second; slower drift is followed at rest
STEADINESS = 2.5  # times the scatter within a third of a course; an even pan has 4
