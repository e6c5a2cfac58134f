"""Clearing up after a command that was killed or ran out of disk."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bearingflow.errors import BearingflowError
from bearingflow.files import replacing
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.tracking import open_runs
from bearingflow.tasks.tracking.store import store_of


def _spare(file: Path) -> Path:
    return file.with_name(f".{file.name}.spare")


@contextmanager
def rewriting(file: Path) -> Iterator[None]:
    """DVC writes its files in place. If that is cut short, the former content comes back."""
    spare = _spare(file)
    with replacing(spare) as draft:
        draft.write_bytes(file.read_bytes() if file.exists() else b"")
    try:
        yield
        spare.unlink()
    finally:
        _restore(file)


def _restore(file: Path) -> None:
    """By renaming, which takes no space."""
    if _spare(file).exists():
        _spare(file).replace(file)
        if not file.stat().st_size:
            file.unlink()


def repair_dvc(project: Project) -> None:
    """Call this under DVC's lock, before DVC reads its files."""
    for name in ("dvc.lock", "data.dvc"):
        _restore(project.root / name)
    # DVC's list of the files in use, which it cannot read again once it is cut short.
    claims = project.root / ".dvc" / "tmp" / "rwlock"
    try:
        json.loads(claims.read_bytes())
    except (ValueError, FileNotFoundError):
        claims.unlink(missing_ok=True)


def close_runs(project: Project) -> None:
    """MLflow is imported only if there is a run to close. A store that is away can wait."""
    with suppress(BearingflowError):
        if open_runs.abandoned(project, store_of(project)):
            from bearingflow.tasks.tracking.runs import connect

            with connect(project):
                pass
