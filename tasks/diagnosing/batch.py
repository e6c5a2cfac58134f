"""Choosing the model that diagnoses, and running it over many recordings."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bearingflow.data.recording import Recording
from bearingflow.diagnosis import Diagnosis
from bearingflow.errors import BearingflowError, collecting
from bearingflow.files import write_text
from bearingflow.models.model import Model
from bearingflow.progress import track
from bearingflow.settings import DataSettings
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.yaml_files import read_yaml
from bearingflow.tasks.tracking.store import store_of


class Chosen(NamedTuple):
    """A model, and the words that tell a reader which one it is."""

    model: Model | None
    title: str


UNTRAINED = Chosen(None, "none is trained, so verdicts rest on the fault frequencies alone")


def choose_model(wanted: str | None, project: Project | None) -> Chosen:
    """The model in a folder, of a version number or at an MLflow URI; by default the champion.

    With no project or no champion, that is `UNTRAINED`. A store that fails is an error.
    """
    if wanted and _names_folder(wanted):
        packaged = Path(wanted, "data", "model")
        model = Model.load(packaged if packaged.is_dir() else wanted)
        return Chosen(model, f"{model.name}, from {wanted}")
    if not project and wanted and os.environ.get("MLFLOW_TRACKING_URI"):
        project = Project(Path.cwd())
    # Connecting would create the store.
    database = store_of(project).database(project) if project else None
    if project and (database is None or database.exists()):
        return _from_store(wanted, project)
    if wanted:
        lack = f"{database} does not exist" if project else "this folder is not in a project"
        raise BearingflowError(f"There is no model {wanted}: {lack}.")
    return UNTRAINED


def _names_folder(wanted: str) -> bool:
    """A number is a version even beside a folder of that name, which `./3` reaches."""
    return not wanted.isdecimal() and (":/" not in wanted or Path(wanted).is_dir())


def _from_store(wanted: str | None, project: Project) -> Chosen:
    from bearingflow.tasks.tracking import registry
    from bearingflow.tasks.tracking.runs import connect

    with connect(project) as tracker:
        if not (version := wanted or registry.champion(tracker)):
            return UNTRAINED
        uri = registry.uri_of(tracker, version) if version.isdecimal() else version
        model = registry.load(tracker, uri)
        title = f"{model.name}, {uri}{'' if wanted else ' (the champion)'}"
        if version.isdecimal():
            tags = tracker.client.get_model_version(tracker.store.model_name, version).tags
            title += ", trained on simulated data" * ("simulated" in tags.get("measures", ""))
    return Chosen(model, title)


def encoding_of(project: Project | None) -> str:
    """That of the project's text files. A mistake in another section stops no diagnosis."""
    given = read_yaml(project.params) if project and project.params.exists() else {}
    return DataSettings.parse(given.get("data") or {}, "params.yaml: data").encoding


def diagnose_all(
    readings: Sequence[Callable[[], Recording]], model: Model | None, problems: list[str]
) -> Iterator[tuple[Recording, Diagnosis]]:
    """One recording at a time. One that fails is added to `problems`, and the rest go on."""
    if model is None:
        from bearingflow.models.untrained import diagnose
    judge = model.diagnose if model else diagnose
    for read in track(readings, "Diagnosing"):
        with collecting(problems):
            recording = read()
            try:
                diagnosis = judge(recording)
            except (ArithmeticError, MemoryError, ValueError) as error:
                raise BearingflowError(
                    f"{recording.path}: cannot be diagnosed ({error})."
                ) from None
            yield recording, diagnosis


def reported(
    results: Iterable[tuple[Recording, Diagnosis]], file: Path, chosen: Chosen, problems: list[str]
) -> Iterator[Diagnosis]:
    """Pass the diagnoses on, and after the last write their report."""
    from bearingflow.reports.diagnosis import card, page

    cards = []
    for recording, diagnosis in results:
        cards.append(card(recording, diagnosis, chosen.model.rate if chosen.model else None))
        yield diagnosis
    write_text(file, page(cards, chosen.title, problems))
