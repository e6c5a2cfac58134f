"""Looking a registered version up, and fetching its files.

MLflow's client takes seconds to import, and an install that only diagnoses lacks it. So it is the
last resort, for stores that are neither a SQLite file nor a server that takes plain credentials.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import url2pathname

from bearingflow.errors import BearingflowError
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.tracking import mlflow_private
from bearingflow.tasks.tracking.store import store_of

if TYPE_CHECKING:
    from bearingflow.tasks.tracking.runs import Tracker

CHAMPION = "champion"


@dataclass(frozen=True)
class Version:
    """Numbers start again when the registered model is deleted, so equality takes the run too."""

    number: str
    run_id: str
    location: str
    tags: Mapping[str, str] = field(compare=False)


def find(project: Project, number_or_alias: str = CHAMPION) -> Version | None:
    """What the store says now. This never creates one."""
    store, cause = store_of(project), "This kind of store takes MLflow, which is not installed."
    if database := store.database(project):
        if not database.is_file():
            return None
        with suppress(BearingflowError):  # a read-only store is read all the same
            mlflow_private.follow_move(database)
        found = mlflow_private.read_version(database, store.model_name, number_or_alias)
        return Version(**found) if found else None
    if store.is_server:
        from bearingflow.tasks.tracking import rest

        try:
            found = rest.read_version(store.tracking_uri, store.model_name, number_or_alias)
            return Version(**found) if found else None
        except rest.NotAdmitted as error:
            cause = str(error)
    with _client(project, cause) as tracker:
        from bearingflow.tasks.tracking import registry

        return registry.find(tracker, number_or_alias)


def require(project: Project, number: str) -> Version:
    if found := find(project, number):
        return found
    raise BearingflowError(f"There is no model {number}. `bearingflow ui` lists the versions.")


def on_disk(version: Version) -> Path | None:
    """The folder of a version whose store keeps its files on this machine."""
    address = urlsplit(version.location)
    if address.scheme != "file":
        return None
    share = f"//{address.netloc}" if address.netloc else ""
    return Path(url2pathname(share + address.path))


def download(project: Project, version: Version, folder: Path) -> None:
    from bearingflow.tasks.tracking import rest

    store, cause = store_of(project), "Fetching the model takes MLflow, which is not installed."
    if store.is_server and version.location.startswith(rest.SERVED):
        try:
            rest.download(store.tracking_uri, version.location, folder)
            return
        except rest.NotAdmitted as error:
            cause = str(error)
    with _client(project, cause) as tracker:
        from bearingflow.tasks.tracking import registry

        registry.download(tracker, version.location, folder)


@contextmanager
def _client(project: Project, cause: str) -> Iterator["Tracker"]:
    if not find_spec("mlflow"):
        raise BearingflowError(cause)
    from bearingflow.tasks.tracking.runs import connect

    with connect(project) as tracker:
        yield tracker
