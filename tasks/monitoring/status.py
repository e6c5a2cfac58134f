"""The present state of each machine, from those of its points."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median
from typing import Any

from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError, suggest
from bearingflow.tasks.monitoring import wording
from bearingflow.tasks.monitoring.history import Point
from bearingflow.tasks.monitoring.passes import Fleet
from bearingflow.tasks.monitoring.readings import Reading, day, iso
from bearingflow.tasks.monitoring.rule.condition import (
    DANGER,
    LEARNING,
    REPAIRED,
    URGENCY,
    Condition,
    Judgement,
    in_alarm,
)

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
        if in_alarm(self.state) and self.faults:
            return "Plan an inspection of the bearing."
        if in_alarm(self.state):
            return wording.inspection(self.points[0].condition)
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


def statuses(fleet: Fleet) -> list[Status]:
    """Every machine that is listed or has a history, the most urgent first."""
    points: dict[str, list[Point]] = defaultdict(list)
    judgements: dict[str, list[Judgement]] = defaultdict(list)
    for point in fleet.history.points():
        points[point.id[0]].append(point)
    for (machine, _), made in fleet.history.judgements().items():
        judgements[machine] += made
    known = dict(fleet.history.db.execute("SELECT machine_id, name FROM machines"))
    notes = _file_notes(fleet)
    names = {machine: name for machine, name in known.items() if notes[machine] or points[machine]}
    names |= {machine: each.name for machine, each in (fleet.plant.machines or {}).items()}
    found = [
        _status(fleet, name, points[machine], notes[machine], judgements[machine])
        for machine, name in names.items()
    ]
    return sorted(found, key=_rank)


def _file_notes(fleet: Fleet) -> dict[str, list[str]]:
    """By machine, its newest unreadable file, and what keeps its CSV file from being written."""
    notes, db = defaultdict(list), fleet.history.db
    failed = "SELECT machine_id, name, problem, count(*), max(at) FROM files "
    failed += "WHERE problem IS NOT NULL GROUP BY machine_id"
    for machine, file, problem, count, _ in db.execute(failed):
        others = f" {count} of its files are unreadable." if count > 1 else ""
        notes[machine].append(f"Unreadable: {file}: {problem}{others}")
    for machine, problem in db.execute("SELECT machine_id, export_problem FROM machines"):
        notes[machine] += [problem] if problem else []
    return notes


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
    fleet: Fleet, name: str, points: list[Point], notes: list[str], judgements: list[Judgement]
) -> Status:
    machine = fleet.plant.machine(name)
    # A point that was renamed or taken out of the table no longer counts for its machine.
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
    reason = wording.reason(points[0].condition, fleet.plant.zones(*points[0].id))
    if points[0] is not worst[0]:
        there = wording.reason(worst[0].condition, fleet.plant.zones(*worst[0].id))
        reason += f" At {worst[0].last.point}: {there[0].lower()}{there[1:]}"
    notes = [*_judged(judgements), *_notes(points), *notes]
    silent = machine.points.keys() - {"", *(point.id[1] for point in points)}
    notes += [f"No reading yet at {machine.points[point]['point']}." for point in sorted(silent)]
    since = min(begun) if in_alarm(state) else max(begun)
    return Status(name, state, faults, since, reason, notes, points)


def ordered(points: list[Point]) -> list[Point]:
    """The worst first, but of those that show the same damage, the one with the strongest line."""
    points.sort(key=lambda p: (URGENCY[p.condition.state], _rise(p.condition)), reverse=True)
    for part in points[0].condition.faults[:1]:
        showing = [point for point in points if part in point.condition.faults]
        # Amplitudes in different units do not compare.
        alike = [point for point in showing if point.last.unit == points[0].last.unit]
        best = max(alike, key=lambda point: point.condition.level(part))
        points = [best, *(point for point in points if point is not best)]
    return points


def _judged(judgements: list[Judgement]) -> list[str]:
    if not (judgement := max(judgements, default=None)):
        return []
    what = "Repaired" if judgement.kind == REPAIRED else f"Confirmed as {judgement.label}"
    return [f"{what} on {day(judgement.made)}."]


def _notes(points: list[Point]) -> list[str]:
    """A note that holds for only some of the points names them."""
    places = defaultdict(list)
    for point in points:
        for note in wording.notes(point):
            places[note].append(point.last.point)
    return [
        note if len(names) == len(points) else f"{', '.join(names)}: {note}"
        for note, names in places.items()
    ]
