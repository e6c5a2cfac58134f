"""Starting the unattended flows from a command: once, or on their schedules."""

from collections.abc import Callable

from filelock import FileLock, Timeout

from bearingflow import imports
from bearingflow.errors import BearingflowError
from bearingflow.flows.server import how_to_open, prefect_server
from bearingflow.tasks.monitoring import inbox
from bearingflow.tasks.monitoring.machines import Plant
from bearingflow.tasks.monitoring.reporting import alerts
from bearingflow.tasks.monitoring.reporting.page import page_of
from bearingflow.tasks.monitoring.watch import Watch
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.tracking.store import store_of


def retrain_once(project: Project) -> None:
    with prefect_server(project.local) as ready:
        with imports.without_collection():
            from bearingflow.flows.retrain import retrain

        ready()
        retrain(project.root)


def monitor_once(project: Project, watch: Watch) -> None:
    _check(project, watch)
    with prefect_server(project.local) as ready:
        with imports.without_collection():
            from bearingflow.flows.monitor import monitor

        ready()
        monitor(project.root, watch)


def schedule(
    project: Project,
    watch: Watch,
    *,
    retraining: str,
    monitoring: str,
    timezone: str,
    port: int,
    announce: Callable[[str], None],
) -> None:
    """Serve both deployments until stopped. What can be checked is checked now, not at night."""
    _check(project, watch)
    store_of(project).require_server()
    lock = FileLock(project.local / "schedule.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise BearingflowError("A schedule is running in this project already.") from None
    with lock, prefect_server(project.local, ephemeral=False, port=port) as ready:
        from bearingflow.flows import deployments
        from bearingflow.flows.unattended import name_of

        times = [deployments.cron(each, timezone) for each in (retraining, monitoring)]
        ready()
        name = name_of(project)
        announce(
            f"Serving retrain/{name} at '{retraining}' and monitor/{name} at '{monitoring}', "
            f"in {timezone} time, until Ctrl-C.\n"
            f"The fleet page: {page_of(project)}\n"
            f"Runs and alerts: {how_to_open(project.local)}"
        )
        deployments.serve_both(project, watch, *times)


def _check(project: Project, watch: Watch) -> None:
    plant = Plant.of(project, watch)
    alerts.recipients()
    # Any other inbox that is missing is a slip of the pen, or a share that is not mounted.
    if watch.inbox == Watch().inbox:
        plant.inbox.mkdir(exist_ok=True)
    inbox.check(plant)
