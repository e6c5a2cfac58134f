"""The constants of the envelope analysis, each with its reason.

`python -m benchmarks.untrained left_out` sets `DEEP` and `CLEAR` with each rig left out in turn.
"""

# What a recording must offer
SPEEDS = (0.5, 1.1)  # the true speed's limits, as shares of the stated one
FEWEST_TURNS = 6  # of the shaft, to tell one fault frequency from another
FRAME_TURNS = 48  # at the lowest speed; longer frames would only resolve the lines' own wander
RINGING_HZ = 2000  # impacts ring a housing above this, and a narrower band may miss them
FILTERED = 1e-5  # of the strongest power; a band that is this much weaker was filtered away
FEATURELESS = 0.25  # the RMS, in log power, by which noise alone departs from a smooth spectrum
TONE = 5  # the height over the noise that no point of a noise spectrum reaches

# Finding the speed. Scores are sums of log(1 + height^2), less what noise gives.
NOISE = 0.6  # the mean of that for noise
BEST_OF_NOISE = 1.2  # the same for the highest of several bands
CAP = 3.0  # the most that one harmonic counts, so that several must agree
SHAFT_SEEN = 4.0  # the score of the shaft's harmonics from which the speed counts as found
OTHERS = 0.6  # the weight of vanes' or teeth's lines, which fit many speeds, beside a bearing's
STATED = 3.0  # the bonus of the stated speed, which is often the true one
STATED_WIDTH = 0.025  # an induction motor's slip moves its speed by about this share
FAINT = 4  # the power over the noise below which a line says little about its frequency

# Following the speed
RAMP = 0.32  # the most that it may move within a frame, as a share of its mean
SHARP = 0.5  # the sharpness of a spectrum that has clear lines; noise has 0
SHARPER = 1.15  # the gain that a course of speed must bring, since a search also sharpens noise

# Telling a fault
MAINS = (100, 120, 200, 240, 300, 360)  # Hz; a motor's field pulls twice in each cycle
MOTOR_SLIP = 0.05  # the most by which a drive's field outruns the shaft
SLIP = 0.015  # slip and makers' differences move a fault's lines by up to this share
SKIRT = 0.4  # a line's amplitude at a distance of one resolved frequency, as a share of its own
FIRST = 2.5  # the height over the noise from which a comb's first line is there
CLEAR = 4.5  # the score from which a comb is likelier lines than noise
DEEP = 0.25  # the modulation depth from which lines mean damage; healthy bearings have faint ones
ALONE = 1.5  # times that depth, for lines that just one of several channels shows
FAULT = 0.5  # the belief from which a part is named
DOUBT = 0.1  # the belief from which a recording is not cleared
BETWEEN = 0.5  # of a comb's depth; with lines so deep between its own, it is a slower family's
SIDEBANDS = 0.15  # of a comb's depth, from which the defect passes through the load zone
LOWEST_BPFI = 4.2  # orders; that of seven rolling elements, the fewest in common use
UNSTEADY = 0.15  # the depth of slow, irregular modulation from which the level swells
CAGE_RATE = (2.5, 0.3)  # the score and the depth of a swell that keeps time with the cage
QUIET_FAULTS = 0.2  # the share of bearings without lines that may be damaged all the same
FALSE_ALARMS = 0.03  # the share of bearings with deep lines that are healthy all the same
