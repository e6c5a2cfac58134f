"""The envelope evidence of single windows, as features for the trained methods."""

from typing import Protocol

import numpy as np

from bearingflow.bearings import FaultOrders
from bearingflow.diagnosis import PARTS
from bearingflow.signals import frames, thresholds
from bearingflow.signals.envelope import Spectra, demodulate, spectra
from bearingflow.signals.faults import swell_odds
from bearingflow.signals.lines import best_comb, impacts, near, read, without_the_machine
from bearingflow.signals.preprocessing import Floats
from bearingflow.signals.speed import Limits, find_speed

LINES = 16  # of each part in `envelope_features`
FAINT = 0.15  # the depth of a healthy bearing's lines, above which features grow only slowly


class Nameplate(Protocol):
    """What is stated about a recording's machine."""

    @property
    def rpm(self) -> float | None: ...
    @property
    def rpm_range(self) -> tuple[float, float] | None: ...
    @property
    def orders(self) -> FaultOrders | None: ...


def true_rpm(samples: Floats, rate: float, stated: Nameplate) -> float | None:
    """The speed that a stretch of steady signal shows, or else the stated one."""
    rpm, orders = stated.rpm, stated.orders
    if not rpm or not orders or not _readable(len(samples), rate, rpm / 60, orders):
        return rpm
    limits, bearings = Limits.of(rpm, stated.rpm_range), [orders]
    frame = frames.choose_frames(samples, rate, limits)[0]
    reach = frames.reach(limits.high, bearings)
    lines = spectra(demodulate(samples[None, frame], rate=rate, reach=reach))
    speed = find_speed(lines, limits, bearings)
    return 60 * speed.hertz if speed.support > thresholds.SHAFT_SEEN else rpm


def window_odds(
    windows: Floats, *, rate: float, rpm: float | None, orders: FaultOrders | None
) -> Floats:
    """The log odds of damage to each of `PARTS`, by window. All are 0 where it cannot be told."""
    shaft = (rpm or 0) / 60
    if not orders or not _readable(windows.shape[1], rate, shaft, orders):
        return np.zeros((len(windows), len(PARTS)), dtype=np.float32)
    lines = _spectra(windows, rate, shaft, orders)
    rest = without_the_machine(lines, shaft)
    odds = {}
    for part, (order, carrier) in impacts(orders).items():
        resolved = abs(order - round(order)) * shaft > lines.resolution
        comb = best_comb(rest if resolved else lines, shaft, near(order, lines, shaft), carrier)
        # Lines stand out less in a shorter window, by the logarithm of its length.
        shortfall = np.log(thresholds.FRAME_TURNS * lines.resolution / shaft).clip(0) / 2
        odds[part] = comb._replace(score=comb.score + shortfall).odds
    races = np.maximum(odds["inner"], odds["outer"])
    odds["ball"] = np.maximum(odds["ball"], swell_odds(rest, shaft, orders.ftf))
    # A race's defect shows at the ball's and the cage's frequency too, and a ball's at the cage's.
    odds["ball"] = np.minimum(odds["ball"], -races)
    odds["cage"] = np.minimum(odds["cage"], -np.maximum(races, odds["ball"]))
    return np.column_stack(list(odds.values())).astype(np.float32)


def envelope_features(
    windows: Floats, *, rate: float, rpm: float | None, orders: FaultOrders | None
) -> Floats:
    """The envelope spectrum at each of `PARTS`' lines, in the same places for every bearing.

    Each part has four harmonics, and for each the modulation at the line, at its lower and its
    upper sideband, and halfway to the upper one. Noise gives about 0, and so does a window that
    lacks the speed, the bearing or enough turns.
    """
    shaft = (rpm or 0) / 60
    if not orders or not _readable(windows.shape[1], rate, shaft, orders):
        return np.zeros((len(windows), len(PARTS) * LINES), dtype=np.float32)
    lines, rows = _spectra(windows, rate, shaft, orders), np.arange(len(windows))
    parts = []
    for order, carrier in impacts(orders).values():
        candidates = near(order, lines, shaft)
        fitted = np.searchsorted(candidates, best_comb(lines, shaft, candidates, carrier).order)
        spacing = carrier or min(1, order / 4)
        places = np.add.outer(
            np.outer(candidates, np.arange(1, 5)), [0, -spacing, spacing, spacing / 2]
        )
        depths = read(lines, places.reshape(-1, LINES) * shaft)[1][rows, :, fitted].max(axis=1)
        parts.append(np.log1p((depths / FAINT) ** 2))
    return np.hstack(parts).astype(np.float32)


def _readable(size: int, rate: float, shaft: float, orders: FaultOrders) -> bool:
    return size / rate * shaft >= thresholds.FEWEST_TURNS and orders.bpfi * shaft < rate / 3


def _spectra(windows: Floats, rate: float, shaft: float, orders: FaultOrders) -> Spectra:
    reach = frames.reach(shaft * (1 + thresholds.SLIP), [orders])
    return spectra(demodulate(windows, rate=rate, reach=reach))
