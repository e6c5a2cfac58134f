"""The champion for those who diagnose with it: without importing MLflow, or needing its server.

The store is asked each time which version holds the alias, since anyone may have moved it. Files
that lie on a server are kept in `.bearingflow/champion/`, and stand in while it is away.
"""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bearingflow.errors import BearingflowError
from bearingflow.files import read_versioned, write_json
from bearingflow.models.model import Model
from bearingflow.signals.preprocessing import Floats
from bearingflow.tasks.project import methods
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion import holdout
from bearingflow.tasks.servers.network import Unreachable
from bearingflow.tasks.tracking import versions
from bearingflow.tasks.tracking.store import store_of
from bearingflow.tasks.tracking.versions import Version

FORMAT = 1
NOTE = "version.json"


class Registered(NamedTuple):
    """A registered model, the spectra that it was trained on, and words for a reader.

    `warning` is empty unless the store could not confirm that this is the champion. Show it.
    """

    version: str
    model: Model
    profiles: Floats
    title: str
    warning: str


def load_registered(project: Project, number: str | None = None) -> Registered | None:
    """The version with this number, or by default the champion, if there is one.

    Asking again is cheap: it gives the same `Model` object until the alias moves.
    """
    warning = ""
    if number:
        version: Version | None = versions.require(project, number)
    else:
        try:
            version = keep_champion(project)
        except Unreachable as error:
            if not (version := _kept(project)):
                raise
            warning = (
                f"{error} Version {version.number} is used: it was the champion when the server "
                "last answered, and may have been replaced since."
            )
    if not version:
        return None
    model, profiles = _load(project, version)
    title = f"{model.name}, models:/{store_of(project).model_name}/{version.number}"
    if not number:
        title += " (the last known champion)" if warning else " (the champion)"
    if "simulated" in version.tags.get("measures", ""):
        title += ", trained on simulated data"
    return Registered(version.number, model, profiles, title, warning)


def number_in(project: Project, uri: str) -> str | None:
    """The number of the version that a `models:/` URI names, if it is of the project's model."""
    name = re.escape(store_of(project).model_name)
    named = re.fullmatch(rf"models:/{name}(?:/(\d+)|@([\w-]+))", uri)
    version = versions.find(project, named[1] or named[2]) if named else None
    return version.number if version else None


def keep_champion(project: Project) -> Version | None:
    """Ask the store for its champion, and bring this copy's files of it up to date."""
    version, kept = versions.find(project), _kept(project)
    if version == kept or (version and versions.on_disk(version)):
        return version
    with suppress(OSError):  # a read-only project fetches the files each time
        if version:
            _fetch(project, version)
            write_json(_folder(project) / NOTE, {"format": FORMAT, "version": asdict(version)})
        else:
            (_folder(project) / NOTE).unlink()
        # The former champion stays, as another process may be reading it.
        in_use = {_files(project, each) for each in (version, kept) if each}
        for old in set(_folder(project).glob("files-*")) - in_use:
            shutil.rmtree(old)
    return version


def _folder(project: Project) -> Path:
    store = store_of(project)
    return project.local / "champion" / _short_hash(f"{store.tracking_uri} {store.model_name}")


def _files(project: Project, version: Version) -> Path:
    return _folder(project) / f"files-{_short_hash(version.location)}"


def _short_hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def _kept(project: Project) -> Version | None:
    note = _folder(project) / NOTE
    version = Version(**read_versioned(note, FORMAT)["version"]) if note.exists() else None
    return version if version and _files(project, version).is_dir() else None


def _fetch(project: Project, version: Version) -> None:
    """The folder appears whole or not at all."""
    files = _files(project, version)
    if files.is_dir():
        return
    files.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=files.parent) as scratch:
        draft = Path(scratch, "draft")
        versions.download(project, version, draft)
        _model_in(draft, version)
        draft.rename(files)


def _model_in(folder: Path, version: Version) -> Path:
    if not (folder / "data" / "model").is_dir():
        raise BearingflowError(
            f"Version {version.number} has no bearingflow model at {version.location}."
        )
    return folder / "data" / "model"


def read_model(project: Project, folder: Path, version: Version) -> Model:
    return Model.load(_model_in(folder, version), trust=methods.admit(project))


@contextmanager
def files_of(project: Project, version: Version) -> Iterator[Path]:
    """A folder with the version's files, for as long as the block lasts."""
    if folder := versions.on_disk(version):
        yield folder
    elif _files(project, version).is_dir():
        yield _files(project, version)
    else:
        with TemporaryDirectory() as scratch:
            versions.download(project, version, Path(scratch))
            yield Path(scratch)


@lru_cache(maxsize=1)
def _load(project: Project, version: Version) -> tuple[Model, Floats]:
    with files_of(project, version) as folder:
        return read_model(project, folder, version), holdout.read_profiles(folder)
