"""Finding the shaft's speed in the signal.

Each candidate is scored by the lines that it explains: the shaft's own harmonics, and the one
family of lines that fits best, be that a bearing's or that of vanes, teeth or a drive.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bearingflow.bearings import FaultOrders
from bearingflow.signals import thresholds
from bearingflow.signals.envelope import Spectra
from bearingflow.signals.lines import impacts, lines_of, weights
from bearingflow.signals.preprocessing import Array, Floats

SHAFT = np.array([1.0, 0.8, 0.6, 0.5, 0.4, 0.4])  # the weight of each harmonic
VANES = np.arange(3, 13)
FIELDS = np.outer([4, 6, 8], np.linspace(1.01, 1.04, 7)).ravel()  # poles, under a motor's slip
HUM = (50, 60, 150, 180)  # Hz that a cable picks up, besides those at which a motor shakes


class Limits(NamedTuple):
    """The lowest and the highest rate of the shaft in Hz, and the stated one, if there is one."""

    low: float
    high: float
    stated: float | None

    @classmethod
    def of(cls, rpm: float, rpm_range: tuple[float, float] | None = None) -> "Limits":
        if rpm_range:
            return cls(rpm_range[0] / 60, rpm_range[1] / 60, None)
        return cls(thresholds.SPEEDS[0] * rpm / 60, thresholds.SPEEDS[1] * rpm / 60, rpm / 60)


class Speed(NamedTuple):
    """The shaft's rate in Hz, and the score of its own harmonics."""

    hertz: float
    support: float


def find_speed(spectra: Spectra, limits: Limits, bearings: Sequence[FaultOrders]) -> Speed:
    """The likeliest rate, in the spectra of one frame."""
    step = spectra.resolution / (24 * limits.high)  # half a resolved frequency at the twelfth order
    rates = limits.low * np.exp(np.arange(0, np.log(limits.high / limits.low) + step, step))
    envelope = _levels(spectra.heights[0], spectra, thresholds.MAINS) - thresholds.BEST_OF_NOISE
    tones = _levels(spectra.tones[0], spectra, thresholds.MAINS + HUM) - thresholds.NOISE
    envelope[-1] = tones[-1] = 0  # where lines beyond the reach are read
    points = (rates / spectra.step).astype(np.float32)

    def at(levels: Floats, orders: Array, which: Array | slice = slice(None)) -> Floats:
        places = np.multiply.outer(orders.astype(np.float32), points[which]) + np.float32(0.5)
        return np.asarray(levels.take(places.astype(np.intp), mode="clip"))

    capped = np.minimum(envelope, thresholds.CAP) + np.minimum(tones, thresholds.CAP)
    own = SHAFT[:, None] * at(capped, np.arange(1, len(SHAFT) + 1))
    # The strongest family of lines is left out: it would pass for the third, fourth or fifth
    # harmonic of a speed that is not there.
    shaft = own.sum(axis=0) - np.maximum.reduce([own[2] + own[5], own[3], own[4]])
    scores = shaft.copy()
    if bearings:
        combs = [
            lines_of(np.array(order), carrier)
            for bearing in bearings
            for part, (order, carrier) in impacts(bearing).items()
            if part != "cage"
        ]
        faults = np.max([weights(len(lines)) @ at(envelope, lines) for lines in combs], axis=0)
        slip = round(thresholds.SLIP / step)
        faults = sliding_window_view(np.pad(faults, slip), len(faults)).max(axis=0)
        others = np.zeros_like(faults)
        seen = np.flatnonzero(shaft > thresholds.SHAFT_SEEN)
        vanes, fields = (
            (weights(3) @ at(envelope, lines_of(orders, 0).T, seen)).max(axis=0)
            for orders in (VANES, FIELDS)
        )
        others[seen] = np.maximum(thresholds.OTHERS * vanes, fields)
        scores += np.maximum(faults, others)
    if limits.stated:
        off = np.log(rates / limits.stated) / thresholds.STATED_WIDTH
        scores += thresholds.STATED * np.exp(-0.5 * off**2)
    best = int(scores.argmax())
    return Speed(_refined(spectra, float(rates[best])), float(shaft[best]))


def _levels(heights: Floats, spectra: Spectra, mains: Sequence[float]) -> Floats:
    """Heights on a scale where one strong line cannot outvote the rest, without the mains'."""
    levels = np.log1p(np.square(heights))
    for hertz in mains:
        reach = 0.001 * hertz + spectra.resolution / 2
        first, last = (max(0, round((hertz + side * reach) / spectra.step)) for side in (-1, 1))
        levels[first : last + 1] = levels[first : last + 1].clip(max=thresholds.BEST_OF_NOISE)
    return np.asarray(levels)


def _refined(spectra: Spectra, rough: float) -> float:
    """The rate to a small part of the resolution, as it takes to tell 4.95 orders from 5.

    Higher harmonics are more exact, but an inner race's sidebands lie right beside them. So the
    first two choose the peak, and the others may only move it a little.
    """
    both = np.stack([spectra.tones[0], spectra.heights[0]])

    def levels(harmonics: int, rates: Array) -> Array:
        places = np.outer(np.arange(1, harmonics + 1), rates) / spectra.step
        return np.asarray(np.log1p(_between(both, places) ** 2 / thresholds.FAINT).sum(axis=0))

    rates = rough * np.linspace(0.98, 1.02, 161)
    first, second = levels(2, rates)
    curve = first + second
    peaks = np.flatnonzero((curve[1:-1] >= curve[:-2]) & (curve[1:-1] > curve[2:])) + 1
    if not len(peaks) or curve[peaks].max() < thresholds.SHAFT_SEEN:
        return rough
    # A two-pole motor's second harmonic lies just below twice the mains.
    on_mains = np.abs(2 * rates[peaks, None] / thresholds.MAINS[:2] - 1).min(axis=1) < 0.002
    peak = peaks[np.argmax(curve[peaks] - on_mains * second[peaks] / 2)]
    rates = rates[peak] + spectra.resolution * np.linspace(-0.05, 0.05, 21)
    return float(rates[levels(len(SHAFT), rates).sum(axis=0).argmax()])


def _between(spectrum: Array, places: Array) -> Array:
    """The spectrum between its points, by a parabola through the nearest three."""
    nearest = np.rint(places).astype(np.intp)
    low, middle, high = (spectrum.take(nearest + k, -1, mode="clip") for k in (-1, 0, 1))
    off = places - nearest
    return np.asarray(middle + off * (high - low) / 2 + off**2 * (high + low - 2 * middle) / 2)
