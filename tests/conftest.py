import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# DVC finds `bearingflow` on the path, and no test may touch the developer's own stores.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL", "PREFECT_HOME", "PREFECT_API_AUTH_STRING"):
    os.environ.pop(name, None)

# A shell's background job ignores Ctrl-C, and so would every command that a test sends it to.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def prefect_url(tmp_path_factory):
    """One real Prefect server for all tests, since each run would take seconds to start its own."""
    from bearingflow.flows.server import prefect_server

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        with prefect_server(tmp_path_factory.mktemp("server")) as ready:
            ready()
            yield os.environ["PREFECT_API_URL"]


@pytest.fixture(scope="session")
def shell():
    """Run a command in a folder, and check its exit status unless `status` is None."""

    def run(folder, *command, status=0, env=None):
        environment = {k: v for k, v in (os.environ | (env or {})).items() if v is not None}
        done = subprocess.run(
            list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def bearingflow(shell, prefect_url):
    """Run `bearingflow ARGUMENTS` in a folder, against the shared Prefect server."""
    return lambda folder, *arguments, **how: shell(folder, "bearingflow", *arguments, **how)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, bearingflow):
    """The demo project after one run. Tests only read it."""
    root = tmp_path_factory.mktemp("trained") / "demo"
    bearingflow(root.parent, "init", root)
    bearingflow(root, "run")
    return root


@pytest.fixture
def project(trained, tmp_path):
    """A copy of `trained` to change."""
    return Path(shutil.copytree(trained, tmp_path / "copy"))
