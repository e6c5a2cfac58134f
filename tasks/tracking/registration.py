"""This copy's note of what it last registered in MLflow.

DVC calls a result up to date after `dvc pull` or `dvc exp apply`, when the store is new, and when
the model was deleted there. The note tells that such a result has yet to be registered.
"""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from bearingflow.files import read_versioned, write_json
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion import weights
from bearingflow.tasks.servers.network import Unreachable
from bearingflow.tasks.tracking import versions
from bearingflow.tasks.tracking.store import store_of

FORMAT = 1


class Registration(NamedTuple):
    """`decision` says in a sentence why the version `champion` then held the alias."""

    run_id: str
    version: str
    champion: str | None
    decision: str


def weights_hash(project: Project) -> str:
    return weights.hash_of(project.artifacts / "finetuned" / "model")


def _subject(project: Project) -> str:
    """What a note is about: this model, in this store."""
    text = store_of(project).model_dump_json() + weights_hash(project)
    return sha256(text.encode()).hexdigest()


def _file(project: Project) -> Path:
    """An experiment's note does not count for the project: it was not put up for promotion."""
    if project.experiment:
        return project.root / project.local.name / "experiment.json"
    return project.local / "registration.json"


def save(project: Project, registration: Registration) -> None:
    content = {"subject": _subject(project), "registration": registration._asdict()}
    write_json(_file(project), {"format": FORMAT, **content})


def current(project: Project) -> Registration | None:
    """The registration of the model in `artifacts/`, if the store in force still has that version.

    Its `decision` is true of the store as it is now, or says that the store is away.
    """
    if not _file(project).exists():
        return None
    stored = read_versioned(_file(project), FORMAT)
    if stored["subject"] != _subject(project):
        return None
    noted = Registration(**stored["registration"])
    try:
        version, champion = versions.find(project, noted.version), versions.find(project)
    except Unreachable as error:
        return noted._replace(decision=f"{error} When it last answered: {noted.decision}")
    if not version or version.run_id != noted.run_id:
        return None
    if (number := champion.number if champion else None) == noted.champion:
        return noted
    now = f"Version {number} is the champion now."
    if not number:
        now = f"No version is the champion now: `bearingflow promote {noted.version}` makes it so."
    decision = f"This result is registered as version {noted.version}. {now}"
    return noted._replace(champion=number, decision=decision)


def note_data(project: Project, version: str) -> None:
    """Note the version that `data/` holds. A `git pull` changes `data.dvc`, but not the folder."""
    write_json(project.local / "data.json", {"format": FORMAT, "version": version})


def noted_data(project: Project) -> str | None:
    file = project.local / "data.json"
    return str(read_versioned(file, FORMAT)["version"]) if file.exists() else None
