"""One method's scores in one family of tasks."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from bearingflow.metrics import balanced_accuracy
from bearingflow.settings import ModelSettings
from bearingflow.tasks.comparison.results import Comparison
from bearingflow.tasks.comparison.runner import Result, needed, run_job
from benchmarks.families import POOLED, Task


def score(family: str, tasks: Sequence[Task], method: str, out: Path, /, **model: Any) -> float:
    """Run what `out` does not hold yet, write a `results.csv` there, and give the mean score.

    `model` holds that section of the settings, whose `name` defaults to `method`.
    """
    chosen = {"model": ModelSettings(**{"name": method} | model)}
    jobs = [task.job(method) for task in tasks]
    jobs = [replace(job, settings=job.settings.model_copy(update=chosen)) for job in jobs]
    corpora = {task.dataset: task.corpus for task in tasks}
    comparison = Comparison(family, jobs, corpora, out / family / method)
    for number in comparison.resume():
        job = jobs[number]
        comparison.finish(number, run_job(job, needed(job, tasks[number].corpus)))
    comparison.write()
    # Mean recall is balanced accuracy, and is also there for a target of one class.
    recall = comparison.table["recall"]
    mean = _pooled(comparison.results.values()) if family == POOLED else float(recall.mean())
    print(f"{family}, {method}: {mean:.1%}", file=sys.stderr)
    return mean


def _pooled(results: Iterable[Result]) -> float:
    rigs: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for result in results:
        rigs[result.row["dataset"]] += zip(result.labels, result.predicted, strict=True)
    return fmean(balanced_accuracy(*zip(*pairs, strict=True)) for pairs in rigs.values())
