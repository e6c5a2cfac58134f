"""Wall time and peak memory of whole processes."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event, Thread
from typing import NamedTuple

import psutil

ENVIRONMENT = os.environ | {
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
    # A checkout's modules keep their bytecode, as installed ones do.
    "PYTHONDONTWRITEBYTECODE": "",
}


class Cost(NamedTuple):
    """`megabytes` is the peak of the resident memory, summed over the process and its children."""

    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(folder: Path, *command: object, env: dict[str, str] | None = None) -> Cost:
    """Run a command to its end. It must succeed."""
    ended, peaks = Event(), [0]

    def watch(root: psutil.Process) -> None:
        while not ended.wait(0.1):
            with suppress(psutil.Error):
                peaks.append(sum(p.memory_info().rss for p in [root, *root.children(True)]))

    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)),
            cwd=folder,
            env=ENVIRONMENT | (env or {}),
            stdout=output,
            stderr=errors,
        )
        Thread(target=watch, args=[process]).start()
        # psutil's own wait polls, which would round short times up.
        status = os.waitstatus_to_exitcode(os.waitpid(process.pid, 0)[1])
        seconds = time.perf_counter() - began
        ended.set()
        output.seek(0)
        errors.seek(0)
        if status:
            print(errors.read(), file=sys.stderr)
            raise subprocess.CalledProcessError(status, process.args)
        return Cost(seconds, max(peaks) / 1e6, output.read())


def python(folder: Path, script: str, env: dict[str, str] | None = None) -> Cost:
    return measure(folder, sys.executable, "-c", script, env=env)
