"""Whether a run has anything to do, and what must hold before it starts.

An up-to-date project gets its answer from DVC alone, without numpy, Prefect or MLflow.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from bearingflow.data.selection import fold, select_domains
from bearingflow.errors import collecting, refuse
from bearingflow.settings import Settings
from bearingflow.tasks.project import methods, params
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.yaml_files import write_yaml
from bearingflow.tasks.tracking import registration
from bearingflow.tasks.tracking.store import store_of
from bearingflow.tasks.versioning import fingerprint
from bearingflow.tasks.versioning.dvc_repository import Repository, Stage, repository


def stale(project: Project, repo: Repository) -> Iterator[Stage]:
    """The stages to run. Each is checked only once the caller has dealt with those before it."""
    for stage in repo.stages():
        if stage.changed() or (stage.name == "evaluate" and not registration.current(project)):
            yield stage


def up_to_date(project: Project) -> bool:
    project.settings()
    fingerprint.refresh(project)
    with repository(project) as repo:
        return next(stale(project, repo), None) is None


def lack_of_labels(project: Project, changes: Mapping[str, Any]) -> str:
    """Why there is nothing to train on yet, if so. A project that only monitors starts that way."""
    from bearingflow.data.recordings import table_in
    from bearingflow.data.tables.rows import read_table

    settings = _settings(project, changes)
    if not project.data.is_dir() or not (table := table_in(project.data)):
        return ""  # that is a fault, which `prepare` names
    rows, column = read_table(table, settings.data.encoding)[0].values(), fold(settings.data.label)
    if any(column not in row for row in rows):
        return ""
    labels = {fold(row[column]) for row in rows} - {""}
    advice = "`bearingflow confirm MACHINE LABEL` adds labelled recordings."
    if not labels:
        return f"There is nothing to learn from yet. {advice}"
    # `auto` can say that a recording is unlike its one class. Any other would give it that class.
    if len(labels) == 1 and settings.model.name != "auto":
        method = settings.model.name
        return f"Every label so far is {labels.pop()!r}, and {method} needs two classes. {advice}"
    return ""


def _settings(project: Project, changes: Mapping[str, Any]) -> Settings:
    return Settings.parse(params.edited(project.params, changes), project.params.name)


def prepare(project: Project, changes: Mapping[str, Any]) -> None:
    """Check the settings against the method and the table, and only then write `changes`.

    This comes before DVC looks at `data/`, since it would take missing files for a new version.
    """
    from bearingflow.models.experiment.steps import method_for
    from bearingflow.tasks.stages.ingestion import listed

    settings = _settings(project, changes)
    problems: list[str] = []
    with collecting(problems):
        store_of(project)
    with collecting(problems):
        methods.admit(project, [settings.model.name])
        method_for(settings)
    with collecting(problems):
        recordings = listed(project, settings)
        select_domains(recordings.rows, settings.source, settings.target)
        if settings.data.rate is None:
            changes = {**changes, "data.rate": params.number(recordings.lowest_rate())}
    refuse(problems)
    if changes:
        write_yaml(project.params, params.edited(project.params, changes))
    fingerprint.refresh(project)
