"""Order tracking: resampling at equal angles of the shaft, which keeps lines sharp."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy.fft import irfft, next_fast_len, rfft

from bearingflow.signals import thresholds
from bearingflow.signals.envelope import Envelopes, noise_floor
from bearingflow.signals.preprocessing import TINY, Array, Floats, power
from bearingflow.signals.speed import Limits

TERMS = 3  # of the speed's course: a slope, a bend and an S
TYPICAL_ORDER = 5  # of the lines that are followed, which sets the steps of the search
HIGHEST_ORDER = 12


class Tacho(NamedTuple):
    """The running `total` of a tacho's pulses at each sample or, for a speed in rpm, of turns."""

    total: Array
    rate: float
    pulsed: bool

    def hertz(self, frame: slice) -> float:
        """The mean counts in a second."""
        count = self.total[frame]
        return float((count[-1] - count[0]) / (len(count) - 1) * self.rate)

    def shaft(self, frame: slice, limits: Limits, heard: float) -> float:
        """The shaft's rate in Hz. The vibration's own, `heard`, tells the pulses in a turn."""
        hertz = self.hertz(frame)
        if self.pulsed:
            return hertz / max(1, round(hertz / heard)) if hertz > limits.high else hertz
        # A channel of speed that is in Hz or in volts still gives the course.
        return hertz if limits.low / 4 < hertz < 2 * limits.high else heard


def read_tacho(samples: Array, rate: float) -> Tacho | None:
    """A channel of pulses or of speed. None if it shows no motion."""
    samples = np.asarray(samples, dtype=float)
    low, high = samples.min(), samples.max()
    # With hysteresis, noise on a pulse's edge is not counted as more pulses.
    above = samples - (low + high) / 2
    decided = np.flatnonzero(np.abs(above) > (high - low) / 6)
    edges = decided[1:][np.diff(np.sign(above[decided])) > 0]
    gaps = np.diff(edges)
    regular = len(gaps) > 2 and np.percentile(np.abs(np.diff(np.log(gaps))), 90) < 0.4
    if regular and low < high / 1.2:  # a smaller swing is the ripple on a channel of speed
        before, after = edges[0] / gaps[:2].mean(), (len(samples) - edges[-1]) / gaps[-2:].mean()
        counts = np.r_[-before, np.arange(len(edges)), len(edges) - 1 + after]
        count = np.interp(np.arange(len(samples)), np.r_[0, edges, len(samples)], counts)
        return Tacho(count, rate, pulsed=True)
    turning = low >= 0 and samples.mean() > 2 * samples.std()
    return Tacho(np.cumsum(samples) / rate / 60, rate, pulsed=False) if turning else None


def followed(envelopes: Envelopes, angle: Array) -> tuple[Envelopes, float]:
    """One frame's envelopes at equal steps of `angle`, which is given at equal steps of time.

    Also returns by what share of its mean the speed moved.
    """
    points = envelopes.bands.shape[-1]
    steps = np.linspace(angle[0], angle[-1], points, endpoint=False)
    places = np.interp(steps, angle, np.arange(len(angle)) * points / len(angle))
    speeds = np.diff(angle[np.linspace(0, len(angle) - 1, 17).astype(int)])
    return _resampled(envelopes, places), float(np.ptp(speeds) / speeds.mean())


def straightened(envelopes: Envelopes, shaft: float) -> tuple[Envelopes, float]:
    """One frame's envelopes under the course of speed that makes their lines sharpest.

    Also returns by what share of its mean the speed moved. `shaft` is its rough rate in Hz.
    """
    guides = _guides(envelopes, shaft)
    cycles = TYPICAL_ORDER * shaft * envelopes.seconds
    basis = _time_warps(guides.shape[-1])

    def sharpness(courses: Array, pieces: int) -> Array:
        return _sharpness(_at(guides, basis[0] + courses.astype(np.float32) @ basis[1:]), pieces)

    moves = np.r_[np.zeros((1, TERMS)), np.eye(TERMS), -np.eye(TERMS)]
    near = sharpness(moves[[0, 1, 1 + TERMS]] * 2 / cycles, 1)
    steady = near[0]
    if steady > thresholds.SHARP and near.argmax() == 0:
        return envelopes, 0.0

    # Short pieces forgive a rough course, so the search goes from many pieces to one.
    reach = thresholds.RAMP / 2
    slopes = np.linspace(-reach, reach, 2 * int(np.clip(reach * cycles / 4, 3, 16)) + 1)
    courses = np.outer(slopes, moves[1])
    course = courses[sharpness(courses, 8).argmax()]
    for pieces, step in ((4, 2), (4, 2), (2, 1), (2, 1), (1, 1), (1, 0.5), (1, 0.5)):
        courses = course + moves * step / cycles
        found = sharpness(courses, pieces)
        gains = found[1 : 1 + TERMS] - found[1 + TERMS :]
        bends = np.maximum(2 * found[0] - found[1 : 1 + TERMS] - found[1 + TERMS :], 1e-6)
        # Along each term, go to the top of the parabola through its three values.
        course = course + np.clip(gains / (2 * bends), -1, 1) * step / cycles
    if sharpness(course[None], 1)[0] < thresholds.SHARPER * steady:
        return envelopes, 0.0
    basis = _time_warps(envelopes.bands.shape[-1])
    speeds = legendre.legval(np.linspace(-1, 1, 21), [0, *course])
    return _resampled(envelopes, basis[0] + course @ basis[1:]), float(np.ptp(speeds))


def _resampled(envelopes: Envelopes, places: Array) -> Envelopes:
    bands, vibration = _at(envelopes.bands, places), _at(envelopes.vibration, places)
    return envelopes._replace(bands=bands, vibration=vibration)


def _guides(envelopes: Envelopes, shaft: float) -> Floats:
    """The mean envelope and the vibration, whitened, in the orders that show the speed.

    The mains are taken out, since they stay where they are as the shaft speeds up.
    """
    both = np.stack([envelopes.bands[0].mean(axis=0), envelopes.vibration[0]])
    kept = int(min(HIGHEST_ORDER * shaft, envelopes.reach) * envelopes.seconds)
    spectrum = rfft(both)[:, :kept]
    spectrum /= np.sqrt(noise_floor(power(spectrum) + TINY, 8))
    spectrum[:, : int(0.4 * shaft * envelopes.seconds) + 1] = 0
    for hertz in (50, 60, *thresholds.MAINS):
        middle = hertz * envelopes.seconds
        spectrum[:, int(middle) : int(middle) + 2] = 0
    return np.asarray(irfft(spectrum, 8 * next_fast_len(3 * kept // 8 + 1, real=True)))


@lru_cache(maxsize=8)
def _time_warps(points: int) -> Floats:
    """Rows that add up to the sample at each equal angle: the steady course, then each term's."""
    x = np.linspace(-1, 1, points)
    # The angle is the integral of the speed, whose terms are Legendre's polynomials.
    terms = [(x**2 - 1) / 2, (x**3 - x) / 2, (5 * x**4 - 6 * x**2 + 1) / 8]
    return np.asarray(np.array([x + 1, *terms]) * (points - 1) / 2, dtype=np.float32)


def _at(signals: Floats, places: Array) -> Floats:
    """Linear interpolation along the last axis."""
    below = np.clip(places.astype(np.intp), 0, signals.shape[-1] - 2)
    part = (places - below).astype(np.float32)
    return np.asarray(signals.take(below, -1) + np.diff(signals).take(below, -1) * part)


def _sharpness(guides: Floats, pieces: int) -> Array:
    """For each course on the second axis, how far its spectra are from flat: 0 for noise."""
    cut = guides.reshape(*guides.shape[:2], pieces, -1)
    powers = power(rfft(cut, 2 * cut.shape[-1])[..., : cut.shape[-1] * 2 // 3]).mean(axis=2) + TINY
    peakedness = np.mean(powers**2, axis=-1) / np.mean(powers, axis=-1) ** 2
    return np.asarray(np.log(peakedness / (1 + 1 / pieces)).sum(axis=0))
