"""Every number that `auto` rests on, with its reason.

`python -m benchmarks.auto constants` chooses those that were tuned anew with each rig left out,
and scores the choice on that rig.
"""

# The window

TURNS = 20  # of the shaft: enough to part the fault frequencies from each other and the shaft's
USUAL_RPM = 1800  # a four-pole motor's, where no speed is given

# The spectral signature

BANDS = 128  # more would resolve a fault's harmonics, which move with the speed
ENVELOPES = 8  # wide bands, since an envelope carries no impacts faster than its band is wide
FRAME = 4096  # samples; a longer window is a mean of frames, so its levels keep their meaning
TAPER = 0.05  # of a frame at each end: stops leakage, and loses few impacts
OVERLAP = 0.3  # the least share of a window that must overlap itself one period later

# Drift: the standard deviation of a signature from one load or speed to another

BAND_DRIFT = 1.8  # dB, of each band by itself
BROAD_DRIFT = 0.9  # dB, of neighbours together, as impacts grow sharper or a resonance louder
BROAD_WIDTH = 0.04  # the share of the spectrum that so moves together
TONE_DRIFT = 1.5  # dB that one band gains and the next loses, as a tone moves with the speed
LOW_DRIFT = 1.5  # how much more the lowest band drifts: the shaft's and the drive's tones lie there
LOW_WIDTH = 0.25  # the share of the spectrum over which that excess falls by a factor of e
IMPULSIVENESS_DRIFT = 0.04  # a tenth of what a plain race fault shows
PERIODICITY_DRIFT = 0.018  # so small that its 4 columns count against the 128 levels

# Prototypes

SHRINKAGE = 0.3  # of the scatter towards its diagonal, which steadies one from few windows
SAME = 0.1  # the distance within which recordings are one prototype
MOST = 64  # prototypes for each label, which bounds the time to predict
MOST_UNLABELLED = 256  # a target without labels holds several classes

# Weighing the spectrum against the fault lines

REACH = 1.3  # the distance at even odds: on our rigs a bearing stays within it, and others beyond
STEEPNESS = 12  # a prototype's odds fall with this power of the distance
SURE = 20  # the highest odds that a likeness can give, so that plain lines can overrule it
KEPT = 0.85  # the chance that a new bearing shows the lines that its class has shown
FALSE_LINES = 0.001  # otherwise, the chance that a healthy one shows a fault's lines
SILENT = 0.7  # and the chance that a damaged one shows none
KINSHIP = 0.25  # the difference in periodicity between bearings with one kind of fault

# Adapting

ROUNDS = 3  # of matching and shifting; more change nothing
CAUTION = 2  # imagined recordings without a shift, which hold back an estimate from few
ALIKE = 0.3  # of the usual distance from a class to the next: recordings so close count as one
CROWDING = 0.92  # 0 lets any number of unlike recordings claim a prototype, and 1 only one
NOISE = 2  # the noise floor's power over the target's lowest level, relative to the signal's
FLOOR_COST = 0.8  # the gain in log distance, summed over the target, that a floor must bring

# Verdicts

CONVINCED = 0.55  # the confidence that a taught class needs: clear of a tie between two
TYPICAL = 0.2  # the share of a class's prototypes that must show a part for it to be the class's
LACKED = -4  # the log odds under which a prototype plainly lacked a part's lines
RESEMBLES = 1.85  # the distance within which a taught fault keeps a recording from being cleared
HARSHER = 0.065  # the rise in a band's impulsiveness beyond what a load or a speed brings
