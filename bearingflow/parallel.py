"""Spreading work on many recordings over this machine's cores, or over a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import islice
from statistics import median
from time import perf_counter
from typing import Any, TypeVar
from uuid import uuid4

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


def cluster_in_use() -> bool:
    return _on_cluster.get()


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
    pace, remote = median(seconds or [0]), portable and cluster_in_use()
    if not remote and (pace > SLOWEST or pace * (count - SAMPLED) < WORTH_WORKERS):
        yield from map(work, items)
        return
    size = int(BATCH / max(pace, 1e-3)) + 1
    batches = iter(lambda: list(islice(items, size)), [])
    for results in (_on_dask if remote else _on_cores)(partial(_each, work), batches):
        yield from results


def _each(work: Callable[[A], T], batch: list[A]) -> list[T]:
    # Once it has freed a block this large, glibc keeps memory for the next array, in place of
    # handing it back to the system and having it zeroed again. That saves a sixth of the time.
    bytes(2**24)
    return list(map(work, batch))


def _on_cores(work: Callable[[A], T], items: Iterable[A]) -> Iterator[T]:
    from joblib import Parallel, cpu_count, delayed

    jobs = min(cpu_count(), MAX_WORKERS)
    workers = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
    yield from workers(map(delayed(work), items))


def _on_dask(work: Callable[[A], T], items: Iterable[A]) -> Iterator[T]:
    """Two items for each thread are under way at a time, which bounds the memory."""
    from distributed import get_client

    client, flying = get_client(), deque[Any]()
    most = 2 * sum(client.nthreads().values())
    for item in items:
        # As one opaque object, since Dask would look through the item for tasks of its own.
        flying.append(client.submit(partial(work, item), key=uuid4().hex))
        if len(flying) > most:
            yield flying.popleft().result()
    yield from (future.result() for future in flying)
