from dataclasses import replace

import pandas as pd
import pytest
from mlflow import MlflowClient

from bearingflow.data.corpus import prepare
from bearingflow.datasets.simulator import DEMO, FAULTS, simulate, write
from bearingflow.errors import BearingflowError
from bearingflow.settings import Settings
from bearingflow.tasks.comparison.plan import grid
from bearingflow.tasks.comparison.runner import needed, run_job


def outcomes(recordings, across):
    corpus = prepare(recordings, 12000)
    jobs = grid("rig", corpus.entries, Settings(), methods=["auto"], across=across)
    return [run_job(job, needed(job, corpus)) for job in jobs]


def test_across_specimens_each_bearing_is_tested_once_and_unseen():
    faulty = [simulate(f, specimen=n, seconds=2) for f in ("inner", "outer") for n in range(3)]
    results = outcomes([simulate("healthy", seconds=2), *faulty], "specimen")
    assert [set(result.labels) for result in results] == [{"inner", "outer"}] * 3
    assert {result.row["measures"] for result in results} == {"unseen bearings (simulated data)"}


def test_across_machines_classes_that_the_source_lacks_are_left_out():
    fan = [simulate(f, rig=replace(DEMO, name="fan"), seed=1, seconds=2) for f in FAULTS[:3]]
    results = outcomes([simulate(fault, seconds=2) for fault in FAULTS] + fan, "machine")
    assert [set(result.labels) for result in results] == [set(FAULTS[:3])] * 2
    assert {result.row["measures"] for result in results} == {"another machine (simulated data)"}


@pytest.mark.parametrize(("name", "noted"), [("Healthy", False), ("normal", True)])
def test_a_result_says_when_no_class_is_the_healthy_one(name, noted):
    made = [simulate(fault, load=n, seconds=2) for fault in FAULTS[:2] for n in (0, 1)]
    renamed = [replace(r, label=r.label.replace("healthy", name)) for r in made]
    assert any("data.healthy" in note for note in outcomes(renamed, "load")[0].notes) == noted


def test_one_bearing_a_class_cannot_be_held_out():
    with pytest.raises(BearingflowError, match="just one specimen"):
        outcomes([simulate(fault, seconds=1) for fault in FAULTS], "specimen")


def test_a_failed_job_loses_no_other_and_a_comparison_resumes(tmp_path, bearingflow):
    recordings = [simulate(fault, load=load, seconds=2) for fault in FAULTS for load in (0, 1)]
    write([*recordings, simulate("outer", load=2, seconds=0.1)], tmp_path / "rig")
    bearingflow(tmp_path, "init", "study", "--from", "rig")
    root = tmp_path / "study"
    command = ["compare", "--methods", "auto", "--across", "load", "--shots", "0,all"]
    command += ["--set", "windows.length=2048"]

    first = bearingflow(root, *command, status=1)
    assert "8 problems" in first.stderr
    assert "auto scores" in first.stdout
    assert "Jobs that failed" in (root / "comparison/report.html").read_text()
    table = pd.read_csv(root / "comparison/results.csv")
    assert list(table["task"].unique()) == ["load=0 to load=1", "load=1 to load=0"]
    assert list(table["shots"]) == ["0", "all"] * 2

    client = MlflowClient(f"sqlite:///{root}/mlflow.db")
    experiment = client.get_experiment_by_name("bearingflow").experiment_id
    jobs = client.search_runs([experiment], "tags.kind = 'job' and status = 'FINISHED'")
    logged = [job.data.metrics["balanced_accuracy"] for job in jobs]
    assert sorted(logged) == pytest.approx(sorted(table["balanced_accuracy"]))

    next((root / "comparison/jobs").iterdir()).unlink()
    bearingflow(root, *command, status=1)
    resumed = pd.read_csv(root / "comparison/results.csv")
    assert resumed["balanced_accuracy"].equals(table["balanced_accuracy"])
    assert (resumed["fit_seconds"] == table["fit_seconds"]).sum() == 3
