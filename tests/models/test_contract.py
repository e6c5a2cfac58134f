"""What every entry of `METHODS` must do, on the simulated rig from load 0 to load 1."""

from copy import deepcopy
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from bearingflow.data.corpus import prepare
from bearingflow.datasets.simulator import FAULTS, simulate
from bearingflow.errors import BearingflowError
from bearingflow.models import METHODS, create
from bearingflow.models.base import Examples, Method
from bearingflow.models.experiment import steps
from bearingflow.models.model import Model
from bearingflow.settings import Settings

BRIEF = {"epochs": 4, "transfer_epochs": 2, "batch": 32, "trees": 20}
PATIENT = {"lstm", "dbn"}  # these learn slowly, and their steps cost little


def recording(fault, load, seed=0):
    """Strong faults, in bearings that ring differently, so that a short schedule will do."""
    specimen = 4 * (fault == "ball")
    return simulate(fault, load=load, severity=2, specimen=specimen, seconds=3, seed=seed)


@cache
def corpus():
    return prepare([recording(fault, load) for fault in FAULTS for load in (0, 1)], 12000)


def settings_of(name):
    """A short schedule. Methods with a fixed window get a short one."""
    free = create(name).get_params().keys() - METHODS[name][1].keys()
    brief = {"epochs": 20, "transfer_epochs": 10} if name in PATIENT else BRIEF
    given = {
        "source": {"load": 0},
        "target": {"load": 1},
        "windows": {"length": None if name == "auto" else 512, "count": 40},
        "model": {"name": name, "search": "none", **{k: brief[k] for k in free & brief.keys()}},
    }
    return Settings.parse(given, name)


class Case(NamedTuple):
    settings: Settings
    segments: steps.Segments
    source: Examples
    target: Examples
    test: Examples
    model: Model

    def adapted(self, target):
        return deepcopy(self.model.method).adapt(self.source, target)


@pytest.fixture(scope="module", params=METHODS)
def case(request):
    settings = settings_of(request.param)
    segments = steps.segment(corpus(), settings)
    source, target = segments[:2]
    roles = source.where("pretrain"), target.where("adapt"), target.where("test")
    model = steps.pretrain(source, settings).model
    return Case(settings, segments, *map(steps.examples, roles), model)


@pytest.fixture(scope="module")
def tuned(case):
    """The model after transfer with all the target's labels."""
    return steps.finetune(case.model, *case.segments[:2], case.settings).model


def unlabelled(target):
    return target._replace(y=np.full(len(target.y), ""))


def test_it_learns_the_source_and_with_labels_the_target(case, tuned):
    validate = steps.examples(case.segments.source.where("validate"))
    assert case.model.method.score(validate.X, validate.y) >= 0.8
    assert tuned.method.score(case.test.X, case.test.y) >= 0.8


def test_it_gives_a_probability_for_each_class(case, tuned):
    proba = tuned.method.predict_proba(case.test.X)
    assert tuned.classes == sorted(FAULTS)
    assert proba.shape == (len(case.test.X), len(FAULTS))
    assert proba.min() >= 0
    np.testing.assert_allclose(proba.sum(axis=1), 1, atol=1e-5)


def test_a_clone_in_a_pipeline_with_the_same_seed_is_the_same_model(case, tuned):
    twin = clone(case.model.method)
    assert not hasattr(twin, "classes_")
    pipeline = make_pipeline(FunctionTransformer(), twin)
    pipeline.fit(*case.source[:2], **{f"{pipeline.steps[-1][0]}__groups": case.source.groups})
    X = case.test.X
    np.testing.assert_array_equal(pipeline.predict_proba(X), case.model.method.predict_proba(X))
    twin.adapt(case.source, case.target)
    np.testing.assert_array_equal(pipeline.predict_proba(X), tuned.method.predict_proba(X))


def test_a_window_s_answer_does_not_depend_on_the_others(case, tuned):
    proba = tuned.method.predict_proba(case.test.X)
    for rows in (np.random.default_rng(0).permutation(len(proba)), np.arange(5), [17]):
        alone = tuned.method.predict_proba(case.test.X[rows])
        np.testing.assert_allclose(alone, proba[rows], atol=1e-3)


def test_a_saved_model_diagnoses_and_adapts_as_it_did(case, tuned, tmp_path):
    case.model.save(tmp_path / "pretrained")
    loaded = Model.load(tmp_path / "pretrained")
    steps.finetune(loaded, *case.segments[:2], case.settings).model.save(tmp_path / "tuned")
    new = recording("outer", 1, seed=9)
    ours, theirs = (m.diagnose(new) for m in (tuned, Model.load(tmp_path / "tuned")))
    assert ours.verdict == theirs.verdict == "outer"
    np.testing.assert_allclose(ours.windows["confidence"], theirs.windows["confidence"], atol=1e-4)


def test_without_labels_it_adapts_or_says_that_it_did_not(case):
    before = case.model.method.predict_proba(case.test.X)
    adapted = case.adapted(unlabelled(case.target))
    kept = np.array_equal(adapted.predict_proba(case.test.X), before)
    # `auto` adapts only as far as the target gives it cause.
    assert not kept or len(adapted.notes_) > len(case.model.notes) or case.model.name == "auto"
    assert adapted.score(case.test.X, case.test.y) >= 0.6


@pytest.mark.parametrize("hide", [unlabelled, lambda target: target], ids=["0", "all"])
def test_a_target_that_is_all_healthy_does_no_harm(case, hide):
    adapted = case.adapted(hide(case.target.take(case.target.y == "healthy")))
    assert list(adapted.classes_) == sorted(FAULTS)
    before = case.model.method.score(case.test.X, case.test.y)
    assert adapted.score(case.test.X, case.test.y) >= before - 0.1


def test_a_class_that_only_the_target_has_is_learnt_or_refused_by_name(case):
    source = case.source.take(case.source.y != "outer")
    method = clone(case.model.method).fit(*source)
    try:
        method.adapt(source, case.target)
    except BearingflowError as refusal:
        found = "outer" in str(refusal)
    else:
        found = np.mean(method.predict(case.test.X[case.test.y == "outer"]) == "outer") > 0.5
    assert found


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", {home: name for name, (home, _) in METHODS.items()}.values())
def test_each_class_passes_scikit_learn_s_checks(name):
    brief = {"epochs": 3, "architecture": "dense", "trees": 10}
    check_estimator(create(name, **{k: brief[k] for k in brief.keys() & create(name).settings}))


@pytest.mark.parametrize("name", ["auto", "broad", "tlssmm", "cnn-trees"])
def test_integer_labels_stay_integers(name):
    settings = settings_of(name)
    X, y, _ = steps.examples(steps.segment(corpus(), settings).source)
    codes = 5 * np.unique(y, return_inverse=True)[1]
    assert cross_val_score(steps.method_for(settings), X, codes, cv=2).min() > 0.5


def test_a_setting_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="'cc'"):
        create("svm").set_params(cc=3)


def test_a_method_that_does_not_adapt_refuses_a_new_class():
    class Guess(Method):
        def _fit(self, source): ...

        def predict_proba(self, X): ...

    source = Examples(np.zeros((1, 1)), np.array(["healthy"]), np.zeros(1))
    method = Guess().fit(*source)
    assert "does not adapt" in method.adapt(source, unlabelled(source)).notes_[0]
    with pytest.raises(BearingflowError, match="'outer'"):
        method.adapt(source, source._replace(y=np.array(["outer"])))
