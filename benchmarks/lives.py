"""How early and steadily the monitor warns with no model: ten real lives and a simulated plant.

`--data` holds `lives/`, with its `machines.csv` and `inbox/MACHINE/TIME.flac`. With `--work`, the
readings are kept, and another run only applies the alarm rule.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import cache
from itertools import groupby, pairwise, product
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from bearingflow.datasets.fleet import LIVES, UNBALANCE, write_fleet
from bearingflow.tasks.monitoring import passes
from bearingflow.tasks.monitoring.history import Point
from bearingflow.tasks.monitoring.readings import Reading
from bearingflow.tasks.monitoring.rule.baseline import SIZE
from bearingflow.tasks.monitoring.rule.condition import DANGER, URGENCY, Condition, in_alarm
from bearingflow.tasks.monitoring.rule.symptoms import Limits, Rule
from bearingflow.tasks.monitoring.status import ordered
from bearingflow.tasks.monitoring.watch import Watch
from bearingflow.tasks.project.creation import FILES, TEMPLATE
from bearingflow.tasks.project.folder import Project
from benchmarks.command import Bench, run
from benchmarks.tables import publish

RIGS = ("ims", "xjtu", "femto", "simulated")
GRID = {
    "persistence": (2, 3, 4),
    "line_rise_db": (3, 6, 9),
    "line_depth": (0.1, 0.15, 0.2, 0.25),
    "plain_depth": (0.25, 0.35, 0.45),
    "danger_db": (3, 6, 9),
}
NEVER = 10**6

Lives = dict[str, list[Reading]]


class Moment(NamedTuple):
    """A machine's status after one file."""

    state: str
    faults: set[str]
    point: str


class Score(NamedTuple):
    life: str
    target: str
    result: str
    met: bool


@cache
def rigs(bench: Bench) -> dict[str, Lives]:
    """Each rig's machines with their readings, from a pass of the monitor."""
    real = bench.data("lives")
    plant = bench.work / "simulated"
    if not (plant / "machines.csv").exists():
        write_fleet(plant)
    found: dict[str, Lives] = {rig: {} for rig in RIGS}
    for source, name in ((real, "lives"), (plant, "simulated")):
        (root := bench.work / name).mkdir(exist_ok=True)
        shutil.copyfile(TEMPLATE / FILES["params.yaml"], root / "params.yaml")
        shutil.copyfile(TEMPLATE / FILES["mlflow.yaml"], root / "mlflow.yaml")
        paths = {"inbox": source / "inbox", "machines": source / "machines.csv"}
        watch = Watch(**paths, pattern="{machine}/{time}.*", settle_seconds=0)
        with passes.opened(Project(root), watch) as fleet:
            passes.read_inbox(fleet)
            for machine in fleet.plant.machines or {}:
                rig = next((rig for rig in RIGS if machine.startswith(rig)), "simulated")
                found[rig][machine] = fleet.history.readings(machine)
    return found


def course(readings: list[Reading], rule: Rule) -> list[Moment]:
    """What `status` would have said after each file."""
    conditions: dict[str, Condition] = defaultdict(Condition)
    moments = []
    for _, together in groupby(readings, attrgetter("at")):
        points = []
        for reading in map(copy, together):
            conditions[reading.point].assess(reading, Limits(rule=rule))
            points.append(Point(("", ""), 0, reading, conditions[reading.point]))
        state = max((point.last.state for point in points), key=URGENCY.__getitem__)
        faults = {part for point in points for part in point.last.faults.split()}
        moments.append(Moment(state, faults, ordered(points)[0].last.point))
    return moments


def first(holds: Iterator[bool]) -> int:
    """The first reading at which something holds, counted from 1."""
    return next((number for number, true in enumerate(holds, 1) if true), NEVER)


def milestones(moments: list[Moment], part: str) -> tuple[int, int, int]:
    """The first alarm, the first that names `part`, and the first danger."""
    return (
        first(in_alarm(moment.state) for moment in moments),
        first(part in moment.faults for moment in moments),
        first(moment.state == DANGER for moment in moments),
    )


def at(number: int) -> str:
    return "never" if number == NEVER else f"at {number}"


def ims(lives: Lives, rule: Rule) -> Iterator[Score]:
    moments = course(lives["ims2"], rule)
    alarm, outer, danger = milestones(moments, "outer")
    after = moments[alarm - 1 :]
    points = sorted({moment.point for moment in after})
    stays = all(in_alarm(moment.state) for moment in after)
    yield Score(
        f"`ims2`, {len(moments)} readings",
        "No alarm up to 75, `outer` by 90, `danger` by 146; always at `b1`, and the alarm stays",
        f"Alarm {at(alarm)}, `outer` {at(outer)}, `danger` {at(danger)}; at {', '.join(points)}; "
        f"it {'stays' if stays else 'clears'}; parts named: {_parts(moments)}",
        alarm > 75 and outer <= 90 and danger <= 146 and points == ["b1"] and stays,
    )


def xjtu(lives: Lives, rule: Rule) -> Iterator[Score]:
    moments = course(lives["xjtu-1_2"], rule)
    new = max(reading.velocity or 0 for reading in lives["xjtu-1_2"][:SIZE])
    alarm, outer, danger = milestones(moments, "outer")
    yield Score(
        f"`xjtu-1_2`, {len(moments)} readings, {new:.1f} mm/s when new",
        "No alarm up to 30, one by 55, `outer` by 66, `danger` by 100",
        f"Alarm {at(alarm)}, `outer` {at(outer)}, `danger` {at(danger)}; "
        f"parts named: {_parts(moments)}",
        30 < alarm <= 55 and outer <= 66 and danger <= 100,
    )


def femto(lives: Lives, rule: Rule) -> Iterator[Score]:
    courses = [course(readings, rule) for readings in lives.values()]
    # The readings that follow the first one of the alarm that lasts to the end.
    leads = [first(not in_alarm(moment.state) for moment in reversed(each)) - 2 for each in courses]
    ends = sum(each[-1].state == DANGER for each in courses)
    early = sum(milestones(each, "")[2] <= 40 for each in courses)
    cleared = sum(
        in_alarm(before.state) > in_alarm(after.state)
        for each in courses
        for before, after in pairwise(each)
    )
    yield Score(
        f"`femto`, {len(courses)} lives, {sum(map(len, courses)):,} readings",
        "Each in alarm 5 readings before its end; all but one end in `danger`, at most one by 40",
        f"Alarms {min(leads)} to {max(leads)} readings before the end; {ends} end in `danger`, "
        f"{early} there by 40; alarms that cleared again: {cleared}",
        min(leads) >= 5 and ends >= len(courses) - 1 and early <= 1,
    )


def simulated(lives: Lives, rule: Rule) -> Iterator[Score]:
    """A line shows from the first of two recordings in a row that name its part by themselves."""
    alarmed = []
    for life in LIVES:
        readings = lives[life.name]
        alarm, named, danger = milestones(course(readings, rule), life.fault)
        title = f"Simulated `{life.name}`"
        if life.fault == "healthy":
            alarmed.append(alarm != NEVER)
        elif life.fault == UNBALANCE:
            velocity = readings[alarm - 1].velocity if alarm != NEVER else 0
            target = f"Unbalance from day {life.onset}: an alarm after it, before zone C"
            result = f"Alarm {at(alarm)}, at {velocity:.1f} mm/s"
            yield Score(title, target, result, life.onset < alarm and 0 < velocity < 7.1)
        else:
            shows = first(all(life.fault in r.lines for r in two) for two in pairwise(readings))
            target = f"`{life.fault}` from day {life.onset}: named within 7 days of its line"
            result = f"Its line shows {at(shows)}; named {at(named)}, `danger` {at(danger)}"
            yield Score(title, target, result, life.onset < alarm and named <= min(90, shows + 7))
    result = f"Machines with an alarm: {sum(alarmed)}"
    yield Score(f"Simulated, {len(alarmed)} healthy", "No alarm", result, not any(alarmed))


def _parts(moments: list[Moment]) -> str:
    return ", ".join(sorted({part for moment in moments for part in moment.faults})) or "none"


SCORERS = {"ims": ims, "xjtu": xjtu, "femto": femto, "simulated": simulated}


def lives(bench: Bench) -> None:
    """The rule as it is shipped, against each life's target."""
    scores = [each for rig in RIGS for each in SCORERS[rig](rigs(bench)[rig], Rule())]
    rows = [(*score[:3], "yes" if score.met else "**no**") for score in scores]
    publish("fleet.md", "lives", ["Life", "Target", "Measured", "Met"], rows)


def constants(bench: Bench) -> None:
    """Each rig left out in turn: the middle of the settings that do best on the other three."""

    @cache
    def missed(rig: str, rule: Rule) -> int:
        return sum(not score.met for score in SCORERS[rig](rigs(bench)[rig], rule))

    def misses(rig: str, rule: Rule) -> int:
        if rig == "femto":  # whose captures are too short for lines
            rule = Rule(persistence=rule.persistence, danger_db=rule.danger_db)
        return missed(rig, rule)

    rules = [Rule(**dict(zip(GRID, each, strict=True))) for each in product(*GRID.values())]
    rows = []
    for left_out in (*RIGS, None):
        costs = {rule: sum(misses(rig, rule) for rig in RIGS if rig != left_out) for rule in rules}
        best = [rule for rule in rules if costs[rule] == min(costs.values())]
        persistence, *limits = map(median, zip(*best, strict=True))
        chosen = Rule(round(persistence), *limits)
        lost = sum(misses(rig, chosen) for rig in RIGS if left_out in (rig, None))
        values = (f"{value:.3g}" for value in chosen)
        rows.append([left_out or "None", f"{len(best)} of {len(rules)}", *values, lost])
    headings = ["Left out", "Best settings", *(f"`{name}`" for name in GRID), "Targets missed"]
    publish("fleet.md", "constants", headings, rows)


if __name__ == "__main__":
    run(__doc__, lives, constants)
