"""What every method must do, checked on simulated recordings from load 0 to load 1."""

from collections.abc import Callable
from copy import deepcopy
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from bearingflow.data.corpus import Corpus, prepare
from bearingflow.data.recording import Recording
from bearingflow.datasets.simulator import FAULTS, simulate
from bearingflow.errors import BearingflowError
from bearingflow.models import name_of
from bearingflow.models.base import Examples, Method
from bearingflow.models.experiment import steps
from bearingflow.models.model import Model
from bearingflow.settings import Settings


class Case(NamedTuple):
    """A method's windows, and its `model` before and `tuned` after transfer with all labels."""

    settings: Settings
    segments: steps.Segments
    source: Examples
    target: Examples
    test: Examples
    model: Model
    tuned: Model

    def adapted(self, target: Examples) -> Method:
        return deepcopy(self.model.method).adapt(self.source, target)


def recording(fault: str, load: int, seed: int = 0) -> Recording:
    """Strong faults, in bearings that ring differently, so that a short schedule will do."""
    specimen = 4 * (fault == "ball")
    return simulate(fault, load=load, severity=2, specimen=specimen, seconds=3, seed=seed)


@cache
def _corpus() -> Corpus:
    return prepare([recording(fault, load) for fault in FAULTS for load in (0, 1)], 12000)


def case_of(name: str, length: int | None = None, **settings: Any) -> Case:
    given = {
        "source": {"load": 0},
        "target": {"load": 1},
        "windows": {"length": length, "count": 40},
        "model": {"name": name, "search": "none", **settings},
    }
    checked = Settings.parse(given, name)
    segments = steps.segment(_corpus(), checked)
    source, target = segments[:2]
    model = steps.pretrain(source, checked).model
    tuned = steps.finetune(model, source, target, checked).model
    roles = source.where("pretrain"), target.where("adapt"), target.where("test")
    pretrain, adapt, test = map(steps.examples, roles)
    return Case(checked, segments, pretrain, adapt, test, model, tuned)


def gives_a_probability_for_each_class(case: Case) -> None:
    proba = case.tuned.method.predict_proba(case.test.X)
    assert_array_equal(case.tuned.classes, sorted(FAULTS))
    assert_array_equal(proba.shape, (len(case.test.X), len(FAULTS)))
    assert_array_equal(proba >= 0, True)
    assert_allclose(proba.sum(axis=1), 1, atol=1e-5)


def is_the_same_model_with_the_same_seed(case: Case) -> None:
    twin, X = clone(case.model.method).fit(*case.source), case.test.X
    assert_allclose(twin.predict_proba(X), case.model.method.predict_proba(X), atol=1e-9)
    twin.adapt(case.source, case.target)
    assert_allclose(twin.predict_proba(X), case.tuned.method.predict_proba(X), atol=1e-9)


def answers_for_each_window_by_itself(case: Case) -> None:
    proba = case.tuned.method.predict_proba(case.test.X)
    for rows in (np.random.default_rng(0).permutation(len(proba)), np.arange(5), np.array([17])):
        assert_allclose(case.tuned.method.predict_proba(case.test.X[rows]), proba[rows], atol=1e-3)


def adapts_and_diagnoses_alike_once_saved(case: Case) -> None:
    def reopened(model: Model) -> Model:
        with TemporaryDirectory() as folder:
            model.save(folder)
            return Model.load(folder, trust=model.name)

    source, target = case.segments[:2]
    again = reopened(steps.finetune(reopened(case.model), source, target, case.settings).model)
    ours, theirs = (m.diagnose(recording("outer", 1, seed=9)) for m in (case.tuned, again))
    assert_array_equal(ours.verdict, theirs.verdict)
    assert_allclose(ours.windows["confidence"], theirs.windows["confidence"], atol=1e-4)


def keeps_its_classes_on_a_target_without_labels(case: Case) -> None:
    adapted = case.adapted(case.target._replace(y=np.full(len(case.target.y), "")))
    assert_array_equal(adapted.classes_, sorted(FAULTS))


def learns_a_new_class_or_refuses_it_by_name(case: Case) -> None:
    source = case.source.take(case.source.y != "outer")
    method = clone(case.model.method).fit(*source)
    try:
        method.adapt(source, case.target)
    except BearingflowError as refusal:
        found = "outer" in str(refusal)
    else:
        found = np.mean(method.predict(case.test.X[case.test.y == "outer"]) == "outer") > 0.5
    if not found:
        raise AssertionError("Only the target has the class outer.")


CHECKS: list[Callable[[Case], None]] = [
    gives_a_probability_for_each_class,
    is_the_same_model_with_the_same_seed,
    answers_for_each_window_by_itself,
    adapts_and_diagnoses_alike_once_saved,
    keeps_its_classes_on_a_target_without_labels,
    learns_a_new_class_or_refuses_it_by_name,
]


def check_method(method: str | type, /, *, length: int | None = None, **settings: Any) -> None:
    """Train a method on simulated data. An `AssertionError` says which promise it breaks.

    Args:
        method: A name, as `model.name` takes it, or a class at the top level of its module.
        length: The samples in a window. By default, the method's own.
        settings: The method's settings, such as fewer epochs.

    Example:
        >>> bf.check_method("sklearn.linear_model:RidgeClassifier", alpha=10)
    """
    name = name_of(method)
    case = case_of(name, length, **settings)
    for check in CHECKS:
        try:
            check(case)
        except AssertionError as error:
            promise = check.__name__.replace("_", " ")
            raise AssertionError(f"A method {promise}, but not {name}. {error}") from None
