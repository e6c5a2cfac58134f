"""Array functions on vibration signals. Time is on the last axis."""

from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]

# A rate read from a rounded time column or header is this close to the true one.
RATE_TOLERANCE = 1e-3
USABLE = 0.85  # of the band up to half the rate; above that lies the recorder's anti-alias filter
TINY = np.float32(1e-12)  # keeps a logarithm or a quotient finite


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


def power(spectrum: Array) -> Floats:
    return np.asarray(spectrum.real**2 + spectrum.imag**2)


def median_of_few(values: Array, *, axis: int) -> Array:
    """On a short axis, sorting is several times as fast as `np.median`."""
    ordered, count = np.sort(values, axis), values.shape[axis]
    return np.asarray((ordered.take((count - 1) // 2, axis) + ordered.take(count // 2, axis)) / 2)


@lru_cache(maxsize=32)
def taper(size: int, share: float) -> Floats:
    """A Tukey window that rises over `share` of its size. scipy.signal's is slow to import."""
    inward = np.minimum(np.arange(size), np.arange(size)[::-1]) + 0.5
    rise = np.minimum(inward / (share * size), 1)
    return np.asarray(np.sin(np.pi / 2 * rise) ** 2, dtype=np.float32)
