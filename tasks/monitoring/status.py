"""The present state of each machine, in a planner's words."""

import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from statistics import correlation, linear_regression, median
from typing import Any

from bearingflow.data.selection import fold
from bearingflow.diagnosis import UNKNOWN
from bearingflow.errors import BearingflowError, suggest
from bearingflow.tasks.monitoring import alarms
from bearingflow.tasks.monitoring.alarms import DANGER, LEARNING, URGENCY, Condition, in_alarm
from bearingflow.tasks.monitoring.baseline import SIZE
from bearingflow.tasks.monitoring.history import REPAIRED, Judgement, Point
from bearingflow.tasks.monitoring.machines import Zones
from bearingflow.tasks.monitoring.passes import Fleet
from bearingflow.tasks.monitoring.readings import PARTS, Reading, iso

DAY = 86400
OVERDUE = 3  # times the usual gap between readings, and at least a day
HEADINGS = ("Machine", "Point", "State", "Part", "Since", "What to do", "Why")


@dataclass(frozen=True)
class Status:
    """A machine's state, which is its worst point's. `points` begin with the one that is named."""

    machine: str
    state: str
    faults: list[str]
    since: float | None
    reason: str
    notes: list[str]
    points: list[Point]

    @property
    def point(self) -> str:
        return self.points[0].last.point if self.points else ""

    @property
    def at(self) -> float | None:
        return max((point.last.at for point in self.points), default=None)

    @property
    def action(self) -> str:
        if self.state == DANGER:
            return "Act now: " + ("replace the bearing." if self.faults else "inspect the machine.")
        if in_alarm(self.state):
            # Velocity measures the rotor's own forces, which few bearing faults add to.
            rotor = {alarms.VELOCITY, alarms.ZONE_C}.intersection(self.points[0].condition.symptoms)
            check = "balance, alignment and mounting" if rotor else "lubrication and load"
            known = self.faults or "fault" in self.points[0].condition.alerts
            what = " of the bearing" if self.faults else "" if known else f" of {check}"
            return f"Plan an inspection{what}."
        return "Keep recording." if self.state == LEARNING else "Nothing."

    def as_dict(self) -> dict[str, Any]:
        """The same in JSON's types."""
        return {
            "machine": self.machine,
            "state": self.state,
            "faults": self.faults,
            "point": self.point,
            "since": None if self.since is None else iso(self.since),
            "time": None if self.at is None else iso(self.at),
            "action": self.action,
            "reason": self.reason,
            "notes": self.notes,
        }

    def cells(self) -> list[str]:
        """Its row under `HEADINGS`."""
        since = "" if self.since is None else day(self.since)
        facts = [self.machine, self.point, self.state, ", ".join(self.faults), since]
        return [*facts, self.action, self.reason]


def day(at: float) -> str:
    return iso(at)[:10]


def statuses(fleet: Fleet) -> list[Status]:
    """Every machine that is listed or has a history, the most urgent first."""
    history, points, notes = fleet.history, defaultdict(list), defaultdict(list)
    for point in history.points():
        points[point.id[0]].append(point)
    failed = "SELECT machine_id, name, problem, count(*), max(at) FROM files "
    failed += "WHERE problem IS NOT NULL GROUP BY machine_id"
    for machine, file, problem, count, _ in history.db.execute(failed):
        others = f" {count} of its files are unreadable." if count > 1 else ""
        notes[machine].append(f"Unreadable: {file}: {problem}{others}")
    names = {}
    for machine, name, problem in history.db.execute(
        "SELECT machine_id, name, export_problem FROM machines"
    ):
        notes[machine] += [problem] if problem else []
        if notes[machine] or points[machine]:
            names[machine] = name
    names |= {machine: each.name for machine, each in (fleet.plant.machines or {}).items()}
    made = [(each, point[0]) for point, all_ in history.judgements().items() for each in all_]
    judgements = {machine: judgement for judgement, machine in sorted(made)}
    found = [
        _status(fleet, name, points[machine], notes[machine], judgements.get(machine))
        for machine, name in names.items()
    ]
    return sorted(found, key=_rank)


def status_of(fleet: Fleet, machine: str) -> Status:
    every = {fold(status.machine): status for status in statuses(fleet)}
    if fold(machine) not in every:
        advice = suggest(machine, (status.machine for status in every.values()))
        raise BearingflowError(f"There is no machine {machine!r}. {advice}")
    return every[fold(machine)]


def as_dict(reading: Reading) -> dict[str, Any]:
    """A reading as `status MACHINE --json` gives it."""
    return {
        "time": reading.time,
        "point": reading.point,
        "state": reading.state,
        "faults": reading.faults.split(),
        "running": bool(reading.running),
        "rpm": reading.rpm,
        "levels": reading.levels,
        "verdict": reading.verdict,
        "file": reading.file,
    }


def _rank(status: Status) -> tuple[int, float, bool, str]:
    rise = _rise(status.points[0].condition) if in_alarm(status.state) else 0
    return -URGENCY[status.state], -rise, not status.notes, fold(status.machine)


def _rise(condition: Condition) -> float:
    """The highest rise in dB of the overall levels, over the last few readings."""
    last = condition.recent[-3:]
    rises = (max(step.rises.get(name, 0) for name in ("rms", "velocity")) for step in last)
    return median(rises) if last else 0


def _status(
    fleet: Fleet, name: str, points: list[Point], notes: list[str], judgement: Judgement | None
) -> Status:
    machine = fleet.plant.machine(name)
    # A point that was renamed or taken out of the table no longer speaks for its machine.
    if "" not in machine.points:
        points = [point for point in points if point.id[1] in machine.points] or points
    notes = [*machine.problems, *notes]
    if not points:
        return Status(name, LEARNING, [], None, "No reading yet.", notes, [])
    points = ordered(points)
    state = max((point.condition.state for point in points), key=URGENCY.__getitem__)
    worst = [point for point in points if point.condition.state == state]
    begun = [point.condition.since or point.last.at for point in worst]
    faults = list(dict.fromkeys(part for point in points for part in point.condition.faults))
    reason = _reason(points[0], fleet.plant.zones(*points[0].id))
    if points[0] is not worst[0]:
        there = _reason(worst[0], fleet.plant.zones(*worst[0].id))
        reason += f" At {worst[0].last.point}: {there[0].lower()}{there[1:]}"
    notes = [*_judged(judgement), *_notes(points), *notes]
    silent = machine.points.keys() - {"", *(point.id[1] for point in points)}
    notes += [f"No reading yet at {machine.points[point]['point']}." for point in sorted(silent)]
    since = min(begun) if in_alarm(state) else max(begun)
    return Status(name, state, faults, since, reason, notes, points)


def ordered(points: list[Point]) -> list[Point]:
    """The worst first, but of those that hear the same damage, the one that hears it best."""
    points.sort(key=lambda p: (URGENCY[p.condition.state], _rise(p.condition)), reverse=True)
    for part in points[0].condition.faults[:1]:
        hearing = [point for point in points if part in point.condition.faults]
        # Amplitudes in different units do not compare.
        alike = [point for point in hearing if point.last.unit == points[0].last.unit]
        best = max(alike, key=lambda point: point.condition.level(part))
        points = [best, *(point for point in points if point is not best)]
    return points


def _reason(point: Point, zones: Zones) -> str:
    condition = point.condition
    if condition.state == LEARNING:
        return f"Its baseline has {len(condition.baseline.samples)} of {SIZE} running readings."
    if not in_alarm(condition.state):
        return "Near its baseline."
    symptoms, clauses = set(condition.symptoms), []
    rises = condition.recent[-1].rises if condition.recent else {}

    def times(name: str) -> str:
        ratio = 10 ** (rises[name] / 20)
        return f"{ratio:.{int(ratio < 10)}f} times its baseline"

    for part in (part for part in condition.faults if part in symptoms):
        grown = rises.get(part, 0) >= alarms.HYSTERESIS_DB
        line = f"the {PARTS[part]} line"
        clauses.append(f"{line} is {times(part)}" if grown else f"its recordings show {line}")
    taught = [
        each.removeprefix(alarms.TAUGHT) for each in sorted(symptoms) if alarms.TAUGHT in each
    ]
    clauses += [f"the champion's verdict is {label}" for label in taught]
    if symptoms & {alarms.LEVEL, alarms.ADVANCED} and rises.get("rms", 0) >= 1:
        clauses.append(f"the overall level is {times('rms')}")
    if symptoms & {alarms.VELOCITY, alarms.ZONE_C, alarms.ZONE_D} and condition.recent:
        velocity = condition.recent[-1].sample.levels.get("velocity", 0)
        facts = [f"the velocity is {velocity:.1f} mm/s"]
        facts += [times("velocity")] if rises.get("velocity", 0) >= alarms.HYSTERESIS_DB else []
        if velocity >= zones.velocity_warning:
            facts.append(f"in zone {'D' if velocity >= zones.velocity_danger else 'C'}")
        clauses.append(", ".join(facts))
    if not clauses and condition.confirmed:
        clauses.append(f"an analyst has confirmed {condition.confirmed}")
    text = "; ".join(clauses) or "its level was high, and must stay normal for the alarm to clear"
    return f"{text[0].upper()}{text[1:]}.{_rate(condition)}"


def _rate(condition: Condition) -> str:
    """How fast the alarm's own level is rising, if it has risen steadily. It predicts nothing."""
    by_velocity = alarms.VELOCITY in condition.symptoms
    name = next(iter(condition.faults), "velocity" if by_velocity else "rms")
    course = [(step.at, step.rises[name]) for step in condition.recent if name in step.rises]
    if len(course) < 5:
        return ""
    times, rises = zip(*course, strict=True)
    if times[-1] - times[0] < 60 or rises[-1] - rises[0] < 1 or correlation(times, rises) < 0.8:
        return ""
    seconds = alarms.DOUBLE_DB / linear_regression(times, rises).slope
    return f" Rising: doubling in about {_span(seconds)}."


def _span(seconds: float) -> str:
    for size, unit in ((DAY, "days"), (3600, "hours")):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(2, seconds / 60):.0f} minutes"


def _judged(judgement: Judgement | None) -> list[str]:
    if not judgement:
        return []
    what = "Repaired" if judgement.kind == REPAIRED else f"Confirmed as {judgement.label}"
    return [f"{what} on {day(judgement.made)}."]


def _notes(points: list[Point]) -> list[str]:
    """A note that holds for only some of the points names them."""
    places = defaultdict(list)
    for point in points:
        for note in _point_notes(point):
            places[note].append(point.last.point)
    return [
        note if len(names) == len(points) else f"{', '.join(names)}: {note}"
        for note, names in places.items()
    ]


def _mostly_faulty(condition: Condition) -> bool:
    last = condition.recent[-alarms.CLEARANCE :]
    return sum(step.sample.faulty for step in last) > len(last) / 2


def _point_notes(point: Point) -> list[str]:
    condition, last, notes = point.condition, point.last, []
    if condition.stopped_since is not None:
        notes.append(f"Stopped since {day(condition.stopped_since)}.")
    gaps = [later.at - earlier.at for earlier, later in pairwise(condition.recent)]
    if gaps and time.time() - last.at > max(DAY, OVERDUE * median(gaps)):
        notes.append(f"Overdue: no reading since {day(last.at)}.")
    if last.running and condition.recent:
        new = set(condition.recent[-1].symptoms) - alarms.REMARKS
        if new and not in_alarm(condition.state):
            notes.append("The last reading stands out. It alarms if the next ones do too.")
        elif not in_alarm(condition.state) and _mostly_faulty(condition):
            notes.append("Its recordings show a fault's lines. They alarm if they grow.")
        if UNKNOWN in condition.symptoms and last.verdict == UNKNOWN:
            notes.append(f"No verdict on the bearing: {last.reason.rstrip('.')}.")
        if last.acceleration is None and last.rate:
            notes.append("No ISO zone without a unit: fill in unit and scale in machines.csv.")
    return notes + ([last.warnings] if last.warnings else [])
