"""A point's normal levels: those of its first running readings, carried to the present speed."""

from dataclasses import dataclass, field
from math import log, log10
from statistics import linear_regression, median
from typing import NamedTuple, Self

from bearingflow.diagnosis import PARTS
from bearingflow.tasks.monitoring.readings import Reading

SIZE = 10  # running readings
IDLE = 4  # A stopped machine is at least this many times quieter than a running one.
PROOF = 3  # So many loud readings prove that the quiet ones before them were idle.
QUIET_G, QUIET_MM_S = 0.05, 0.5  # Below both, a machine may be shaken by its neighbours alone.
# The steepest that a level grows with speed: forces go with its square, and the velocity that
# an unbalance drives with its cube.
EXPONENT, VELOCITY_EXPONENT = 2, 3


class Sample(NamedTuple):
    """What a baseline needs of a reading. `levels` has those that are known.

    It is `faulty` if it shows a fault's lines, and `quiet` if it is below both quiet limits.
    """

    levels: dict[str, float]
    rpm: float | None
    faulty: bool
    quiet: bool

    @classmethod
    def of(cls, reading: Reading) -> Self:
        # Where no speed was found, the lines were looked for in the wrong place.
        names = ("rms", "velocity", *(PARTS if reading.rpm else ()))
        measured = {name: getattr(reading, name) for name in names}
        g, mm_s = reading.acceleration, reading.velocity
        return cls(
            {name: level for name, level in measured.items() if level},
            reading.rpm,
            faulty=bool(reading.lines),
            quiet=g is not None and g < QUIET_G and (mm_s or 0) < QUIET_MM_S,
        )

    def idle_beside(self, other: Self) -> bool:
        """Whether this is far quieter than `other`, even for a lower speed."""
        slower = min(1, self.rpm / other.rpm) if self.rpm and other.rpm else 1
        limit = other.levels["rms"] * slower**EXPONENT / IDLE
        return not self.faulty and self.levels["rms"] < limit


@dataclass
class Baseline:
    """The first `SIZE` of `samples` are the baseline, so it never creeps.

    Any further ones were so much louder that the first may be of a stopped machine. `accepted`
    are the readings of an alarm that an analyst has rejected.
    """

    samples: list[Sample] = field(default_factory=list)
    accepted: list[Sample] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return len(self.samples) >= SIZE

    def stopped(self, sample: Sample) -> bool:
        """Whether the machine stood still, to judge by its level when it runs."""
        healthy = [each for each in self.samples if not each.faulty]
        if len(healthy) >= PROOF:
            healthy.sort(key=lambda each: each.levels["rms"])
            usual = healthy[-max(PROOF, len(healthy) // 2)]
            return sample.idle_beside(usual)
        return sample.quiet and any(map(sample.idle_beside, self.samples))

    def started(self, sample: Sample) -> bool:
        """Whether this may be the first run of a machine that has stood still so far."""
        first = self.samples[:SIZE]
        never_turned = bool(sample.rpm) and not any(each.rpm for each in first)
        idle = [each.idle_beside(sample) and (each.quiet or never_turned) for each in first]
        return not sample.faulty and sum(idle) > SIZE / 2

    def learn(self, sample: Sample) -> None:
        """Take in a running reading, and drop those that it shows to have been idle."""
        if not self.complete or self.started(sample):
            self.samples.append(sample)
            self.samples = [each for each in self.samples if not self.stopped(each)]

    def expected(self, name: str, rpm: float | None) -> float | None:
        """The normal level at this speed, once there is one."""
        groups = (self.samples[:SIZE] if self.complete else [], self.accepted)
        return max(filter(None, (_typical(group, name, rpm) for group in groups)), default=None)

    def rises(self, sample: Sample) -> dict[str, float]:
        """How many dB each level is above normal."""
        expected = {name: self.expected(name, sample.rpm) for name in sample.levels}
        return {
            name: 20 * log10(sample.levels[name] / normal)
            for name, normal in expected.items()
            if normal
        }


def _typical(samples: list[Sample], name: str, rpm: float | None) -> float | None:
    """The median level, with level = c * rpm**k fitted over the speeds that were seen.

    Outside them nothing is known, so the level may rise as steeply as it can, and need not fall.
    An unknown speed is taken for the highest.
    """
    known = [each for each in samples if name in each.levels]
    timed = [(each.rpm, each.levels[name]) for each in known if each.rpm]
    if len(timed) <= len(known) / 2:
        return median(each.levels[name] for each in known) if known else None
    steepest = VELOCITY_EXPONENT if name == "velocity" else EXPONENT
    speeds, levels = zip(*timed, strict=True)
    slowest, fastest, k = min(speeds), max(speeds), 0.0
    if fastest > 1.02 * slowest:
        k = linear_regression(list(map(log, speeds)), list(map(log, levels))).slope
        k = min(max(k, 0), VELOCITY_EXPONENT)
    rpm = rpm or fastest
    nearest = min(max(rpm, slowest), fastest)
    level = median(level * (nearest / speed) ** k for speed, level in timed)
    return float(level * max(1, rpm / fastest) ** steepest)
