"""What a recording shows at the bearing's fault frequencies. Nothing here is trained."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bearingflow.bearings import FaultOrders
from bearingflow.data.recording import Recording
from bearingflow.diagnosis import HEALTHY, UNKNOWN, Verdict
from bearingflow.signals import lines
from bearingflow.signals.envelope import envelope_spectrum
from bearingflow.signals.levels import overall
from bearingflow.signals.preprocessing import Floats

PARTS = ("inner", "outer", "ball", "cage")


class Finding(NamedTuple):
    """One part's lines in the envelope spectrum.

    `hertz` is the first line and `sideband` the spacing of its sidebands in Hz, or 0. `decibels`
    is the line's height in `Evidence.spectrum`. `depth` is the envelope's modulation at these
    lines, and `amplitude` the same in the signal's unit. `belief` is the probability of damage.
    """

    hertz: float
    sideband: float
    decibels: float
    depth: float
    amplitude: float
    belief: float


@dataclass(frozen=True, eq=False)
class Evidence:
    """`findings` has each part whose frequency is known; `faults` are the damaged ones.

    `obstacle` says why the recording could not have shown a fault, if so. `spectrum` is the
    envelope spectrum that was read: frequencies in Hz, and amplitudes as multiples of the noise.
    """

    channel: str
    running: bool
    rpm: float | None
    faults: tuple[str, ...]
    findings: dict[str, Finding]
    levels: dict[str, float | None]
    obstacle: str
    notes: tuple[str, ...]
    spectrum: tuple[Floats, Floats] = field(repr=False)

    @property
    def reason(self) -> str:
        """The evidence in one line."""
        shown = [
            f"the {p} line stands {self.findings[p].decibels:.0f} dB above the noise"
            for p in self.faults
        ]
        return "; ".join(shown) or self.obstacle or "no fault line stands clear of the noise"

    @property
    def verdict(self) -> Verdict:
        """What the evidence says by itself: a part, `healthy` or `unknown`."""
        if self.faults:
            return Verdict(self.faults[0], self.findings[self.faults[0]].belief, self.reason)
        return Verdict(UNKNOWN if self.obstacle else HEALTHY, 0.74, self.reason)


def examine(recording: Recording) -> Evidence:
    """The evidence of a raw recording, from the channel that shows the most."""
    ready = recording.prepared(recording.rate)
    row, findings = lines.of_recording(ready)[0], {}
    if ready.orders and ready.rpm and row.any():
        for at, (order, carrier) in enumerate(lines._strikes(ready.orders) * ready.rpm / 60):
            depth, belief = float(row[at]) / 16, float(expit(4 * (row[at] - lines.CLEAR)))
            findings[PARTS[at]] = Finding(
                order, carrier, float(row[3 + at]), depth, depth * ready.rms, belief
            )
    ranked = sorted(findings, key=lambda part: -findings[part].depth)
    amplitudes = {part: findings[part].amplitude if part in findings else None for part in PARTS}
    return Evidence(
        channel=ready.channel,
        running=True,
        rpm=ready.rpm,
        faults=tuple(part for part in ranked if findings[part].belief > 0.8),
        findings=findings,
        levels=overall(ready.samples, rate=ready.rate, unit=ready.unit) | amplitudes,
        obstacle="" if findings else lines.lack(ready),
        notes=ready.warnings,
        spectrum=envelope_spectrum(ready.samples, rate=ready.rate),
    )


def window_odds(
    windows: Floats, *, rate: float, rpm: float | None, orders: FaultOrders | None
) -> Floats:
    """The log odds of damage to each of `PARTS`, by window. All are 0 where it cannot be told."""
    rows = lines.evidence(windows, rate=rate, rpm=rpm, orders=orders)
    odds = np.c_[4 * (rows[:, :3] - lines.CLEAR), np.full(len(rows), -9)]
    return np.asarray(odds * rows.any(axis=1, keepdims=True), dtype=np.float32)
