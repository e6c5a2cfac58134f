"""Asking DVC what is stale, and recording what ran, without a process for each stage."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.repo import Repo, lock_repo
from dvc.repo.reproduce import plan_repro
from dvc.stage import PipelineStage, Stage

import bearingflow
from bearingflow.errors import BearingflowError
from bearingflow.files import write_text
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.versioning import recovery

PACKAGE = Path(bearingflow.__file__).parent


def fingerprint() -> str:
    """A hash of the installed code that can change a result, however it was installed."""
    digest = sha256()
    for part in ("", ".data", ".signals", ".readers", ".datasets", ".reports", ".models", ".tasks"):
        spec = find_spec(f"bearingflow{part}")
        assert spec is not None
        folder = Path(str(spec.origin)).parent
        for file in sorted(folder.rglob("*") if part else folder.glob("*")):
            if file.suffix in (".py", ".json", ".csv", ".html"):
                digest.update(file.read_bytes())
    return digest.hexdigest()


def refresh_fingerprint(project: Project) -> None:
    file, text = project.root / "code.lock", fingerprint() + "\n"
    if not file.exists() or file.read_text() != text:
        write_text(file, text)


@contextmanager
def repository(project: Project) -> Iterator[Repo]:
    """The project's DVC repository under DVC's own lock, with its errors as ours.

    Every run starts here, even one with nothing to do, so it first clears up after a crash.
    """
    recovery.close_runs(project)
    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        with Repo(str(project.root)) as repo, lock_repo(repo):
            recovery.repair_dvc(project)
            repo.scm_context.quiet = True
            yield repo
    except DvcException as error:
        raise BearingflowError(f"DVC: {error}") from error


def start(project: Project) -> None:
    """Version the data of a new project."""
    refresh_fingerprint(project)
    with repository(project) as repo:
        repo.add(str(project.data), relink=False)


def plan(repo: Repo) -> list[Stage]:
    """`data.dvc` and the stages of `dvc.yaml`, each after those that it depends on."""
    return list(plan_repro(repo.index.graph))


def name(stage: Stage) -> str | None:
    """The stage's name in `dvc.yaml`. A `.dvc` file, which only versions data, has none."""
    return str(stage.name) if isinstance(stage, PipelineStage) else None


def record(stage: Stage) -> None:
    """Vouch for what is on disk: call this only for a stage that has just run."""
    stage.save(run_cache=False)
    stage.commit(relink=False)
    file = Path(stage.repo.root_dir, "dvc.lock" if name(stage) else stage.path)
    with recovery.rewriting(file):
        stage.dump(update_pipeline=False)
