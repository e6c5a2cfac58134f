"""One job of a comparison: an experiment that needs only its arguments, so runs anywhere."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple

from bearingflow.data.corpus import Corpus
from bearingflow.data.domains import choose_domains
from bearingflow.data.windows import Windows
from bearingflow.models.experiment import evaluation, steps
from bearingflow.models.experiment.outcome import Outcome
from bearingflow.models.experiment.steps import Trained
from bearingflow.models.experiment.training import Trial
from bearingflow.settings import Settings

KEPT_PRETRAININGS = 16

Extras = Callable[[Outcome], Mapping[str, Any]]


@dataclass(frozen=True)
class Job:
    """`dataset` names a corpus. `method` and `task` are what the table calls this experiment.

    `code` is the hash of an outside method's code.
    """

    dataset: str
    method: str
    task: str
    settings: Settings
    code: str = ""

    @property
    def heading(self) -> dict[str, Any]:
        names = {"dataset": self.dataset, "method": self.method, "task": self.task}
        return names | {"shots": self.settings.transfer.shots, "seed": self.settings.seed}


class Result(NamedTuple):
    """A row of `results.csv`, what MLflow gets besides, and the scored windows' answers."""

    row: dict[str, Any]
    params: dict[str, Any]
    curves: dict[str, list[float]]
    trials: dict[str, list[Trial]]
    labels: list[str]
    predicted: list[str]
    notes: list[str]


def needed(job: Job, corpus: Corpus) -> Corpus:
    """The job's recordings, without the target's classes that the source lacks."""
    source, target, _ = choose_domains(corpus.entries, job.settings.source, job.settings.target)
    classes = {entry.label for entry in source} | {""}
    return replace(corpus, entries=source + [entry for entry in target if entry.label in classes])


def conduct(
    job: Job, corpus: Corpus, pretrain: Callable[[Windows, Settings], Trained] = steps.pretrain
) -> Outcome:
    settings = job.settings
    segments = steps.segment(corpus, settings)
    pretrained = pretrain(segments.source, settings)
    finetuned = steps.finetune(pretrained.model, segments.source, segments.target, settings)
    return Outcome(settings, corpus, segments, pretrained, finetuned, held_out_only=True)


def run_job(job: Job, corpus: Corpus, extras: Extras | None = None) -> Result:
    """Conduct the experiment, and keep what a table needs. `extras` adds columns to its row."""
    outcome = conduct(job, corpus, partial(_pretrain_once, job.code))
    segments, pretrained, finetuned = outcome.segments, outcome.pretrained, outcome.finetuned
    row = job.heading | outcome.metrics | {"fit_seconds": outcome.fit_seconds}
    row |= {"measures": segments.measures, **(extras(outcome) if extras else {})}
    scored = evaluation.scored(outcome.windows)
    return Result(
        row=row,
        params=outcome.params,
        curves=finetuned.model.method.curves_,
        trials={"pretrain": pretrained.trials, "finetune": finetuned.trials},
        labels=scored["label"].tolist(),
        predicted=scored["predicted"].tolist(),
        notes=outcome.notes,
    )


_pretrained: dict[str, Trained] = {}


def _pretrain_once(code: str, source: Windows, settings: Settings) -> Trained:
    """Jobs that differ only in their target share one pretraining, and each counts its time."""
    given = [code, settings.model, settings.seed, settings.data.healthy, source.rate, source.length]
    rows = source.table[["role", "label", "recording"]].to_numpy().tolist()
    digest = sha256(repr([given, rows]).encode())
    digest.update(source.X.data)
    key = digest.hexdigest()
    if known := _pretrained.get(key):
        return known._replace(trials=[])
    trained = _pretrained[key] = steps.pretrain(source, settings)
    for oldest in list(_pretrained)[:-KEPT_PRETRAININGS]:
        _pretrained.pop(oldest, None)
    return trained
