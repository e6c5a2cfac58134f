import os
import subprocess
import sys
import time

import psutil
import pytest

from bearingflow.tasks.servers.processes import CENSUS_SECONDS
from tests.support.operating import alive, until

# A server that starts a worker, and lives until the file `stop` appears.
SERVER = """
import os, subprocess, sys, time
worker = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
print(os.getpid(), worker.pid, flush=True)
while not os.path.exists("stop"):
    time.sleep(0.05)
sys.exit(3)
"""
# Windows has no process groups, so every process of the test does without.
WITHOUT_POSIX = "import os; vars(os).pop('killpg', None)"
COMMAND = """
import sys
from bearingflow.tasks.servers.processes import supervised
with supervised([sys.executable, "-c", sys.argv[1]]) as server:
    sys.exit(server.wait() if sys.stdin.readline() else 0)
"""


@pytest.mark.parametrize("ending", ["block ends", "command killed", "server dies"])
def test_no_process_of_a_server_outlives_it(ending, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_POSIX)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, SERVER], cwd=tmp_path, **pipes
    ) as command:
        family = [psutil.Process(int(pid)) for pid in command.stdout.readline().split()]
        assert len(family) == 2
        if ending == "command killed":
            command.kill()
        elif ending == "server dies":
            time.sleep(3 * CENSUS_SECONDS)
            (tmp_path / "stop").touch()
            print(file=command.stdin, flush=True)
            assert command.wait(60) == 3
    until(lambda: not any(map(alive, family)), seconds=30)
