"""Array functions on vibration signals. Time is on the last axis."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]

# A rate read from a rounded time column or header is this close to the true one.
RATE_TOLERANCE = 1e-3


def resample(samples: Floats, *, rate: float, to: float) -> Floats:
    """The signal at another rate, through an anti-alias filter."""
    ratio = Fraction(to / rate).limit_denominator(2000)
    if ratio == 1:
        return samples
    from scipy.signal import resample_poly

    resampled = resample_poly(samples, ratio.numerator, ratio.denominator, axis=-1)
    return np.asarray(resampled, dtype=np.float32)


def standardise(windows: Floats) -> Floats:
    """Each window at zero mean and unit variance: offset and gain belong to the recorder."""
    centred = windows - windows.mean(axis=-1, keepdims=True)
    level = np.sqrt(np.mean(np.square(centred), axis=-1, keepdims=True))
    centred /= np.where(level > 0, level, 1)
    return np.asarray(centred, dtype=np.float32)


def amplitudes(windows: Floats) -> Floats:
    """The one-sided amplitude spectrum without its DC bin: `length // 2` values a window.

    A sine of amplitude 1 that completes k periods in the window gives 1 at index k - 1.
    """
    from scipy.fft import rfft

    return np.asarray(np.abs(rfft(windows)[..., 1:]) * (2 / windows.shape[-1]), dtype=np.float32)
