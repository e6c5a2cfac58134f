"""The stretches of a recording that are analysed, and whether they could show a fault at all."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import Polynomial
from scipy.fft import prev_fast_len, rfft

from bearingflow.bearings import FaultOrders
from bearingflow.signals import thresholds
from bearingflow.signals.envelope import Envelopes, noise_floor
from bearingflow.signals.faults import ANY_ORDER
from bearingflow.signals.lines import HARMONICS
from bearingflow.signals.preprocessing import TINY, USABLE, Floats, median_of_few, power
from bearingflow.signals.speed import HUM, Limits

SECTION = 10  # frames' lengths of a long recording from which one frame is analysed
MOST_FRAMES = 8
FEWEST_SAMPLES = 4096  # to tell a smooth spectrum from a rough one
BLOCKS = 8  # to a frame, in measuring its level
LOUDER = 1.5  # the power by which a frame must exceed the middle one to be taken in its place


def choose_frames(samples: Floats, rate: float, limits: Limits) -> list[slice]:
    """From each section, the middle frame, unless the machine is clearly louder in another.

    The level is a median, so that a knock does not count.
    """
    length = round(thresholds.FRAME_TURNS / limits.low * rate)
    if len(samples) < 1.5 * length:
        return [slice(0, len(samples))]
    block = length // BLOCKS
    blocks = samples[: len(samples) // block * block].reshape(-1, block)
    powers = np.einsum("ij,ij->i", blocks, blocks)
    levels = median_of_few(sliding_window_view(powers, BLOCKS), axis=1)
    count = int(np.clip(len(samples) // (SECTION * length), 1, MOST_FRAMES))
    frames = []
    for section in np.array_split(np.arange(len(levels)), count):
        middle, loudest = section[len(section) // 2], section[levels[section].argmax()]
        start = int(loudest if levels[loudest] > LOUDER * levels[middle] else middle) * block
        frames.append(slice(start, start + length))
    return frames


def reach(shaft: float, bearings: Sequence[FaultOrders]) -> float:
    """The highest frequency in Hz that the envelope spectrum needs."""
    highest = max((max(b.bpfi, 2 * b.bsf) for b in bearings), default=2 * ANY_ORDER[1] / HARMONICS)
    return (HARMONICS * highest + 1) * shaft


def is_noise_alone(samples: Floats, rate: float) -> bool:
    """Whether the spectrum is as smooth as a sensor's noise: no resonance, and no tone but hum."""
    if len(samples) < FEWEST_SAMPLES:
        return False
    size = prev_fast_len(min(len(samples), 2**15), real=True)
    middle = samples[(len(samples) - size) // 2 :][:size]
    powers = power(rfft(middle * np.hanning(size).astype(np.float32)))[: int(size / 2 * USABLE)]
    powers = powers / (powers.mean() or 1) + TINY
    hertz = np.arange(len(powers)) * rate / size

    edges = np.linspace(len(powers) // 50, len(powers), 25).astype(int)
    levels = np.log(np.add.reduceat(powers, edges[:-1]) / np.diff(edges))
    places = np.log(edges[:-1] + edges[1:])
    ripple = np.std(levels - Polynomial.fit(places, levels, 2)(places))
    if ripple > thresholds.FEATURELESS:
        return False
    # Pink noise is steep at first, so the floor is taken of what the smooth spectrum leaves.
    slope = np.polyfit(places, levels, 1)[0]
    flat = powers / np.maximum(hertz, hertz[1]) ** slope
    tones = hertz[flat > thresholds.TONE**2 * noise_floor(flat, 60)]
    off_the_mains = np.abs(tones[:, None] - (0, *HUM, *thresholds.MAINS)).min(axis=1)
    return bool(np.all(off_the_mains < 3 * hertz[1] + 1))


def too_narrow(envelopes: Envelopes, rate: float, shaft: float) -> str:
    """Why the band could not have shown a fault's impacts, if so."""
    shape = envelopes.shape[0]
    heard = np.flatnonzero(shape > thresholds.FILTERED * shape.max())[-1] / envelopes.seconds
    # The ringing must lie well above the impacts' own rate, or the envelope cannot follow them.
    needed = max(thresholds.RINGING_HZ, 30 * shaft)
    if heard >= needed:
        return ""
    return (
        f"its band ends at about {heard:,.0f} Hz, below the ringing that a fault's impacts cause; "
        f"record acceleration, unfiltered, at {max(12000, 5 * needed):,.0f} Hz or more"
    )
