"""Methods named `module:Class`, with the manual's examples as those methods."""

import json
import re
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import requests
import skops.io
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.preprocessing import FunctionTransformer

import bearingflow as bf
from bearingflow.datasets.simulator import FAULTS, simulate
from bearingflow.models import create
from bearingflow.tasks.project import methods
from bearingflow.tasks.project.folder import Project
from tests.support.operating import started, until

MANUAL = Path(__file__).parents[2] / "docs/own-methods.md"
MINE, NET, CHECKING = re.findall(r"(?ms)^```python\n(.*?)^```", MANUAL.read_text(encoding="utf-8"))
TREES = "sklearn.ensemble:ExtraTreesClassifier"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """On the import path, with the manual's two modules."""
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "net.py").write_text(NET)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for name in ("mine", "net", "other"):
        sys.modules.pop(name, None)


def fitted(method, **settings):
    return bf.fit([simulate(fault, seconds=1) for fault in FAULTS], method=method, **settings)


def test_the_manual_s_examples_are_short_and_keep_the_contract(folder):
    assert max(MINE.count("\n"), NET.count("\n")) < 30
    exec(CHECKING)


@pytest.mark.parametrize(
    "name",
    [
        TREES,
        "sklearn.svm:SVC",
        "sklearn.ensemble:BaggingClassifier",
        "sklearn.neighbors:KNeighborsClassifier",
    ],
)
def test_scikit_learn_s_classifiers_keep_the_contract(name):
    bf.check_method(name, length=512)


def test_the_contract_names_the_promise_that_is_broken(folder):
    batchwise = MINE.replace("predict_proba(X)", "predict_proba(X[::-1])")
    (folder / "other.py").write_text(batchwise)
    with pytest.raises(AssertionError, match="each window by itself, but not other:Mine"):
        bf.check_method("other:Mine")


def test_an_estimator_s_parameters_are_settings_and_can_be_searched(tmp_path):
    fitted(ExtraTreesClassifier, n_estimators=7, space={"max_depth": [1, 9]}).save(tmp_path)
    loaded = bf.Model.load(tmp_path)
    assert len(loaded.method.estimator_.estimators_) == 7
    assert loaded.method.settings["max_depth"] == loaded.method.estimator_.max_depth == 9


def test_torch_weights_are_stored_as_arrays(folder):
    fitted("net:Net", steps=1).save(folder / "model")
    assert {file.name for file in (folder / "model").iterdir()} == {"model.json", "weights.npz"}
    assert "net_.1.weight" in np.load(folder / "model/weights.npz")


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("absent:Mine", {}, "neither installed nor in the project's folder"),
        ("mine:Mien", {}, "has no Mien"),
        ("mine.py:", {}, "should read module:Class"),
        ("other:Mine", {}, "fails: ModuleNotFoundError"),
        ("pathlib:Path", {}, "no bf.Method and no scikit-learn classifier"),
        ("sklearn.linear_model:Ridge", {}, "is no classifier"),
        ("sklearn.ensemble:VotingClassifier", {}, "needs a default for each setting"),
        ("mine:Mine", {"component": 3}, "Did you mean 'components'"),
        ("mine:Mine", {"space": {"component": [3]}}, "no 'component' to search"),
        ("net:Net", {"steps": "many"}, "steps: should be a valid integer"),
        (TREES, {"n_estimators": -1}, "'n_estimators' parameter"),
    ],
)
def test_a_mistake_is_named(folder, name, given, message):
    (folder / "other.py").write_text("import something_absent")
    with pytest.raises(bf.BearingflowError, match=message):
        create(name, **given).fit(np.eye(4), list("aabb"))


def test_a_stored_model_imports_only_what_the_user_names(folder, monkeypatch):
    fitted("mine:Mine").save(folder / "model")
    del sys.modules["mine"]
    with pytest.raises(bf.BearingflowError, match="needs the class mine:Mine"):
        bf.Model.load(folder / "model", trust="net:Net")
    assert "mine" not in sys.modules
    assert bf.Model.load(folder / "model", trust="mine:Mine").classes == sorted(FAULTS)
    monkeypatch.setenv("BEARINGFLOW_TRUST", "net:Net, mine:Mine")
    assert bf.Model.load(folder / "model").classes == sorted(FAULTS)


def test_stored_objects_may_not_name_a_function(tmp_path):
    fitted(TREES, n_estimators=1).save(tmp_path)
    skops.io.dump({"estimator_": FunctionTransformer(json.dumps)}, tmp_path / "objects.skops")
    with pytest.raises(bf.BearingflowError, match=r"holds json\.dumps"):
        bf.Model.load(tmp_path)


def test_a_project_trusts_what_it_names_or_has_trained(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    project = Project(tmp_path)
    project.params.write_text("model: {name: auto}")
    assert methods.admit(project) == []
    assert str(tmp_path) not in sys.path
    methods.remember(project, "net:Net")
    project.params.write_text("model: {name: 'mine:Mine'}")
    assert methods.admit(project) == ["mine:Mine", "net:Net"]
    assert sys.path[-1] == str(tmp_path)


def test_a_method_s_code_includes_the_files_that_it_imports_and_travels(tmp_path):
    (tmp_path / "lab.py").write_text(
        "import lab_width, numpy\n" + MINE.replace("10", "lab_width.N")
    )
    (tmp_path / "unused.py").touch()
    codes = []
    for width in (3, 4):
        (tmp_path / "lab_width.py").write_text(f"N = {width}")
        files = methods.own_files("lab:Mine", tmp_path)
        codes.append(methods.code_of("lab:Mine", tmp_path))
        found = methods.with_code("lab:Mine", codes[-1], files, partial(create, "lab:Mine"))
        assert (list(files), found.settings["components"]) == (["lab.py", "lab_width.py"], width)
    assert codes[0] != codes[1]
    with pytest.raises(bf.BearingflowError, match="A worker lacks"):
        methods.with_code("lab:Mine", codes[0], {}, print)


def test_a_project_s_own_method_runs_under_every_command(project, bearingflow, shell):
    (project / "mine.py").write_text(MINE)
    assert "Version 2" in bearingflow(project, "run", "--set", "model.name=mine:Mine").stdout
    file = next((project / "data").rglob("*outer*.wav"))
    done = bearingflow(project / "results", "diagnose", file, "--model", "2", "--json")
    assert json.loads(done.stdout)[0]["verdict"] == "outer"

    # One stage stands for all: it loads a stored model, trains it and stores it again.
    shutil.rmtree(project / "artifacts/finetuned")
    shell(project, "dvc", "repro", "--force", "--single-item", "finetune")
    assert "mine:Mine" in (project / "artifacts/finetuned/model/model.json").read_text()

    log, recording = project / "serve.log", bf.read(file)
    with started(project, log, "bearingflow", "serve", "--model=2", "--port=0"):
        address = until(lambda: re.search(r"http://\S+\n", log.read_text()), seconds=60)[0]
        inputs = {"samples": recording.samples.tolist(), "rate": recording.rate}
        answer = requests.post(address.strip(), json={"inputs": inputs}, timeout=60).json()
    assert answer["predictions"][0]["windows"] == json.loads(done.stdout)[0]["windows"]


def test_margins_between_pairs_of_classes_are_not_taken_for_the_classes():
    """Three classes have three pairs, so the shape does not tell."""
    X, y = np.eye(3).repeat(4, axis=0), np.repeat(list("abc"), 4)
    method = create("sklearn.svm:SVC", decision_function_shape="ovo").fit(X, y)
    assert list(method.predict(X)) == list(y)
