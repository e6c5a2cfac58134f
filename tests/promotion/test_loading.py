import shutil
import socket
import sys
from contextlib import ExitStack

import pytest
import requests
from mlflow import MlflowClient

from bearingflow.errors import BearingflowError
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion.loading import load_registered, number_in
from bearingflow.tasks.servers.network import Unreachable
from bearingflow.tasks.stages.pipeline import evaluate
from bearingflow.tasks.tracking import registration
from bearingflow.tasks.tracking.store import store_of
from tests.support.operating import contents, started, store, until

LIGHT = """
import sys
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion.loading import load_registered
print(load_registered(Project.find()).title)
assert not {"mlflow", "dvc", "prefect", "torch"} & set(sys.modules)
"""


def test_the_champion_follows_the_alias_wherever_it_is_moved(project):
    here, client = Project(project), store(project)
    first = load_registered(here)
    assert first.title == "auto, models:/bearingflow/1 (the champion), trained on simulated data"
    assert load_registered(here).model is first.model
    assert first.profiles.ndim == 2
    evaluate(here)
    assert load_registered(here).version == "2"
    client.set_registered_model_alias("bearingflow", "champion", "1")
    assert load_registered(here).version == "1"
    uris = ["bearingflow@champion", "bearingflow/2", "other/2"]
    assert [number_in(here, f"models:/{uri}") for uri in uris] == ["1", "2", None]
    client.delete_model_version("bearingflow", "1")
    assert load_registered(here) is None
    assert load_registered(here, "2").version == "2"
    with pytest.raises(BearingflowError, match="no model 1"):
        load_registered(here, "1")


def test_a_moved_project_that_cannot_be_written_gives_its_champion(project, tmp_path, shell):
    load_registered(Project(project))
    moved = project.rename(tmp_path / "moved")
    # Permissions do not stop root. These do: a file in the folder's way, and SQLite's own mark of
    # a read-only database, a "write version" above 2 in its header.
    shutil.rmtree(moved / ".bearingflow")
    (moved / ".bearingflow").touch()
    with (moved / "mlflow.db").open("r+b") as database:
        database.seek(18)
        database.write(b"\x03")
    before = contents(moved)
    assert "bearingflow/1 (the champion)" in shell(moved, sys.executable, "-c", LIGHT).stdout
    assert contents(moved) == before


def test_reading_the_configuration_leaves_the_database_alone(project):
    before = (project / "mlflow.db").read_bytes()
    store_of(Project(project))
    assert (project / "mlflow.db").read_bytes() == before


@pytest.fixture
def server(project, tmp_path, monkeypatch):
    """A real MLflow server, which the project uses. Closing what is yielded stops it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    # A copy of a database spares the migrations, and its own names keep clear of what it holds.
    shutil.copy(project / "mlflow.db", tmp_path / "server.db")
    (project / "mlflow.yaml").write_text(f"tracking_uri: {url}\nexperiment: a\nmodel_name: b\n")
    command = [sys.executable, "-m", "mlflow", "server", "--port", port, "--workers", 1]
    command += ["--backend-store-uri", "sqlite:///server.db"]
    lean = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}

    def answers():
        try:
            return requests.get(f"{url}/health", timeout=30).ok
        except requests.ConnectionError:
            return False

    with ExitStack() as running:
        running.enter_context(started(tmp_path, tmp_path / "log", *command, env=lean, grace=5))
        until(answers)
        yield running


def test_with_the_server_away_the_last_known_champion_is_called_so(project, server, shell):
    here = Project(project)
    url = store_of(here).tracking_uri
    assert load_registered(here) is None
    evaluate(here)
    evaluate(here)
    assert load_registered(here).version == "2"
    MlflowClient(url, url).set_registered_model_alias("b", "champion", "1")
    shutil.rmtree(here.local / "champion")
    assert "models:/b/1 (the champion)" in shell(project, sys.executable, "-c", LIGHT).stdout

    server.close()
    found = load_registered(here)
    assert found.version == "1"
    assert "last known champion" in found.title
    assert "does not answer. Version 1 is used" in found.warning
    assert "does not answer" in registration.current(here).decision
    shutil.rmtree(here.local / "champion")
    with pytest.raises(Unreachable):
        load_registered(here)
