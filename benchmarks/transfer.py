"""One method's scores in one family of tasks."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from bearingflow.metrics import scores
from bearingflow.tasks.comparison.results import Comparison
from bearingflow.tasks.comparison.runner import Result, needed, run_cell
from benchmarks.families import POOLED, Task


class Score(NamedTuple):
    """Balanced accuracies. `harm` is the most that adapting cost in any task."""

    mean: float
    worst: float
    unadapted: float
    harm: float


def score(family: str, tasks: Sequence[Task], method: str, out: Path) -> Score:
    """Run what `out` does not hold yet, write a `results.csv` there, and sum that up."""
    cells = [task.cell(method) for task in tasks]
    corpora = {task.dataset: task.corpus for task in tasks}
    comparison = Comparison(family, cells, corpora, out / family / method)
    for number in comparison.resume():
        cell = cells[number]
        comparison.finish(number, run_cell(cell, needed(cell, tasks[number].corpus)))
    comparison.write()
    table = comparison.table
    after, before = table["balanced_accuracy"], table["source_only_balanced_accuracy"]
    mean = _pooled(comparison.results.values()) if family == POOLED else after.mean()
    print(f"{family}, {method}: {mean:.1%}", file=sys.stderr)
    return Score(mean, after.min(), before.mean(), max(0.0, (before - after).max()))


def _pooled(results: Iterable[Result]) -> float:
    rigs: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for result in results:
        rigs[result.row["dataset"]] += zip(result.labels, result.predicted, strict=True)
    return fmean(scores(*zip(*pairs, strict=True))["balanced_accuracy"] for pairs in rigs.values())
