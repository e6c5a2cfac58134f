"""This copy's note of what it last gave MLflow.

DVC calls a result up to date after `dvc pull` or `dvc exp apply`, or when the store is new. The
receipt tells, without importing MLflow, that such a result has yet to be registered here.
"""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from bearingflow.files import read_json, write_json
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.tracking.store import store_of

FORMAT = 1


class Registration(NamedTuple):
    """`decision` says in a sentence whether the version became the champion."""

    run_id: str
    version: str
    decision: str


def weights_hash(project: Project) -> str:
    """The same for the same model, in any clone."""
    digest = sha256()
    for file in sorted((project.artifacts / "finetuned" / "model").glob("*")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:32]


def _subject(project: Project) -> str:
    text = store_of(project).model_dump_json() + weights_hash(project)
    return sha256(text.encode()).hexdigest()


def _file(project: Project) -> Path:
    """An experiment's receipt does not count for the project: the champion was not challenged."""
    if project.experiment:
        return project.root / project.local.name / "experiment.json"
    return project.local / "receipt.json"


def save(project: Project, receipt: Registration) -> None:
    content = {"format": FORMAT, "subject": _subject(project), "receipt": receipt._asdict()}
    write_json(_file(project), content)


def current(project: Project) -> Registration | None:
    """The receipt, if it is for the model in `artifacts/` and for the store in force."""
    file, database = _file(project), store_of(project).database(project)
    if not file.exists() or (database and not database.exists()):
        return None
    stored = read_json(file)
    return Registration(**stored["receipt"]) if stored["subject"] == _subject(project) else None


def note_data(project: Project, version: str) -> None:
    """Note the version that `data/` holds. A `git pull` changes `data.dvc`, but not the folder."""
    write_json(project.local / "data.json", {"format": FORMAT, "version": version})


def noted_data(project: Project) -> str | None:
    file = project.local / "data.json"
    return str(read_json(file)["version"]) if file.exists() else None
