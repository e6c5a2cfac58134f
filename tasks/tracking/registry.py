"""Models in MLflow: logging, registering, the `champion` alias, and loading them back."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.artifacts import download_artifacts
from mlflow.entities import LoggedModelOutput
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException

from bearingflow.errors import BearingflowError
from bearingflow.models.model import Model
from bearingflow.tasks.project import methods
from bearingflow.tasks.tracking import mlflow_private
from bearingflow.tasks.tracking.runs import Tracker
from bearingflow.tasks.tracking.versions import CHAMPION, Version

# The tag of a version's first event, which its run has too. Later ones are `promotion.2` and so on.
EVENT = "promotion"
LONGEST_DESCRIPTION = 5000  # in MLflow's tables
DESCRIPTION = (
    "Diagnoses rolling-bearing faults from vibration. The version with the alias `champion` is in "
    "use. Each version's `promotion` tags say what was decided about it, when and why."
)


def log_model(
    tracker: Tracker,
    run_id: str,
    trained: Path,
    params: Mapping[str, object],
    description: str,
    extras: Path | None = None,
) -> str:
    """Log a stage's model as a pyfunc named after the stage's folder. Returns its id.

    What the folder `extras` holds is stored beside the model.
    """
    from bearingflow.tasks.pyfunc import package

    client, texts = tracker.client, {name: str(value) for name, value in params.items()}
    note = {"mlflow.note.content": description}
    logged = client.create_logged_model(tracker.experiment_id, trained.name, run_id, note, texts)
    with TemporaryDirectory() as folder:
        package(trained / "model", Path(folder), run_id=run_id, model_id=logged.model_id)
        client.log_model_artifacts(logged.model_id, folder)
    if extras:
        client.log_model_artifacts(logged.model_id, str(extras))
    client.finalize_logged_model(logged.model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, 0)])
    return str(logged.model_id)


def register(
    tracker: Tracker, run_id: str, model_id: str, description: str, tags: Mapping[str, str]
) -> str:
    """Make a logged model the next version of the project's model. Returns its number."""
    client, name = tracker.client, tracker.store.model_name
    if not registered(tracker):
        # A teammate may be first.
        with _ignoring("RESOURCE_ALREADY_EXISTS"):
            client.create_registered_model(name, description=DESCRIPTION)
    uri = f"models:/{model_id}"
    with mlflow_private.default_store(client.tracking_uri):
        made = client.create_model_version(
            name, uri, run_id, dict(tags), description=description, model_id=model_id
        )
    link = json.dumps([{"name": name, "version": made.version}])
    client.set_logged_model_tags(model_id, {mlflow_private.MODEL_VERSIONS: link})
    return str(made.version)


def registered(tracker: Tracker) -> RegisteredModel | None:
    with _ignoring("RESOURCE_DOES_NOT_EXIST"):
        return tracker.client.get_registered_model(tracker.store.model_name)
    return None


@contextmanager
def _ignoring(code: str) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code != code:
            raise


def find(tracker: Tracker, number_or_alias: str = CHAMPION) -> Version | None:
    client, model = tracker.client, registered(tracker)
    if not model or not (number_or_alias.isdecimal() or number_or_alias in model.aliases):
        return None
    number = str(model.aliases.get(number_or_alias, number_or_alias))
    with _ignoring("RESOURCE_DOES_NOT_EXIST"):
        found = client.get_model_version(model.name, number)
        location = client.get_model_version_download_uri(model.name, number)
        return Version(number, found.run_id or "", location, found.tags)
    return None


def set_champion(tracker: Tracker, version: str) -> None:
    tracker.client.set_registered_model_alias(tracker.store.model_name, CHAMPION, version)


def tag(tracker: Tracker, version: str, name: str, value: str) -> None:
    tracker.client.set_model_version_tag(tracker.store.model_name, version, name, value)


def record(tracker: Tracker, version: str, event: str) -> None:
    """Add a dated event to a version's tags and description."""
    found = tracker.client.get_model_version(tracker.store.model_name, version)
    text = f"{event} ({datetime.now(UTC):%Y-%m-%d %H:%M} UTC)"
    earlier = sum(name.partition(".")[0] == EVENT for name in found.tags)
    tag(tracker, version, f"{EVENT}.{earlier + 1}" if earlier else EVENT, text)
    description = f"{found.description or ''}\n\n{text}".strip()[:LONGEST_DESCRIPTION]
    tracker.client.update_model_version(found.name, version, description)
    if not earlier and found.run_id:
        tracker.client.set_tag(found.run_id, EVENT, text)


def download(tracker: Tracker, uri: str, folder: Path) -> None:
    """Copy all that lies under an MLflow URI into `folder`."""
    store = tracker.client.tracking_uri
    with mlflow_private.default_store(store), TemporaryDirectory() as scratch:
        found = download_artifacts(uri, dst_path=scratch, tracking_uri=store, registry_uri=store)
        shutil.copytree(found, folder, dirs_exist_ok=True)


def load(tracker: Tracker, uri: str) -> Model:
    """A model by its MLflow URI. Only its data is read: no code of the store's runs."""
    with TemporaryDirectory() as scratch:
        download(tracker, f"{uri.rstrip('/')}/data/model", Path(scratch))
        if not Path(scratch, "model.json").is_file():
            raise BearingflowError(f"{uri} is not a bearingflow model: it has no data/model.")
        return Model.load(scratch, trust=methods.admit(tracker.project))
