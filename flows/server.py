"""A Prefect server for the length of one command, where none is configured."""

import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from bearingflow.errors import BearingflowError
from bearingflow.files import replacing
from bearingflow.flows import prefect_internals
from bearingflow.tasks.servers import network
from bearingflow.tasks.servers.processes import LOOPBACK, await_health, free_port, supervised

PASSWORD_FILE = "prefect-password"


@contextmanager
def prefect_server(
    local: Path, *, ephemeral: bool = True, port: int = 0
) -> Iterator[Callable[[], None]]:
    """Start a server that keeps its state in `local`, and yield the function that waits for it.

    Enter this before Prefect is imported, as that is when Prefect reads its settings. An ephemeral
    server has no UI and fires no schedule. Port 0 means any that is free.

    Prefect's own ephemeral server starts only after the client has imported the server's package.
    Starting it first lets both import at once, which saves a third of a run.
    """
    os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")
    os.environ.setdefault("PREFECT_CLIENT_MAX_RETRIES", "2")
    if url := os.environ.get("PREFECT_API_URL"):
        network.require("The Prefect server", url)
        with _plainly(url):
            yield lambda: None
        return
    port = free_port(port)
    home, origin = local / "prefect", f"http://{LOOPBACK}:{port}"
    os.environ.setdefault("PREFECT_HOME", str(home))
    # Whoever may call the API can start commands as this user.
    password = _new_password() if ephemeral else _lasting_password(local / PASSWORD_FILE)
    client = {"PREFECT_API_URL": f"{origin}/api", "PREFECT_API_AUTH_STRING": password}
    os.environ.update(client)
    command = prefect_internals.server_command(ephemeral=ephemeral)
    command += ["--host", LOOPBACK, "--port", str(port), "--log-level", "error"]
    env = {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{quote(str(home))}/prefect.db",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        # By default any page in the user's browser may call the API.
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"{origin},http://localhost:{port}",
        # A monitor makes a run each minute. This deletes those that are 90 days old.
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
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
                prefect_internals.send_events()
    finally:
        for name in client:
            del os.environ[name]


def how_to_open(local: Path) -> str:
    """Where the running server's UI is. Only a terminal gets the link that holds the password."""
    origin = network.public(os.environ["PREFECT_API_URL"]).removesuffix("/api")
    file, password = local / PASSWORD_FILE, os.environ.get("PREFECT_API_AUTH_STRING")
    if not file.exists() or file.read_text(encoding="utf-8").strip() != password:
        return origin
    if sys.stdout.isatty():
        return f"{origin}{prefect_internals.SIGN_IN}#{password}"
    return f"{origin} (its password is in {file})"


def _new_password() -> str:
    return f"bearingflow:{secrets.token_hex(24)}"


def _lasting_password(file: Path) -> str:
    """The same at each start, so that a browser stays signed in. Only its owner may read it."""
    if not file.exists():
        with replacing(file) as draft:
            draft.touch(mode=0o600)
            draft.write_text(_new_password() + "\n", encoding="utf-8")
    if not (password := file.read_text(encoding="utf-8").strip()):
        raise BearingflowError(f"{file} is empty. Delete it to get a new password.")
    return password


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
