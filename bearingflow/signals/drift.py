"""How far a recording's spectrum is from those that a model was trained on, whatever the method."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from bearingflow.signals.preprocessing import Floats

FRAME = 256
BANDS = 28  # of four bins each; above them lies the slope of the recorder's anti-alias filter
MOST_FRAMES = 256
FLOOR = 1e-6  # of the mean power; what is weaker tells of the recorder, not of the machine


def profile(samples: Floats) -> Floats:
    """Power in equal bands, in dB about their mean, so that gain and unit play no part."""
    padded = np.pad(samples, (0, max(0, FRAME - len(samples))))
    frames = sliding_window_view(padded, FRAME)
    frames = frames[:: max(FRAME // 2, len(frames) // MOST_FRAMES)].astype(np.float64)
    power = np.mean(np.abs(rfft(frames * np.hanning(FRAME))) ** 2, axis=0)
    bands = power[1 : 4 * BANDS + 1].reshape(BANDS, 4).mean(axis=1)
    level = 10 * np.log10(bands + FLOOR * (bands.mean() or 1))
    return np.asarray(level - level.mean(), dtype=np.float32)


def distance(samples: Floats, references: Floats) -> float:
    """The RMS difference in dB to the nearest of the profiles in `references`."""
    return float(np.sqrt(np.mean(np.square(references - profile(samples)), axis=1)).min())
