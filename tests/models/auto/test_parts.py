"""The parts of `auto`, on signals and signatures whose answers are known."""

import numpy as np
import pytest

from bearingflow.bearings import fault_orders
from bearingflow.datasets.simulator import simulate
from bearingflow.errors import BearingflowError
from bearingflow.models.auto import Auto, adaptation, constants, metric, prototypes, signature
from bearingflow.models.auto.signature import IMPULSIVENESS, LEVELS, PERIODICITY, WIDTH
from bearingflow.models.auto.weighing import ODDS, familiarity
from bearingflow.models.base import Examples

NAMEPLATE = {"rate": 12000, "rpm": 1800, "orders": fault_orders("6205")}
CLASSES = np.array(["a", "b", "c", "d", "healthy"])
NO_SCATTER = np.zeros((WIDTH, WIDTH))


def noise(windows=50, length=4096, seed=0):
    return np.random.default_rng(seed).standard_normal((windows, length), dtype=np.float32)


def mean_signature(samples, length=4096, **nameplate):
    windows = samples[: samples.size // length * length].reshape(-1, length)
    return signature.measure(windows, **NAMEPLATE | nameplate).mean(axis=0, dtype=float)


def bearings(apart=0.7, seed=0):
    """A row of features for each of `CLASSES`, with only the levels measured."""
    features = np.zeros((len(CLASSES), ODDS.stop))
    features[:, LEVELS] = np.random.default_rng(seed).normal(0, apart, (len(CLASSES), 128))
    return features


def examples(features, labels=CLASSES, windows=20):
    """A recording for each row, whose windows scatter around it."""
    X = np.repeat(features, windows, axis=0)
    X[:, LEVELS] += np.random.default_rng(1).normal(0, 0.3, (len(X), 128))
    return Examples(X, np.repeat(labels, windows), np.repeat(np.arange(len(features)), windows))


def adapted(source, target):
    taught = examples(source)
    return Auto().fit(*taught).adapt(taught, examples(target, [""] * len(target)))


def test_steady_white_noise_is_flat_and_neither_impulsive_nor_periodic():
    found = mean_signature(noise().ravel())
    assert np.abs(found[LEVELS]).max() < 0.2
    assert np.abs(found[IMPULSIVENESS]).max() < 0.01
    assert np.abs(found[PERIODICITY]).max() < 0.03


def test_offset_and_gain_leave_a_signature_alone():
    windows = noise(3)
    scaled = signature.measure(100 * windows + 7, **NAMEPLATE)
    np.testing.assert_allclose(scaled, signature.measure(windows, **NAMEPLATE), atol=1e-3)


@pytest.mark.parametrize(("fault", "column"), [("inner", 0), ("outer", 1)])
@pytest.mark.parametrize("length", [1024, 12000])
def test_impacts_repeat_at_their_own_period_even_in_short_windows(fault, column, length):
    recording = simulate(fault, severity=2)
    nameplate = {"rate": recording.rate, "rpm": recording.rpm, "orders": recording.orders}
    found = mean_signature(recording.samples, length, **nameplate)[PERIODICITY][:3]
    assert found.argmax() == column
    assert found[column] > 0.1


def test_a_period_that_is_unknown_or_too_long_for_the_window_is_left_unmeasured():
    def measured(**nameplate):
        return list(mean_signature(noise(4).ravel(), 1024, **nameplate)[PERIODICITY] != 0)

    assert measured(rpm=None) == [False] * 4
    assert measured(orders=None) == [False, False, False, True]
    assert measured(rpm=600) == [True, True, True, False]


def test_the_model_of_added_noise_foretells_the_signature_of_a_noisy_signal():
    clean = simulate("outer", severity=2).samples
    noisy = clean + clean.std() * noise(1, len(clean))[0]
    before, after = mean_signature(clean), mean_signature(noisy)
    # The mean of a logarithm is read back as power, and the floor is as strong as the signal.
    [foretold] = signature.under_noise(before[None], np.full(128, signature.USABLE))
    for columns in (LEVELS, IMPULSIVENESS):
        error, change = (np.abs(each - after)[columns].mean() for each in (foretold, before))
        assert error < change / 2


def test_the_distance_is_mahalanobis_s_under_drift_and_the_scatter_of_a_mean():
    rng = np.random.default_rng(0)
    scatter = np.diag(rng.uniform(0.01, 0.5, WIDTH))
    a, b = rng.normal(size=(2, 1, WIDTH))
    learnt = metric.learn(scatter)
    expected = (a - b) @ np.linalg.solve(metric.drift() + scatter / 5, (a - b).T) / WIDTH
    for counts in ((5, 80), (80, 5)):
        found = learnt.distances(learnt.place(a, counts[0]), learnt.place(b, counts[1]))
        np.testing.assert_allclose(found**2, expected)


def test_an_unmeasured_column_and_a_change_of_gain_add_no_distance():
    learnt = metric.learn(NO_SCATTER)
    a = np.random.default_rng(0).normal(size=(1, WIDTH))
    b = a.copy()
    b[:, PERIODICITY] = 0
    b[:, LEVELS] += 1
    assert learnt.distances(learnt.place(a), learnt.place(b)) < 0.02
    assert learnt.distances(learnt.place(b), learnt.place(a)) < 0.02


def test_recordings_alike_share_a_prototype_and_their_number_is_bounded(monkeypatch):
    features = bearings()[[0, 0, 1, 2, 3]]
    recordings = examples(features, ["a"] * 5)
    learnt = metric.learn(prototypes.scatter(recordings))
    assert sorted(prototypes.find(recordings, CLASSES, learnt).windows) == [20, 20, 20, 40]
    monkeypatch.setattr(constants, "MOST", 2)
    bounded = prototypes.find(recordings, CLASSES, learnt).windows
    assert (len(bounded), bounded.sum()) == (2, 100)


def test_familiarity_is_about_even_at_the_reach_and_never_certain():
    near, at_reach, far = familiarity(np.array([[0.01], [constants.REACH], [2 * constants.REACH]]))
    assert 0.9 < near < 1
    assert at_reach == pytest.approx(0.5, abs=0.02)
    assert far < 0.001


def test_lines_decide_far_from_every_prototype_and_the_spectrum_near_one():
    taught = bearings()
    taught[:, ODDS] = -8
    taught[0, ODDS.start] = 8  # only "a" shows an inner race
    method = Auto().fit(*examples(taught))
    stranger = bearings(apart=3, seed=9)[:1]
    stranger[:, ODDS] = taught[0, ODDS]
    assert list(method.predict(stranger)) == ["a"]
    assert list(method.predict(taught)) == list(CLASSES)


def test_a_near_tie_goes_to_the_unclaimed_prototype_and_a_clear_match_stays():
    def choices(second):
        shares, _ = adaptation.share_out(np.array([[1e6, 1], second]), np.ones(2), np.ones(2))
        return list(shares.argmax(axis=1))

    assert choices([3, 1]) == [0, 1]
    assert choices([1e6, 1]) == [0, 0]


def test_a_shared_shift_is_taken_out_before_matching(monkeypatch):
    source = bearings()
    target = source + 0.9 * (source[0] - source.mean(axis=0)) + 0.9 * (source[0] - source[1])
    monkeypatch.setattr(constants, "CROWDING", 0)
    assert list(Auto().fit(*examples(source)).predict(target)) != list(CLASSES)
    assert list(adapted(source, target).predict(target)) == list(CLASSES)


def test_new_bearings_are_no_witnesses_of_a_shift():
    source, strangers = bearings(), bearings(apart=2, seed=3)
    source[:, ODDS] = strangers[:, ODDS] = -8
    learnt = Auto().fit(*examples(source)).classifier_
    target = prototypes.find(examples(strangers, [""] * 5), CLASSES, learnt.metric)
    found = adaptation.match(learnt.prototypes, target, learnt.metric, np.ones((5, 5)))
    np.testing.assert_allclose(found.distances, learnt.distances(target.features, 20), rtol=1e-3)


def test_a_noise_floor_in_some_bands_is_allowed_for():
    source = bearings()
    source[0, 20:110] += 2  # which noise in those bands makes every bearing resemble
    floor = np.where((np.arange(128) >= 20) & (np.arange(128) < 110), 5.0, 0)
    target = source.copy()
    target[:, LEVELS] = signature.under_noise(source, floor)[:, LEVELS]
    assert list(Auto().fit(*examples(source)).predict(target)) != list(CLASSES)
    assert list(adapted(source, target).predict(target)) == list(CLASSES)


def test_a_class_that_the_target_lacks_is_not_drawn_to_the_one_that_it_has():
    source = bearings(apart=0.4)
    target = source + bearings(apart=0.8, seed=5)[0]
    assert list(adapted(source, target[-1:]).predict(target)) == list(CLASSES)


def test_rows_that_are_neither_its_features_nor_levels_are_refused():
    with pytest.raises(BearingflowError, match=f"{ODDS.stop} columns"):
        Auto().fit(np.ones((2, 512)), ["a", "b"])
