"""The team's stack, with its real services."""

import json
import os
import re
import shutil
import signal
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import boto3
import httpx
import pandas as pd
import psycopg2
import pytest
from distributed import Client
from mlflow import MlflowClient

from bearingflow.datasets.simulator import FAULTS, simulate, write
from bearingflow.tasks.project import creation
from bearingflow.tasks.project.folder import Project
from tests.support.listening import listening
from tests.support.operating import (
    IDENTITY,
    add_recording,
    champion,
    contents,
    frozen,
    runs,
    save,
    table,
    until,
)
from tests.support.stack import OFFLINE, ROOT, SHIFT, Stack, configuration, new_secrets

pytestmark = pytest.mark.integration

COMPARE = ["compare", "--methods", "auto,svm", "--across", "load", "--seeds", 2]


@pytest.fixture(scope="module")
def webhook():
    with listening(200) as server:
        yield server


@pytest.fixture(scope="module")
def stack(webhook):
    # Not under pytest's folder, which the user that PostgreSQL runs as may not enter.
    with TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        often = dict.fromkeys(["RETRAIN_CRON", "MONITOR_CRON"], "* * * * * */30")  # in seconds
        notify = f"json://localhost:{webhook.server_port}/alerts"
        stack = Stack(folder, PROJECT_DIR=folder / "plant", BEARINGFLOW_NOTIFY=notify, **often)
        try:
            stack.up("mlflow", "prefect")
            yield stack
        finally:
            stack.down()
            for log in folder.glob("*.log"):
                print(f"--- {log.name}\n{log.read_text()[-4000:]}")


@pytest.fixture(scope="module")
def laptop(stack):
    """A teammate's environment, as docs/operating.md gives it."""
    return (
        IDENTITY
        | OFFLINE
        | {
            "MLFLOW_TRACKING_URI": f"http://{stack.published('mlflow')}",
            "PREFECT_API_URL": f"http://{stack.published('prefect')}/api",
            "PREFECT_API_AUTH_STRING": f"team:{stack.secrets['PREFECT_PASSWORD']}",
            "PREFECT_HOME": str(stack.folder / "laptop"),
            "AWS_ENDPOINT_URL": f"http://{stack.published('s3')}",
            "AWS_ACCESS_KEY_ID": stack.secrets["S3_ACCESS_KEY"],
            "AWS_SECRET_ACCESS_KEY": stack.secrets["S3_SECRET_KEY"],
        }
    )


@pytest.fixture(scope="module")
def member(shell, laptop):
    return lambda folder, *command, **how: shell(folder, *command, env=laptop, **how)


@pytest.fixture(scope="module")
def tracking(laptop):
    return MlflowClient(laptop["MLFLOW_TRACKING_URI"], laptop["MLFLOW_TRACKING_URI"])


@pytest.fixture(scope="module")
def ask_prefect(laptop):
    login = tuple(laptop["PREFECT_API_AUTH_STRING"].split(":"))

    def ask(path, **body):
        url = f"{laptop['PREFECT_API_URL']}/{path}"
        return httpx.post(url, json=body, auth=login, timeout=60).raise_for_status().json()

    return ask


def small_project(root):
    with TemporaryDirectory() as rig:
        write([simulate(f, load=n, seconds=4) for f in FAULTS for n in (0, 3)], Path(rig))
        creation.init(root, Path(rig), source={"load": [0]}, target={"load": [3]})
    return root


def test_the_file_keeps_its_promises(tmp_path):
    secrets = new_secrets()
    assert len(secrets) == 4
    for name in secrets:
        assert name in configuration(tmp_path, **secrets | {name: ""}).stderr
    services = Stack(tmp_path).services
    for name, service in services.items():
        assert "build" in service or re.search(r":\d+\.\d+", service["image"])
        assert "healthcheck" in service or name == "buckets"
        assert bool(service.get("profiles")) == name.startswith("dask")
        for port in service.get("ports", []):
            assert port["host_ip"] == "127.0.0.1"
            assert re.search(rf"0\.0\.0\.0 \S*port={port['target']}", " ".join(service["command"]))
    assert "volumes" not in services["dask-worker"]
    dockerfile = (ROOT / "Dockerfile").read_text()
    assert re.search(r"(?m)^FROM python:3\.\d+\.\d+", dockerfile)
    assert "\nUSER bearingflow\n" in dockerfile


def test_the_bucket_and_prefect_ask_for_their_secrets(stack, laptop):
    assert httpx.get(f"{laptop['AWS_ENDPOINT_URL']}/dvc").status_code == 403
    assert httpx.post(f"{laptop['PREFECT_API_URL']}/flows/filter").status_code == 401


def ended_with(ask_prefect, flow, words):
    """The runs of a flow whose last message holds these words."""
    flow_runs = ask_prefect("flow_runs/filter", flows={"name": {"any_": [flow]}})
    return [run for run in flow_runs if words in (run["state"]["message"] or "")]


@pytest.fixture(scope="module")
def night(stack, member, ask_prefect):
    """The plant and a teammate each add a recording, and the schedule trains on both.

    Then a pump's recording raises an alarm, an analyst confirms it, and the schedule retrains.
    """
    plant, origin = small_project(stack.folder / "plant"), stack.folder / "origin"
    member(plant, "git", "init", "--bare", "--initial-branch=main", origin)
    member(plant, "git", "remote", "add", "origin", origin)
    member(plant, "dvc", "remote", "add", "--default", "team", "s3://dvc")
    member(plant, "git", "commit", "--all", "-m", "Use the team's bucket")
    member(plant, "dvc", "push", "data.dvc")
    member(plant, "git", "push", "--set-upstream", "origin", "main")

    clone = stack.folder / "clone"
    member(plant, "git", "clone", origin, clone)
    member(clone, "dvc", "pull", "data.dvc")
    added = {add_recording(clone, "outer", 2), add_recording(plant, "inner", 1)}
    member(clone, "dvc", "add", "data")
    member(clone, "dvc", "push", "data.dvc")
    member(clone, "git", "commit", "--all", "-m", "Add a recording")
    member(clone, "git", "push")
    (plant / "machines.csv").write_text("machine,rpm,bearing\npump,1584,6205\n")

    def printed(text):
        log = stack.log("flows").read_text()
        assert ": Failed" not in log, log
        return text in log

    away = origin.rename(stack.folder / "away")
    stack.up("flows")
    until(lambda: printed("Trying again"))
    away.rename(origin)
    until(lambda: printed("Version 1 is the champion"))
    save(simulate("outer", load=3, seed=9), plant / "inbox/pump/a.wav")
    until(lambda: printed("Machines in alarm: 1 of 1"))
    member(plant, "bearingflow", "confirm", "pump", "outer")
    until(lambda: printed("Version 2"))
    until(lambda: ended_with(ask_prefect, "retrain", "Version 2"))
    stack.stop("flows")
    return plant, clone, added


def test_the_schedule_retrains_on_both_clones_recordings_and_monitors(night):
    plant, _, added = night
    assert added < set(table(plant)["path"]) < set(contents(plant / "data"))
    assert added < set(pd.read_csv(plant / "results/windows.csv")["path"])
    assert Project(plant).git("rev-parse", "origin/main") == Project(plant).commit()
    assert list(pd.read_csv(plant / "history/pump.csv")["verdict"]) == ["outer"]


def test_the_schedule_started_the_runs_by_itself(night, ask_prefect):
    for flow, words in {"retrain": "Version 2", "monitor": "New files: 1"}.items():
        [run] = ended_with(ask_prefect, flow, words)
        assert run["auto_scheduled"]
        assert run["state"]["type"] == "COMPLETED"


def test_the_alarm_is_told_once_to_prefect_and_to_the_webhook(night, ask_prefect, webhook):
    faults = {"event": {"name": ["bearingflow.alert.fault"]}}
    [event] = until(lambda: ask_prefect("events/filter", filter=faults)["events"])
    assert event["resource"]["prefect.resource.name"] == "pump"
    assert event["payload"]["faults"] == ["outer"]
    [message] = map(json.loads, webhook.bodies)
    assert re.fullmatch("pump: (warning|danger), outer", message["title"])


def test_the_confirmed_recording_is_learnt(night):
    plant = night[0]
    confirmed = set(table(plant).query("machine == 'pump'")["path"])
    assert len(confirmed) == 1
    assert confirmed < set(pd.read_csv(plant / "results/windows.csv")["path"])


def test_a_gateway_s_two_files_lead_to_the_team_s_champion(night, member, tracking, tmp_path):
    for name in ("mlflow.yaml", "params.yaml"):
        shutil.copy(night[0] / name, tmp_path)
    answer = member(tmp_path, "bearingflow", "diagnose", night[0] / "data/load3/demo-outer-0-0.wav")
    assert f"models:/bearingflow/{champion(tracking)} (the champion)" in answer.stderr


def test_the_run_is_in_postgresql_and_its_files_in_s3(night, stack, laptop, tracking):
    version = tracking.get_model_version("bearingflow", "2")
    assert version.tags["data_hash"] == Project(night[0]).data_hash()
    assert not (night[0] / "mlflow.db").exists()
    login = f"bearingflow:{stack.secrets['POSTGRES_PASSWORD']}@{stack.hosts['postgres']}"
    with closing(psycopg2.connect(f"postgresql://{login}:{5432 + SHIFT}/mlflow")) as database:
        cursor = database.cursor()
        cursor.execute("SELECT status FROM runs WHERE run_uuid = %s", [version.run_id])
        assert cursor.fetchall() == [("FINISHED",)]
    keys = {name.lower(): value for name, value in laptop.items() if "_KEY" in name}
    s3 = boto3.client("s3", "us-east-1", endpoint_url=laptop["AWS_ENDPOINT_URL"], **keys)
    stored = {Path(each["Key"]).name for each in s3.list_objects_v2(Bucket="mlflow")["Contents"]}
    assert {"report.html", "weights.npz"} < stored


def test_a_second_clone_reproduces_the_metrics(night, member):
    plant, clone, _ = night
    member(clone, "git", "pull")
    member(clone, "dvc", "pull")
    assert contents(clone / "data") == contents(plant / "data")
    assert "up to date" in member(clone, "dvc", "status").stdout
    (clone / "results/metrics.json").unlink()
    member(clone, "dvc", "repro", "--force")
    for name in ("results/metrics.json", "results/windows.csv"):
        assert (clone / name).read_text() == (plant / name).read_text()
    assert json.loads((clone / "results/metrics.json").read_text())["balanced_accuracy"] > 0.5


def test_a_tracking_server_that_goes_away_loses_nothing(night, stack, member, laptop, tracking):
    clone, reigning = night[1], champion(tracking)
    member(clone, "dvc", "pull")
    before = contents(clone / "data")
    with frozen(clone, "holdout", "run", "-S", "seed=1", env=laptop) as run:
        stack.stop("mlflow")
        run.send_signal(signal.SIGCONT)
        complaint = run.communicate(timeout=300)[1].splitlines()[-1]
    assert run.returncode == 1
    assert re.fullmatch("Error: The MLflow server at .* does not answer.*", complaint)

    stack.up("mlflow")
    assert runs(tracking, "RUNNING")
    assert champion(tracking) == reigning
    assert "Ran evaluate." in member(clone, "bearingflow", "run").stdout
    assert not runs(tracking, "RUNNING")
    assert contents(clone / "data") == before
    file = "data/load3/demo-outer-0-0.wav"
    answer = member(clone, "bearingflow", "diagnose", file, "--model", reigning, "--json")
    assert json.loads(answer.stdout)[0]["verdict"] == "outer"


@pytest.fixture(scope="module")
def study(tmp_path_factory, member):
    root = small_project(tmp_path_factory.mktemp("driver") / "study")
    member(root, "bearingflow", *COMPARE)
    return root


@pytest.fixture
def cluster(stack):
    stack.up("dask-worker")
    with Client(stack.published("dask-scheduler")) as client:
        client.wait_for_workers(2, timeout=300)
        yield client


def spread(study, out, stack, shell, laptop):
    """Compare on the cluster, and check every number against the local comparison's."""
    (study / "tmp").mkdir(exist_ok=True)
    options = ["--cluster", stack.published("dask-scheduler"), "--out", out]
    shell(study, "bearingflow", *COMPARE, *options, env=laptop | {"TMPDIR": str(study / "tmp")})
    here, there = (pd.read_csv(study / name / "results.csv") for name in ("comparison", out))
    assert len(here) == 8
    assert there.drop(columns="fit_seconds").equals(here.drop(columns="fit_seconds"))


def test_two_workers_without_the_drivers_files_agree_with_it(
    study, cluster, stack, shell, laptop, ask_prefect
):
    def hide(folder):
        import sys

        def refuse(event, details):
            if event == "open" and str(details[0]).startswith(folder):
                raise FileNotFoundError(details[0])

        sys.addaudithook(refuse)

    cluster.run(hide, str(study))
    spread(study, "spread", stack, shell, laptop)
    counts = cluster.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(counts) == 2
    assert all(counts.values())
    jobs = {"task_runs": {"name": {"like_": " to "}, "state": {"type": {"any_": ["COMPLETED"]}}}}
    until(lambda: ask_prefect("task_runs/count", **jobs) >= 16)


def test_a_run_on_the_cluster_gives_the_local_numbers(study, cluster, stack, member, tmp_path):
    def executed():
        return sum(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values())

    here, there = (shutil.copytree(study, tmp_path / name) for name in ("here", "there"))
    member(here, "bearingflow", "run")
    before = executed()
    member(there, "bearingflow", "run", "--cluster", stack.published("dask-scheduler"))
    assert executed() > before
    for name in ("results/metrics.json", "results/windows.csv"):
        assert (there / name).read_text() == (here / name).read_text()


def test_a_worker_that_dies_costs_no_job(study, cluster, stack, shell, laptop, tracking):
    def doom(dask_worker):
        class Doom:
            def transition(self, key, start, finish, **_):
                if finish == "executing":
                    os.kill(os.getpid(), signal.SIGKILL)

        dask_worker.plugins["doom"] = Doom()

    victim = min(cluster.nthreads())
    cluster.run(doom, workers=[victim])
    before = contents(study / "data")
    spread(study, "survived", stack, shell, laptop)
    assert victim not in cluster.nthreads()
    assert contents(study / "data") == before
    assert not runs(tracking, "RUNNING")
