"""Which of this copy's processes died while they had MLflow runs open.

A process tags a run with the name of a marker file, and holds that marker's lock. The system drops
the lock however the process ends. A teammate's markers are in another folder, so their runs are
never touched.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.tracking.store import Store

TAG = "bearingflow.marker"


def _folder(project: Project, store: Store) -> Path:
    return project.local / "open-runs" / sha256(store.tracking_uri.encode()).hexdigest()[:16]


def _lock_file(marker: Path) -> Path:
    return marker.with_name(f".{marker.stem}.lock")


@contextmanager
def marked(project: Project, store: Store, name: str) -> Iterator[None]:
    """The marker stays if the block raises, as the store may have been away when the run ended."""
    folder = _folder(project, store)
    folder.mkdir(parents=True, exist_ok=True)
    # The folder's inode number survives a move, and differs in a copy.
    marker = folder / f"{name}.{folder.stat().st_ino}"
    with FileLock(_lock_file(marker)):
        marker.touch()
        yield
        marker.unlink(missing_ok=True)
    remove(marker)


def remove(marker: Path) -> None:
    marker.unlink(missing_ok=True)
    with suppress(OSError):  # Windows refuses while another process is trying the lock
        _lock_file(marker).unlink()


def abandoned(project: Project, store: Store) -> list[Path]:
    """The markers whose process is gone. A marker's stem is the tag of its run."""
    database = store.database(project)
    own_database = database is not None and database.resolve().is_relative_to(project.home)
    found = []
    for marker in _folder(project, store).glob("[!.]*"):
        # A copied marker is unlocked even while the original's process is at work.
        copied = marker.suffix != f".{marker.parent.stat().st_ino}"
        if own_database or not copied:
            with suppress(Timeout), FileLock(_lock_file(marker), blocking=False):
                found.append(marker)
    return found
