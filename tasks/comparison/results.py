"""A comparison's folder: a file for each finished job, so that it resumes, and the tidy table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

import pandas as pd

from bearingflow.data.corpus import Corpus
from bearingflow.data.tables.spreadsheet import write_csv
from bearingflow.files import read_json, write_json, write_text
from bearingflow.metrics import METRICS
from bearingflow.models.experiment.outcome import run_name
from bearingflow.reports.comparison import write_plots
from bearingflow.reports.pages import render
from bearingflow.settings import Settings
from bearingflow.tasks.comparison.runner import Extras, Job, Result
from bearingflow.tasks.comparison.statistics import rankings
from bearingflow.tasks.tracking.runs import Tracker
from bearingflow.tasks.versioning.fingerprint import fingerprint

FORMAT = 1
COLUMNS = ["dataset", "method", "task", "shots", "seed", *METRICS, "fit_seconds", "measures"]


@dataclass(eq=False)
class Comparison:
    """`jobs` to run on the `corpora` that their `dataset` names. Results are kept by position."""

    name: str
    jobs: Sequence[Job]
    corpora: Mapping[str, Corpus]
    out: Path
    extras: Extras | None = None
    ranked: bool = False  # whether every method meets every task
    results: dict[int, Result] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # A stored result counts only for the same job, data and code.
        code = fingerprint()
        data = {name: _hash(corpus.rate, corpus.entries) for name, corpus in self.corpora.items()}
        keys = [_hash(FORMAT, job, data[job.dataset], code) for job in self.jobs]
        self._files = [self.out / "jobs" / f"{key}.json" for key in keys]

    def resume(self) -> list[int]:
        """Take up the stored results. Returns the positions of the jobs that remain."""
        stored = {number: file for number, file in enumerate(self._files) if file.exists()}
        self.results |= {number: Result(**read_json(file)) for number, file in stored.items()}
        return [number for number in range(len(self.jobs)) if number not in stored]

    def finish(self, number: int, result: Result) -> None:
        self.results[number] = result
        write_json(self._files[number], result._replace(trials={})._asdict())

    @property
    def table(self) -> pd.DataFrame:
        """A row for each finished job."""
        rows = [self.results[number].row for number in sorted(self.results)]
        more = dict.fromkeys(name for row in rows for name in row if name not in COLUMNS)
        return pd.DataFrame(rows, columns=[*COLUMNS, *more])

    @property
    def problems(self) -> list[str]:
        """A line for each failed job."""
        return [f"{title(self.jobs[n])}: {error}" for n, error in sorted(self.failures.items())]

    def write(self) -> Path:
        self.out.mkdir(parents=True, exist_ok=True)
        write_csv(self.table, self.out / "results.csv")
        return self.out / "results.csv"

    def report(self) -> list[Path]:
        """Draw the plots and, where the jobs form one grid, write the report."""
        plots = write_plots(self.table, self.out)
        if not self.ranked:
            return list(plots)
        shown = {"rankings": list(rankings(self.table)), "plots": list(plots.values())}
        page = render("comparison.html", title=self.name, problems=self.problems, **shown)
        write_text(self.out / "report.html", page)
        return [*plots, self.out / "report.html"]

    def log(self, tracker: Tracker, parent: str, number: int) -> None:
        """Give MLflow a job as a nested run, under the names that a pipeline run uses."""
        job = self.jobs[number]
        tags = {"kind": "job", "dataset": job.dataset, "task": job.task}
        if number in self.failures:
            tags["mlflow.note.content"] = self.failures[number]
            with tracker.run(title(job), parent=parent, tags=tags, status="FAILED"):
                return
        result = self.results[number]
        tags["measures"] = result.row["measures"]
        with tracker.run(title(job), parent=parent, tags=tags) as run_id:
            metrics = {
                name: value for name, value in result.row.items() if isinstance(value, float)
            }
            tracker.log(run_id, result.params, {**metrics, **result.curves})
            for stage, trials in result.trials.items():
                tracker.log_trials(run_id, stage, trials)


def _hash(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:32]


def title(job: Job) -> str:
    """The job's name as a run, without the windows and split that all jobs share."""
    own = {name: getattr(job.settings, name) for name in ("model", "transfer", "seed")}
    return run_name(job.method, job.task, Settings(**own))
