"""Which of this copy's processes died while they had MLflow runs open.

A process tags its runs with the name of a file that it keeps locked. The system drops the lock
however the process ends. A teammate's files are in another folder, so their runs are never touched.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.tracking.store import Store

TAG = "bearingflow.lease"


def _folder(project: Project, store: Store) -> Path:
    return project.local / "leases" / sha256(store.tracking_uri.encode()).hexdigest()[:16]


@contextmanager
def held(project: Project, store: Store, name: str) -> Iterator[None]:
    """The file stays if the block raises, as the store may have been away when the runs ended."""
    folder = _folder(project, store)
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{uuid4().hex}"
    with draft.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        lease = draft.rename(folder / f"{name}.{os.fstat(file.fileno()).st_ino}")
        yield
        lease.unlink(missing_ok=True)


def abandoned(project: Project, store: Store) -> list[Path]:
    """The leases that nobody holds. A file's stem is the tag of its runs."""
    found = []
    for lease in _folder(project, store).glob("[!.]*"):
        with suppress(BlockingIOError, FileNotFoundError), lease.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            # A copied lease is unlocked even while the original's process is at work.
            original = lease.suffix == f".{os.fstat(file.fileno()).st_ino}"
            database = store.database(project)
            if original or (database and database.resolve().is_relative_to(project.home)):
                found.append(lease)
    return found
