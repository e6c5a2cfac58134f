"""Models in MLflow: logging, registering, the `champion` alias, and loading them back."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from posixpath import dirname
from tempfile import TemporaryDirectory
from unittest.mock import patch

import mlflow
from mlflow.entities import LoggedModelOutput
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.artifact.utils.models import get_model_name_and_version

from bearingflow.errors import BearingflowError
from bearingflow.models.model import Model
from bearingflow.tasks.tracking.runs import Tracker

CHAMPION = "champion"


def log_model(tracker: Tracker, run_id: str, trained: Path, extras: Path | None = None) -> str:
    """Log a stage's model as a pyfunc named after the stage's folder. Returns its URI.

    What the folder `extras` holds is stored beside the model.
    """
    from bearingflow.tasks.pyfunc import package

    client = tracker.client
    logged = client.create_logged_model(tracker.experiment_id, trained.name, run_id)
    with TemporaryDirectory() as folder:
        package(trained / "model", Path(folder), run_id=run_id, model_id=logged.model_id)
        client.log_model_artifacts(logged.model_id, folder)
    if extras:
        client.log_model_artifacts(logged.model_id, str(extras))
    client.finalize_logged_model(logged.model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, 0)])
    return str(logged.model_uri)


def register(tracker: Tracker, run_id: str, uri: str, tags: Mapping[str, str]) -> str:
    """Make a logged model the next version of the project's model."""
    client, name = tracker.client, tracker.store.model_name
    if not registered(tracker):
        # A teammate may be first.
        with _unless("RESOURCE_ALREADY_EXISTS"):
            client.create_registered_model(name)
    model_id = uri.removeprefix("models:/")
    # MLflow looks the logged model up in its global store, whichever the client was given.
    with patch.dict(os.environ, MLFLOW_TRACKING_URI=client.tracking_uri):
        made = client.create_model_version(name, uri, run_id, dict(tags), model_id=model_id)
    return str(made.version)


def registered(tracker: Tracker) -> mlflow.entities.model_registry.RegisteredModel | None:
    with _unless("RESOURCE_DOES_NOT_EXIST"):
        return tracker.client.get_registered_model(tracker.store.model_name)
    return None


@contextmanager
def _unless(code: str) -> Iterator[None]:
    try:
        yield
    except mlflow.MlflowException as error:
        if error.error_code != code:
            raise


def champion(tracker: Tracker) -> str | None:
    """The version that holds the alias, if any does."""
    model = registered(tracker)
    return str(model.aliases[CHAMPION]) if model and CHAMPION in model.aliases else None


def crown(tracker: Tracker, version: str) -> None:
    tracker.client.set_registered_model_alias(tracker.store.model_name, CHAMPION, version)


def uri_of(tracker: Tracker, version: str) -> str:
    return f"models:/{tracker.store.model_name}/{version}"


@contextmanager
def fetched(tracker: Tracker, uri: str, part: str) -> Iterator[Path]:
    """One file or folder of the model at an MLflow URI, for as long as the block lasts."""
    client, location = tracker.client, uri
    # MLflow would look such a URI up in its global store, and create one in the working directory.
    if uri.startswith("models:/"):
        match get_model_name_and_version(client, uri):
            case [model_id]:
                location = client.get_logged_model(model_id).artifact_location
            case [name, version]:
                location = client.get_model_version_download_uri(name, version)
    files = get_artifact_repository(location, client.tracking_uri, client.tracking_uri)
    if part not in {file.path for file in files.list_artifacts(dirname(part) or None)}:
        raise BearingflowError(f"{uri} is not a bearingflow model: it has no {part}.")
    with TemporaryDirectory() as folder:
        yield Path(files.download_artifacts(part, folder))


def load(tracker: Tracker, uri: str) -> Model:
    """A model by its MLflow URI. Only its data is read: no code of the store's runs."""
    with fetched(tracker, uri, "data/model") as folder:
        return Model.load(folder)
