"""Tasks as features in memory, so that many variants of `auto` can be scored on them quickly."""

from collections.abc import Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from bearingflow.errors import BearingflowError
from bearingflow.metrics import balanced_accuracy
from bearingflow.models.auto import Auto
from bearingflow.models.base import Array, Examples
from bearingflow.models.experiment import steps
from bearingflow.tasks.comparison.runner import needed
from benchmarks.command import Rigs
from benchmarks.families import FAMILIES, NEED_ADI, POOLED, Task


class Trial(NamedTuple):
    """`shown` is the part of the target to adapt on, with only the labels that the task gives.

    `rigs` are the source's and the target's. All of CWRU's sets are one rig.
    """

    dataset: str
    rigs: tuple[str, str]
    source: Examples
    shown: Examples
    shown_healthy: Array
    test: Examples

    def predictions(self, *, adapted: bool = True) -> Array:
        method = Auto().fit(*self.source)
        return (method.adapt(self.source, self.shown) if adapted else method).predict(self.test.X)

    def score(self, *, adapted: bool = True) -> float:
        return balanced_accuracy(self.test.y, self.predictions(adapted=adapted))

    def before_any_fault(self) -> "Trial":
        """Adapted on the target's healthy recordings alone, and still scored on every class."""
        return self._replace(shown=self.shown.take(self.shown_healthy))


def available(data: Rigs) -> list[str]:
    """The families whose recordings are at hand."""
    return [family for family in FAMILIES if family not in NEED_ADI or has_adi(data)]


def has_adi(data: Rigs) -> bool:
    try:
        return data("adi").is_dir()
    except BearingflowError:  # it is not among the data sets that can be downloaded
        return False


@cache
def trials(data: Rigs, family: str) -> list[Trial]:
    return [_trial(task) for task in FAMILIES[family](data)]


def _trial(task: Task) -> Trial:
    job = task.job("auto")
    corpus = needed(job, task.corpus)
    segments = steps.segment(corpus, job.settings)
    source_rig, target_rig = (corpus.entries[n].columns["machine"].split("-")[0] for n in (0, -1))
    to_adapt_on = steps.examples(segments.target.where("adapt"))
    return Trial(
        dataset=task.dataset,
        rigs=(source_rig, target_rig),
        source=steps.examples(segments.source.where("pretrain")),
        shown=steps.reveal(to_adapt_on, task.shots, job.settings.seed),
        shown_healthy=to_adapt_on.y == "healthy",
        test=steps.examples(segments.target.where("test")),
    )


def mean_score(family: str, its_trials: Sequence[Trial], *, adapted: bool = True) -> float:
    """The family's score: the mean over its tasks or, where they are pooled, its data sets."""
    if family != POOLED:
        return fmean(trial.score(adapted=adapted) for trial in its_trials)
    scores = []
    for dataset in {trial.dataset for trial in its_trials}:
        own = [trial for trial in its_trials if trial.dataset == dataset]
        predicted = np.concatenate([trial.predictions(adapted=adapted) for trial in own])
        scores.append(balanced_accuracy(np.concatenate([t.test.y for t in own]), predicted))
    return fmean(scores)
