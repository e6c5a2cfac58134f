"""The envelope spectrum, in which a defect's strikes show as lines at its fault frequency.

The signal is whitened, so that neither a loud resonance nor a tone decides the result, and is then
demodulated in several bands, since nobody knows beforehand which resonance the strikes will ring.
"""

from functools import lru_cache
from math import ceil

import numpy as np
from scipy.fft import ifft, next_fast_len, prev_fast_len, rfft

from bearingflow.signals.preprocessing import Floats, standardise

USABLE = 0.85  # of the band up to half the rate; above that, the recorder's filter is what is heard
TAPER = 0.05  # of a frame, at each end
BANDS = 4
TONES = 8  # the most power that whitening leaves to a tone, in multiples of its surroundings'
PADDING = 3  # points to each resolved frequency, so that no line falls between two
BLOCKS = 10  # stretches of the envelope spectrum, each with a noise floor of its own
TINY = np.float32(1e-12)


def spectra(frames: Floats) -> np.ndarray:
    """Each frame's complex spectrum, without DC and as far as `USABLE`. Gain plays no part."""
    size = prev_fast_len(frames.shape[-1], real=True)
    spectrum = rfft(standardise(frames[..., :size]) * _taper(size))
    return np.asarray(spectrum[..., 1 : int(size / 2 * USABLE) + 1])


@lru_cache(maxsize=8)
def _taper(size: int) -> Floats:
    inward = np.minimum(np.arange(size), np.arange(size)[::-1]) + 0.5
    return np.asarray(np.sin(np.pi / 2 * np.minimum(inward / (TAPER * size), 1)) ** 2, np.float32)


def power(spectrum: np.ndarray) -> Floats:
    return np.asarray(spectrum.real**2 + spectrum.imag**2 + TINY)


def pooled(values: Floats, count: int) -> Floats:
    """The mean of each of `count` equal stretches. With too few values, stretches repeat them."""
    edges = np.arange(count + 1) * values.shape[-1] // count
    widths = np.maximum(np.diff(edges), 1).astype(np.float32)
    return np.asarray(np.add.reduceat(values, edges[:-1], axis=-1) / widths)


def envelopes(spectrum: np.ndarray, bands: int, fewest: int = 0) -> Floats:
    """The envelope in each of `bands` equal bands, with a mean of 1, on a new last axis but one.

    It is sampled at `fewest` points or more, of which the tapered ends are then dropped.
    """
    width = spectrum.shape[-1] // bands
    split = spectrum[..., : bands * width].reshape(*spectrum.shape[:-1], bands, width)
    points = next_fast_len(max(width, fewest))
    ends = round(points * TAPER)
    envelope = np.abs(ifft(split, points)[..., ends : points - ends]) + TINY
    return np.asarray(envelope / envelope.mean(axis=-1, keepdims=True))


def modulation(frames: Floats, *, rate: float, reach: float) -> tuple[float, Floats, Floats]:
    """The envelope's power spectrum up to `reach` Hz: its step in Hz, itself, and its noise floor.

    Both arrays have the axes frame, band and frequency. The last band is the sum of the others'
    envelopes, for strikes that ring them all.
    """
    seconds = prev_fast_len(frames.shape[-1], real=True) / rate
    spectrum = _whitened(spectra(frames))
    # A band carries no modulation faster than it is wide.
    bands = int(np.clip(USABLE * rate / 2 // (1.5 * reach), 1, BANDS))
    fewest = ceil(2 * reach * seconds) + BLOCKS
    envelope = envelopes(spectrum, bands, fewest)
    points = next_fast_len(max(spectrum.shape[-1] // bands, fewest))
    step = 1 / (PADDING * seconds)
    size = BLOCKS * ceil(reach / step / BLOCKS)
    lines = rfft(envelope - 1, PADDING * points)[..., :size]
    heights = power(np.concatenate([lines, lines.sum(axis=-2, keepdims=True)], axis=-2))
    return step, heights, _floor(heights)


def _whitened(spectrum: np.ndarray) -> np.ndarray:
    own = power(spectrum)
    return np.asarray(spectrum / np.sqrt(_floor(own, 6 * BLOCKS) + own / TONES))


def _floor(heights: Floats, blocks: int = BLOCKS) -> Floats:
    """The mean power of the noise around each point, which a few lines hardly raise.

    The logarithm of noise power has a mean that is Euler's constant below that of its mean.
    """
    levels = np.exp(pooled(np.log(heights), blocks) + np.float32(np.euler_gamma))
    at = np.clip((np.arange(heights.shape[-1]) + 0.5) * blocks / heights.shape[-1] - 0.5, 0, None)
    below = at.astype(int)
    above, part = np.minimum(below + 1, blocks - 1), (at - below).astype(np.float32)
    return np.asarray(levels.take(below, -1) * (1 - part) + levels.take(above, -1) * part)


def framed(samples: Floats, length: float) -> Floats:
    """The last axis cut into equal frames of about `length` samples, and one at least."""
    count = max(1, round(samples.shape[-1] / length))
    size = samples.shape[-1] // count
    return samples[..., : count * size].reshape(*samples.shape[:-1], count, size)


def envelope_spectrum(
    samples: Floats, *, rate: float, reach: float = 1000
) -> tuple[Floats, Floats]:
    """Frequencies up to `reach` Hz, and the envelope's amplitude as a multiple of the noise.

    Frames of about two seconds are averaged, and each frequency is read in the band that shows
    it best.
    """
    frames = framed(np.asarray(samples), 2 * rate)
    step, heights, floor = modulation(frames, rate=rate, reach=min(reach, rate / 3))
    amplitudes = np.sqrt((heights / floor).mean(axis=0).max(axis=0))
    return np.arange(len(amplitudes), dtype=np.float32) * np.float32(step), amplitudes
