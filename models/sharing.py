"""Work that the trials of one search have in common, done once."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

T = TypeVar("T")

_results: ContextVar[dict[Hashable, Any]] = ContextVar("results")


@contextmanager
def sharing(results: dict[Hashable, Any]) -> Iterator[None]:
    """Within the block, `once` keeps its results here. Use one dict for each set of windows."""
    token = _results.set(results)
    try:
        yield
    finally:
        _results.reset(token)


def once(work: Callable[[], T], *key: Hashable) -> T:
    """The result of `work`. Trials that give the same `key` share it; outside a search none do."""
    results = _results.get({})
    if key not in results:
        results[key] = work()
    return cast(T, results[key])
