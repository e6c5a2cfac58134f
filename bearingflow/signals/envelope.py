"""The envelope and its spectrum, in which a defect's impacts show as lines at its fault frequency.

Nobody knows beforehand which resonance the impacts ring, so the signal is demodulated in several
bands. Each band is taken twice: as it is, which shows a fault that dominates a resonance, and
whitened, which shows a fault under louder tones.
"""

from functools import lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.fft import ifft, irfft, next_fast_len, prev_fast_len, rfft

from bearingflow.signals.preprocessing import TINY, USABLE, Array, Floats, power, taper

BANDS = 4
TONES = 8  # the most power that whitening leaves to a tone, in multiples of its surroundings'
TAPER = 0.02  # of a frame, at each end
OVERSAMPLING = 3  # samples to a period of the fastest modulation, so that it can be interpolated
PADDING = 3  # points to each resolved frequency, so that no line falls between two


class Envelopes(NamedTuple):
    """Slow signals that last `seconds` and hold frequencies up to `reach` Hz.

    `bands` has the axes frame, band and time, and is each envelope over its mean, less 1. The
    unwhitened bands come first, and `means` are their mean envelopes in the signal's unit.
    `vibration` is the whitened signal itself, and `shape` its smooth power spectrum up to `USABLE`.
    """

    bands: Floats
    means: Floats
    vibration: Floats
    shape: Floats
    seconds: float
    reach: float


class Spectra(NamedTuple):
    """Spectra of `Envelopes`, with a point each `step` Hz.

    `depths` is the amplitude of each band's modulation, and `noise` that of its noise floor.
    `tones` is the vibration's own amplitude, in multiples of its noise floor.
    """

    depths: Floats
    noise: Floats
    tones: Floats
    means: Floats
    step: float

    @property
    def resolution(self) -> float:
        """The distance in Hz at which two lines come apart."""
        return PADDING * self.step

    @property
    def reach(self) -> float:
        return float(self.depths.shape[-1] * self.step)

    @property
    def heights(self) -> Floats:
        """Each frequency's modulation in multiples of the noise, in the band that shows it best."""
        return np.asarray((self.depths / self.noise).max(axis=-2))


def demodulate(frames: Floats, *, rate: float, reach: float) -> Envelopes:
    """The envelopes of each row of `frames`, as far as `reach` Hz or as the rate allows."""
    size = prev_fast_len(frames.shape[-1], real=True)
    seconds, reach = size / rate, min(reach, USABLE * rate / 2)
    frames = frames[:, :size] - frames[:, :size].mean(axis=-1, keepdims=True)
    spectrum = rfft(frames * taper(size, TAPER), norm="forward")[:, : int(size / 2 * USABLE) + 1]
    own = power(spectrum)
    scale = own.mean(axis=-1, keepdims=True) + np.float32(1e-36)
    own = own / scale + TINY
    shape = noise_floor(own, 60)
    whitened = spectrum / np.sqrt(scale * (shape + own / TONES))

    # A band carries no modulation faster than it is wide.
    count = int(np.clip(USABLE * rate / 2 // (1.5 * reach), 1, BANDS))
    width = spectrum.shape[-1] // count
    both = np.stack([spectrum, whitened], axis=1)[..., : count * width]
    kept = ceil(reach * seconds)
    points = next_fast_len(OVERSAMPLING * kept, real=True)
    bands = both.reshape(len(frames), 2 * count, width)
    envelopes = np.abs(ifft(bands, next_fast_len(max(width, points)), norm="forward"))
    means = envelopes.mean(axis=-1, keepdims=True) + np.float32(1e-36)
    envelopes = envelopes / means - 1
    if envelopes.shape[-1] != points:
        envelopes = irfft(rfft(envelopes, norm="forward")[..., :kept], points, norm="forward")

    low = spectrum[:, :kept] / np.sqrt(scale * noise_floor(own[:, :kept], 24))
    vibration = irfft(low, points, norm="ortho")
    return Envelopes(envelopes, 2 * means[:, :count, 0], vibration, shape, seconds, reach)


def spectra(envelopes: Envelopes) -> Spectra:
    points, step = envelopes.bands.shape[-1], 1 / (PADDING * envelopes.seconds)
    both = np.concatenate([envelopes.bands, envelopes.vibration[:, None]], axis=1)
    lines = rfft(both * taper(points, TAPER), PADDING * points)[..., : int(envelopes.reach / step)]
    own = power(lines) * np.float32((2 / points) ** 2) + TINY
    depths, noise = np.sqrt(own), np.sqrt(noise_floor(own, 12))
    tones = np.asarray(depths[:, -1] / noise[:, -1], dtype=np.float32)
    return Spectra(depths[:, :-1], noise[:, :-1], tones, envelopes.means, step)


def noise_floor(powers: Floats, blocks: int) -> Floats:
    """The mean power of the noise around each point, which a few lines hardly raise.

    The logarithm of noise power has a mean that is Euler's constant below that of its mean.
    """
    edges, weights = _interpolation(powers.shape[-1], blocks)
    logs = np.add.reduceat(np.log(powers), edges[:-1], axis=-1) / np.diff(edges).astype(np.float32)
    levels = np.exp(logs + np.float32(np.euler_gamma))
    padded = np.concatenate([levels[..., :1], levels, levels[..., -1:]], axis=-1)
    counts, part = weights
    below, above = (side.repeat(counts, axis=-1) for side in (padded[..., :-1], padded[..., 1:]))
    return np.asarray(below + (above - below) * part)


@lru_cache(maxsize=32)
def _interpolation(size: int, blocks: int) -> tuple[Array, tuple[Array, Floats]]:
    """The edges of equal blocks; the points between their middles, and how far along each lies."""
    blocks = max(1, min(blocks, size // 8))
    place = (np.arange(size) + 0.5) * blocks / size + 0.5
    counts = np.bincount(place.astype(int), minlength=blocks + 1)
    return np.arange(blocks + 1) * size // blocks, (counts, (place % 1).astype(np.float32))
