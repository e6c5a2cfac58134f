"""Writing runs to MLflow, by explicit id and in batches."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, Metric, Param
from mlflow.exceptions import MlflowException

from bearingflow.errors import BearingflowError
from bearingflow.models.experiment.training import Trial
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.servers import network
from bearingflow.tasks.tracking import mlflow_private, open_runs
from bearingflow.tasks.tracking.store import Store, sqlite_uri, store_of

# By default, MLflow tries a server that has gone away for four minutes.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")

LONGEST_NAME = 250  # of a run, in MLflow's tables


@dataclass(frozen=True)
class Tracker:
    client: MlflowClient
    store: Store
    experiment_id: str
    project: Project

    @contextmanager
    def run(
        self,
        name: str,
        *,
        parent: str | None = None,
        tags: Mapping[str, str] | None = None,
        status: str = "FINISHED",
    ) -> Iterator[str]:
        """A new run's id. The run ends with the block, as failed if that raises."""
        marker, nesting = uuid4().hex, {"mlflow.parentRunId": parent} if parent else {}
        tags = {**(tags or {}), **nesting, open_runs.TAG: marker}
        name = name[:LONGEST_NAME]
        with open_runs.marked(self.project, self.store, marker):
            run_id = self.client.create_run(self.experiment_id, None, tags, name).info.run_id
            try:
                yield run_id
            except BaseException:
                with suppress(MlflowException):
                    self.client.set_terminated(run_id, "FAILED")
                raise
            self.client.set_terminated(run_id, status)

    def rename(self, run_id: str, name: str) -> None:
        self.client.update_run(run_id, name=name[:LONGEST_NAME])

    def log(
        self,
        run_id: str,
        params: Mapping[str, Any],
        metrics: Mapping[str, float | Sequence[float]],
        *,
        model_id: str | None = None,
        dataset: Dataset | None = None,
    ) -> None:
        """A metric that is a sequence is logged as a curve.

        Given the model that was scored and the dataset, it shows on their pages too.
        """
        scored = (model_id, dataset.name, dataset.digest) if dataset else (model_id,)
        now = int(time.time() * 1000)
        points = [
            Metric(name, float(value), now, step, *scored)
            for name, values in metrics.items()
            for step, value in enumerate(values if isinstance(values, Sequence) else [values])
        ]
        self.client.log_batch(run_id, points, [Param(k, str(v)) for k, v in params.items()])

    def log_trials(self, parent: str, stage: str, trials: Sequence[Trial]) -> None:
        """A nested run for each trial, and on `parent` the search's progress as two curves."""
        if not trials:
            return
        scores = [trial.score for trial in trials]
        best = list(accumulate(scores, max))
        self.log(parent, {}, {f"{stage}_search_score": scores, f"{stage}_search_best": best})
        for number, trial in enumerate(trials, 1):
            settings = ", ".join(f"{k}={_brief(value)}" for k, value in trial.settings.items())
            name = f"{stage} {number}: {settings or 'defaults'}"
            with self.run(name, parent=parent, tags={"kind": "trial"}) as run:
                params = {f"model.{name}": value for name, value in trial.settings.items()}
                metrics = {"search_score": trial.score, "fit_seconds": trial.seconds}
                self.log(run, {**params, "trial": number}, metrics)


def _brief(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


@contextmanager
def connect(project: Project) -> Iterator[Tracker]:
    """The project's store, made on first use, with MLflow's errors as ours."""
    store = store_of(project)
    store.require_server()
    try:
        # Two processes that create the database together crash one another.
        writable = os.access(project.local, os.W_OK)
        with FileLock(project.local / "store.lock") if writable else nullcontext():
            if database := store.database(project):
                if not database.exists():
                    _create(database)
                if os.access(database, os.W_OK):
                    mlflow_private.follow_move(database)
            client = MlflowClient(store.uri(project), store.uri(project))
            tracker = Tracker(client, store, _experiment(client, store, project), project)
        if writable:
            _close_abandoned(tracker)
        yield tracker
    except MlflowException as error:
        store.require_server()
        temporary = error.get_http_status_code() >= 500
        kind = network.Unreachable if temporary else BearingflowError
        cause = str(getattr(error.__cause__, "orig", error))  # the database's own words, if any
        raise kind(f"MLflow: {network.public(cause).splitlines()[0]}") from error


def _close_abandoned(tracker: Tracker) -> None:
    """End the runs that a process of this copy left open when it was killed or cut off."""
    for marker in open_runs.abandoned(tracker.project, tracker.store):
        wanted = f"status = 'RUNNING' and tags.`{open_runs.TAG}` = '{marker.stem}'"
        for run in tracker.client.search_runs([tracker.experiment_id], wanted):
            tracker.client.set_terminated(run.info.run_id, "KILLED")
        open_runs.remove(marker)


def _create(database: Path) -> None:
    """Under another name first: MLflow cannot resume migrations that were cut short."""
    from sqlalchemy.exc import DBAPIError

    database.parent.mkdir(parents=True, exist_ok=True)
    draft = database.with_name(f"{database.name}.{uuid4().hex}.partial")
    try:
        with mlflow_private.unpooled():  # Windows renames no file that is open
            MlflowClient(sqlite_uri(draft))
        draft.replace(database)
    except DBAPIError as error:
        raise BearingflowError(f"{database}: {error.orig}.") from error
    finally:
        draft.unlink(missing_ok=True)


def _experiment(client: MlflowClient, store: Store, project: Project) -> str:
    if found := client.get_experiment_by_name(store.experiment):
        return str(found.experiment_id)
    tags, location = dict(mlflow_private.CLASSIC_VIEW), None
    if database := store.database(project):
        tags[mlflow_private.BESIDE], location = "true", mlflow_private.artifact_root(database)
    return client.create_experiment(store.experiment, location, tags)
