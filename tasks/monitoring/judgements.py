"""What an analyst has found: a label for the recordings, a false alarm, or a repair."""

import time

from bearingflow.data.selection import fold
from bearingflow.diagnosis import HEALTHY, PARTS, UNKNOWN
from bearingflow.errors import BearingflowError
from bearingflow.tasks.monitoring.history import Point
from bearingflow.tasks.monitoring.labelling import add_to_data
from bearingflow.tasks.monitoring.passes import Fleet
from bearingflow.tasks.monitoring.readings import Reading
from bearingflow.tasks.monitoring.reporting import page
from bearingflow.tasks.monitoring.rule.baseline import SIZE
from bearingflow.tasks.monitoring.rule.condition import (
    CONFIRMED,
    REJECTED,
    REPAIRED,
    Judgement,
    in_alarm,
)
from bearingflow.tasks.monitoring.status import Status, status_of, statuses
from bearingflow.text import printable

MOST = 5  # recordings of a point that one judgement copies


def repaired(fleet: Fleet, machine: str) -> str:
    """Close the machine's alarm, and learn its baselines anew. Returns what was done."""
    status = _with_readings(fleet, machine)
    _record(fleet, status, status.points, REPAIRED)
    closed = "Its alarm is closed, and its" if in_alarm(status.state) else "Its"
    return (
        f"{status.machine} is marked as repaired. "
        f"{closed} baseline is learnt anew from the next {SIZE} running readings."
    )


def confirm(fleet: Fleet, machine: str, label: str) -> list[str]:
    """Make training data of the recordings that show the machine's state. Returns what was done."""
    settings, status = fleet.project.settings(), _with_readings(fleet, machine)
    label = " ".join(printable(label).split())
    if fold(label) in ("", UNKNOWN):
        raise BearingflowError(f"Name what was found, such as {HEALTHY}, outer or unbalance.")
    healthy = fold(label) in (HEALTHY, fold(settings.data.healthy))
    if healthy:
        label = settings.data.healthy
    elif fold(label) in PARTS:
        label = fold(label)
    alarmed = [point for point in status.points if in_alarm(point.condition.state)]
    points = (alarmed or status.points) if healthy else [_damaged(status, label)]
    readings = [each for point in points for each in _showing(fleet, point, healthy)]
    with fleet.project.locked():
        report = add_to_data(fleet, readings, label, settings)
    _record(fleet, status, points, REJECTED if healthy else CONFIRMED, label)
    if healthy and alarmed:
        report.append("The alarm is closed. Only a further rise or another fault raises a new one.")
    elif not healthy:
        report.append("The alarm stays until `bearingflow repaired` closes it.")
    return report


def _damaged(status: Status, label: str) -> Point:
    """The one point that a fault's label goes to. Its neighbours show it too, but are healthy."""
    showing = [point for point in status.points if label in point.condition.faults]
    if not showing and in_alarm(status.state):
        return status.points[0]
    return max(showing or status.points, key=lambda point: point.condition.level(label))


def _with_readings(fleet: Fleet, machine: str) -> Status:
    status = status_of(fleet, machine)
    if not status.points:
        raise BearingflowError(f"{status.machine} has no reading yet. Run `bearingflow monitor`.")
    return status


def _record(fleet: Fleet, status: Status, points: list[Point], kind: str, label: str = "") -> None:
    for point in points:
        fleet.history.judge(point.id, Judgement(status.at or 0, time.time(), kind, label))
    fleet.assess()
    page.refresh(fleet, statuses(fleet))


def _showing(fleet: Fleet, point: Point, healthy: bool) -> list[Reading]:
    """The last readings that showed the alarm. With no alarm, simply the last ones.

    Of a fault that the monitor has missed, only the very last, since its onset is not known.
    """
    condition = point.condition
    if in_alarm(condition.state) and condition.showing:
        steps = condition.showing
    else:
        steps = condition.recent[-MOST:] if healthy else condition.recent[-1:]
    return [each for step in steps[-MOST:] for each in fleet.history.at(point.id, step.at)][-MOST:]
