"""The alarm rule: from a point's readings, in order of time, to its state.

Each running reading shows some symptoms. A symptom counts once it persists, and goes on counting
until it has been clearly absent for several readings. The state is that of the worst symptom.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from bearingflow.diagnosis import UNKNOWN
from bearingflow.tasks.monitoring.baseline import SIZE, Baseline, Sample
from bearingflow.tasks.monitoring.machines import Zones
from bearingflow.tasks.monitoring.readings import PARTS, Reading

LEARNING, OK, WARNING, DANGER = "learning", "ok", "warning", "danger"
URGENCY = {OK: 0, LEARNING: 1, WARNING: 2, DANGER: 3}

# Symptoms, beside a part's name for its line, and `TAUGHT` before a class of the champion's.
LEVEL, VELOCITY, ZONE_C = "level", "velocity", "zone C"
ADVANCED, FAST, ZONE_D = "advanced", "fast", "zone D"
TAUGHT, DRIFT = "taught ", "drift"
RACES = ("inner", "outer")
SEVERE = {ADVANCED, FAST, ZONE_D}
REMARKS = {UNKNOWN, DRIFT}  # which raise an alert, and no alarm

CLEARANCE = 5  # readings without a symptom, after which it ends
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


@dataclass
class Condition:
    """All that the rule remembers of a point, which does not grow with its history.

    There is a baseline for each `setup`, since levels at another unit, scale or rate do not
    compare. `showing` are the last readings that showed the alarm.
    """

    state: str = LEARNING
    since: float | None = None
    symptoms: list[str] = field(default_factory=list)
    confirmed: str = ""
    rejected: list[str] = field(default_factory=list)
    stopped_since: float | None = None
    baselines: dict[str, Baseline] = field(default_factory=dict)
    recent: list[Step] = field(default_factory=list)
    showing: list[Step] = field(default_factory=list)

    @property
    def baseline(self) -> Baseline:
        """That of the last running reading."""
        return self.baselines[self.recent[-1].setup] if self.recent else Baseline()

    @property
    def faults(self) -> list[str]:
        """The damaged parts, the strongest line first."""
        named = {symptom.removeprefix(TAUGHT) for symptom in self.symptoms} | {self.confirmed}
        return sorted((part for part in PARTS if part in named), key=self.level, reverse=True)

    @property
    def alerts(self) -> list[str]:
        """The kinds of alert that hold."""
        alarming = set(self.symptoms) - REMARKS
        named = {each for each in alarming if each in PARTS or each.startswith(TAUGHT)}
        kinds = {"fault": bool(named or self.confirmed), "level": bool(alarming - named)}
        kinds |= {kind: kind in self.symptoms for kind in (UNKNOWN, DRIFT)}
        return [kind for kind, holds in kinds.items() if holds]

    def level(self, name: str) -> float:
        """The mean of the last few running readings, which is steadier than the last alone."""
        last = self.recent[-CLEARANCE:]
        return sum(step.sample.levels.get(name, 0) for step in last) / max(1, len(last))

    def assess(self, reading: Reading, limits: Limits) -> None:
        """Take in the next reading, and fill in its state."""
        before, alerts = self.state, self.alerts
        sample, setup = Sample.of(reading), self._setup(reading)
        baseline = self.baselines[setup]
        reading.rise_db = None
        if not reading.running or baseline.stopped(sample):
            reading.running = False
            self.stopped_since = self.stopped_since or reading.at
        else:
            self.stopped_since = None
            rises = {} if baseline.started(sample) else baseline.rises(sample)
            step = Step(reading.at, setup, sample, rises, [])
            self.recent = [*self.recent[1 - SIZE :], step]
            step.symptoms.extend(self._symptoms(reading, limits))
            baseline.learn(sample)
            self._persist(limits.rule.persistence)
            if set(step.symptoms) - REMARKS:
                self.showing = [*self.showing[1 - CLEARANCE :], step]
            if "rms" in rises:
                reading.rise_db = round(rises["rms"], 1)
        self._grade(reading.at)
        raised = [kind for kind in self.alerts if kind not in alerts or before != self.state]
        raised += ["cleared"] * (in_alarm(before) and not in_alarm(self.state))
        reading.state, reading.faults = self.state, " ".join(self.faults)
        reading.alerts = " ".join(raised)

    def confirm(self, label: str, at: float) -> None:
        """An analyst's finding of a fault, which stands until the repair."""
        self.confirmed = label
        self._grade(at)

    def reject(self, at: float) -> None:
        """An analyst's finding of no fault: the alarm's levels are normal from now on."""
        if in_alarm(self.state):
            for step in self.showing:
                self.baselines[step.setup].accepted.append(step.sample)
            self.rejected = sorted({*self.rejected, *self.symptoms} - REMARKS)
        for step in self.recent:
            step.symptoms[:] = REMARKS.intersection(step.symptoms)
        self.symptoms = sorted(REMARKS.intersection(self.symptoms))
        self.confirmed, self.showing = "", []
        self._grade(at)

    def _setup(self, reading: Reading) -> str:
        gain = f"{reading.scale or 1:g} {reading.unit}"
        setup = f"{gain} at {reading.rate:.2g} Hz" if reading.rate else gain
        if setup not in self.baselines:
            # Format 1 kept no rate. Its baseline passes to the first reading that has one.
            self.baselines[setup] = self.baselines.pop(gain, Baseline())
            self.recent, self.showing = (
                [step._replace(setup=setup) if step.setup == gain else step for step in steps]
                for steps in (self.recent, self.showing)
            )
        return setup

    def _symptoms(self, reading: Reading, limits: Limits) -> list[str]:
        rises, velocity, zones = self.recent[-1].rises, reading.velocity or 0, limits.zones

        shown, damaged = reading.lines.split(), PARTS.keys() & self.symptoms

        def risen(symptom: str, name: str, decibels: float) -> bool:
            slack = min(HYSTERESIS_DB, decibels / 2) * (symptom in self.symptoms)
            return name in rises and rises[name] >= decibels - slack

        def in_zone(symptom: str, limit: float) -> bool:
            slack = ZONE_HYSTERESIS if symptom in self.symptoms else 1
            new = symptom not in self.rejected or risen(symptom, "velocity", DOUBLE_DB / 2)
            return velocity >= limit * slack and new

        def line(part: str) -> bool:
            slack = 10 ** (-HYSTERESIS_DB / 20) if part in self.symptoms else 1
            depth, rule = reading.depth(part) / slack, limits.rule
            if part in shown and depth >= rule.plain_depth and part not in self.rejected:
                return True
            # A race's line may grow before one recording can name it. But another part's damage
            # lifts it too, and the lines of balls and cage are too easily mistaken.
            early = part in RACES and {*shown, *damaged} <= {part}
            new = self.baseline.complete and part not in rises and bool(reading.rpm)
            grown = risen(part, part, rule.line_rise_db) or (new and part in shown)
            return (part in shown or early) and grown and depth >= rule.line_depth

        found = {part: line(part) for part in PARTS}
        found[LEVEL] = risen(LEVEL, "rms", limits.rise_db)
        # ISO 20816 counts a change from a quarter of the limit of zone C.
        change = velocity * (1 - 10 ** (-rises.get("velocity", 0) / 20))
        significant = change >= zones.velocity_warning / 4 or VELOCITY in self.symptoms
        found[VELOCITY] = significant and risen(VELOCITY, "velocity", limits.rise_db)
        found[ZONE_C] = in_zone(ZONE_C, zones.velocity_warning)
        found[ZONE_D] = in_zone(ZONE_D, zones.velocity_danger)
        # Damage to a part is far advanced once it has lifted the whole level to its limit.
        margin = 0 if damaged else limits.rule.danger_db
        found[ADVANCED] = risen(ADVANCED, "rms", limits.rise_db + margin)
        found[FAST] = found[LEVEL] and _doubling(self.recent)
        found[UNKNOWN] = reading.verdict == UNKNOWN
        found[DRIFT] = (reading.drift_db or 0) > limits.drift_db
        # Far from what it was trained on, the champion's word alone raises no alarm.
        if reading.taught and not found[DRIFT] and TAUGHT + reading.taught not in self.rejected:
            found[TAUGHT + reading.taught] = True
        return [symptom for symptom, shown in found.items() if shown]

    def _persist(self, needed: int) -> None:
        """A point's very first readings have nothing to outvote them, so there all must agree."""
        last = self.recent[-needed - 1 :]
        lasting = {
            symptom
            for symptom in last[-1].symptoms
            if sum(symptom in step.symptoms for step in last) >= min(needed, len(last))
        }
        seen = {symptom for step in self.recent[-CLEARANCE:] for symptom in step.symptoms}
        symptoms = lasting | seen.intersection(self.symptoms)
        if symptoms - REMARKS:
            # A spall's edges wear smooth, and its line and level then fall for a while. The damage
            # is still there, so its part and its grade stay for as long as the alarm does.
            if damaged := PARTS.keys() & self.symptoms:
                symptoms |= damaged | {ADVANCED}.intersection(self.symptoms)
        else:
            # An older spike is no part of an alarm to come, and must not get its label.
            self.showing = [step for step in self.showing if step in last]
        self.symptoms = sorted(symptoms)

    def _grade(self, at: float) -> None:
        if SEVERE.intersection(self.symptoms):
            state = DANGER
        elif self.confirmed or set(self.symptoms) - REMARKS:
            state = WARNING
        else:
            state = OK if self.baseline.complete else LEARNING
        if state != self.state or self.since is None:
            self.state, self.since = state, at


def in_alarm(state: str) -> bool:
    return state in (WARNING, DANGER)


def _doubling(steps: list[Step]) -> bool:
    """Whether the level has doubled over five readings and within a week, and not in one jump."""
    every_other = steps[-5::2]
    if len(steps) < 5 or steps[-1].at - steps[-5].at > WEEK:
        return False
    first, middle, last = (step.rises.get("rms", 0) for step in every_other)
    return min(middle - first, last - middle) >= DOUBLE_DB / 2
