"""From a paper to a comparison, and from its results to the paper's tables."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from bearingflow import datasets
from bearingflow.data.corpus import prepare
from bearingflow.data.recordings import Recordings, load
from bearingflow.errors import BearingflowError, suggest
from bearingflow.files import write_text
from bearingflow.models.experiment.outcome import Outcome
from bearingflow.tasks.comparison.papers import PAPERS
from bearingflow.tasks.comparison.papers.plan import Paper, Variant
from bearingflow.tasks.comparison.results import Comparison
from bearingflow.tasks.comparison.runner import Job, conduct, needed

# Where the test windows come from, if the target is chosen by a column that cuts recordings up.
WITHIN_RECORDINGS = {
    "part": "later in the same recordings",
    "fold": "elsewhere in the same recordings",
}


class Line(NamedTuple):
    """A variant, and its rows of `results.csv`."""

    variant: Variant
    rows: pd.DataFrame


def paper_of(method: str, *, full: bool) -> Paper:
    if method not in PAPERS:
        raise BearingflowError(f"There is no paper for {method!r}. {suggest(method, PAPERS)}")
    return PAPERS[method](full)


def planned(name: str, paper: Paper, data: Path | None, out: Path) -> Comparison:
    """Read the data sets, from their folders in `data` or else from their publishers."""

    def by_name(dataset: str) -> Recordings:
        if data and not (data / dataset).is_dir():
            raise BearingflowError(
                f"{data} has no folder {dataset!r}. --data holds each data set under its name."
            )
        return load(data / dataset if data else datasets.fetch(dataset))

    corpora = {}
    for dataset, arrange in paper.corpora.items():
        recordings = list(arrange(by_name))
        corpora[dataset] = prepare(recordings, min(each.rate for each in recordings))
    # Lines that differ only in the shots that they average over have jobs in common.
    jobs = {
        _key(job): job
        for experiment in paper.experiments
        for variant in experiment.variants
        for job in experiment.jobs(variant)
    }
    return Comparison(f"reproduce {name}", list(jobs.values()), corpora, out, _columns)


def _key(job: Job) -> tuple[Any, ...]:
    return tuple(job.heading.values())


def _columns(outcome: Outcome) -> dict[str, Any]:
    measures = outcome.segments.measures
    for column, place in WITHIN_RECORDINGS.items():
        if column in outcome.settings.target:
            measures = measures.replace("under another condition", place)
    return {
        "measures": measures,
        "adapt_seconds": outcome.finetuned.seconds,
        "overlapping": bool(
            outcome.segments.source.overlapping() + outcome.segments.target.overlapping()
        ),
    }


def tables(paper: Paper, comparison: Comparison) -> dict[str, list[Line]]:
    """The lines of each table that have a result, by its title."""
    rows = {_key(comparison.jobs[n]): result.row for n, result in comparison.results.items()}
    titled: dict[str, list[Line]] = {}
    for experiment in paper.experiments:
        for variant in experiment.variants:
            if found := [rows[key] for key in map(_key, experiment.jobs(variant)) if key in rows]:
                titled.setdefault(experiment.title, []).append(Line(variant, pd.DataFrame(found)))
    return titled


def draw(paper: Paper, comparison: Comparison) -> None:
    """The paper's figures. Results keep no model, so the job of each is run once more."""
    finished = [comparison.jobs[number] for number in sorted(comparison.results)]
    for figure in paper.figures:
        if job := next((j for j in finished if figure.of.items() <= j.heading.items()), None):
            outcome = conduct(job, needed(job, comparison.corpora[job.dataset]))
            for name, canvas in figure.draw(outcome).items():
                write_text(comparison.out / f"{name}.svg", canvas.svg())
