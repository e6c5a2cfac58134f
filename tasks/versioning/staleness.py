"""Whether a run has anything to do, and what must hold before it starts.

An up-to-date project gets its answer from DVC alone, without numpy, Prefect or MLflow.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from dvc.repo import Repo
from dvc.stage import Stage

from bearingflow.data.selection import select_domains
from bearingflow.errors import collecting, refuse
from bearingflow.settings import Settings
from bearingflow.tasks.project import params
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.yaml_files import write_yaml
from bearingflow.tasks.tracking import registration
from bearingflow.tasks.tracking.store import store_of
from bearingflow.tasks.versioning import dvc_repository


def stale(project: Project, repo: Repo) -> Iterator[Stage]:
    """The stages to run. Each is judged only once the caller has dealt with those before it."""
    for stage in dvc_repository.plan(repo):
        unregistered = dvc_repository.name(stage) == "evaluate" and not registration.current(
            project
        )
        if unregistered or stage.changed():
            yield stage


def up_to_date(project: Project) -> bool:
    project.settings()
    dvc_repository.refresh_fingerprint(project)
    with dvc_repository.repository(project) as repo:
        return next(stale(project, repo), None) is None


def prepare(project: Project, changes: Mapping[str, Any]) -> None:
    """Check the settings against the method and the table, and only then write `changes`.

    This comes before DVC looks at `data/`, since it would take missing files for a new version.
    """
    from bearingflow.models.experiment.steps import method_for
    from bearingflow.tasks.stages.ingestion import listed

    settings = Settings.parse(params.edited(project.params, changes), project.params.name)
    problems: list[str] = []
    with collecting(problems):
        store_of(project)
    with collecting(problems):
        method_for(settings)
    with collecting(problems):
        recordings = listed(project, settings)
        select_domains(recordings.rows, settings.source, settings.target)
        if settings.data.rate is None:
            changes = {**changes, "data.rate": params.number(recordings.lowest_rate())}
    refuse(problems)
    if changes:
        write_yaml(project.params, params.edited(project.params, changes))
    dvc_repository.refresh_fingerprint(project)
