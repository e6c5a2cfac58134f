"""Diagnosing many recordings, of which any may fail."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bearingflow.data.recording import Recording
from bearingflow.diagnosis import Diagnosis
from bearingflow.errors import BearingflowError, collecting
from bearingflow.files import write_text
from bearingflow.models import untrained
from bearingflow.models.model import Model
from bearingflow.progress import track
from bearingflow.settings import DataSettings
from bearingflow.signals.preprocessing import RATE_TOLERANCE
from bearingflow.tasks.diagnosing.choosing import Chosen, choose_model  # noqa: F401
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.yaml_files import read_yaml


def encoding_of(project: Project | None) -> str:
    """That of the project's text files. A mistake in another section stops no diagnosis."""
    given = read_yaml(project.params) if project and project.params.exists() else {}
    return DataSettings.parse(given.get("data") or {}, "params.yaml: data").encoding


def diagnose_one(model: Model | None, recording: Recording) -> Diagnosis:
    """The model's diagnosis, or with None that of the envelope evidence alone."""
    try:
        return model.diagnose(recording) if model else untrained.diagnose(recording)
    except (ArithmeticError, MemoryError, ValueError) as error:
        raise BearingflowError(f"{recording.path}: cannot be diagnosed ({error}).") from None


def diagnose_with(model: Model | None, recording: Recording) -> Diagnosis:
    """The same for a plant's measuring point, which goes without a model that it does not fit."""
    if model and (misfit := _misfit(model, recording)):
        found = diagnose_one(None, recording)
        return replace(found, notes=(*found.notes, f"The trained model needs {misfit}."))
    return diagnose_one(model, recording)


def _misfit(model: Model, recording: Recording) -> str:
    if recording.rate < model.rate * (1 - RATE_TOLERANCE):
        return f"a rate of {model.rate:g} Hz or more"
    window = model.length / model.rate
    return f"a recording of {window:.3g} s or more" if recording.seconds < window else ""


def diagnose_all(
    readings: Sequence[Callable[[], Recording]], model: Model | None, problems: list[str]
) -> Iterator[tuple[Recording, Diagnosis]]:
    """One recording at a time. One that fails is added to `problems`, and the rest go on."""
    for read in track(readings, "Diagnosing"):
        with collecting(problems):
            recording = read()
            diagnose = diagnose_with if "point" in recording.columns else diagnose_one
            yield recording, diagnose(model, recording)


def reported(
    results: Iterable[tuple[Recording, Diagnosis]], file: Path, chosen: Chosen, problems: list[str]
) -> Iterator[Diagnosis]:
    """Pass the diagnoses on, and after the last write their report."""
    from bearingflow.reports.diagnosis import card, page

    cards = []
    for recording, diagnosis in results:
        cards.append(card(recording, diagnosis))
        yield diagnosis
    model = " ".join(filter(None, [f"{chosen.title}.", chosen.warning]))
    write_text(file, page(cards, model, problems))
