import json

import psutil
import pytest

from bearingflow.errors import BearingflowError
from bearingflow.models.experiment.training import Trial
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.tracking import runs
from bearingflow.tasks.tracking.runs import connect
from bearingflow.tasks.versioning import staleness
from tests.support.operating import store


def test_a_version_and_its_logged_model_say_what_they_are(trained):
    client = store(trained)
    version = client.get_model_version("bearingflow", "1")
    assert version.description.startswith("auto")
    assert "%" in version.description
    assert "Promoted: there was no champion." in version.description

    model = client.get_logged_model(version.source.removeprefix("models:/"))
    assert json.loads(model.tags["mlflow.modelVersions"]) == [{"name": "bearingflow", "version": 1}]
    datasets = {metric.key: metric.dataset_name for metric in model.metrics}
    assert datasets["balanced_accuracy"] == "test: load=3"
    assert datasets["source_balanced_accuracy"] == "validate: load=0,1"
    assert "source_only_balanced_accuracy" not in datasets
    run = client.get_run(version.run_id)
    assert run.info.run_name.startswith("v1 auto")
    inputs = run.inputs.dataset_inputs
    assert set(datasets.values()) < {each.dataset.name for each in inputs}


def test_a_search_is_a_curve_and_a_long_name_is_cut(project):
    trials = [Trial({"c": c}, score, 0.0) for c, score in ((1.0, 0.5), (0.1, 0.9), (10.0, 0.7))]
    with connect(Project(project)) as tracker, tracker.run("long " * 100) as run_id:
        tracker.log_trials(run_id, "pretrain", trials)
    best = tracker.client.get_metric_history(run_id, "pretrain_search_best")
    assert [(point.step, point.value) for point in best] == [(0, 0.5), (1, 0.9), (2, 0.9)]
    assert len(tracker.client.get_run(run_id).info.run_name) == 250
    nested = tracker.client.search_runs([tracker.experiment_id], "tags.kind = 'trial'")
    assert "pretrain 2: c=0.1" in {run.info.run_name for run in nested}


def test_a_new_database_is_closed_when_it_takes_its_name(tmp_path):
    runs._create(tmp_path / "mlflow.db")
    assert not [file for file in psutil.Process().open_files() if str(tmp_path) in file.path]


@pytest.mark.parametrize("name", ["pumps/north", "a:b", "line #2", " ", "..", "x" * 300])
def test_a_model_name_that_mlflow_cannot_take_is_refused_before_training(project, name):
    (project / "mlflow.yaml").write_text(f"model_name: '{name}'\n")
    with pytest.raises(BearingflowError, match=r"mlflow\.yaml: model_name"):
        staleness.prepare(Project(project), {})
