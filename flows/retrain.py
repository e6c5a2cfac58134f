"""Keeping the model current with everybody's recordings."""

from pathlib import Path
from typing import Any

from prefect import flow
from prefect.client.schemas.objects import State

from bearingflow.files import read_json
from bearingflow.flows.pipeline import pipeline
from bearingflow.flows.unattended import alone, report_failure
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.tracking import registration
from bearingflow.tasks.versioning import staleness, syncing


@flow(name="retrain", on_failure=[report_failure])
def retrain(root: Path) -> State[Any]:
    """Version local recordings, take in the team's, run what is stale, commit and push."""
    project = Project(root)

    def work() -> str:
        with project.locked():
            syncing.version_local(project)
            syncing.take_in(project)
            if lack := staleness.lack_of_labels(project, {}):
                syncing.share(project, "Record local settings")
                return lack
            ran = [] if staleness.up_to_date(project) else pipeline(root)
            headline = read_json(project.results / "summary.json")["headline"]
            registered = registration.current(project)
            result = f"{headline} {registered.decision if registered else ''}".strip()
            syncing.share(project, f"Retrain\n\n{result}")
        return result if ran else "Everything is up to date."

    return alone("retrain", project, work)
