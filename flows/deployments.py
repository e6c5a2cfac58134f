"""Serving the retraining and the monitor as Prefect deployments."""

from typing import Any

from prefect import Flow, serve
from prefect.client.schemas.schedules import CronSchedule
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from bearingflow.errors import BearingflowError
from bearingflow.flows.monitor import monitor
from bearingflow.flows.retrain import retrain
from bearingflow.flows.unattended import name_of
from bearingflow.tasks.monitoring.watch import Watch
from bearingflow.tasks.project.folder import Project


def cron(expression: str, timezone: str) -> CronSchedule:
    try:
        return CronSchedule(cron=expression, timezone=timezone)
    except ValidationError as error:
        if error.errors()[0]["loc"][0] == "timezone":
            problem = f"{timezone!r} is no time zone, such as UTC or Europe/Berlin."
        else:
            problem = f"{expression!r} is no cron expression, such as '0 2 * * *' for 02:00 daily."
        raise BearingflowError(problem) from None


def serve_both(
    project: Project, watch: Watch, retraining: CronSchedule, monitoring: CronSchedule
) -> None:
    """Start each run in a process of its own, until stopped. Stopping pauses the schedules."""

    def deployment(flow: Flow[..., Any], when: CronSchedule, **more: Any) -> Any:
        return flow.to_deployment(
            name_of(project),
            schedules=[when],
            paused=False,
            parameters={"root": str(project.root), **more},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )

    serve(
        deployment(retrain, retraining),
        deployment(monitor, monitoring, watch=watch.model_dump(mode="json")),
        # One of each kind at work, and a third to find that out. More would only slow those two.
        limit=3,
        print_starting_message=False,
    )
