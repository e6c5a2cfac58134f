"""What a run survives. test_team.py has the faults of servers, and test_promotion.py the move."""

import resource
import signal

import psutil
import pytest

from bearingflow.data.reading import read
from bearingflow.tasks.diagnosing.choosing import choose_model
from bearingflow.tasks.project.folder import Project
from tests.support.operating import (
    OWN_PREFECT,
    add_recording,
    alive,
    champion,
    contents,
    family,
    frozen,
    runs,
    started,
    store,
    until,
)

pytestmark = pytest.mark.usefixtures("prefect_url")

# In the order of a run, so that to reach each one it must have got over the fault before.
MOMENTS = [
    r"/data\.dvc$",
    r"\.dvc/tmp/rwlock$",
    r"/dvc\.lock$",
    r"finetuned/model/\.weights\.npz.*partial",
    r"mlruns/.*/holdout\.npz",
]


def kill(run):
    run.kill()
    run.communicate()


def fill_disk(run):
    """From now on no file of this process takes another byte."""
    psutil.Process(run.pid).rlimit(resource.RLIMIT_FSIZE, (0, 0))
    run.send_signal(signal.SIGCONT)
    complaint = run.communicate(timeout=300)[1]
    assert run.returncode == 1, complaint
    assert "Error: " in complaint
    assert "Traceback" not in complaint, complaint


def verdict(root):
    recording = read(root / "data/load3/demo-outer-0-0.wav", rpm=1584, bearing="6205")
    return choose_model(None, Project(root)).model.diagnose(recording).verdict


@pytest.mark.parametrize(
    ("fault", "moments"),
    [
        pytest.param(kill, [MOMENTS[2], MOMENTS[-1]], id="kill, twice"),
        pytest.param(kill, MOMENTS, id="kill", marks=pytest.mark.integration),
        pytest.param(fill_disk, MOMENTS, id="full disk", marks=pytest.mark.integration),
    ],
)
def test_a_run_that_is_cut_short_loses_nothing(project, bearingflow, shell, fault, moments):
    add_recording(project, "inner", 1)
    before = contents(project / "data")
    for moment in moments:
        with frozen(project, moment, "run") as run:
            fault(run)
        assert contents(project / "data") == before
        assert champion(store(project)) == 1
        assert len(runs(store(project), "RUNNING")) == (moment == MOMENTS[-1])
        assert verdict(project) == "outer"
    assert "Version 2" in bearingflow(project, "run").stdout
    assert not runs(store(project), "RUNNING")
    assert "up to date" in shell(project, "dvc", "status").stdout


@pytest.mark.integration
def test_of_two_runs_together_one_waits(project, tmp_path, bearingflow):
    add_recording(project, "inner", 1)
    before, log = contents(project / "data"), tmp_path / "second.log"
    with (
        frozen(project, MOMENTS[-1], "run") as first,
        started(project, log, "bearingflow", "run") as second,
    ):
        until(lambda: "Waiting for another run" in log.read_text())
        assert verdict(project) == "outer"
        assert runs(store(project), "RUNNING")  # it is at work, so nobody may close it
        first.send_signal(signal.SIGCONT)
        assert "Version 2" in first.communicate(timeout=300)[0]
        assert second.wait(300) == 0
    assert "Everything is up to date" in log.read_text()
    assert contents(project / "data") == before
    assert not runs(store(project), "RUNNING")


@pytest.mark.integration
def test_a_schedule_fires_on_its_own_server_and_leaves_none_behind(project, tmp_path, shell):
    command = ["bearingflow", "schedule", "--cron", "* * * * * */15", "--monitor-cron", "0 0 1 1 *"]
    for number, sign in [
        (signal.SIGINT, "retrain: Everything is up to date"),
        (signal.SIGTERM, "Runs and alerts: http://127.0.0.1:"),
        (signal.SIGKILL, "Runs and alerts: http://127.0.0.1:"),
    ]:
        log = tmp_path / f"{number.name}.log"
        with started(project, log, *command, env=OWN_PREFECT) as schedule:
            until(lambda: schedule.poll() is not None or sign in log.read_text())  # noqa: B023
            assert schedule.poll() is None, log.read_text()
            members = family(schedule)
            assert any("uvicorn" in member.cmdline() for member in members[:3])
            if number == signal.SIGKILL:
                assert "running in this project" in shell(project, *command, status=1).stderr
            schedule.send_signal(number)
            until(lambda: not any(map(alive, members)))  # noqa: B023
        assert "Traceback" not in log.read_text()
