"""What every entry of `METHODS` must do, on the simulated rig from load 0 to load 1."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from bearingflow.datasets.simulator import FAULTS
from bearingflow.errors import BearingflowError
from bearingflow.models import METHODS, create
from bearingflow.models.base import Examples, Method
from bearingflow.models.contract import CHECKS, case_of, recording
from bearingflow.models.experiment import steps

BRIEF = {"epochs": 4, "transfer_epochs": 2, "batch": 32, "trees": 20}
PATIENT = {"lstm", "dbn"}  # these learn slowly, and their steps cost little


@pytest.fixture(scope="module", params=METHODS)
def case(request):
    """A short schedule. Methods with a fixed window get a short one."""
    name = request.param
    free = create(name).settings.keys() - ({"trees"} & METHODS[name][1].keys())
    brief = {"epochs": 20, "transfer_epochs": 10} if name in PATIENT else BRIEF
    given = {key: brief[key] for key in free & brief.keys()}
    return case_of(name, None if name == "auto" else 512, **given)


def unlabelled(target):
    return target._replace(y=np.full(len(target.y), ""))


@pytest.mark.parametrize("check", CHECKS)
def test_it_keeps_the_contract(case, check):
    check(case)


def test_it_learns_the_source_and_with_labels_the_target(case):
    validate = steps.examples(case.segments.source.where("validate"))
    assert case.model.method.score(validate.X, validate.y) >= 0.8
    assert case.tuned.method.score(case.test.X, case.test.y) >= 0.8
    assert case.tuned.diagnose(recording("outer", 1, seed=9)).verdict == "outer"


def test_integer_labels_stay_integers(case):
    codes = 5 * np.unique(case.source.y, return_inverse=True)[1]
    fitted = clone(case.model.method).fit(case.source.X, codes, case.source.groups)
    assert fitted.score(case.source.X, codes) >= 0.8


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


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", {home: name for name, (home, _) in METHODS.items()}.values())
def test_each_class_passes_scikit_learn_s_checks(name):
    brief = {"epochs": 3, "architecture": "dense", "trees": 10}
    check_estimator(create(name, **{k: brief[k] for k in brief.keys() & create(name).settings}))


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
