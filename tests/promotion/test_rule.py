from dataclasses import replace

import numpy as np
import pytest

from bearingflow.data.corpus import prepare
from bearingflow.datasets.simulator import DEMO, FAULTS, Rig, simulate
from bearingflow.errors import BearingflowError
from bearingflow.models.experiment import steps
from bearingflow.models.experiment.outcome import Outcome
from bearingflow.settings import Settings
from bearingflow.tasks.promotion import holdout
from bearingflow.tasks.promotion.comparing import Candidate
from bearingflow.tasks.promotion.holdout import HoldoutSet, holdout_set_of
from bearingflow.tasks.promotion.rule import decide
from tests.support.operating import ROTATION

FAN = Rig("fan", rpm=1500, modes=((700, 0.05), (3100, 0.04)))
TOLERANCE = 0.02


def rig(loads=(0, 2, 3), **how):
    return [simulate(fault, load=load, **how) for load in loads for fault in FAULTS]


def relabel(recordings, names, where=lambda recording: True):
    return [replace(r, label=names.get(r.label, r.label)) if where(r) else r for r in recordings]


def on_target(recording):
    return recording.columns["load"] == "3"


def train(recordings, rate=12000, **given):
    settings = Settings.parse({"source": {"load": 0}, "target": {"load": 3}} | given, "test")
    corpus = prepare(recordings, rate)
    segments = steps.segment(corpus, settings)
    first = steps.pretrain(segments.source, settings)
    second = steps.finetune(first.model, segments.source, segments.target, settings)
    return Candidate(
        "1", second.model, holdout_set_of(Outcome(settings, corpus, segments, first, second))
    )


def stored(candidate, folder):
    candidate.holdout_set.save(folder)
    return candidate._replace(holdout_set=HoldoutSet.load(folder))


@pytest.fixture(scope="module")
def champion(tmp_path_factory):
    return stored(train(rig()), tmp_path_factory.mktemp("champion"))


def test_a_model_as_good_takes_over(champion):
    decision = decide(champion, train(rig() + rig([0], seed=1), seed=1), TOLERANCE)
    assert decision.promote
    assert "the champion's held-out target" in decision.reason
    assert "held-out source" in decision.reason


def test_a_worse_model_does_not_unless_the_tolerance_allows_it(champion):
    worse = train([recording for recording in rig() if recording.label != "ball"])
    assert "beyond the tolerance of 2.0%" in decide(champion, worse, TOLERANCE).reason
    assert decide(champion, worse, 0.3).promote


class Spoilt:
    """A model that names the next class for a share of the windows, or only of those at `rpm`."""

    def __init__(self, model, share, rpm=None):
        self.model, self.share, self.rpm = model, share, rpm

    def __getattr__(self, name):
        return getattr(self.model, name)

    def predict_windows(self, samples, starts, **facts):
        X, proba = self.model.predict_windows(samples, starts, **facts)
        if not self.rpm or facts["rpm"] == pytest.approx(self.rpm, rel=0.04):
            wrong = round(self.share * len(proba))
            proba[:wrong] = np.roll(proba[:wrong], 1, axis=1)
        return X, proba


def spoilt(candidate, version, *how):
    return candidate._replace(version=version, model=Spoilt(candidate.model, *how))


@pytest.fixture(scope="module")
def best():
    """With windows enough for small losses."""
    return train(rig(), windows={"length": 1024})


def test_losses_within_the_tolerance_do_not_add_up(best):
    second, third = spoilt(best, "2", 0.015), spoilt(best, "3", 0.035)
    assert decide(best, second, 0.03).unmatched == ["1"]
    assert decide(second, third, 0.03).promote
    decision = decide(second, third, 0.03, [best])
    assert not decision.promote
    assert "version 1 did better at this task" in decision.reason
    assert decide(second, spoilt(best, "4", 0), 0.03, [best]).unmatched == []


def test_the_best_model_of_a_task_is_remembered_through_another_task(best):
    detour = train(rig(), target={"load": 2}, windows={"length": 1024})
    detour = spoilt(detour, "2", 0.06)
    assert decide(best, detour, 0.1).unmatched == ["1"]
    assert decide(detour, detour._replace(version="3"), 0.1, [best]).unmatched == ["1"]
    assert "version 1 did" in decide(detour, spoilt(best, "3", 0.13), 0.1, [best]).reason


@pytest.mark.parametrize("sides", [("target", "source"), ("target",)], ids=["now", "format 1"])
def test_a_model_that_has_forgotten_its_source_is_refused(best, sides):
    held = best.holdout_set
    forgetful = spoilt(best, "2", 0.25, held.clips_of("source")[0].rpm)
    kept = replace(held, clips=[clip for clip in held.clips if clip.side in sides])
    decision = decide(best._replace(holdout_set=kept), forgetful, TOLERANCE)
    assert not decision.promote
    assert "held-out source, beyond the tolerance" in decision.reason
    assert "target" not in decision.reason


def test_a_score_over_one_class_is_called_so():
    only = train([r for r in rig() if r.label == "healthy" or not on_target(r)])
    assert "target (only the class 'healthy')" in decide(only, only, TOLERANCE).reason


def fan_rows():
    return rig([3], rig=FAN, seed=5)


@pytest.mark.parametrize(
    ("recordings", "given"),
    [
        (rig, {}),
        (rig, {"seed": 3, "transfer": {"shots": 2}}),
        (rig, {"transfer": {"shots": 0}}),
        (rig, {"split": {"holdout": 0.1}, "windows": {"length": 2048}}),
        (rig, {"rate": 8000}),
        (rig, {"target": {"load": 2}}),
        (rig, {"source": {"load": 3}, "target": {"load": 0}}),
        (rig, {"target": {}}),
        (rig, {"data": {"label": "checked"}}),
        (lambda: rig() + rig(seed=1) + rig(seed=2), {}),
        (lambda: rig(seed=1), {}),
        (lambda: rig(seed=1), {"target": {"load": 2}}),
        (lambda: rig(seed=1, rig=replace(DEMO, rate=24000)), {"rate": 24000}),
        (lambda: rig([0]) + fan_rows(), {}),
        (lambda: rig(rig=replace(DEMO, name="renamed")), {}),
    ],
)
def test_rotated_labels_never_win_nor_pass_as_another_task(champion, recordings, given):
    assert not decide(champion, train(relabel(recordings(), ROTATION), **given), TOLERANCE).promote


def test_wrong_labels_that_only_score_do_not_become_the_next_measure(champion):
    same_weights = train(relabel(rig(), ROTATION, on_target), transfer={"shots": 0})
    decision = decide(champion, same_weights, tolerance=1)
    assert not decision.promote
    assert "was 'healthy' and is now 'inner', and 3 more" in decision.reason


def test_mending_a_training_label_is_decided_by_the_scores():
    recordings = rig() + rig([0], seed=1)
    slip = relabel(recordings, {"ball": "inner"}, lambda r: r.path.endswith("-1.wav"))
    assert decide(train(slip), train(recordings), TOLERANCE).promote


@pytest.mark.parametrize(
    ("recordings", "given", "change"),
    [
        (lambda: rig([0]) + fan_rows(), {}, "to another machine"),
        (rig, {"target": {"load": 2}}, "to another target"),
        (
            lambda: relabel(rig(), dict.fromkeys(FAULTS[1:], "faulty")),
            {"data": {"label": "state"}},
            "from the label column 'label' to 'state'",
        ),
    ],
)
def test_a_change_of_task_is_no_regression(champion, recordings, given, change):
    decision = decide(champion, train(recordings(), **given), TOLERANCE)
    assert decision.promote
    assert change in decision.reason


def test_another_method_rate_and_window_are_compared_on_the_same_signal(champion):
    model = {"name": "broad", "search": "none"}
    other = train(rig(), rate=8000, model=model, windows={"length": 512})
    for pair in ((champion, other), (other, champion)):
        assert "held-out target" in decide(*pair, tolerance=1).reason


def test_without_target_labels_the_source_decides():
    recordings = relabel(rig(), dict.fromkeys(FAULTS, ""), on_target)
    old = train(recordings)
    assert decide(old, train(recordings, seed=1), TOLERANCE).promote
    lacking = [recording for recording in recordings if recording.label != "ball"]
    assert not decide(old, train(lacking), TOLERANCE).promote


def test_windows_that_the_other_trained_on_do_not_count(champion):
    greedy = champion.holdout_set.recordings
    greedy = [known._replace(trained=(0, known.seconds)) for known in greedy]
    other = champion._replace(
        holdout_set=replace(champion.holdout_set, recordings=greedy, clips=[])
    )
    decision = decide(champion, other, tolerance=1)
    assert not decision.promote
    assert "no labelled window is left" in decision.reason


def test_clips_are_the_raw_held_out_samples_and_bounded(champion, monkeypatch):
    signals = {r.path: r.prepared(12000).samples for r in rig()}
    monkeypatch.setattr(holdout, "MOST_SAMPLES", 80000)
    small = train(rig() + rig([3], seed=1), split={"by": "time"}).holdout_set
    assert sum(len(clip.samples) for clip in small.clips) <= 80000
    assert {clip.recording.label for clip in small.clips} == set(FAULTS)
    for clip in champion.holdout_set.clips:
        first = round(clip.start * 12000)
        assert clip.start >= clip.recording.trained[1]
        assert np.array_equal(
            signals[clip.recording.path][first:][: len(clip.samples)], clip.samples
        )
        assert clip.orders.bpfo == pytest.approx(3.585, abs=0.01)


def test_a_newer_format_is_refused(tmp_path):
    np.savez(tmp_path / holdout.FILE, format=holdout.FORMAT + 1)
    with pytest.raises(BearingflowError, match="newer bearingflow"):
        HoldoutSet.load(tmp_path)
