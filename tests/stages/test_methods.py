"""The five published methods through the stages, MLflow and the registry."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import bearingflow as bf
from bearingflow.datasets.simulator import FAULTS, simulate
from bearingflow.models import create
from bearingflow.tasks.comparison.papers import PAPERS
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion.loading import load_registered
from bearingflow.tasks.stages.pipeline import STAGES
from bearingflow.tasks.tracking import registration
from bearingflow.tasks.tracking.runs import connect
from bearingflow.tasks.versioning import staleness

TORCH = ("coral-sim", "cnn-trees")


def brief(name):
    return {"trials": 2} | ({"epochs": 4, "transfer_epochs": 1} if name in TORCH else {})


@pytest.mark.parametrize("name", PAPERS)
def test_the_stages_register_a_model_that_diagnoses(name, project, bearingflow):
    model = {"name": name, **brief(name)}
    changes = {f"model.{key}": value for key, value in model.items()} | {"windows.count": 24}
    staleness.prepare(study := Project(project), changes)
    for stage in STAGES.values():
        stage(study)
    scores = json.loads((project / "results/metrics.json").read_text())
    assert scores["balanced_accuracy"] > 0.5  # twice chance, on a very short schedule

    filed = registration.current(study)
    registered = load_registered(study, filed.version).model
    with connect(study) as tracker:
        nested = f"tags.mlflow.parentRunId = '{filed.run_id}'"
        trials = tracker.client.search_runs([tracker.experiment_id], nested)
        curve = tracker.client.get_metric_history(filed.run_id, "loss")
    assert len(trials) == (4 if name == "tlssmm" else 2)
    assert all(trial.data.params and "search_score" in trial.data.metrics for trial in trials)
    assert len(curve) == model.get("epochs", 0)

    windows = pd.read_csv(project / "results/windows.csv")
    first = windows[(windows["role"] == "adapt") & (windows["start"] == 0)].iloc[0]
    result = registered.diagnose(bf.read(project / "data" / first["path"]))
    assert result.windows["label"][0] == first["predicted"]
    assert result.windows["confidence"][0] == pytest.approx(first["confidence"], abs=1e-3)
    if name == "cnn-trees":  # a network and trees, in a fresh process and another folder
        command = ["diagnose", project / "data" / first["path"], "--model", filed.version]
        [fresh] = json.loads(bearingflow(project / "results", *command, "--json").stdout)
        assert fresh["verdict"] == result.verdict
        assert fresh["confidence"] == pytest.approx(result.confidence, abs=1e-4)


@pytest.mark.parametrize("name", PAPERS)
def test_with_no_shots_shuffled_labels_and_no_labels_give_one_model(name, tmp_path):
    source, target = ([simulate(f, load=n, seconds=2) for f in FAULTS] for n in (0, 2))
    shuffled = [replace(r, label=target[i - 1].label) for i, r in enumerate(target)]
    blank = [replace(r, label="") for r in target]
    for number, side in enumerate((shuffled, blank)):
        bf.fit(source, side, method=name, shots=0, **brief(name)).save(tmp_path / str(number))
    assert (tmp_path / "0/weights.npz").read_bytes() == (tmp_path / "1/weights.npz").read_bytes()


def test_a_network_follows_its_own_seed_and_leaves_torch_s_alone():
    X, y = np.random.default_rng(0).normal(size=(20, 16)), ["a", "b"] * 10
    outside = torch.get_rng_state()
    first, other = (create("bpnn", epochs=1, seed=seed).fit(X, y) for seed in (0, 1))
    assert first.curves_ != other.curves_
    assert torch.equal(torch.get_rng_state(), outside)


def test_a_model_whose_gpu_is_absent_still_loads_and_diagnoses(tmp_path):
    model = bf.fit([simulate(f, seconds=1) for f in FAULTS], method="bpnn", epochs=1)
    model.method.set_params(device="cuda:7")
    model.save(tmp_path)
    new = simulate("inner", seed=1)
    assert bf.Model.load(tmp_path).diagnose(new).confidence == model.diagnose(new).confidence
