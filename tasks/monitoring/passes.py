"""One pass over the inbox, and the fleet as every command opens it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from bearingflow.data.selection import fold
from bearingflow.data.tables.nameplate import Row
from bearingflow.errors import BearingflowError
from bearingflow.parallel import spread
from bearingflow.progress import track
from bearingflow.tasks.monitoring import exports, inbox
from bearingflow.tasks.monitoring.history import History
from bearingflow.tasks.monitoring.inbox import Arrival
from bearingflow.tasks.monitoring.machines import Plant
from bearingflow.tasks.monitoring.readings import Reading
from bearingflow.tasks.monitoring.rule.symptoms import Limits
from bearingflow.tasks.monitoring.watch import Watch, history_folder
from bearingflow.tasks.project.folder import Project

if TYPE_CHECKING:
    from bearingflow.tasks.monitoring.measuring import Measured

BATCH = 200  # files to a transaction, which is the most that a crash makes the monitor read again


class Fleet(NamedTuple):
    """A project's machines and their history. `warnings` are those of this command so far."""

    project: Project
    plant: Plant
    history: History
    warnings: list[str]

    @property
    def problems(self) -> list[str]:
        """What is wrong with no machine in particular."""
        return self.warnings + (self.history.memo(inbox.PASSED_OVER) or [])

    def assess(self) -> None:
        """Bring every point's state up to date with its readings, and commit."""
        watch = self.plant.watch
        self.history.assess(
            lambda *point: Limits(self.plant.zones(*point), watch.rise_db, watch.drift_db)
        )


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


def read_inbox(fleet: Fleet) -> list[Reading]:
    """Add a reading for each point of each new file. Returns them, with the failures."""
    arrivals = inbox.arrivals(fleet.plant, fleet.history)
    arrivals.sort(key=lambda arrival: (arrival.stated or arrival.modified, arrival.name))
    results = zip(arrivals, _measure(fleet, arrivals), strict=True)
    added: list[Reading] = []
    failing: set[str] = set()
    while batch := list(islice(results, BATCH)):
        for arrival, measured in batch:
            if inbox.unchanged(arrival):
                added += _store(fleet.history, arrival, measured, failing)
        fleet.assess()
    exports.export(fleet.history)
    return added


def _measure(fleet: Fleet, arrivals: list[Arrival]) -> Iterator[list["Measured"]]:
    """Each file's new readings. Most passes find no file, and need not import the models."""
    if not arrivals:
        return
    from bearingflow.tasks.monitoring.measuring import Job, measure
    from bearingflow.tasks.promotion.loading import load_registered

    jobs = []
    for arrival in arrivals:
        try:
            jobs.append(Job(arrival, _unread(fleet, arrival)))
        except BearingflowError as error:
            jobs.append(Job(arrival, [], error))
    champion = load_registered(fleet.project) if any(job.rows for job in jobs) else None
    if champion and champion.warning:
        fleet.warnings.append(champion.warning)
    work = partial(measure, champion=champion, encoding=fleet.plant.encoding)
    yield from track(spread(work, jobs, len(jobs)), "Reading", len(jobs))


def _unread(fleet: Fleet, arrival: Arrival) -> list[Row]:
    """The rows of the file's points that have no reading of it yet."""
    # A reading without a point stands for the whole file, even if the machine has points by now.
    if fleet.history.has(arrival.key()):
        return []
    rows = fleet.plant.rows(arrival.columns)
    return [row for row in rows if not fleet.history.has(arrival.key(row["point"]))]


def _store(
    history: History, arrival: Arrival, results: list["Measured"], failing: set[str]
) -> list[Reading]:
    """`failing` collects the machines that have had an unreadable file in this pass."""
    if not results and arrival.stated:
        history.redate(arrival.name, arrival.stated)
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
