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
from bearingflow.tasks.promotion.holdout import HoldoutSet, holdout_set_of
from bearingflow.tasks.promotion.rule import Contender, judge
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
    return Contender(
        second.model, holdout_set_of(Outcome(settings, corpus, segments, first, second))
    )


def stored(contender, folder):
    contender.holdout_set.save(folder / "dossier.npz")
    return contender._replace(holdout_set=HoldoutSet.load(folder / "dossier.npz"))


@pytest.fixture(scope="module")
def champion(tmp_path_factory):
    return stored(train(rig()), tmp_path_factory.mktemp("champion"))


def test_a_model_as_good_takes_over(champion):
    ruling = judge(champion, train(rig() + rig([0], seed=1), seed=1), TOLERANCE)
    assert ruling.promote
    assert "the champion's held-out windows" in ruling.reason


def test_a_worse_model_does_not_unless_the_tolerance_allows_it(champion):
    worse = train([recording for recording in rig() if recording.label != "ball"])
    assert "beyond the tolerance of 2.0%" in judge(champion, worse, TOLERANCE).reason
    assert judge(champion, worse, 0.3).promote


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
    assert not judge(champion, train(relabel(recordings(), ROTATION), **given), TOLERANCE).promote


def test_wrong_labels_that_only_score_do_not_become_the_next_exam(champion):
    same_weights = train(relabel(rig(), ROTATION, on_target), transfer={"shots": 0})
    ruling = judge(champion, same_weights, tolerance=1)
    assert not ruling.promote
    assert "was 'healthy' and is now 'inner', and 3 more" in ruling.reason


def test_mending_a_training_label_is_judged_by_the_scores():
    recordings = rig() + rig([0], seed=1)
    slip = relabel(recordings, {"ball": "inner"}, lambda r: r.path.endswith("-1.wav"))
    assert judge(train(slip), train(recordings), TOLERANCE).promote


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
    ruling = judge(champion, train(recordings(), **given), TOLERANCE)
    assert ruling.promote
    assert change in ruling.reason


def test_another_method_rate_and_window_sit_the_same_exam(champion):
    model = {"name": "broad", "search": "none"}
    other = train(rig(), rate=8000, model=model, windows={"length": 512})
    for pair in ((champion, other), (other, champion)):
        assert "held-out windows" in judge(*pair, tolerance=1).reason


def test_without_target_labels_the_source_decides():
    recordings = relabel(rig(), dict.fromkeys(FAULTS, ""), on_target)
    old = train(recordings)
    assert judge(old, train(recordings, seed=1), TOLERANCE).promote
    lacking = [recording for recording in recordings if recording.label != "ball"]
    assert not judge(old, train(lacking), TOLERANCE).promote


def test_windows_that_the_rival_trained_on_do_not_count(champion):
    greedy = champion.holdout_set.recordings
    greedy = [known._replace(trained=(0, known.seconds)) for known in greedy]
    rival = champion._replace(
        holdout_set=replace(champion.holdout_set, recordings=greedy, clips=[])
    )
    ruling = judge(champion, rival, tolerance=1)
    assert not ruling.promote
    assert "no labelled window is left" in ruling.reason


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
    np.savez(tmp_path / "dossier.npz", format=holdout.FORMAT + 1)
    with pytest.raises(BearingflowError, match="newer bearingflow"):
        HoldoutSet.load(tmp_path / "dossier.npz")
