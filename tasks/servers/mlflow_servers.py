"""MLflow's UI over the project's store, on loopback."""

import sys
from collections.abc import Callable
from urllib.parse import quote, urlencode

from bearingflow.errors import BearingflowError
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.servers.network import public
from bearingflow.tasks.servers.processes import LOOPBACK, await_health, free_port, supervised
from bearingflow.tasks.tracking.runs import connect

VIEW = {
    # A browser that is new to MLflow would start in its view for language models.
    "workflowType": "machine_learning",
    # The table loads 100 runs at a time, and the trials of one search would take them all.
    "searchFilter": "tags.kind != 'trial'",
}


def show_runs(project: Project, port: int, announce: Callable[[str], None]) -> None:
    """Run the UI until stopped, and `announce` the address of the project's runs once it answers.

    A store that is a server has its own UI, so nothing is started for it.
    """
    with connect(project) as tracker:
        uri = tracker.store.uri(project)
        page = f"#/experiments/{tracker.experiment_id}/runs?{urlencode(VIEW, quote_via=quote)}"
    if uri.startswith(("http://", "https://")):
        return announce(f"{public(uri).rstrip('/')}/{page}")
    port = free_port(port)
    command = [sys.executable, "-m", "mlflow", "server", "--host", LOOPBACK, "--port", str(port)]
    command += ["--workers", "1", "--no-serve-artifacts"]
    command += ["--default-artifact-root", str(project.home / "mlruns")]
    # The URI may hold a password, which other users could read on a command line.
    env = {"MLFLOW_BACKEND_STORE_URI": uri}
    env |= {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}
    log = project.local / "ui.log"
    with log.open("wb") as output, supervised(command, env, output) as process:
        await_health(process, port, "/health", f"MLflow's UI (see {log})")
        announce(f"http://{LOOPBACK}:{port}/{page}")
        process.wait()
    raise BearingflowError(f"MLflow's UI stopped. See {log}.")
