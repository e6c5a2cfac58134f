from dataclasses import replace

import pytest

import bearingflow as bf
from bearingflow.datasets.simulator import DEMO, FAULTS, simulate
from bearingflow.models.experiment.outcome import run_name
from bearingflow.settings import Settings
from tests.support.outcomes import ACROSS, outcome_of
from tests.support.pages import rig

SVM = {"model": {"name": "svm", "search": "none"}}


def test_a_model_that_forgets_its_source_is_scored_there_and_says_so():
    # The target's labels are swapped, so whatever learns them must get the source wrong.
    swapped = rig(0, seconds=2) + rig(3, [*FAULTS[1:], FAULTS[0]], seconds=2)
    outcome = outcome_of(swapped, **SVM, **ACROSS)
    kept = outcome.metrics["source_balanced_accuracy"]
    assert kept < 0.5 < 0.9 < outcome.metrics["validation_balanced_accuracy"]
    assert f"Balanced accuracy on the source is {kept:.1%}" in outcome.headline
    assert "points on the source" in outcome.notes[0]


@pytest.mark.parametrize("taught", [FAULTS, ["healthy"]])
def test_a_single_class_is_no_100_percent(taught):
    outcome = outcome_of(rig(0, taught, seconds=2) + rig(3, ["healthy"], seconds=2), **ACROSS)
    assert not {"accuracy", "balanced_accuracy", "kappa"} & outcome.metrics.keys()
    assert ("recall" in outcome.metrics) == (len(taught) > 1)
    assert "no score" in outcome.headline
    assert "%" not in outcome.headline.partition("Balanced accuracy on the source")[0]


def test_names_differ_early_and_fit_mlflow():
    def name(task="load=0 to load=3", **given):
        return run_name("auto", task, Settings.parse(given, "test"))

    assert name() == "auto: load=0 to load=3"
    changes = {"seed": 1, "transfer": {"shots": 4}, "windows": {"length": 512}}
    assert name(**changes) == "auto shots=4 seed=1 windows.length=512: load=0 to load=3"
    first, second = (name("x" * 300 + end) for end in "ab")
    assert first != second
    assert len(first) == 250


@pytest.mark.parametrize("method", ["broad", "dkelm", "tlssmm"])
def test_the_envelope_carries_a_method_to_another_bearing_and_speed(method):
    parts = ["healthy", "inner", "outer"]
    model = bf.fit([simulate(f, severity=2) for f in parts], method=method, input="envelope")
    other = replace(DEMO, rpm=1480, bearing="6203")
    new = [simulate(fault, rig=other, specimen=3, severity=2) for fault in parts]
    assert [model.diagnose(each).verdict for each in new] == parts
    assert model.diagnose(replace(new[1], rpm=None, orders=None)).verdict == "unknown"


def test_the_envelope_refuses_to_train_without_the_bearing():
    bare = [replace(simulate(fault), orders=None, path=f"{fault}.wav") for fault in FAULTS]
    with pytest.raises(bf.BearingflowError, match=r"inner\.wav: input: envelope needs"):
        bf.fit(bare, method="broad", input="envelope")
