"""Servers that end with the command that started them, even if that is killed outright.

A small process stands between the two. It holds one end of a pipe, which the system closes when the
command dies in any way, and it then ends the server and every process that the server started.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from typing import IO

import psutil

from bearingflow.errors import BearingflowError

LOOPBACK = "127.0.0.1"
GRACE_SECONDS = 10
CENSUS_SECONDS = 0.5  # between two listings of the server's child processes


@contextmanager
def supervised(
    command: Sequence[str], env: Mapping[str, str] | None = None, output: IO[bytes] | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """Run `command` for as long as the block lasts, with `env` added to the environment."""
    with subprocess.Popen(
        [sys.executable, "-m", __name__, *command],
        env={**os.environ, **(env or {})},
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        # Ctrl-C must not reach the server, which the command still needs as it winds up.
        # The first option sees to that on POSIX, and the second on Windows.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    ) as process:
        try:
            yield process
        finally:
            assert process.stdin is not None
            process.stdin.close()
            process.wait()


def listen(port: int) -> socket.socket:
    """A loopback socket; on any free port if `port` is 0."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise BearingflowError(f"Port {port}: {cause}. Choose another with --port.") from None


def free_port(port: int = 0) -> int:
    """`port`, or any if that is 0, checked to be free: another server would pass for ours."""
    with listen(port) as probe:
        return int(probe.getsockname()[1])


def await_health(
    process: "subprocess.Popen[bytes]", port: int, path: str, name: str, seconds: float = 300
) -> None:
    """Wait until the server on a loopback port answers `path` with 200."""
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        connection = HTTPConnection(LOOPBACK, port, timeout=10)
        with suppress(OSError, HTTPException):
            connection.request("GET", path)
            if connection.getresponse().status == 200:
                return connection.close()
        connection.close()
        time.sleep(0.03)
    raise BearingflowError(f"{name} did not start on port {port}.")


def _hold(command: Sequence[str]) -> int:
    """Run the server until it ends, our input is closed or we are told to stop."""
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    over = threading.Event()

    def watch(wait: Callable[[], object]) -> None:
        wait()
        over.set()

    signal.signal(signal.SIGTERM, lambda *_: server.terminate())
    for wait in (server.wait, lambda: os.read(sys.stdin.fileno(), 1)):
        threading.Thread(target=watch, args=[wait], daemon=True).start()
    # Once the server has died, nothing leads to its children. So they are noted while it lives.
    family: set[psutil.Process] = set()
    while not over.wait(CENSUS_SECONDS):
        family = set(filter(_alive, family)) | _descendants()
    _end(family | _descendants())
    return server.wait()


def _descendants() -> set[psutil.Process]:
    return set(psutil.Process().children(recursive=True))


def _end(family: set[psutil.Process]) -> None:
    for process in family:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while any(map(_alive, family)) and time.monotonic() < deadline:
        time.sleep(0.02)
    for process in family | _descendants():
        with suppress(psutil.Error):
            process.kill()


def _alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


if __name__ == "__main__":
    sys.exit(_hold(sys.argv[1:]))
