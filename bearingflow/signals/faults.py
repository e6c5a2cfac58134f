"""From one frame's spectra to the damaged parts, with the bearing's geometry or without."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bearingflow.bearings import FaultOrders
from bearingflow.diagnosis import PART_NAMES
from bearingflow.signals import thresholds
from bearingflow.signals.envelope import Spectra
from bearingflow.signals.lines import (
    HARMONICS,
    Comb,
    best_comb,
    damage_odds,
    impacts,
    near,
    read,
    swell,
    without,
    without_the_machine,
)
from bearingflow.signals.preprocessing import Array, median_of_few

ANY_ORDER = (2.4, 13.0)  # the fault orders of common bearings lie between these
ANY_CAGE = (0.36, 0.45)
EIGHT_BALLS = (3.05, 4.95)  # the race orders that lie nearest to the shaft's harmonics
ROW = 12  # harmonics of the cage's rate that are read
CLOSER = np.arange(2, 17)  # how many times closer than a comb's lines another family's may lie
STRAY = (
    "impacts at {:.2f} times the shaft's rate fit none of the bearing's frequencies; "
    "check the bearing and the speed"
)
SWELLS = (
    "the vibration swells and fades at no fault frequency, as with a damaged ball, poor "
    "lubrication or a changing load; record again under a steady load"
)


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
    if bearings:
        findings = _by_geometry(spectra, rest, shaft, bearings)
    else:
        findings = _by_pattern(spectra, rest, shaft)
    damaged = sorted(_above(thresholds.FAULT, findings), key=lambda part: -findings[part].depth)
    if doubt := _blended(spectra, shaft, bearings, [findings[part] for part in damaged]):
        return Faults(findings, (), doubt)
    if damaged:
        return Faults(findings, tuple(damaged), "")
    if faint := _above(thresholds.DOUBT, findings):
        return Faults(findings, (), too_faint(max(faint, key=lambda part: findings[part].belief)))
    if bearings and _above(thresholds.FAULT, stray := _by_pattern(spectra, rest, shaft)):
        order = max(stray.values(), key=lambda finding: finding.belief).hertz / shaft
        return Faults(findings, (), STRAY.format(order))
    swells = swell(rest, shaft)[0] > thresholds.UNSTEADY
    return Faults(findings, (), SWELLS if swells else "")


def too_faint(part: str) -> str:
    return (
        f"the {PART_NAMES[part]} lines are too faint to be sure of damage; watch whether they grow"
    )


def _above(belief: float, findings: dict[str, Finding]) -> list[str]:
    return [part for part, finding in findings.items() if finding.belief > belief]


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
    ftfs = [bearing.ftf for bearing in bearings]
    cages = np.concatenate([near(ftf * ROW / 2, spectra, shaft) * 2 / ROW for ftf in ftfs])
    cage = _cage(spectra, rest, shaft, cages)
    if len(waiting) < 3:
        # Any defect is loaded by one rolling element after another, and so shows the cage's rate.
        return findings | {"cage": cage._replace(belief=0.0)}
    ball = float(expit(max(swell_odds(rest, shaft, ftf)[0] for ftf in ftfs)))
    if ball > thresholds.FAULT:  # the commoner damage, and it strains the cage too
        return findings | {"ball": cage._replace(belief=ball), "cage": cage._replace(belief=0.0)}
    return findings | {"cage": cage}


def _cage(spectra: Spectra, rest: Spectra, shaft: float, orders: Array) -> Finding:
    """A damaged cage knocks once in each of its turns, which gives a long row of harmonics.

    The first three prove nothing, since any swell that the cage carries round gives those.
    """
    heights, depths = read(rest, np.outer(np.arange(1, ROW + 1), orders) * shaft)
    scores = np.log1p(heights[0, :, HARMONICS:] ** 2) - thresholds.NOISE
    scores = median_of_few(scores, axis=1) * np.sqrt(ROW - HARMONICS)
    band, best = np.unravel_index(scores.argmax(), scores.shape)
    found = _finding(spectra, rest, shaft, orders[[best]], 0)
    depth = np.linalg.norm(depths[0, band], axis=0)[best]
    return found._replace(belief=float(expit(damage_odds(scores[band, best], depth))))


def swell_odds(rest: Spectra, shaft: float, ftf: float) -> Array:
    """For each frame, the log odds that its level swells in time with the cage.

    A damaged ball often spins its defect away from the races, and then gives no line of its own:
    the level only swells, irregularly, as the cage carries the ball through the load zone.
    """
    comb = best_comb(rest, shaft, near(ftf, rest, shaft), 0)
    clear, deep = thresholds.CAGE_RATE
    ratios = comb.depth / deep, swell(rest, shaft) / thresholds.UNSTEADY
    return np.asarray(2 * np.minimum(comb.score - clear, 4 * np.log(np.minimum(*ratios) + 0.01)))


def _by_pattern(spectra: Spectra, rest: Spectra, shaft: float) -> dict[str, Finding]:
    """The strongest family that is not the machine's, named by its order and its sidebands."""
    orders = np.arange(*ANY_ORDER, spectra.step / shaft / 2)
    orders = orders[orders * shaft < spectra.reach]
    for _ in range(2 if len(orders) else 0):
        comb = best_comb(rest, shaft, orders, 0)
        if expit(comb.odds[0]) < thresholds.DOUBT:
            break
        part, order, carrier = _named(rest, shaft, comb)
        finding = _finding(spectra, rest, shaft, order, carrier)
        if finding.belief > thresholds.DOUBT and (part == "ball" or not _electrical(order[0])):
            return {part: finding}
        # That family is the machine's, and may hide a bearing's.
        row = order[0] / _slower_family(rest, shaft, comb)
        rest = without(rest, np.arange(1, spectra.reach / shaft / row + 1) * row * shaft)
    cages = np.arange(*ANY_CAGE, spectra.step / shaft / ROW)
    cage = _cage(spectra, without_the_machine(spectra, shaft), shaft, cages)
    return {"cage": cage} if cage.belief > thresholds.DOUBT else {}


def _named(rest: Spectra, shaft: float, comb: Comb) -> tuple[str, Array, float]:
    """The part, its order and the order of its sidebands, given the family's strongest comb.

    That comb may be a harmonic or a sideband of the fault's own, whose first two lines are deepest.
    """
    order = comb.order[0]
    related = np.r_[order + np.arange(-2, 3), order / 2, order / 3]
    related = related[related >= ANY_ORDER[0]]
    first, second = read(rest, np.outer([1, 2], related) * shaft)[1][0].max(axis=0)
    comb = best_comb(rest, shaft, related[[np.argmax(first * (second + first / 10))]], 1)
    cages = np.arange(*ANY_CAGE, rest.step / shaft)
    flanks = np.add.outer(np.outer([1, 2], comb.order), np.outer([-1, 1], cages)).reshape(4, -1)
    by_cage = np.linalg.norm(read(rest, flanks * shaft)[1][0], axis=1).max(axis=0)
    if by_cage.max() > max(comb.sidebands[0], thresholds.BETWEEN * comb.depth[0]):
        return "ball", comb.order, float(cages[by_cage.argmax()])
    loaded = comb.sidebands[0] > thresholds.SIDEBANDS * comb.depth[0]
    if loaded and comb.order[0] > thresholds.LOWEST_BPFI:
        return "inner", comb.order, 1.0
    return "outer", comb.order, 0.0


def _electrical(order: float) -> bool:
    """Whether a drive's field may pull at this order: once for each pole, plus slip."""
    return any(poles < order < poles * (1 + thresholds.MOTOR_SLIP) for poles in (2, 4, 6, 8))


def _finding(
    spectra: Spectra, rest: Spectra, shaft: float, orders: Array, carrier: float
) -> Finding:
    comb = best_comb(rest, shaft, orders, carrier)
    hertz, belief = float(comb.order[0] * shaft), float(expit(comb.odds[0]))
    # A ball's defect is carried through the load zone, and a drive's buzz is not.
    steady = 0 < carrier < 1 and comb.sidebands[0] < thresholds.BETWEEN * comb.depth[0]
    if belief > thresholds.DOUBT and (
        (steady and _electrical(comb.order[0])) or _slower_family(rest, shaft, comb) > 1
    ):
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


def _slower_family(rest: Spectra, shaft: float, comb: Comb) -> int:
    """k, if the lines are just every k-th of a closer row, as of a tooth on another shaft."""
    order = float(comb.order[0])
    own = read(rest, np.array([1, 2]) * order * shaft)[1][0]
    band = int(own.sum(axis=1).argmax())
    deep = float(thresholds.BETWEEN * own[band].mean())
    rows = read(rest, np.outer(order / CLOSER, np.arange(1, 2 * CLOSER[-1])) * shaft)[1][0, band]
    for k, row in zip(CLOSER.tolist(), rows.tolist(), strict=True):
        between = row[: k - 1] + row[k : 2 * k - 1]
        # Where k is the order itself, the row is the shaft's, or an inner race's sidebands.
        if k != round(order) and median(between) > deep:
            return k
    return 1


def _blended(
    spectra: Spectra, shaft: float, bearings: Sequence[FaultOrders], damaged: Sequence[Finding]
) -> str:
    """The doubt where a race's frequency is too near a strong harmonic of the shaft to tell."""
    races = [order for bearing in bearings for order in (bearing.bpfo, bearing.bpfi)]
    for order in races or EIGHT_BALLS:
        gap = abs(order - round(order)) * shaft
        if gap > 1.5 * spectra.resolution or any(
            abs(f.hertz / shaft - order) < 0.1 for f in damaged
        ):
            continue
        comb = best_comb(spectra, shaft, near(order, spectra, shaft), 0)
        if comb.odds[0] > 0 and all(comb.depth[0] > 1.5 * finding.depth for finding in damaged):
            seconds = np.ceil(2 / max(gap, 0.02 * shaft))
            return (
                f"impacts at {round(order)} times the shaft's rate may be a race's or the "
                f"machine's own; record {seconds:.0f} s or more"
            )
    if not bearings and not damaged:
        comb = best_comb(spectra, shaft, np.arange(3.0, ANY_ORDER[1]), 0)
        if comb.odds[0] > 0 and comb.depth[0] > 2 * thresholds.DEEP:
            return (
                f"strong impacts at {comb.order[0]:.0f} times the speed that fits best may be "
                "vanes, teeth or a bearing's; name the bearing"
            )
    return ""
