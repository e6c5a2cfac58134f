"""A point's state, as its readings and an analyst's judgements move it.

Each running reading shows some symptoms. A symptom counts once it persists, and goes on counting
until it has been clearly absent for several readings. The state is that of the worst symptom.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from bearingflow.diagnosis import PARTS, UNKNOWN
from bearingflow.tasks.monitoring.readings import Reading
from bearingflow.tasks.monitoring.rule.baseline import SIZE, Baseline, Sample
from bearingflow.tasks.monitoring.rule.symptoms import (
    ADVANCED,
    DRIFT,
    REMARKS,
    SEVERE,
    TAUGHT,
    Check,
    Limits,
    Step,
)

LEARNING, OK, WARNING, DANGER = "learning", "ok", "warning", "danger"
URGENCY = {OK: 0, LEARNING: 1, WARNING: 2, DANGER: 3}
CONFIRMED, REJECTED, REPAIRED = "confirmed", "rejected", "repaired"
CLEARANCE = 5  # readings without a symptom, after which it ends


class Judgement(NamedTuple):
    """What an analyst said at the time `made` of the readings up to `after`."""

    after: float
    made: float
    kind: str
    label: str = ""


@dataclass
class Condition:
    """All that the rule remembers of a point, which does not grow with its history.

    There is a baseline for each `setup`, since levels at another unit, scale or rate do not
    compare. `showing` are the last readings that showed the alarm, and `rejected` the symptoms
    of alarms that an analyst found false.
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
            self._take(reading, Step(reading.at, setup, sample, rises, []), limits)
            baseline.learn(sample)
            if "rms" in rises:
                reading.rise_db = round(rises["rms"], 1)
        self._grade(reading.at)
        raised = [kind for kind in self.alerts if kind not in alerts or before != self.state]
        if in_alarm(before) and not in_alarm(self.state):
            raised.append("cleared")
        reading.state, reading.faults = self.state, " ".join(self.faults)
        reading.alerts = " ".join(raised)

    def judged(self, judgement: Judgement) -> "Condition":
        """The condition after a judgement. A confirmed fault stands until the repair."""
        if judgement.kind == REPAIRED:
            return Condition(since=judgement.after)
        if judgement.kind == REJECTED:
            self.reject(judgement.after)
        else:
            self.confirmed = judgement.label
            self._grade(judgement.after)
        return self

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
        gain = reading.gain
        setup = f"{gain} at {reading.rate:.2g} Hz" if reading.rate else gain
        if setup not in self.baselines:
            # Format 1 kept no rate. Its baseline passes to the first reading that has one.
            self.baselines[setup] = self.baselines.pop(gain, Baseline())
            self.recent, self.showing = (
                [step._replace(setup=setup) if step.setup == gain else step for step in steps]
                for steps in (self.recent, self.showing)
            )
        return setup

    def _take(self, reading: Reading, step: Step, limits: Limits) -> None:
        self.recent = [*self.recent, step][-SIZE:]
        complete = self.baseline.complete
        check = Check(reading, self.recent, limits, self.symptoms, self.rejected, complete)
        step.symptoms.extend(check.symptoms())
        self._persist(limits.rule.persistence)
        if set(step.symptoms) - REMARKS:
            self.showing = [*self.showing, step][-CLEARANCE:]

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
            if damaged := set(PARTS).intersection(self.symptoms):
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
