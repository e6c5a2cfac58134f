"""The pipeline as one flow, with a task for each stage that is stale."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from bearingflow.errors import BearingflowError
from bearingflow.flows.cluster import connected
from bearingflow.parallel import on_cluster
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.stages.pipeline import STAGES
from bearingflow.tasks.tracking.store import store_of
from bearingflow.tasks.versioning import staleness
from bearingflow.tasks.versioning.dvc_repository import repository


@task(cache_policy=NO_CACHE, task_run_name="{name}")
def run_stage(name: str, root: Path) -> None:
    if name not in STAGES:
        raise BearingflowError(f"dvc.yaml has a stage of its own, {name}: use `dvc repro {name}`.")
    print(f"Running {name}", file=sys.stderr)
    STAGES[name](Project(root))


@contextmanager
def _using(cluster: str) -> Iterator[None]:
    with connected(cluster) as runner, runner.client.as_current(), on_cluster():
        yield


@flow(name="pipeline")
def pipeline(root: Path, cluster: str | None = None) -> list[str]:
    """Bring the project at `root` up to date. Returns the stages that ran.

    `cluster` is the address of a Dask scheduler, whose workers then compute the features.
    """
    project, ran = Project(root), []
    with project.locked():
        staleness.prepare(project, {})
        store_of(project).require_server()  # before the training, not after it
        with _using(cluster) if cluster else nullcontext(), repository(project) as repo:
            for stage in staleness.stale(project, repo):
                if name := stage.name:
                    stage.clear()
                    run_stage(name, root)
                    ran.append(name)
                stage.record()
    return ran
