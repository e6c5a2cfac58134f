"""What the envelope spectrum says at the bearing's fault frequencies. Nothing here is trained."""

from functools import lru_cache

import numpy as np

from bearingflow.bearings import FaultOrders
from bearingflow.data.recording import Recording
from bearingflow.signals.envelope import BLOCKS, framed, modulation, pooled
from bearingflow.signals.preprocessing import Array, Floats

# The columns of the evidence. All are 0 where it cannot be had.
SCORES, HEIGHTS, SWELL, TURNS, WIDTH = slice(0, 3), slice(3, 6), 6, 7, 8

FEWEST_TURNS = 6  # of the shaft, to tell one fault frequency from another
FRAME_TURNS = 32  # longer frames would resolve the lines' own wander, and gain nothing
USUAL_TURNS = 20
SPEEDS = np.linspace(0.94, 1.06, 97)  # true over stated
MAINS = np.array([100, 120, 200, 240])  # Hz; a motor's field pulls twice in each cycle

HARMONICS = np.array([1.0, 0.7, 0.5])  # the weight of each in a score
SIDEBANDS = 0.35  # their weight beside the harmonic that they flank
CLEAR = 3.2  # the score from which lines are likelier a fault than not; noise scores about 1
DOUBTFUL = 3.0  # the most for lines that the mains would explain, or that lack the first
FIRST = 1.5  # the level from which the first line is there
NOISE = 0.6  # the mean of log(1 + power) for noise of power 1


def evidence(
    windows: Floats, *, rate: float, rpm: float | None, orders: FaultOrders | None
) -> Floats:
    """A row for each window: each fault's score and height in dB, the swell, and the turns."""
    shaft = (rpm or 0) / 60
    turns = windows.shape[-1] / rate * shaft
    if orders is None or turns < FEWEST_TURNS or _strikes(orders)[:, 0].max() * shaft > rate / 3:
        return np.zeros((len(windows), WIDTH), dtype=np.float32)
    frames = framed(windows, FRAME_TURNS / shaft * rate)
    found = _measure(frames.reshape(-1, frames.shape[-1]), rate, shaft, orders)
    means = found.reshape(*frames.shape[:2], -1).mean(axis=1)
    return np.column_stack([means, np.full(len(means), turns)]).astype(np.float32)


def of_recording(recording: Recording) -> Floats:
    """The evidence of a whole prepared recording, as one row."""
    whole = recording.samples[None]
    return evidence(whole, rate=recording.rate, rpm=recording.rpm, orders=recording.orders)


def lack(recording: Recording) -> str:
    """Why a recording gives no evidence."""
    given = {"speed (--rpm)": recording.rpm, "bearing (--bearing)": recording.orders}
    if missing := [name for name, value in given.items() if not value]:
        return f"no {' and no '.join(missing)} is given"
    if recording.seconds * (recording.rpm or 0) / 60 < FEWEST_TURNS:
        return f"it is too short, with fewer than {FEWEST_TURNS} turns of the shaft"
    return "its rate is too low for the fault frequencies at this speed"


def _strikes(orders: FaultOrders) -> Array:
    """Each fault's order, and the order at which it passes through the load zone."""
    return np.array([[orders.bpfi, 1], [orders.bpfo, 0], [2 * orders.bsf, orders.ftf]])


def _measure(frames: Floats, rate: float, shaft: float, orders: FaultOrders) -> Array:
    strikes = _strikes(orders)
    reach = min((len(HARMONICS) * strikes[:, 0].max() * SPEEDS[-1] + 1) * shaft, rate / 2.5)
    step, heights, floor = modulation(frames, rate=rate, reach=reach)
    spectrum = OrderSpectrum(heights / floor, step / shaft, frames.shape[-1] / rate * shaft)
    found = [spectrum.search(order, carrier, shaft) for order, carrier in strikes]
    scores, decibels = zip(*found, strict=True)
    slow = slice(round(0.1 / spectrum.step), round(0.9 / spectrum.step))
    usual = np.median(pooled(floor, BLOCKS), axis=-1)
    swell = np.log(heights[..., slow].mean(axis=-1) / usual).max(axis=1)
    return np.column_stack([*scores, *decibels, swell])


class OrderSpectrum:
    """Envelope power over its noise, by frame, band and `step` of the stated shaft's orders."""

    def __init__(self, ratios: Floats, step: float, turns: float) -> None:
        self.step, self.turns = step, turns
        # The logarithm keeps one strong line from outvoting the rest, and is about 0 for noise.
        self.levels = np.log1p(ratios) - np.float32(NOISE)
        self.levels[..., -1] = 0  # where lines beyond the reach are read
        self.speed = self._true_speed(ratios)

    def read(self, orders: Array) -> Array:
        """The level at each order, for each of `SPEEDS`."""
        bins = np.rint(np.multiply.outer(orders, SPEEDS) / self.step).astype(int)
        return np.asarray(self.levels.take(bins, axis=-1, mode="clip"))

    def search(self, order: float, carrier: float, shaft: float) -> tuple[Array, Array]:
        """Each frame's best score for a fault's comb of lines, and the first line's height."""
        lines, weights = _comb(order, carrier)
        levels = self.read(lines)
        combs = weights @ levels
        peaks = _peaks(combs.max(axis=1), int(1.6 / self.turns / order / (SPEEDS[1] - SPEEDS[0])))
        # A line grows with the frame's length, while the harm that it stands for does not.
        scores = (combs - weights.sum() * self._shafts_share(order)).max(axis=1)
        scores -= np.log(self.turns / USUAL_TURNS)
        first, second = (levels[:, :, n].max(axis=1) for n in (0, 1))
        electrical = _mains(order * shaft) | (_mains(2 * order * shaft) & (second > first))
        hollow = first < FIRST
        scores = np.where(electrical | hollow, np.minimum(scores, DOUBTFUL), scores)
        # Of two combs that fit alike, the one that needs less error in the stated speed wins.
        scores = np.where(peaks, scores, 0) - 0.5 * ((SPEEDS - 1) / 0.05) ** 2
        rows, best = np.arange(len(scores)), scores.argmax(axis=1)
        return scores[rows, best], (first[rows, best] + NOISE) * 10 / np.log(10)

    def _shafts_share(self, order: float) -> Array:
        """The level that the shaft accounts for, where a comb falls on its harmonics.

        Gears, rubs and looseness raise every harmonic, so a fault must stand above those between.
        """
        whole = max(2, round(order))
        between = np.array([k for k in range(2, 2 * whole + 3) if k % whole]) * order / whole
        implied = order * SPEEDS / whole
        synchronous = np.abs(implied / self.speed[:, None] - 1) < 0.2 / self.turns
        return np.asarray(synchronous[:, None] * self.read(between).mean(axis=2).clip(0))

    def _true_speed(self, ratios: Floats) -> Array:
        """True over stated speed, from the shaft's first two lines, read between the points."""
        at = np.multiply.outer([1, 2], SPEEDS) / self.step
        nearest = np.rint(at).astype(int)
        summed = ratios.sum(axis=1)
        low, middle, high = (summed[:, nearest + k] for k in (-1, 0, 1))
        off = at - nearest
        parabola = middle + off * (high - low) / 2 + off**2 * (high + low - 2 * middle) / 2
        return np.asarray(SPEEDS[parabola.sum(axis=1).argmax(axis=1)])


def _mains(hertz: float) -> Array:
    """For each of `SPEEDS`, whether a line lies on one of the mains'."""
    return np.asarray((np.abs(hertz * SPEEDS[:, None] / MAINS - 1) < 0.004).any(axis=1))


@lru_cache
def _comb(order: float, carrier: float) -> tuple[Array, Array]:
    """The orders of a fault's lines, and weights under which noise scores alike for every comb."""
    lines, weights = order * np.arange(1, len(HARMONICS) + 1), HARMONICS
    if carrier:
        lines = np.r_[lines, lines[:2] - carrier, lines[:2] + carrier]
        weights = np.r_[weights, np.tile(SIDEBANDS * weights[:2], 2)]
    return lines, (weights / np.linalg.norm(weights)).astype(np.float32)


def _peaks(curves: Array, reach: int) -> Array:
    """Where a curve is highest within `reach` points, so that a line's skirt is no candidate."""
    around = np.add.outer(np.arange(-reach - 1, reach + 2), np.arange(curves.shape[1]))
    highest = curves.take(around, axis=1, mode="clip").max(axis=1)
    return np.asarray((curves >= highest) & (curves != curves[:, :1]) & (curves != curves[:, -1:]))
