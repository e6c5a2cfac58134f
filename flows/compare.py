"""A comparison as a flow, with a task for each job: in this process, or on a Dask cluster."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from bearingflow.data.corpus import Corpus
from bearingflow.errors import BearingflowError
from bearingflow.flows.cluster import connected, distribute
from bearingflow.progress import track
from bearingflow.tasks.comparison.results import Comparison, title
from bearingflow.tasks.comparison.runner import Result, needed, run_job
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.methods import own_files, with_code
from bearingflow.tasks.tracking.runs import connect

Finished = Iterator[tuple[int, Result | BaseException]]


@task(name="job", cache_policy=NO_CACHE)
def job_task(work: "partial[Result]") -> Result:
    """The job comes as one opaque object, since Prefect would walk through lists of recordings."""
    return work()


def compare(comparison: Comparison, project: Project, cluster: str | None = None) -> None:
    """Run the jobs that have no result yet, and log all of them to `project`'s store."""

    # A closure, because a flow's parameters are sent to the server, and a corpus is too large.
    @flow(name="compare", flow_run_name=_literal(comparison.name))
    def compare_flow() -> None:
        remaining = comparison.resume()
        finished = (
            _on_cluster(comparison, remaining, project, cluster)
            if cluster
            else _here(comparison, remaining)
        )
        tags = {"kind": "comparison", "mlflow.source.git.commit": project.commit()}
        with connect(project) as tracker, tracker.run(comparison.name, tags=tags) as parent:
            try:
                for number in comparison.results:
                    comparison.log(tracker, parent, number)
                for number, result in track(finished, comparison.name, len(remaining)):
                    if isinstance(result, Result):
                        comparison.finish(number, result)
                    else:
                        plain = isinstance(result, BearingflowError)
                        comparison.failures[number] = str(result) if plain else repr(result)
                    comparison.log(tracker, parent, number)
            finally:
                table = comparison.write()
            for file in [table, *comparison.report()]:
                tracker.client.log_artifact(parent, str(file))

    compare_flow()


def _literal(name: str) -> Any:
    """Prefect would read braces in a name as a template."""
    return lambda: name


def _corpus(comparison: Comparison, number: int) -> Corpus:
    job = comparison.jobs[number]
    return needed(job, comparison.corpora[job.dataset])


def _named(comparison: Comparison, number: int) -> Any:
    return job_task.with_options(task_run_name=_literal(title(comparison.jobs[number])))


def _here(comparison: Comparison, numbers: list[int]) -> Finished:
    """One job at a time: each uses all cores, and its time is its own."""
    for number in numbers:
        try:
            corpus = _corpus(comparison, number)
            work = partial(run_job, comparison.jobs[number], corpus, comparison.extras)
            yield number, _named(comparison, number)(work)
        except Exception as error:
            yield number, error


def _on_cluster(
    comparison: Comparison, numbers: list[int], project: Project, address: str
) -> Finished:
    """Workers share no disk with this process, so each job takes its signals and code along."""
    refused: list[tuple[int, BaseException]] = []

    def packed_jobs() -> Iterator[tuple[int, Any, "partial[Result]"]]:
        for number in numbers:
            try:
                corpus = _corpus(comparison, number)
            except BearingflowError as error:
                refused.append((number, error))
                continue
            signals = {entry.digest: corpus.signals[entry.digest] for entry in corpus.entries}
            packed = replace(corpus, signals=signals)
            job = comparison.jobs[number]
            work = partial(run_job, job, packed, comparison.extras)
            if job.code:
                name = job.settings.model.name
                work = partial(with_code, name, job.code, own_files(name, project.root), work)
            yield number, _named(comparison, number), work

    with connected(address) as runner:
        yield from distribute(runner, packed_jobs())
    yield from refused
