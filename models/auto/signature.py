"""A window's spectral signature: what `auto` compares. Offset and gain play no part in it."""

import numpy as np
from scipy.fft import ifft, irfft, next_fast_len, prev_fast_len, rfft

from bearingflow.bearings import FaultOrders
from bearingflow.models.auto import constants
from bearingflow.models.auto.constants import BANDS, ENVELOPES
from bearingflow.signals.preprocessing import TINY, USABLE, Array, Floats, power, standardise, taper
from bearingflow.signals.thresholds import SLIP

# The columns. One that could not be measured is exactly 0, and is left out of every comparison.
LEVELS = slice(0, BANDS)
IMPULSIVENESS = slice(BANDS, BANDS + ENVELOPES)
PERIODICITY = slice(IMPULSIVENESS.stop, IMPULSIVENESS.stop + 4)
DEFECT_PERIODS = slice(PERIODICITY.start, PERIODICITY.stop - 1)  # without the shaft's
WIDTH = PERIODICITY.stop

GAUSSIAN = np.log(np.pi / 4) / 2 + np.euler_gamma / 2  # log(mean) - mean(log) of noise's envelope


def measure(
    windows: Floats, *, rate: float, rpm: float | None, orders: FaultOrders | None
) -> Floats:
    """A signature for each window.

    `LEVELS` is the mean log power in each band. Averaging after the logarithm follows the
    resonances, which stay where they are, and hardly the tones, which move with the speed.
    `IMPULSIVENESS` is how far each wide band's envelope is from that of steady noise.
    `PERIODICITY` is the envelope's autocorrelation at the periods of BPFI, BPFO, 2 x BSF and the
    shaft. It needs only two impacts in a window, where a line in a spectrum needs dozens.
    """
    frames = _frames(windows)
    spectra = _spectra(frames)
    levels = band_means(np.log(power(spectra) + TINY), BANDS).mean(axis=1)
    envelopes, trimmed = _envelopes(spectra)
    impulsiveness = -np.log(envelopes).mean(axis=(1, 3)) - np.float32(GAUSSIAN)

    periodicity = np.zeros((len(windows), 4), dtype=np.float32)
    if rpm:
        # The frames' envelopes are joined again, with zeros in place of their trimmed ends.
        envelope = np.pad(envelopes.mean(axis=2) - 1, [(0, 0), (0, 0), (trimmed, trimmed)])
        per_turn = envelope.shape[-1] / frames.shape[-1] * rate * 60 / rpm
        defects = 1 / np.array([orders.bpfi, orders.bpfo, 2 * orders.bsf]) if orders else [0, 0, 0]
        lags = per_turn * np.array([*defects, 1])
        periodicity[:] = _autocorrelation(envelope.reshape(len(windows), -1), lags)
    return np.hstack([_centred(levels), impulsiveness, periodicity])


def powers(signatures: Array) -> Array:
    """The power in each band, as a multiple of the mean over the bands."""
    by_band = np.exp(signatures[:, LEVELS])
    return np.asarray(by_band / by_band.mean(axis=1, keepdims=True))


def under_noise(signatures: Array, floor: Array) -> Array:
    """The signatures with steady noise added, whose power by band is `floor`, as in `powers`."""
    by_band = powers(signatures)
    signal, noise = band_means(by_band, ENVELOPES), band_means(floor, ENVELOPES)
    # Noise fills the lulls between impacts, whose power is exp(-2 impulsiveness) of the mean.
    lulls = signal * np.exp(-2 * signatures[:, IMPULSIVENESS])
    impulsiveness = np.log((signal + noise) / (lulls + noise)) / 2
    signal_share = (signal / (signal + noise)).mean(axis=1, keepdims=True)
    periodicity = signatures[:, PERIODICITY] * signal_share
    return np.hstack([_centred(np.log(by_band + floor)), impulsiveness, periodicity])


def band_means(values: Array, count: int) -> Array:
    """The mean of each of `count` equal stretches. With too few values, stretches repeat them."""
    edges = np.arange(count + 1) * values.shape[-1] // count
    widths = np.maximum(np.diff(edges), 1).astype(values.dtype)
    return np.asarray(np.add.reduceat(values, edges[:-1], axis=-1) / widths)


def _centred(levels: Array) -> Array:
    return np.asarray(levels - levels.mean(axis=-1, keepdims=True))


def _frames(windows: Floats) -> Floats:
    """Each window as adjoining frames of about `FRAME` samples, on a new middle axis."""
    count = max(1, round(windows.shape[-1] / constants.FRAME))
    size = prev_fast_len(windows.shape[-1] // count, real=True)
    return windows[:, : count * size].reshape(len(windows), count, size)


def _spectra(frames: Floats) -> Array:
    """Each frame's complex spectrum, without DC and as far as `USABLE`."""
    size = frames.shape[-1]
    spectra = rfft(standardise(frames) * taper(size, constants.TAPER))
    return np.asarray(spectra[..., 1 : int(size / 2 * USABLE) + 1])


def _envelopes(spectra: Array) -> tuple[Floats, int]:
    """Envelopes with a mean of 1, by window, frame and band; and the points cut from each end."""
    width = spectra.shape[-1] // ENVELOPES
    bands = spectra[..., : ENVELOPES * width].reshape(*spectra.shape[:-1], ENVELOPES, width)
    points = next_fast_len(width)
    trimmed = round(points * constants.TAPER)
    envelopes = np.abs(ifft(bands, points)[..., trimmed : points - trimmed]) + TINY
    return envelopes / envelopes.mean(axis=-1, keepdims=True), trimmed


def _autocorrelation(rows: Floats, lags: Array) -> Array:
    """Each row's correlation with itself about so many points later, or 0 if it cannot be had."""
    size = rows.shape[1]
    padded = next_fast_len(2 * size, real=True)
    products = irfft(power(rfft(rows, padded)), padded)[:, :size]
    usable = (lags >= 2) & (lags <= (1 - constants.OVERLAP) * size)
    lags = np.where(usable, lags, 0)
    spreads = np.maximum(SLIP * lags, 0.6)  # never so narrow as to fall between points
    weights = np.exp(-0.5 * np.square((np.arange(size)[:, None] - lags) / spreads).clip(max=50))
    weights *= usable / weights.sum(axis=0) / (1 - lags / size)
    return np.asarray(products @ weights.astype(np.float32) / (products[:, :1] + TINY))
