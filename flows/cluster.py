"""Prefect tasks on a Dask cluster whose workers share no disk with this process."""

import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

from prefect import Task, flow
from prefect.settings import get_current_settings, temporary_settings

from bearingflow.errors import BearingflowError
from bearingflow.flows.prefect_internals import sent_with_tasks
from bearingflow.tasks.servers.network import PATIENCE_SECONDS, Unreachable
from bearingflow.tasks.versioning.fingerprint import fingerprint

if TYPE_CHECKING:
    from distributed import Client
    from prefect_dask.task_runners import DaskTaskRunner

T = TypeVar("T")

VACANT_SECONDS = 30  # without any worker, which is time enough for one to restart
POLL_SECONDS = 0.05
AHEAD = 2  # jobs in flight for each worker; each holds its signals in memory

_turn = Lock()


@contextmanager
def connected(address: str) -> Iterator["DaskTaskRunner"]:
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise BearingflowError("--cluster needs the team extra: pip install '.[team]'") from None
    with DaskTaskRunner(address=address, client_kwargs={"timeout": PATIENCE_SECONDS / 2}) as runner:
        try:
            client = runner.client
        except (OSError, ValueError):
            raise Unreachable(f"No Dask scheduler answers at {address}.") from None
        _workers(client)
        try:
            theirs = set(client.run(fingerprint).values())
        except ImportError:
            theirs = set()
        if theirs != {fingerprint()}:
            raise BearingflowError(
                f"The workers at {address} lack this version of bearingflow, so their numbers "
                "could differ. Install the same there and on the scheduler."
            )
        yield runner


def distribute(
    runner: "DaskTaskRunner", jobs: Iterable[tuple[int, Task[..., T], Callable[[], T]]]
) -> Iterator[tuple[int, T | BaseException]]:
    """Give each task its work, and yield the results by number as they come.

    Dask hands a dead worker's job to another. A job that kills several fails by itself.
    """
    client, waiting, flying = runner.client, iter(jobs), dict[Any, Any]()
    # A worker in a container knows the Prefect server under another name than we do.
    urls = client.run(os.getenv, "PREFECT_API_URL").values()
    url = next(filter(None, urls), str(get_current_settings().api.url))
    while True:
        room = AHEAD * _workers(client)
        while len(flying) < room and (job := next(waiting, None)):
            number, task, work = job
            with _travelling(url):
                future = runner.submit(task, {"work": _Exclusive(work)})
            flying[future.wrapped_future] = number, future
        if not flying:
            return
        time.sleep(POLL_SECONDS)
        for done in [each for each in flying if each.done()]:
            number, future = flying.pop(done)
            try:
                yield number, future.result(raise_on_failure=False)
            except Exception as error:
                yield number, error


class _Exclusive:
    """Work that has its process to itself: torch and DEAP draw from global random generators."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self.work = work

    def __call__(self) -> Any:
        with _turn:
            return self.work()


@flow(name="compare")
def _stand_in() -> None:
    """Prefect sends the calling flow along with each task, and ours holds every recording."""


@contextmanager
def _travelling(url: str) -> Iterator[None]:
    """The context that a task takes along. A worker that cannot reach Prefect still computes."""
    settings = temporary_settings({"api.url": url, "client.server_version_check_enabled": False})
    with settings, sent_with_tasks(_stand_in), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # the signals, by design
        yield


def _workers(client: "Client") -> int:
    deadline = time.monotonic() + VACANT_SECONDS
    while time.monotonic() < deadline:
        try:
            if count := len(client.nthreads()):
                return count
        except (OSError, RuntimeError, AttributeError):
            raise Unreachable("The Dask scheduler has gone away. Finished jobs are kept.") from None
        time.sleep(POLL_SECONDS)
    raise Unreachable(f"The Dask cluster has had no worker for {VACANT_SECONDS} s.")
