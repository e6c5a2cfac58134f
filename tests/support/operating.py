"""What the tests of unattended operation share."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import psutil
import soundfile
from mlflow import MlflowClient

from bearingflow.datasets.simulator import FAULTS, simulate

ROTATION = dict(zip(FAULTS, FAULTS[1:] + FAULTS[:1], strict=True))
OWN_PREFECT = {"PREFECT_API_URL": None, "PREFECT_HOME": None}
IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "test"), ("EMAIL", "test@localhost"))
}


def environment(changes):
    return {k: v for k, v in (os.environ | (changes or {})).items() if v is not None}


def until(condition, seconds=300, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return result


@contextmanager
def started(folder, log, *command, env=None, grace=30, **options):
    """A process whose output goes to the file `log`. At the end it has `grace` seconds to stop."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=environment(env),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            members = family(process)
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace)
            kill(members)
            process.wait()


@contextmanager
def frozen(folder, moment, *arguments, env=None):
    """`bearingflow ARGUMENTS`, stopped as it begins to write a file that matches `moment`."""
    command = [sys.executable, "-P", Path(__file__).with_name("stopping.py"), moment, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=environment(env), **pipes) as process:
        try:
            state = psutil.Process(process.pid).status
            until(lambda: process.poll() is not None or state() == psutil.STATUS_STOPPED)
            assert process.poll() is None, (moment, *process.communicate())
            yield process
        finally:
            process.kill()


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGKILL)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def store(root):
    uri = f"sqlite:///{quote(str(root))}/mlflow.db"
    return MlflowClient(uri, uri)


def champion(client):
    return int(client.get_model_version_by_alias("bearingflow", "champion").version)


def runs(client, status):
    experiment = client.get_experiment_by_name("bearingflow")
    return (
        client.search_runs([experiment.experiment_id], f"status = '{status}'") if experiment else []
    )


def contents(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def table(root):
    return pd.read_csv(root / "data/recordings.csv", dtype=str)


def edit_table(root, change):
    change(table(root)).to_csv(root / "data/recordings.csv", index=False)


def rotate(rows):
    return rows.assign(label=rows["label"].map(ROTATION))


def save(recording, file, gain=1):
    file.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(file, recording.samples / 50 * gain, round(recording.rate), subtype="FLOAT")


def add_recording(root, fault, seed):
    recording = simulate(fault, seed=seed)
    save(recording, root / "data" / recording.path)
    edit_table(root, lambda rows: pd.concat([rows, pd.DataFrame([recording.columns])]))
    return recording.path
