"""The symptoms that one running reading shows, against its point's baseline and limits."""

from collections.abc import Sequence
from typing import NamedTuple

from bearingflow.diagnosis import PARTS, UNKNOWN
from bearingflow.tasks.monitoring.machines import Zones
from bearingflow.tasks.monitoring.readings import Reading
from bearingflow.tasks.monitoring.rule.baseline import Sample

# A symptom is one of these, a part's name for its line, or `TAUGHT` and a class of the champion's.
LEVEL, VELOCITY, ZONE_C = "level", "velocity", "zone C"
ADVANCED, FAST, ZONE_D = "advanced", "fast", "zone D"
TAUGHT, DRIFT = "taught ", "drift"
SEVERE = {ADVANCED, FAST, ZONE_D}
REMARKS = {UNKNOWN, DRIFT}  # which raise an alert, and no alarm

HYSTERESIS_DB = 3  # While a symptom counts, its limit is lower by this.
ZONE_HYSTERESIS = 0.9
DOUBLE_DB = 6
WEEK = 7 * 86400


class Rule(NamedTuple):
    """The rule's constants. `python -m benchmarks.lives constants` sets them with a rig left out.

    A symptom counts once it shows in `persistence` readings, with at most one between that lacks
    it. A part's line must have risen by `line_rise_db` and modulate the envelope by `line_depth`.
    With no rise, as on the first day, the recording must show the fault by itself, to a depth of
    `plain_depth`. An overall level that is `danger_db` above its limit for a warning is a danger.
    """

    persistence: int = 3
    line_rise_db: float = 6
    line_depth: float = 0.2
    plain_depth: float = 0.35
    danger_db: float = 4.5


class Limits(NamedTuple):
    """Everything but the readings that a point's state depends on."""

    zones: Zones = Zones()
    rise_db: float = 6
    drift_db: float = 3
    rule: Rule = Rule()


class Step(NamedTuple):
    """A running reading as the rule saw it. `rises` are in dB over the baseline."""

    at: float
    setup: str
    sample: Sample
    rises: dict[str, float]
    symptoms: list[str]


class Check(NamedTuple):
    """A reading, which is the last of the `recent` steps, and what is known of its point.

    `counting` are the symptoms that count so far, and `rejected` those of a false alarm.
    """

    reading: Reading
    recent: Sequence[Step]
    limits: Limits
    counting: Sequence[str]
    rejected: Sequence[str]
    has_baseline: bool

    def symptoms(self) -> list[str]:
        reading, limits = self.reading, self.limits
        found = {part: self._line(part) for part in PARTS}
        found[LEVEL] = self._risen(LEVEL, "rms", limits.rise_db)
        found[VELOCITY] = self._velocity_risen()
        found[ZONE_C] = self._in_zone(ZONE_C, limits.zones.velocity_warning)
        found[ZONE_D] = self._in_zone(ZONE_D, limits.zones.velocity_danger)
        # Damage to a part is far advanced once it has lifted the whole level to its limit.
        margin = 0 if set(PARTS).intersection(self.counting) else limits.rule.danger_db
        found[ADVANCED] = self._risen(ADVANCED, "rms", limits.rise_db + margin)
        found[FAST] = found[LEVEL] and _doubling(self.recent)
        found[UNKNOWN] = reading.verdict == UNKNOWN
        found[DRIFT] = (reading.drift_db or 0) > limits.drift_db
        # Far from what it was trained on, the champion's verdict alone raises no alarm.
        if reading.taught and not found[DRIFT]:
            found[TAUGHT + reading.taught] = TAUGHT + reading.taught not in self.rejected
        return [symptom for symptom, shown in found.items() if shown]

    def _risen(self, symptom: str, level: str, decibels: float) -> bool:
        rises = self.recent[-1].rises
        slack = min(HYSTERESIS_DB, decibels / 2) if symptom in self.counting else 0
        return level in rises and rises[level] >= decibels - slack

    def _velocity_risen(self) -> bool:
        """ISO 20816 counts a change from a quarter of the limit of zone C."""
        velocity = self.reading.velocity or 0
        normal = velocity / 10 ** (self.recent[-1].rises.get("velocity", 0) / 20)
        significant = velocity - normal >= self.limits.zones.velocity_warning / 4
        risen = self._risen(VELOCITY, "velocity", self.limits.rise_db)
        return risen and (significant or VELOCITY in self.counting)

    def _in_zone(self, symptom: str, limit: float) -> bool:
        slack = ZONE_HYSTERESIS if symptom in self.counting else 1
        new = symptom not in self.rejected or self._risen(symptom, "velocity", DOUBLE_DB / 2)
        return new and (self.reading.velocity or 0) >= limit * slack

    def _line(self, part: str) -> bool:
        slack = 10 ** (-HYSTERESIS_DB / 20) if part in self.counting else 1
        depth, rule = self.reading.depth(part) / slack, self.limits.rule
        shown = set(self.reading.lines.split())
        if part in shown and depth >= rule.plain_depth and part not in self.rejected:
            return True
        if depth < rule.line_depth:
            return False
        risen = self._risen(part, part, rule.line_rise_db)
        if part in shown:
            absent_from_baseline = self.has_baseline and part not in self.recent[-1].rises
            return risen or (absent_from_baseline and bool(self.reading.rpm))
        # A race's line may grow before one recording can name it. But another part's damage
        # lifts it too, and the lines of balls and cage are too easily mistaken.
        damaged = shown | set(PARTS).intersection(self.counting)
        return risen and part in ("inner", "outer") and damaged <= {part}


def _doubling(steps: Sequence[Step]) -> bool:
    """Whether the level has doubled over five readings and within a week, and not in one jump."""
    if len(steps) < 5 or steps[-1].at - steps[-5].at > WEEK:
        return False
    first, middle, last = (step.rises.get("rms", 0) for step in steps[-5::2])
    return min(middle - first, last - middle) >= DOUBLE_DB / 2
