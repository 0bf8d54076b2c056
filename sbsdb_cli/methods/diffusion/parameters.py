"""Every number of the default method that was chosen by measuring. Levels are the grid's, from 0 to 255.

The judge is trained on evidence that these shape, so train it again after changing those under "Measure".
"""

# The grid
USUAL_CELLS = 90_000  # the grid has from half to twice as many
HEADROOM = 0.25  # of a deep recording's range, left above it for objects not yet seen; twice that below
MOST_NOISE = 3  # levels; stretching a deep recording any further would only magnify its noise

# Register: light
MISFIT_FLOOR = 25.0  # squared levels that a change of light leaves unexplained in a tile
MISFIT_SHARE = 0.3  # and this share of the tile's own variance
CLIPPED = 10  # levels from black or white, where a ratio of light says nothing
TELLING_SHARE = 0.25  # of the frame; a smaller part may be all object, so it does not speak for the scene
SAME_PATTERN = 0.4  # the share of the background's pattern that shows through new light, and not an object
STEADY = 0.015  # an exposure within this of the background's is left alone
EXPOSURE_RANGE = 1.4  # beyond this ratio it is another light; dividing it out would magnify the noise
BLACK = 0.15  # of the background's mean brightness, for the brightest tile of a black frame
SAME_SCENE = 0.08  # the share of the detailed tiles that two views of one scene have in common
SAME_CELLS = 0.33  # or else the share of those tiles' cells
LASTING_SECONDS = 2.5  # darkness or a shift that lasts this long is the new state of the scene

# The background model
SAMPLES = 20  # in the memory
QUIET_QUANTILE = 0.2  # of distances among samples; low, so that objects in most of them do not set the scale
EPSILON_FACTOR = 0.5  # of that quantile, for a tile's ε
EPSILON_FLOOR = 4.0  # squared levels; compressed stills differ by exactly 0 until a keyframe
SMOOTHING = 1.0  # tiles; the σ that lets a tile borrow its neighbours' distances
SHARPNESS = 4  # power of the degree; it lets the largest cluster of samples outvote the rest
WINDOW_EPSILON = 4.0  # times the memory's ε: moving means changing much more than the background does

# Priming
FEW = 5  # samples; fewer cannot tell a cell's noise from an object, nor be asked for a second opinion
PASSES = 2  # of taking objects out of the background; the second mends what the first left half done
MEAN_NOISE = 2.3  # from the quiet quantile of a cell's distances to their mean in later frames
SWARM_COUNT, SWARM_CONTRAST = 60, 25  # dots in a sample, and the levels by which they stand out
SWARM_SIDEDNESS = 5  # times as many cells on one side of the ground's brightness as on the other

# Measure: a cell's limit is its usual distance plus the sum of three margins
MARGIN_FLOOR = 6.0  # levels
MARGIN_PER_LEVEL = 0.065  # of the background's brightness, as flicker and shading scale with it
MARGIN_PER_NOISE = 1.2  # of the usual distance
QUIET = 0.5  # of a cell's margin; less is noise
CHANGED = 0.75  # margins beyond QUIET, summed over a tile, for which its block is judged

# Measure: the depth of shadows
DEEPEST_SHADOW = 0.25  # of the light; under a deeper one, too little texture is left to judge by
SHADOW_TINT = 14  # levels of chroma by which a shadow may differ from the background
OUTLINE = 30.0  # levels of new gradient; more is an outline, which says nothing of what lies inside
GRADIENT_CAP = 6.0  # levels; so that a few strong edges do not decide for all
TRANSPARENT = 0.22  # the share of texture that must show through; compression wipes out much of it
SHADOW_DOUBT = 300.0  # squared levels of texture that count as not seen

# Learn
REVIEW_SECONDS = 0.2  # between the frames that are learnt from
SAMPLE_SECONDS = 0.6  # between those of them that become samples, so the memory spans 12 s
LEARNING_RATE = 0.125  # the share of a reviewed frame in the usual distances, and of a sample in the plate
SHADOW_SECONDS = 60.0  # the time over which evidence of shadows is kept
SUSPICION = 16.0  # the odds against an object that learning needs; what is learnt by mistake stays unseen
BLUR = 2  # cells round an object that its blur reaches

# Draw
SENSITIVITY_POWER = 2.5  # doubling the sensitivity accepts about a sixth of the odds
EDGE_SHARE = 0.3  # of the contrast nearby; a fainter pixel is blur or ringing, and would make a halo
CRUMB_SHARE = 6  # a piece of mask is a crumb if the objects near it are so many times as large
