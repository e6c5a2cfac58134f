"""Importing large libraries, which is most of a short command's time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collection() -> Iterator[None]:
    """Python looks for no garbage inside the block, nor ever among what the block has made.

    Modules live until the process ends. Searching them again and again, and once more at the exit,
    nearly doubles the cost of importing Prefect or MLflow. Read no recordings inside: a reader's
    garbage would stay too.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
