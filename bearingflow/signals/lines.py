"""Reading a comb of lines in envelope spectra."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bearingflow.bearings import FaultOrders
from bearingflow.diagnosis import PARTS
from bearingflow.signals import thresholds
from bearingflow.signals.envelope import Spectra
from bearingflow.signals.preprocessing import Array, Floats

HARMONICS = 3
# Of the harmonics, and then of the sidebands below and above the first two.
WEIGHTS = np.array([1.0, 0.7, 0.5, 0.35, 0.25, 0.35, 0.25])


class Comb(NamedTuple):
    """A comb as it fits each frame best.

    `score` is how far its lines stand out of the noise, and `height` that of the first as a
    multiple of it. `depth` is the envelope's modulation at the harmonics, `sidebands` that at their
    sidebands, and `amplitude` the former in the signal's unit.
    """

    order: Array
    score: Array
    height: Array
    depth: Array
    sidebands: Array
    amplitude: Array

    @property
    def odds(self) -> Array:
        """The log odds of damage. A comb must have its first line."""
        first = 3 * (self.height - thresholds.FIRST)
        return np.asarray(np.minimum(damage_odds(self.score, self.depth), first))


def damage_odds(score: Array, depth: Array) -> Array:
    """In log odds: to mean damage, lines must be clear of the noise, and deep as well."""
    deep = np.log(np.maximum(depth, 0.01) / thresholds.DEEP)
    return np.asarray(np.minimum(3 * (score - thresholds.CLEAR), 8 * deep).clip(-12, 12))


def impacts(orders: FaultOrders) -> dict[str, tuple[float, float]]:
    """Each part's fault order, and the order at which its defect passes the load zone, or 0."""
    found = (orders.bpfi, 1.0), (orders.bpfo, 0.0), (2 * orders.bsf, orders.ftf), (orders.ftf, 0.0)
    return dict(zip(PARTS, found, strict=True))


def lines_of(orders: Array, carrier: float) -> Array:
    """The orders of a comb's lines, on a new first axis: harmonics, then any sidebands."""
    lines = np.multiply.outer(np.arange(1, HARMONICS + 1), orders)
    return np.concatenate([lines, lines[:2] - carrier, lines[:2] + carrier]) if carrier else lines


@lru_cache
def weights(lines: int) -> Floats:
    """Weights under which noise scores alike for a comb of any number of lines."""
    return np.asarray(WEIGHTS[:lines] / np.linalg.norm(WEIGHTS[:lines]), dtype=np.float32)


def near(order: float, spectra: Spectra, shaft: float) -> Array:
    """The orders to which slip may move a line, closely enough spaced for its harmonics."""
    count = int(2 * thresholds.SLIP * order * shaft / spectra.step) + 1
    return np.asarray(order * (1 + thresholds.SLIP * np.linspace(-1, 1, 2 * count + 1)))


def read(spectra: Spectra, hertz: Array) -> tuple[Floats, Floats]:
    """The height over the noise and the depth above it at each frequency, by frame and band.

    Beyond the spectra's reach, there is taken to be noise.
    """
    places = (hertz / spectra.step + 0.5).astype(np.intp)
    depths, noise = (each.take(places, -1, mode="clip") for each in (spectra.depths, spectra.noise))
    depths = np.where(places < spectra.depths.shape[-1], depths, 0.9 * noise)
    return depths / noise, np.sqrt(np.maximum(depths**2 - noise**2, 0))


def best_comb(spectra: Spectra, shaft: float, orders: Array, carrier: float) -> Comb:
    """The comb, of those at `orders`, that stands out most in any band of each frame."""
    heights, depths = read(spectra, lines_of(orders, carrier) * shaft)
    scores = (weights(heights.shape[2]) @ (np.log1p(heights**2) - thresholds.NOISE)).max(axis=1)
    first = heights[:, :, 0].max(axis=1)
    # A comb without its first line is another's at half the frequency.
    frames, best = np.arange(len(scores)), (scores - 3 * (first < thresholds.FIRST)).argmax(axis=1)
    depths = depths[frames, :, :, best]
    total = np.linalg.norm(depths[..., :HARMONICS], axis=-1)
    deepest = total.argmax(axis=1)
    return Comb(
        order=orders[best],
        score=scores[frames, best],
        height=first[frames, best],
        depth=total[frames, deepest],
        sidebands=np.linalg.norm(depths[frames, deepest, HARMONICS:], axis=-1),
        amplitude=(total[:, : spectra.means.shape[1]] * spectra.means).max(axis=1),
    )


def without(spectra: Spectra, hertz: Array) -> Spectra:
    """The spectra less the lines at these frequencies, and less their skirts."""
    every, hertz = np.arange(spectra.depths.shape[-1]) * spectra.step, np.sort(hertz)
    nearest = hertz[np.searchsorted((hertz[1:] + hertz[:-1]) / 2, every)]
    distance = np.abs(every - nearest) / spectra.resolution
    skirt = (thresholds.SKIRT / np.maximum(distance, thresholds.SKIRT)).astype(np.float32)
    excess = np.maximum(spectra.depths - spectra.noise, 0)
    line = excess.take(np.rint(nearest / spectra.step).astype(np.intp), -1, mode="clip")
    return spectra._replace(depths=spectra.depths - np.minimum(skirt * line, excess))


def without_the_machine(spectra: Spectra, shaft: float) -> Spectra:
    """Gears, vanes and looseness repeat with the shaft, and a motor's field with the mains."""
    harmonics = np.arange(1, spectra.reach / shaft + 1) * shaft
    return without(without(spectra, harmonics), np.array(thresholds.MAINS))


def swell(spectra: Spectra, shaft: float) -> Array:
    """For each frame, the depth of irregular modulation that is slower than the shaft.

    It is read in the whitened bands, since the envelope of a narrow resonance swells by itself.
    """
    whitened = spectra.depths[:, spectra.means.shape[1] :]

    def density(low: float, high: float) -> Array:
        first, last = (round(order * shaft / spectra.step) for order in (low, high))
        logs = 2 * np.log(whitened[..., max(first, 1) : last + 1])
        return np.asarray(np.exp(logs.mean(axis=-1) + np.euler_gamma) / spectra.resolution)

    excess = (density(0.1, 0.9) - density(2, 8)).max(axis=1)
    return np.asarray(np.sqrt(excess.clip(0) * 0.8 * shaft))
