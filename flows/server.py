"""A Prefect server for the length of one command, where none is configured."""

import logging
import os
import shutil
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from bearingflow.errors import BearingflowError
from bearingflow.tasks.servers import network
from bearingflow.tasks.servers.processes import LOOPBACK, await_health, free_port, supervised

# Prefect's own ephemeral server starts only after the client has imported the server's package.
# Starting the same application first lets both import at once, which saves a third of a run.
EPHEMERAL = {"PREFECT__SERVER_EPHEMERAL": "1", "PREFECT_UI_ENABLED": "0"}


@contextmanager
def prefect_server(
    local: Path, *, ephemeral: bool = True, port: int = 0
) -> Iterator[Callable[[], None]]:
    """Start a server that keeps its state in `local`, and yield the function that waits for it.

    Enter this before Prefect is imported, as that is when Prefect reads its settings. An ephemeral
    server has no UI and fires no schedule. Port 0 means any that is free.
    """
    os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")
    os.environ.setdefault("PREFECT_CLIENT_MAX_RETRIES", "2")
    logging.getLogger("EventsWorker").setLevel(logging.ERROR)  # it warns as it sends the last few
    if url := os.environ.get("PREFECT_API_URL"):
        network.require("The Prefect server", url)
        with _plainly(url):
            yield lambda: None
        return
    port = _vacant(port) if port else free_port()
    home, origin = local / "prefect", f"http://{LOOPBACK}:{port}"
    os.environ.setdefault("PREFECT_HOME", str(home))
    os.environ["PREFECT_API_URL"] = f"{origin}/api"
    command = [sys.executable, "-m", "uvicorn", "--factory", "prefect.server.api.server:create_app"]
    command += ["--host", LOOPBACK, "--port", str(port), "--log-level", "error"]
    env = {
        "PREFECT__SERVER_FINAL": "1",
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{quote(str(home))}/prefect.db",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        # By default any page in the user's browser may call the API, which can start commands.
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"{origin},http://localhost:{port}",
        # A monitor makes a run each minute. This deletes those that are 90 days old.
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        **(EPHEMERAL if ephemeral else {}),
    }
    log = local / "prefect.log"
    try:
        with (
            _first_start(home) as started,
            log.open("ab") as output,
            supervised(command, env, output) as process,
            _plainly(f"{origin}/api"),
        ):

            def ready() -> None:
                await_health(process, port, "/api/health", f"Prefect (see {log})")
                started()

            try:
                yield ready
            finally:
                _send_events()
    finally:
        del os.environ["PREFECT_API_URL"]


def _vacant(port: int) -> int:
    """Another server on the port would pass the health check."""
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        raise BearingflowError(f"Port {port} is not free. Choose another with --port.") from None
    return port


@contextmanager
def _first_start(home: Path) -> Iterator[Callable[[], None]]:
    """One server at a time sets the database up, and from scratch if the last was cut short."""
    lock, mark = FileLock(home.with_suffix(".lock")), home / "ready"

    def started() -> None:
        mark.touch()
        lock.release()

    with lock:
        if mark.exists():
            lock.release()
        else:
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir()
        yield started


@contextmanager
def _plainly(url: str) -> Iterator[None]:
    """A server that goes away or refuses us gets one message, in place of the client's error."""
    try:
        yield
    except BearingflowError:
        raise
    except Exception as error:
        import httpx

        network.require("The Prefect server", url)
        cause = error if isinstance(error, httpx.HTTPError) else error.__cause__
        if not isinstance(cause, httpx.HTTPError):
            raise
        text = str(cause).splitlines()[0] if str(cause) else type(cause).__name__
        raise BearingflowError(network.public(f"The Prefect server at {url}: {text}")) from error


def _send_events() -> None:
    """Task runs reach the server as events from a background thread, so that goes first."""
    if "prefect.events.worker" in sys.modules:
        from prefect.events.worker import EventsWorker

        EventsWorker.drain_all(timeout=5)
