import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from mlflow import MlflowClient

from bearingflow.data.recordings import Recordings
from bearingflow.datasets.simulator import simulate
from bearingflow.errors import BearingflowError
from bearingflow.metrics import METRICS, scores
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.yaml_files import read_yaml
from bearingflow.tasks.stages.ingestion import ingest, ingested
from bearingflow.tasks.versioning.dvc_repository import PACKAGE


def metrics(root):
    return json.loads((root / "results/metrics.json").read_text())


def runs(root, kind="pipeline"):
    client = MlflowClient(f"sqlite:///{root}/mlflow.db")
    experiment = client.get_experiment_by_name("bearingflow").experiment_id
    return client.search_runs([experiment], f"tags.kind = '{kind}'")


def edit_table(root, change):
    file = root / "data/recordings.csv"
    change(pd.read_csv(file, dtype=str)).to_csv(file, index=False)


def test_the_demo_is_learnt_and_called_simulated(trained, bearingflow):
    again = bearingflow(trained, "run").stdout
    assert "up to date" in again
    assert "(simulated data)" in again
    assert metrics(trained)["balanced_accuracy"] > 0.9
    assert {f"source_only_{name}" for name in METRICS} < set(metrics(trained))


def test_the_windows_bear_out_the_metrics_and_no_sample_has_two_roles(trained):
    windows = pd.read_csv(trained / "results/windows.csv")
    tested = windows[windows["role"] == "test"]
    assert scores(tested["label"], tested["predicted"]).items() < metrics(trained).items()
    spans = windows.groupby(["path", "role"]).agg({"start": "min", "stop": "max"})
    for _, roles in spans.sort_values("start").groupby("path"):
        assert (roles["start"].to_numpy()[1:] >= roles["stop"].to_numpy()[:-1]).all()


def test_mlflow_gets_settings_lineage_metrics_and_both_models(trained):
    [run] = runs(trained)
    assert run.data.params["source"] == "load=0,1"
    assert run.data.tags["data_hash"] == read_yaml(trained / "data.dvc")["outs"][0]["md5"]
    assert run.data.tags["mlflow.source.git.commit"] == Project(trained).commit()
    assert metrics(trained).items() < run.data.metrics.items()
    assert len(run.outputs.model_outputs) == 2


def test_only_what_changed_runs_again(project, bearingflow, tmp_path):
    changed = bearingflow(project, "run", "--set", "transfer.shots=5").stdout
    assert "Ran segment, finetune, evaluate." in changed
    upgrade = shutil.copytree(PACKAGE, tmp_path / "site/bearingflow")
    for layer in ("models", "tasks", "flows", "cli"):
        if (upgrade / layer).is_file():  # a checkout without links
            (upgrade / layer).unlink()
            shutil.copytree(PACKAGE.parent / layer, upgrade / layer)
    with (upgrade / "models/base.py").open("a") as module:
        module.write("CHANGED = True\n")
    upgraded = bearingflow(project, "run", env={"PYTHONPATH": str(upgrade.parent)}).stdout
    assert "Ran ingest, segment, pretrain, finetune, evaluate." in upgraded


def test_both_routes_agree_and_leave_each_other_nothing_to_do(project, bearingflow, shell):
    bearingflow(project, "run", "--set", "model.name=broad", "--set", "model.trials=8")
    assert "up to date" in shell(project, "dvc", "status").stdout
    by_flow = metrics(project)
    shell(project, "dvc", "repro", "--force")
    assert metrics(project) == by_flow
    assert "up to date" in bearingflow(project, "run").stdout
    by_dvc, by_run, _ = runs(project)
    assert by_dvc.data.params == by_run.data.params
    parents = [trial.data.tags["mlflow.parentRunId"] for trial in runs(project, "trial")]
    assert parents.count(by_dvc.info.run_id) == parents.count(by_run.info.run_id) > 1
    assert "balanced_accuracy" in shell(project, "dvc", "metrics", "show").stdout
    shell(project, "dvc", "plots", "show")
    assert "Recall by class" in (project / "dvc_plots/index.html").read_text()


def test_a_target_without_labels_gets_predictions_and_no_accuracy(project, bearingflow):
    edit_table(project, lambda t: t.assign(label=t["label"].where(t["load"] != "3")))
    assert "The target has no test labels" in bearingflow(project, "run").stdout
    assert "accuracy" not in metrics(project)
    windows = pd.read_csv(project / "results/windows.csv")
    assert windows[windows["role"] == "adapt"]["predicted"].nunique() > 1


def test_without_a_target_the_source_is_validated(project, bearingflow):
    summary = bearingflow(project, "run", "--set", "target={}").stdout
    assert "on the source" in summary
    assert "the same bearings in other recordings" in summary


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("transfer.shot=5", "Did you mean 'shots'?"),
        ("model.name=braod", "Did you mean 'broad'?"),
        ("target.load=9", "No recording has load=9"),
        ("target.load=1", "share 4 recordings"),
        ("data.label=lable", "Did you mean 'label'?"),
    ],
)
def test_a_wrong_setting_gets_one_message_and_changes_nothing(
    project, bearingflow, setting, message
):
    before = (project / "params.yaml").read_bytes()
    assert message in bearingflow(project, "run", "--set", setting, status=1).stderr
    assert (project / "params.yaml").read_bytes() == before


def test_a_missing_file_is_an_error_and_dvc_brings_it_back(project, bearingflow, shell):
    lost = next((project / "data/load2").iterdir())
    lost.unlink()
    assert lost.name in bearingflow(project, "run", status=1).stderr
    shell(project, "dvc", "checkout", "data.dvc")
    assert "up to date" in bearingflow(project, "run").stdout


def test_all_faulty_recordings_are_named_at_once(project):
    broken, flat, short, slow = sorted((project / "data/load0").iterdir())
    broken.write_bytes(b"not a sound")
    soundfile.write(flat, np.zeros(50000), 12000)
    soundfile.write(short, simulate("ball").samples[:20] / 50, 12000)
    soundfile.write(slow, simulate("ball").samples / 50, 8000)
    with pytest.raises(BearingflowError) as refusal:
        ingest(Project(project))
    assert all(file.name in str(refusal.value) for file in (broken, flat, short, slow))


def test_a_new_or_replaced_recording_is_the_only_one_read(project, monkeypatch):
    ingest(Project(project))
    soundfile.write(project / "data/new.wav", simulate("ball", seed=7).samples / 50, 12000)
    edit_table(project, lambda t: pd.concat([t, t.tail(1).assign(path="new.wav")]))
    replaced = project / "data/load0/demo-ball-0-0.wav"
    stat = replaced.stat()
    soundfile.write(replaced, simulate("ball", seconds=10, seed=8).samples / 50, 12000)
    os.utime(replaced, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    read, really_read = [], Recordings.read
    monkeypatch.setattr(Recordings, "read", lambda s, row: read.append(row) or really_read(s, row))
    ingest(Project(project))
    assert [row["path"] for row in read] == ["load0/demo-ball-0-0.wav", "new.wav"]
    assert len(ingested(Project(project)).signals) == 17


def test_a_run_starts_its_own_server_where_none_is_configured(project, bearingflow):
    alone = {"PREFECT_API_URL": None, "PREFECT_HOME": None}
    assert "Ran " in bearingflow(project, "run", "--set", "seed=1", env=alone).stdout
    assert (project / ".bearingflow/prefect/prefect.db").exists()


def test_init_keeps_out_of_a_used_folder_and_leaves_nothing_when_it_fails(tmp_path, bearingflow):
    (tmp_path / "notes.txt").write_text("mine")
    assert "not empty" in bearingflow(tmp_path, "init", ".", status=1).stderr
    assert "'load'?" in bearingflow(tmp_path, "init", "new", "--source", "lod=1", status=1).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_init_drafts_a_whole_table_from_a_pattern_and_options(tmp_path, bearingflow):
    for fault in ("healthy", "inner"):
        (tmp_path / "raw").mkdir(exist_ok=True)
        samples = simulate(fault).samples
        np.save(tmp_path / f"raw/{fault}.npy", np.c_[samples, samples[::-1]])
    options = ["--pattern", "{label}.npy", "--rate", 12000, "--channel", 2, "--bearing", 6205]
    made = bearingflow(tmp_path, "init", "study", "--from", "raw", "--rpm", 1800, *options)
    assert "Fill in" not in made.stdout
    table = pd.read_csv(tmp_path / "study/data/recordings.csv")
    assert table.iloc[1].tolist() == ["inner.npy", "inner", 12000, 2, 1800, 6205]
    assert read_yaml(tmp_path / "study/params.yaml")["data"]["rate"] == 12000
