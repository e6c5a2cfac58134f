"""A project folder: where its files are, and what they say."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from bearingflow.errors import BearingflowError
from bearingflow.settings import Settings
from bearingflow.tasks.project.yaml_files import parse_yaml, read_yaml


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def around(cls, folder: Path | None = None) -> Self | None:
        """The project that holds `folder`, by default the working directory, if there is one."""
        start = (folder or Path.cwd()).resolve()
        roots = (path for path in (start, *start.parents) if (path / "mlflow.yaml").is_file())
        return next(map(cls, roots), None)

    @classmethod
    def find(cls, folder: Path | None = None) -> Self:
        if project := cls.around(folder):
            return project
        raise BearingflowError("This folder is not in a project. `bearingflow init DIR` makes one.")

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def artifacts(self) -> Path:
        return self.root / "artifacts"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def params(self) -> Path:
        return self.root / "params.yaml"

    @property
    def home(self) -> Path:
        """The real project, also when `dvc exp run --temp` works in a copy of it."""
        return Path(os.environ.get("DVC_ROOT", self.root) if self.experiment else self.root)

    @property
    def experiment(self) -> str | None:
        """The name of the `dvc exp run` that this process is a stage of."""
        return os.environ.get("DVC_EXP_NAME")

    @property
    def local(self) -> Path:
        """State that belongs to this copy of the project, and is never versioned."""
        with suppress(OSError):  # a read-only project can still be read
            (self.home / ".bearingflow").mkdir(exist_ok=True)
        return self.home / ".bearingflow"

    def settings(self) -> Settings:
        return Settings.parse(read_yaml(self.params), self.params.name)

    def data_hash(self) -> str:
        return str(read_yaml(self.root / "data.dvc")["outs"][0]["md5"])

    def data_hash_at(self, revision: str) -> str:
        """The hash of `data/` in a commit, or nothing if it has none."""
        text = self.git("show", f"{revision}:./data.dvc", check=False)
        return str(parse_yaml(text, "data.dvc")["outs"][0]["md5"]) if text else ""

    def commit(self) -> str:
        """Git's HEAD, or nothing before the first commit."""
        return self.git("rev-parse", "--verify", "--quiet", "HEAD", check=False)

    def git(self, *arguments: str, check: bool = True) -> str:
        return self.git_bytes(*arguments, check=check).decode(errors="replace").strip()

    def git_bytes(
        self, *arguments: str, given: bytes = b"", index: Path | None = None, check: bool = True
    ) -> bytes:
        """Git's exact output, with `given` as its input and `index` in place of the user's."""
        env = {**os.environ, "GIT_INDEX_FILE": str(index)} if index else None
        command = ["git", *arguments]
        done = subprocess.run(command, cwd=self.root, env=env, input=given, capture_output=True)
        if check and done.returncode:
            complaint = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise BearingflowError(f"git failed: {complaint}")
        return done.stdout

    def git_identity(self) -> list[str]:
        """Options that let git commit on a machine where nobody has given it a name."""
        fallbacks = {"user.name": "bearingflow", "user.email": "bearingflow@localhost"}
        unset = [key for key in fallbacks if not self.git("config", key, check=False)]
        return [part for key in unset for part in ("-c", f"{key}={fallbacks[key]}")]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One run at a time: a second waits. A thread may take the lock again."""
        lock = FileLock(self.local / "run.lock", is_singleton=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            print("Waiting for another run in this project to end.", file=sys.stderr)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
