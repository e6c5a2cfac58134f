"""From one frame's spectra to the damaged parts, with the bearing's geometry or without."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bearingflow.bearings import FaultOrders
from bearingflow.signals import thresholds
from bearingflow.signals.demodulation import Spectra
from bearingflow.signals.lines import (
    Comb,
    best_comb,
    impacts,
    near,
    read,
    swell,
    without,
    without_the_machine,
)
from bearingflow.signals.preprocessing import Array

ANY_ORDER = (2.4, 13.0)  # the fault orders of common bearings lie between these
ANY_CAGE = (0.36, 0.45)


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


class Faults(NamedTuple):
    """A finding for each part whose frequency is known, and the damaged parts, clearest first.

    `doubt` says what keeps a frame without damage from being cleared, if anything does.
    """

    findings: dict[str, Finding]
    damaged: tuple[str, ...]
    doubt: str


def find_faults(spectra: Spectra, shaft: float, bearings: Sequence[FaultOrders]) -> Faults:
    """`shaft` is the shaft's exact rate in Hz."""
    rest = without_the_machine(spectra, shaft)
    findings = _by_geometry(spectra, rest, shaft, bearings) if bearings else {}
    if not any(finding.belief > thresholds.FAULT for finding in findings.values()):
        stray = _by_pattern(spectra, rest, shaft)
        if not bearings:
            findings = stray
        if not any(finding.belief > thresholds.FAULT for finding in findings.values()):
            return Faults(findings, (), _doubt(spectra, rest, shaft, bearings, findings, stray))
    damaged = [part for part, finding in findings.items() if finding.belief > thresholds.FAULT]
    return Faults(findings, tuple(sorted(damaged, key=lambda part: -findings[part].depth)), "")


def _by_geometry(
    spectra: Spectra, rest: Spectra, shaft: float, bearings: Sequence[FaultOrders]
) -> dict[str, Finding]:
    """The clearest fault's lines are taken out before the next part is read.

    Otherwise an inner race's sideband at 3.95 orders would also be a ball's line at 3.98.
    """

    def reading(part: str, within: Spectra) -> Finding:
        places = (impacts(bearing)[part] for bearing in bearings)
        found = [
            _finding(spectra, within, shaft, near(order, spectra, shaft), carrier)
            for order, carrier in places
        ]
        return max(found, key=lambda finding: (finding.belief, finding.depth))

    findings: dict[str, Finding] = {}
    waiting = ["inner", "outer", "ball"]
    while waiting:
        findings |= {part: reading(part, rest) for part in waiting}
        clearest = max(waiting, key=lambda part: findings[part].belief * findings[part].depth)
        if findings[clearest].belief <= thresholds.FAULT:
            break
        waiting.remove(clearest)
        spacing = findings[clearest].sideband or shaft
        family = np.add.outer(
            np.arange(1, 7) * findings[clearest].hertz, np.arange(-4, 5) * spacing
        )
        rest = without(rest, np.abs(family).ravel())
    findings["cage"] = reading("cage", rest)
    if len(waiting) < 3:
        # Any defect is loaded by one rolling element after another, and so shows the cage's rate.
        return findings | {"cage": findings["cage"]._replace(belief=0.0)}
    return findings | _at_the_cage_s_rate(rest, shaft, findings["cage"])


def _at_the_cage_s_rate(rest: Spectra, shaft: float, cage: Finding) -> dict[str, Finding]:
    """A damaged cage knocks once in each of its turns, which gives a long row of harmonics.

    A damaged ball often spins its defect away from the races, and then gives no line of its own:
    the level only swells, irregularly, as the cage carries the ball through the load zone.
    """
    higher = best_comb(rest, shaft, np.array([4 * cage.hertz / shaft]), 0)
    if cage.belief > thresholds.FAULT and higher.depth[0] > thresholds.BETWEEN * cage.depth:
        return {"cage": cage}
    ball = float(expit(swell_odds(rest, shaft, cage.hertz / shaft)[0]))
    found = {"cage": cage._replace(belief=min(cage.belief, thresholds.DOUBT))}
    return found | ({"ball": cage._replace(belief=ball)} if ball > thresholds.FAULT else {})


def swell_odds(rest: Spectra, shaft: float, ftf: float) -> Array:
    """For each frame, the log odds that its level swells in time with the cage."""
    comb = best_comb(rest, shaft, near(ftf, rest, shaft), 0)
    clear, deep = thresholds.CAGE_RATE
    depth = np.log(np.maximum(comb.depth, 0.01) / deep)
    tests = [comb.score - clear, 4 * depth, swell(rest, shaft) - thresholds.UNSTEADY]
    return np.asarray(2 * np.min(tests, axis=0))


def _by_pattern(spectra: Spectra, rest: Spectra, shaft: float) -> dict[str, Finding]:
    """The strongest family that is not the machine's, named by its order and its sidebands."""
    orders = np.arange(*ANY_ORDER, spectra.step / shaft / 2)
    orders = orders[(orders * shaft < spectra.reach) & ~_electrical(orders)]
    if not len(orders):
        return {}
    order = best_comb(rest, shaft, orders, 0).order
    with_shaft = best_comb(rest, shaft, order, 1)
    if with_shaft.odds[0] < -6:
        return {}
    cages = np.arange(*ANY_CAGE, spectra.step / shaft)
    by_cage = [best_comb(rest, shaft, order, cage).sidebands[0] for cage in cages]
    part, carrier = "outer", 0.0
    if max(by_cage) > max(with_shaft.sidebands[0], thresholds.BETWEEN * with_shaft.depth[0]):
        part, carrier = "ball", float(cages[np.argmax(by_cage)])
    elif order[0] > thresholds.LOWEST_BPFI and (
        with_shaft.sidebands[0] > thresholds.SIDEBANDS * with_shaft.depth[0]
    ):
        part, carrier = "inner", 1.0
    finding = _finding(spectra, rest, shaft, order, carrier)
    return {part: finding} if finding.belief > thresholds.DOUBT else {}


def _electrical(orders: Array) -> Array:
    """Whether a drive's field may pull at each order: once for each pole, plus slip."""
    poles = 2 * np.floor(orders / 2)
    return np.asarray((orders < poles * (1 + thresholds.MOTOR_SLIP)) & (poles <= 8))


def _finding(
    spectra: Spectra, rest: Spectra, shaft: float, orders: Array, carrier: float
) -> Finding:
    comb = best_comb(rest, shaft, orders, carrier)
    hertz, belief = float(comb.order[0] * shaft), float(expit(comb.odds[0]))
    if belief > thresholds.DOUBT and hertz > shaft and _of_a_slower_family(rest, shaft, comb):
        belief = 0.0
    height = read(spectra, np.array(hertz))[0].max()
    return Finding(
        hertz=hertz,
        sideband=carrier * shaft,
        decibels=float(20 * np.log10(height)),
        depth=float(comb.depth[0]),
        amplitude=float(comb.amplitude[0]),
        belief=belief,
    )


def _of_a_slower_family(rest: Spectra, shaft: float, comb: Comb) -> bool:
    """Whether the lines are just every k-th of a closer row, as of a tooth on another shaft."""
    order = float(comb.order[0])
    own = read(rest, np.array([1, 2]) * order * shaft)[1][0]
    band = int(own.sum(axis=1).argmax())
    for k in range(2, 17):
        if k != round(order):  # whose row is the shaft's, or an inner race's sidebands
            between = np.array([n for n in range(1, 2 * k) if n != k]) * order / k
            depths = read(rest, between * shaft)[1][0, band]
            if np.median(depths) > thresholds.BETWEEN * own[band].mean():
                return True
    return False


def _doubt(
    spectra: Spectra,
    rest: Spectra,
    shaft: float,
    bearings: Sequence[FaultOrders],
    findings: dict[str, Finding],
    stray: dict[str, Finding],
) -> str:
    faint = [part for part, finding in findings.items() if finding.belief > thresholds.DOUBT]
    if faint:
        part = max(faint, key=lambda part: findings[part].belief)
        return f"the {part} lines are too faint to be sure of damage; record again, and watch them"
    for finding in stray.values():
        if finding.belief > thresholds.FAULT:
            return (
                f"impacts at {finding.hertz / shaft:.2f} times the shaft's rate fit none of the "
                "bearing's frequencies; check the bearing and the speed"
            )
    races = [order for bearing in bearings for order in (bearing.bpfo, bearing.bpfi)]
    for order in races or (3.05, 4.95):  # those of the many bearings with eight balls
        gap = abs(order - round(order)) * shaft
        blended = best_comb(spectra, shaft, near(order, spectra, shaft), 0)
        if gap < 1.5 * spectra.resolution and expit(blended.odds[0]) > thresholds.FAULT:
            seconds = 2 / max(gap, 0.02 * shaft)
            return (
                f"impacts at {round(order)} times the shaft's rate may be a race's or the "
                f"machine's own; record {seconds:.0f} s or more, or use a tacho"
            )
    if swell(rest, shaft)[0] > thresholds.UNSTEADY:
        return (
            "the vibration swells and fades at no fault frequency, as with a damaged ball, "
            "poor lubrication or a changing load; record again under a steady load"
        )
    return ""
