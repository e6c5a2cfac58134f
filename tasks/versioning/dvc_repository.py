"""DVC in this process: what is stale, recording what ran, its cache and its remote.

DVC has no public Python API for these, and its command costs a process for each stage. So this is
the one module that imports it: check it on each new minor version.
"""

import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import dvc.stage
from dvc.exceptions import DvcException
from dvc.output import Output
from dvc.repo import Repo, lock_repo
from dvc.repo.reproduce import plan_repro
from dvc_data.hashfile.hash import hash_file
from dvc_data.hashfile.hash_info import HashInfo

import bearingflow
from bearingflow.errors import BearingflowError
from bearingflow.files import read_json
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.servers.network import Unreachable, public
from bearingflow.tasks.versioning import fingerprint, recovery

PACKAGE = Path(bearingflow.__file__).parent
BATCH = 100  # files that a thread stores at a time


@dataclass(frozen=True)
class Stage:
    """A stage of `dvc.yaml`, or a `.dvc` file, which only versions data and has no name."""

    _stage: dvc.stage.Stage

    @property
    def name(self) -> str | None:
        return str(self._stage.name) if isinstance(self._stage, dvc.stage.PipelineStage) else None

    def changed(self) -> bool:
        return bool(self._stage.changed())

    def clear(self) -> None:
        """Remove the outputs, as DVC does before it runs a stage."""
        self._stage.remove_outs()

    def record(self) -> None:
        """Take what is on disk for the stage's result: call this only once it has run."""
        for output in self._stage.outs:
            if output.persist and output.use_cache and output.isdir():
                _store_new_files(output)
        self._stage.save(run_cache=False)
        self._stage.commit(relink=False)
        file = Path(self._stage.repo.root_dir, "dvc.lock" if self.name else self._stage.path)
        with recovery.rewriting(file):
            self._stage.dump(update_pipeline=False)


def _store_new_files(folder: Output) -> None:
    """Hash and cache on all cores. DVC would take small files one by one, and now looks them up."""
    state = folder.repo.state
    files = [entry.path for entry in os.scandir(folder.fs_path) if entry.is_file()]
    new = [file for file, _, known in state.get_many(files, folder.fs, {}) if not known]

    def store(batch: list[str]) -> None:
        hashes = [hash_file(file, folder.fs, folder.hash_name)[1] for file in batch]
        folder.cache.add(batch, folder.fs, [each.value for each in hashes])
        state.save_many(zip(batch, hashes, repeat(None)), folder.fs)

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(store, [new[at : at + BATCH] for at in range(0, len(new), BATCH)]))


@dataclass(frozen=True)
class Repository:
    _repo: Repo

    def add(self, folder: Path) -> None:
        self._repo.add(str(folder), relink=False)

    def stages(self) -> list[Stage]:
        """`data.dvc` and the stages of `dvc.yaml`, each after those that it depends on."""
        return [Stage(stage) for stage in plan_repro(self._repo.index.graph)]

    def listing(self, version: str) -> dict[str, str]:
        """Each file's hash in the version of `data/` that has this hash. No version is no files."""
        if not version:
            return {}
        self.fetch([version])
        return {file["relpath"]: file["md5"] for file in read_json(self.cached(version))}

    def cached(self, digest: str) -> Path:
        return Path(self._repo.cache.local.oid_to_path(digest))

    def fetch(self, digests: Sequence[str]) -> None:
        """Make sure that the cache holds these."""
        lacking = [digest for digest in digests if not self.cached(digest).exists()]
        if lacking and self._has_remote:
            with _transfer():
                self._repo.cloud.pull([HashInfo("md5", digest) for digest in lacking])
        if not all(self.cached(digest).exists() for digest in lacking):
            raise BearingflowError(
                "data.dvc names recordings that neither the DVC cache nor a DVC remote holds. "
                "Whoever committed them has yet to run `dvc push`."
            )

    def push(self, *files: Path, revisions: Sequence[str] = ()) -> None:
        """Send what these DVC files name, by default all: as it is now, and in `revisions`."""
        if self._has_remote:
            with _transfer():
                self._repo.push(list(map(str, files)), revs=list(revisions) or None)

    def pull_outputs(self) -> None:
        """Those of the stages' outputs that the remote can give."""
        if self._has_remote:
            with suppress(DvcException):
                self._repo.pull([str(Path(self._repo.root_dir, "dvc.yaml"))], allow_missing=True)

    @property
    def _has_remote(self) -> bool:
        return bool(self._repo.config["core"].get("remote"))


@contextmanager
def _transfer() -> Iterator[None]:
    """Each kind of DVC remote has errors of its own."""
    try:
        yield
    except Exception as error:
        raise Unreachable(f"The DVC remote: {public(str(error))}") from error


@contextmanager
def repository(project: Project) -> Iterator[Repository]:
    """The project's DVC repository under DVC's own lock, with its errors as ours.

    Every run starts here, even one with nothing to do, so it first clears up after a crash.
    """
    recovery.close_runs(project)
    for logger in ("dvc", "dvc_data"):
        logging.getLogger(logger).setLevel(logging.ERROR)
    try:
        with Repo(str(project.root)) as repo, lock_repo(repo):
            recovery.repair_dvc(project)
            repo.scm_context.quiet = True
            yield Repository(repo)
    except DvcException as error:
        raise BearingflowError(f"DVC: {error}") from error


def start(project: Project) -> None:
    """Version the data of a new project."""
    fingerprint.refresh(project)
    with repository(project) as repo:
        repo.add(project.data)
