"""Running the flows from a command, which starts Prefect only when there is work."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bearingflow import imports
from bearingflow.errors import BearingflowError
from bearingflow.flows.server import prefect_server
from bearingflow.tasks.project import params
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.versioning import staleness

if TYPE_CHECKING:
    from bearingflow.tasks.comparison.results import Comparison


def run(project: Project, changes: Mapping[str, Any], cluster: str | None = None) -> list[str]:
    """Write `changes` to `params.yaml` and run what is stale. Returns the stages that ran."""
    with project.locked():
        with imports.without_collection():
            if not params.would_change(project.params, changes) and staleness.up_to_date(project):
                return []
        with prefect_server(project.local) as ready:
            if lack := staleness.lack_of_labels(project, changes):
                raise BearingflowError(lack)
            staleness.prepare(project, changes)
            # The server takes seconds to start: time enough for all that the stages will import.
            with imports.without_collection():
                from bearingflow.flows.pipeline import pipeline
                from bearingflow.tasks.tracking import publishing  # noqa: F401

            ready()
            return pipeline(project.root, cluster)


def compare(
    comparison: "Comparison", project: Project | None = None, cluster: str | None = None
) -> None:
    """Run a comparison. Without a project, its own folder gets the MLflow store.

    Prefect reads its settings once, so several calls must share one `prefect_server` block.
    """
    comparison.out.mkdir(parents=True, exist_ok=True)
    project = project or Project(comparison.out.resolve())
    with prefect_server(project.local) as ready:
        with imports.without_collection():
            from bearingflow.flows.compare import compare as compare_flow

        ready()
        compare_flow(comparison, project, cluster)
