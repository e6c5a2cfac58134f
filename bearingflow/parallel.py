"""Spreading work on many recordings over this machine's cores, or over a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from statistics import median
from time import perf_counter
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")

SAMPLED = 5  # items, by which the pace is known
WORTH_WORKERS = 4  # seconds of work; starting them takes one or two
SLOWEST = 2  # seconds an item; slower ones are large, and several at once might not fit in memory
MAX_WORKERS = 8
BATCH = 0.2  # seconds of work that travel together, so that sending `work` along costs little

_on_cluster: ContextVar[bool] = ContextVar("on_cluster", default=False)


@contextmanager
def on_cluster() -> Iterator[None]:
    """Inside, `spread` gives portable work to the Dask client that is connected."""
    token = _on_cluster.set(True)
    try:
        yield
    finally:
        _on_cluster.reset(token)


def spread(
    work: Callable[[A], T], items: Iterable[A], count: int, *, portable: bool = False
) -> Iterator[T]:
    """`map(work, items)`, for `count` items. The results are the same, and in the same order.

    It works in this process, until the pace shows that the rest is worth starting others for.
    Work is `portable` if it needs none of this machine's files.
    """
    items, seconds = iter(items), []
    for item in islice(items, SAMPLED):
        began = perf_counter()
        result = work(item)
        seconds.append(perf_counter() - began)
        yield result
    pace, remote = median(seconds or [0]), portable and _on_cluster.get()
    if not remote and (pace > SLOWEST or pace * (count - SAMPLED) < WORTH_WORKERS):
        yield from map(work, items)
        return
    from joblib import Parallel, cpu_count, delayed, effective_n_jobs, parallel_config

    batches = iter(lambda: list(islice(items, int(BATCH / max(pace, 1e-3)) + 1)), [])
    with parallel_config(backend="dask" if remote else "loky"):
        # Asked for one job, joblib would work in this process and leave the cluster idle.
        jobs = max(2, effective_n_jobs(-1)) if remote else min(cpu_count(), MAX_WORKERS)
        workers = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
    for results in workers(delayed(_each)(work, batch) for batch in batches):
        yield from results


def _each(work: Callable[[A], T], batch: list[A]) -> list[T]:
    return list(map(work, batch))
