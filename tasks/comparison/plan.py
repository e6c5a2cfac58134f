"""The jobs of a comparison: methods x transfer tasks x shots x seeds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import permutations, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from bearingflow.data.corpus import Entry, SignalFolder, prepare
from bearingflow.data.selection import column, distinct, fold
from bearingflow.errors import BearingflowError
from bearingflow.models.experiment.steps import method_for
from bearingflow.settings import Settings, Shots
from bearingflow.tasks.comparison.results import Comparison
from bearingflow.tasks.comparison.runner import Job
from bearingflow.tasks.project import params
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.methods import admit, code_of
from bearingflow.tasks.stages.ingestion import listed

MOST_PAIRED = 6  # a column with more values has each held out in turn: pairs would be too many
FOLDS = 5


class Transfer(NamedTuple):
    name: str
    source: list[str]
    target: list[str]


def transfers(entries: Sequence[Entry], across: str) -> list[Transfer]:
    """Each ordered pair of conditions, each machine against the rest, or folds of bearings."""
    labelled = [entry for entry in entries if entry.label]
    stated = column([entry.columns for entry in labelled], across)
    values = distinct(stated)
    if len(values) < 2:
        raise BearingflowError(
            f"Comparing across {across} takes labels at two or more of its values."
        )
    if across == "specimen":
        held_out = _folds([entry.label for entry in labelled], stated)
    elif across == "machine" or len(values) > MOST_PAIRED:
        held_out = [[value] for value in values]
    else:
        return [
            Transfer(f"{across}={a} to {across}={b}", [a], [b]) for a, b in permutations(values, 2)
        ]
    return [
        Transfer(
            f"the rest to {across}={','.join(held)}",
            [value for value in values if fold(value) not in map(fold, held)],
            held,
        )
        for held in held_out
    ]


def _folds(labels: Sequence[str], specimens: Sequence[str]) -> list[list[str]]:
    """Each fold holds some bearings of each class. A class's only bearing stays in the source."""
    classes: dict[str, list[str]] = defaultdict(list)
    for label, specimen in zip(labels, specimens, strict=True):
        classes[label].append(specimen)
    several = [names for names in map(distinct, classes.values()) if len(names) > 1]
    if not several:
        raise BearingflowError(
            "Each class has just one specimen, so none can be held out. "
            "Set data.label to a column whose classes span several."
        )
    folds = [distinct(n for names in several for n in names[k::FOLDS]) for k in range(FOLDS)]
    return [names for names in folds if names]


def grid(
    dataset: str,
    entries: Sequence[Entry],
    base: Settings,
    *,
    methods: Sequence[str],
    across: str,
    shots: Sequence[Shots | str] = (),
    seeds: int = 1,
) -> list[Job]:
    """Vary `base`. Its method settings hold for the method that it names, and others get defaults.

    `shots` defaults to 0 across bearings or machines, and else to that of `base`.
    """
    across = fold(across)
    shots = shots or [0 if across in ("specimen", "machine") else base.transfer.shots]
    tasks = transfers(entries, across)
    jobs = []
    for method, seed, task, count in product(methods, range(seeds), tasks, shots):
        changes = {
            "source": {across: task.source},
            "target": {across: task.target},
            "transfer": {"shots": count},
            "model": base.model.model_dump() if method == base.model.name else {"name": method},
            "seed": base.seed + seed,
        }
        settings = Settings.parse(base.model_dump() | changes, "compare")
        method_for(settings)  # a misspelt method is refused before any other has run
        jobs.append(Job(dataset, method, task.name, settings))
    return jobs


@contextmanager
def planned(
    project: Project, changes: Mapping[str, Any], out: Path, **axes: Any
) -> Iterator[Comparison]:
    """The `grid` with these `axes` over a project's recordings. Its own files stay as they are."""
    base = Settings.parse(params.edited(project.params, changes), project.params.name)
    admit(project, axes["methods"])
    code = {name: code_of(name, project.root) for name in axes["methods"]}
    recordings = listed(project, base)
    with TemporaryDirectory() as folder:
        rate = base.data.rate or recordings.lowest_rate()
        corpus = prepare(recordings, rate, SignalFolder(Path(folder)))
        jobs = grid(project.root.name, corpus.entries, base, **axes)
        jobs = [replace(job, code=code[job.method]) for job in jobs]
        name = f"compare across {axes['across']}"
        yield Comparison(name, jobs, {project.root.name: corpus}, out, ranked=True)
