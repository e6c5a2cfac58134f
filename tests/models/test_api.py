import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

import bearingflow as bf
from bearingflow.datasets.simulator import DEMO, FAULTS, simulate, write
from bearingflow.models.base import Examples
from bearingflow.models.classical.dkelm import Elm
from bearingflow.models.experiment.steps import reveal


def rig(load, **options):
    return [simulate(fault, load=load, **options) for fault in FAULTS]


@pytest.fixture(scope="module")
def model():
    return bf.fit(rig(0), rig(3))


def weights(model, folder):
    model.save(folder)
    return (folder / "weights.npz").read_bytes()


def test_from_a_folder_to_a_verdict(tmp_path):
    write(rig(0) + rig(3), tmp_path)
    recordings = bf.load(tmp_path)
    model = bf.fit(recordings.where(load=0), target=recordings.where(load=3))
    result = model.diagnose(simulate("inner", load=3, seed=9))
    assert result.verdict == "inner"
    assert list(result.windows) == ["start", "stop", "label", "confidence"]
    assert any("12000 Hz" in note for note in model.notes)


def test_gain_offset_and_a_faster_rate_leave_the_verdict_alone(model):
    fast = simulate("outer", load=3, seed=9, rig=replace(DEMO, rate=48000))
    counts = replace(fast, samples=(fast.samples * 900 + 4000).astype(np.int16))
    assert model.diagnose(fast).verdict == model.diagnose(counts).verdict == "outer"


def test_a_slower_or_shorter_recording_is_refused_by_name(model):
    recording = replace(simulate("healthy"), path="pump.wav")
    with pytest.raises(bf.BearingflowError, match=r"pump.wav.*8000 Hz"):
        model.diagnose(replace(recording, rate=8000))
    with pytest.raises(bf.BearingflowError, match=r"pump.wav: too short"):
        model.diagnose(replace(recording, samples=recording.samples[:200]))


@pytest.mark.parametrize("method", ["auto", "broad"])
def test_without_shots_the_target_labels_and_names_shape_nothing(method, tmp_path):
    target = rig(2)
    renamed = [replace(r, label=target[i - 1].label, path=str(i)) for i, r in enumerate(target)]
    first, second = (bf.fit(rig(0), t, method=method, shots=0) for t in (target, renamed))
    assert weights(first, tmp_path / "a") == weights(second, tmp_path / "b")


def test_a_shot_is_one_window_and_does_not_mark_its_recording():
    target = Examples(np.zeros((20, 1)), np.repeat(["a", "b"], 10), np.repeat([0, 1], 10))
    shown = reveal(target, 2, seed=0)
    assert sorted(shown.labelled.y) == ["a", "a", "b", "b"]
    assert set(shown.labelled.groups).isdisjoint(shown.groups[shown.y == ""])


def test_a_copy_in_the_target_is_a_leak_even_at_another_gain():
    source = rig(0)
    copy = replace(source[1], samples=source[1].samples[:30000] * 9.81, path="copy.wav")
    with pytest.raises(bf.BearingflowError, match=r"copy.wav hold the same signal.*leak"):
        bf.fit(source, [copy])


def test_unknown_is_refused_as_a_label():
    with pytest.raises(bf.BearingflowError, match="'unknown' is reserved"):
        bf.fit([replace(simulate("ball"), label="Unknown"), simulate("healthy")])


def test_a_class_is_spelt_as_the_source_spells_it():
    source = [replace(r, label=r.label.title()) for r in rig(0)]
    model = bf.fit(source, [replace(r, label=r.label.upper()) for r in rig(1)])
    assert model.classes == ["Ball", "Healthy", "Inner", "Outer"]
    assert model.diagnose(simulate("healthy", seed=9)).healthy


def test_a_saved_model_answers_alike_in_a_process_without_the_heavy_tools(model, tmp_path):
    model.save(tmp_path)
    script = (
        "import sys, bearingflow as bf; from bearingflow.datasets.simulator import *;"
        "print(bf.Model.load('.').diagnose(simulate('ball', seed=9)).confidence);"
        "assert not {'prefect', 'mlflow', 'dvc', 'torch'} & set(sys.modules)"
    )
    answer = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert float(answer) == pytest.approx(model.diagnose(simulate("ball", seed=9)).confidence)


def test_a_healthy_class_that_only_the_target_has_is_known_in_any_case():
    target = [replace(recording, label=recording.label.title()) for recording in rig(1)]
    found = bf.fit(rig(0)[1:], target).diagnose(simulate("healthy", load=1, seed=1))
    assert (found.verdict, found.healthy) == ("Healthy", True)


@dataclass(kw_only=True, eq=False)
class Projected(Elm):
    def features(self, windows, **context):
        rng = np.random.default_rng(self.seed)
        return super().features(windows, **context) @ rng.standard_normal((512, 64), np.float32)


def test_features_that_depend_on_the_seed_are_refused():
    """A run with another seed keeps the features, so its model would diagnose by other ones."""
    recordings = [simulate(fault, seconds=1) for fault in FAULTS]
    assert bf.fit(recordings, method=Projected).classes == sorted(FAULTS)
    with pytest.raises(bf.BearingflowError, match="may not depend on the seed"):
        bf.fit(recordings, method=Projected, seed=1)
