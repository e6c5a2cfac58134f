"""Diagnosing many recordings, of which any may fail."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bearingflow.data.recording import Recording
from bearingflow.diagnosis import Diagnosis
from bearingflow.errors import BearingflowError
from bearingflow.files import write_text
from bearingflow.models import untrained
from bearingflow.models.model import Model
from bearingflow.parallel import spread
from bearingflow.progress import track
from bearingflow.settings import DataSettings
from bearingflow.signals.preprocessing import RATE_TOLERANCE
from bearingflow.tasks.diagnosing.choosing import Chosen
from bearingflow.tasks.diagnosing.inputs import Pending
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.yaml_files import read_yaml

if TYPE_CHECKING:
    from bearingflow.reports.diagnosis import Card

Result = tuple["Card | None", Diagnosis]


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
    readings: Sequence[Pending], model: Model | None, problems: list[str], *, cards: bool = False
) -> Iterator[Result]:
    """A result for each recording, in order. A failure goes to `problems`, and the rest go on."""
    outcomes = spread(partial(_outcome, model, cards), readings, len(readings))
    for outcome in track(outcomes, "Diagnosing", len(readings)):
        if isinstance(outcome, str):
            problems.append(outcome)
        else:
            yield outcome


def _outcome(model: Model | None, with_card: bool, read: Pending) -> Result | str:
    try:
        recording = read()
        diagnose = diagnose_one if read.machine is None else diagnose_with
        diagnosis = diagnose(model, recording)
    except BearingflowError as error:
        return str(error)
    if not with_card:
        return None, diagnosis
    from bearingflow.reports.diagnosis import card

    return card(recording, diagnosis), diagnosis


def reported(
    results: Iterable[Result], file: Path, chosen: Chosen, problems: list[str]
) -> Iterator[Diagnosis]:
    """Pass the diagnoses on, and after the last write the report of their cards."""
    from bearingflow.reports.diagnosis import page

    cards = []
    for card, diagnosis in results:
        cards += [card] if card else []
        yield diagnosis
    model = " ".join(filter(None, [f"{chosen.title}.", chosen.warning]))
    write_text(file, page(cards, model, problems))
