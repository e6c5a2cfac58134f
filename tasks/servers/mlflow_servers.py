"""MLflow's two servers on loopback: its UI over the project's store, and its model server."""

import os
import socket
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from bearingflow.errors import BearingflowError
from bearingflow.models.model import Model
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.servers.network import public
from bearingflow.tasks.servers.processes import LOOPBACK, await_health, supervised
from bearingflow.tasks.tracking.runs import connect

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

MAX_REQUEST_BYTES = 100 * 10**6

VIEW = {
    # A browser that is new to MLflow would start in its view for language models.
    "workflowType": "machine_learning",
    # The table loads 100 runs at a time, and the trials of one search would take them all.
    "searchFilter": "tags.kind != 'trial'",
}


def _listen(port: int) -> socket.socket:
    """A loopback socket; on any free port if `port` is 0."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise BearingflowError(f"Port {port}: {cause}. Choose another with --port.") from None


def show_runs(project: Project, port: int, announce: Callable[[str], None]) -> None:
    """Run the UI until stopped, and `announce` the address of the project's runs once it answers.

    A store that is a server has its own UI, so nothing is started for it.
    """
    with connect(project) as tracker:
        uri = tracker.store.uri(project)
        page = f"#/experiments/{tracker.experiment_id}/runs?{urlencode(VIEW, quote_via=quote)}"
    if uri.startswith(("http://", "https://")):
        return announce(f"{public(uri).rstrip('/')}/{page}")
    # Another server on the port would pass the health check.
    with _listen(port) as probe:
        port = probe.getsockname()[1]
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


def serve(model: Model, port: int, announce: Callable[[str], None]) -> None:
    """Answer requests in this process until stopped, so that nothing can be left behind.

    The model is packaged anew from its weights: no code that a store holds is run.
    """
    import mlflow.pyfunc.scoring_server
    import uvicorn

    from bearingflow.tasks.pyfunc import package

    with TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        package(Path(folder, "model"), Path(folder, "pyfunc"), run_id="", model_id="")
        app = mlflow.pyfunc.scoring_server.init(mlflow.pyfunc.load_model(f"{folder}/pyfunc"))
    with _listen(port) as listener:
        # asyncio sets this only on sockets of its own. Without it, each answer waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/invocations")
        uvicorn.Server(uvicorn.Config(_guarded(app), log_level="warning")).run([listener])


def _guarded(app: "ASGIApp") -> "ASGIApp":
    """MLflow's server reads a body of any size, and crashes on one without a type."""
    from starlette.datastructures import Headers
    from starlette.responses import JSONResponse

    async def guard(scope: "Scope", receive: "Receive", send: "Send") -> None:
        refusal = _refusal(Headers(scope=scope)) if scope.get("method") == "POST" else None
        answer = app
        if refusal:
            answer = JSONResponse({"error_code": "BAD_REQUEST", "message": refusal[1]}, refusal[0])
        await answer(scope, receive, send)

    return guard


def _refusal(headers: Mapping[str, str]) -> tuple[int, str] | None:
    if "content-type" not in headers:
        return 415, "The request needs the header Content-Type: application/json."
    if "content-length" not in headers:
        return 411, "The request needs the header Content-Length."
    if (size := int(headers["content-length"])) > MAX_REQUEST_BYTES:
        return 413, f"The request holds {size:,} bytes; the limit is {MAX_REQUEST_BYTES:,}."
    return None
