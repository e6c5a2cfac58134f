"""Choosing the model that diagnoses."""

import os
from pathlib import Path
from typing import NamedTuple

from bearingflow.errors import BearingflowError
from bearingflow.models.model import Model
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion.loading import load_registered, number_in
from bearingflow.tasks.tracking.store import store_of

NO_MODEL = "none"


class Chosen(NamedTuple):
    """A model, the words that tell a reader which one it is, and any doubt about that."""

    model: Model | None
    title: str
    warning: str = ""


UNTRAINED = Chosen(None, "none, so verdicts rest on the envelope evidence alone")


def choose_model(wanted: str | None, project: Project | None) -> Chosen:
    """The model in a folder, of a version number or at an MLflow URI; by default the champion.

    With no project or no champion, that is `UNTRAINED`. A store that fails is an error.
    """
    if wanted == NO_MODEL or not (wanted or project):
        return UNTRAINED
    if wanted and _names_folder(wanted):
        packaged = Path(wanted, "data", "model")
        model = Model.load(packaged if packaged.is_dir() else wanted)
        return Chosen(model, f"{model.name}, from {wanted}")
    if not project and not os.environ.get("MLFLOW_TRACKING_URI"):
        raise BearingflowError(f"There is no model {wanted}: this folder is not in a project.")
    project = project or Project(Path.cwd())
    database = store_of(project).database(project)
    if database and not database.exists():
        if not wanted:
            return UNTRAINED
        raise BearingflowError(f"There is no model {wanted}: {database} does not exist.")
    number = wanted if not wanted or wanted.isdecimal() else number_in(project, wanted)
    if wanted and not number:
        return _at_uri(wanted, project)
    found = load_registered(project, number)
    return Chosen(found.model, found.title, found.warning) if found else UNTRAINED


def _names_folder(wanted: str) -> bool:
    """A number is a version even beside a folder of that name, which `./3` reaches."""
    return not wanted.isdecimal() and (":/" not in wanted or Path(wanted).is_dir())


def _at_uri(uri: str, project: Project) -> Chosen:
    """Only another's URI needs MLflow, which is slow to import."""
    from bearingflow.tasks.tracking import registry
    from bearingflow.tasks.tracking.runs import connect

    with connect(project) as tracker:
        model = registry.load(tracker, uri)
    return Chosen(model, f"{model.name}, {uri}")
