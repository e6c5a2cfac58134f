"""What a window sounds like, and how far apart two sounds are."""

import numpy as np
from scipy.fft import rfft

from bearingflow.models.base import Array
from bearingflow.signals.envelope import envelopes, framed, pooled, power, spectra
from bearingflow.signals.preprocessing import Floats

# The columns of a sound, all natural logarithms and free of the recorder's gain.
SHAPE = slice(0, 64)  # the level between tones, in equal bands: the resonances that ring
TONES = slice(64, 80)  # the power in bands that widen with frequency, tones included
SPIKES = slice(80, 88)  # how far from steady noise the envelope is, in each eighth of the band
DETAIL = slice(88, 216)  # the power in narrow bands
RHYTHM = slice(216, 232)  # the envelope's power, in bands that widen with frequency
# The first three outlast a change of speed or load. The others tell states apart at one condition.
LASTING, WIDTH = slice(0, 88), 232

FRAME = 4096  # samples; a longer window is the mean of its frames, so distances keep their meaning
EDGES = np.geomspace(1 / 256, 1, 17)  # of the widening bands, as parts of the whole
GAUSSIAN = 0.168  # log(mean) - mean(log) of the envelope of Gaussian noise

# Bands overlap, so that a line which speed moves a little does not jump from one to the next.
_OVERLAP = np.exp(-0.5 * (np.subtract.outer(np.arange(128), np.arange(0.5, 128, 2)) / 1.5) ** 2)
SMOOTHING = np.where(_OVERLAP > 1e-6, _OVERLAP / _OVERLAP.sum(axis=0), 0).astype(np.float32)

# How much a difference in each lasting column counts. Tones move with speed; resonances stay.
WEIGHTS = np.repeat([1.0, 0.5, 12.0], [64, 16, 8])
DECIBELS = 10 / np.log(10) / np.sqrt(64)  # makes a distance the rms difference of `SHAPE` in dB
DRIFT = 0.5  # the variance that another condition adds in every weighted direction
HARSH = (0.075, np.log(10))  # the rise in `SPIKES` and in `RHYTHM` that strikes bring
SHRINKAGE = 0.3  # of each column's own variance, which steadies a scatter from few windows


def features(windows: Floats) -> Floats:
    """A row for each window."""
    spectrum = spectra(framed(windows, FRAME))
    powers, envelope = power(spectrum), envelopes(spectrum, 8)
    columns = [
        _centred(pooled(np.log(powers), len(SMOOTHING)) @ SMOOTHING),
        _centred(_widening(powers)),
        -np.log(envelope).mean(axis=-1) - np.float32(GAUSSIAN),
        _centred(np.log(pooled(powers, 128))),
        _widening(power(rfft(envelope.mean(axis=-2) - 1, norm="forward")[..., 1:])),
    ]
    return np.asarray(np.concatenate(columns, axis=-1).mean(axis=1))


def _widening(powers: Floats) -> Array:
    edges = (EDGES[:-1] * powers.shape[-1]).astype(int)
    return np.asarray(np.log(np.add.reduceat(powers, edges, axis=-1)))


def _centred(levels: Array) -> Array:
    return np.asarray(levels - levels.mean(axis=-1, keepdims=True))


def drowned(sounds: Array, noise: float) -> Array:
    """The lasting part of the sounds under white noise of `noise` times their own power."""
    shape, tones = np.exp(sounds[:, SHAPE]), np.exp(sounds[:, TONES])
    floor = noise * shape.mean(axis=1, keepdims=True)
    tones += noise * tones.sum(axis=1, keepdims=True) * np.diff(EDGES)
    # Noise fills the lulls between strikes, whose power is about exp(-2 spikes) of the mean.
    band = pooled(shape, 8)
    spikes = 0.5 * np.log((band + floor) / (band * np.exp(-2 * sounds[:, SPIKES]) + floor))
    return np.hstack([_centred(np.log(shape + floor)), _centred(np.log(tones)), spikes])


def harsher(sound: Array, others: Array) -> Array:
    """For each of `others`, whether `sound` has strikes in it that they lack."""
    spikes, rhythm = ((sound - others)[:, part].max(axis=1) for part in (SPIKES, RHYTHM))
    return np.asarray((spikes > HARSH[0]) & (rhythm > HARSH[1]))


def tolerant(scatter: Array) -> Array:
    """A linear map into dB that allows for another condition, given how windows scatter."""
    weighted = scatter[LASTING, LASTING] * np.outer(WEIGHTS, WEIGHTS)
    whitening = _whitening(np.eye(len(WEIGHTS)) + weighted / DRIFT)
    return np.asarray(DECIBELS * WEIGHTS[:, None] * whitening)


def sharp(scatter: Array) -> Array:
    """The map of linear discriminant analysis, under which a window lies about 1 from its state."""
    metric = _whitening(scatter + SHRINKAGE * np.diag(np.diag(scatter)))
    return np.asarray(metric / np.sqrt(spread(scatter, metric)))


def _whitening(covariance: Array) -> Array:
    return np.asarray(np.linalg.inv(np.linalg.cholesky(covariance)).T)


def spread(scatter: Array, metric: Array) -> float:
    """The mean squared distance of a window from its state."""
    return float(np.sum(metric * (scatter[: len(metric), : len(metric)] @ metric)))


def distances(these: Array, those: Array, metric: Array) -> Array:
    """From each of `these` sounds to each of `those`. None is quite 0."""
    these, those = these[:, : len(metric)] @ metric, those[:, : len(metric)] @ metric
    lengths = np.square(these).sum(axis=1)[:, None] + np.square(those).sum(axis=1)
    return np.asarray(np.sqrt((lengths - 2 * these @ those.T).clip(1e-3)))
