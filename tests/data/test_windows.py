from dataclasses import replace

import numpy as np
import pytest

from bearingflow.data.corpus import prepare
from bearingflow.data.splits import Stretch, whole
from bearingflow.data.windows import KnownFeatures, Windows, cut
from bearingflow.datasets.simulator import simulate
from bearingflow.errors import BearingflowError
from bearingflow.settings import WindowSettings
from bearingflow.signals.preprocessing import amplitudes, resample


@pytest.fixture(scope="module")
def corpus():
    return prepare([simulate("outer", seconds=10)], 12000)


def halves(corpus, length, **settings):
    entry = corpus.entries[0]
    stretches = [Stretch(entry, 60000, 120000, "test"), Stretch(entry, 0, 60000, "adapt")]
    return cut(corpus, stretches, lambda w, **_: w, length, WindowSettings(**settings))


def test_each_row_holds_the_samples_that_its_times_name(corpus):
    windows = halves(corpus, 4096)
    [signal] = corpus.signals.values()
    for row, X in zip(windows.table.itertuples(), windows.X, strict=True):
        assert np.array_equal(X, signal[round(row.start * 12000) : round(row.stop * 12000)])


def test_windows_overlap_only_where_too_few_and_only_within_a_role(corpus):
    assert halves(corpus, 256).overlapping() == []
    few = halves(corpus, 4096)
    assert few.overlapping() == ["adapt", "test"]
    assert few.where("adapt").table["stop"].max() <= few.where("test").table["start"].min()


def test_a_hop_or_a_count_is_kept_exactly(corpus):
    assert halves(corpus, 4000, hop=4000).where("adapt").table["start"].size == 15
    assert len(halves(corpus, 4096, count=60).X) == 60


def test_more_windows_than_fit_are_refused_with_the_numbers(corpus):
    with pytest.raises(BearingflowError, match=r"50 adapt windows .* only 11 fit"):
        halves(corpus, 59990, count=100)


def test_windows_come_back_from_disk_whole(corpus, tmp_path):
    windows = halves(corpus, 4096)
    windows.save(tmp_path / "windows.npz")
    loaded = Windows.load(tmp_path / "windows.npz")
    assert loaded.table.equals(windows.table)
    assert np.array_equal(loaded.X, windows.X)


def tone(frequency, rate, size):
    return np.sin(2 * np.pi * frequency * np.arange(size) / rate).astype(np.float32)


def test_a_tone_lands_in_its_bin():
    spectrum = amplitudes(tone(100, 1024, 1024))
    assert (spectrum.argmax(), spectrum.max()) == (99, pytest.approx(1, abs=1e-4))


@pytest.mark.parametrize("rate", [48000, 48828, 51200])
def test_resampling_keeps_the_band_and_does_not_alias(rate):
    mixed = tone(1000, rate, rate) + tone(9000, rate, rate)
    spectrum = amplitudes(resample(mixed, rate=rate, to=12000)[:12000])
    assert spectrum[999] == pytest.approx(1, abs=0.02)
    assert spectrum[2999] < 0.01


def test_known_features_are_not_computed_again_unless_the_speed_has_changed(corpus):
    calls = []

    def features(windows, *, rpm, **_):
        calls.append(rpm)
        return windows[:, :4] * rpm

    def windows(rpms, known):
        entries = [replace(corpus.entries[0], rpm=rpm) for rpm in rpms]
        stretches = whole(entries, "pretrain")
        return cut(corpus, stretches, features, 64, WindowSettings(count=3), known=known)

    first = KnownFeatures({}, {})
    windows([100, 200], first)
    again = windows([100, 300], KnownFeatures(first.used, {}))
    assert calls == [100, 200, 300]
    np.testing.assert_array_equal(again.X, windows([100, 300], None).X)
