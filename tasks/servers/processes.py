"""Servers that end with the command that started them, even if that is killed outright.

A small process stands between the two. It holds one end of a pipe, which the system closes when the
command dies in any way, and it then ends the server's whole process group.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from typing import IO

from bearingflow.errors import BearingflowError

LOOPBACK = "127.0.0.1"
GRACE_SECONDS = 10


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
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            assert process.stdin is not None
            process.stdin.close()
            process.wait()


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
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
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)

    def send(number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, number)

    def follow() -> None:
        os.read(sys.stdin.fileno(), 1)
        send(signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        send(signal.SIGKILL)

    signal.signal(signal.SIGTERM, lambda number, _: send(number))
    threading.Thread(target=follow, daemon=True).start()
    status = server.wait()
    send(signal.SIGKILL)
    return status


if __name__ == "__main__":
    sys.exit(_hold(sys.argv[1:]))
