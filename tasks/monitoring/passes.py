"""One pass over the inbox, and the fleet as every command opens it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from bearingflow.data.nameplate import Row
from bearingflow.data.selection import fold
from bearingflow.data.timestamps import parse_time
from bearingflow.errors import BearingflowError
from bearingflow.tasks.monitoring import exports, inbox
from bearingflow.tasks.monitoring.alarms import Limits
from bearingflow.tasks.monitoring.history import History
from bearingflow.tasks.monitoring.inbox import Arrival
from bearingflow.tasks.monitoring.machines import Plant
from bearingflow.tasks.monitoring.readings import Reading
from bearingflow.tasks.monitoring.watch import Watch, history_folder
from bearingflow.tasks.project.folder import Project

if TYPE_CHECKING:
    from bearingflow.tasks.monitoring.measuring import Measured
    from bearingflow.tasks.promotion.loading import Registered

BATCH = 200  # files to a transaction, which is the most that a crash makes the monitor read again


class Fleet(NamedTuple):
    """A project's machines and their history. `problems` are of no machine in particular."""

    project: Project
    plant: Plant
    history: History
    problems: list[str]

    def assess(self) -> None:
        """Bring every point's state up to date with its readings, and commit."""
        watch = self.plant.watch
        self.history.assess(
            lambda *point: Limits(self.plant.zones(*point), watch.rise_db, watch.drift_db)
        )


class Pass(NamedTuple):
    """The new readings, failures among them, and the files that do not fit the pattern."""

    readings: list[Reading]
    strays: list[str]


@contextmanager
def opened(project: Project, watch: Watch | None = None) -> Iterator[Fleet]:
    """The fleet under the options `watch`, which are kept; by default, those of the last pass."""
    plant = Plant.of(project, watch)
    if watch:
        inbox.check(plant)
        watch.keep(project)
    with History.open(history_folder(project)) as history:
        fleet = Fleet(project, plant, history, exports.adopt(history))
        fleet.assess()
        yield fleet


def read_inbox(fleet: Fleet) -> Pass:
    """Add a reading to the history for each point of each new file."""
    arrivals, strays = inbox.arrivals(fleet.plant, fleet.history)
    arrivals.sort(key=lambda arrival: (_stated(arrival) or arrival.modified, arrival.name))
    champion = cache(lambda: _champion(fleet))
    added: list[Reading] = []
    failing: set[str] = set()
    for start in range(0, len(arrivals), BATCH):
        batch = arrivals[start : start + BATCH]
        results = [_read(fleet, arrival, champion) for arrival in batch]
        for arrival, measured in zip(batch, results, strict=True):
            if inbox.unchanged(arrival):
                added += _store(fleet.history, arrival, measured, failing)
        fleet.assess()
    exports.export(fleet.history)
    return Pass(added, strays)


def _stated(arrival: Arrival) -> float | None:
    time = parse_time(arrival.columns["time"]) if "time" in arrival.columns else None
    return time.timestamp() if time else None


def _champion(fleet: Fleet) -> "Registered | None":
    from bearingflow.tasks.promotion.loading import load_registered

    champion = load_registered(fleet.project)
    if champion and champion.warning:
        fleet.problems.append(champion.warning)
    return champion


def _read(
    fleet: Fleet, arrival: Arrival, champion: Callable[[], "Registered | None"]
) -> list["Measured"]:
    """Most passes find nothing new, and need not import the models."""
    from bearingflow.tasks.monitoring.measuring import failure, measure

    def lacks(row: Row) -> bool:
        return not fleet.history.has(arrival.key(row["point"]))

    # A reading without a point stands for the whole file, even if the machine has points by now.
    if not lacks({"point": ""}):
        return []
    try:
        rows = list(filter(lacks, fleet.plant.rows(arrival.columns)))
    except BearingflowError as error:
        return [failure(arrival, arrival.columns, error)]
    return measure(arrival, rows, champion(), fleet.plant.encoding) if rows else []


def _store(
    history: History, arrival: Arrival, results: list["Measured"], failing: set[str]
) -> list[Reading]:
    """`failing` collects the machines that have had an unreadable file in this pass."""
    if not results and (at := _stated(arrival)):
        history.redate(arrival.name, at)
    machine, added = fold(arrival.columns["machine"]), []
    for reading, evidence in results:
        if history.has(reading.key):
            continue
        history.add(reading, evidence)
        added.append(reading)
        if reading.running is None:
            failing.add(machine)
            history.flag(machine, reading.key)
        elif machine not in failing:
            history.flag(machine, None)
    reasons = [reading.reason for reading, _ in results if reading.running is None]
    inbox.tick_off(history, arrival, reasons[0] if reasons else None)
    return added
