"""The one check that every signal passes before a model sees it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bearingflow import BearingflowError, Recording, fit
from bearingflow.datasets.simulator import simulate
from bearingflow.signals.preprocessing import standardise

SIGNAL = simulate("outer", seconds=1).samples.astype(np.float64)
TIMES = np.arange(12000) / 12000


def prepared(samples, rate=12000):
    return Recording(samples, rate, path="pump.wav").prepared(12000)


@pytest.mark.parametrize(
    "samples",
    [
        SIGNAL.astype(np.float32),
        SIGNAL.astype(">f8"),
        np.rint(SIGNAL / np.abs(SIGNAL).max() * 32767).astype(np.int16),
        np.rint(SIGNAL * 4000 + 32768).astype(np.uint16),
        SIGNAL * 9.81 + 1e6,
        SIGNAL * 1e-30,
        SIGNAL * 1e40,
    ],
)
def test_type_gain_and_offset_do_not_change_the_shape(samples):
    ready = prepared(samples)
    assert ready.samples.dtype == np.float32
    assert not ready.warnings
    np.testing.assert_allclose(standardise(ready.samples), standardise(SIGNAL), atol=1e-3)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.r_[SIGNAL[:9], np.nan, SIGNAL], "not finite.*first at sample 10"),
        (np.r_[SIGNAL, -np.inf], "not finite"),
        (np.full(5000, 3), "flat line at 3"),
        (np.r_[SIGNAL[:2000], np.zeros(10000)], r"flat line for 8\d%"),
        (np.empty(0), "too short"),
        (np.c_[SIGNAL, SIGNAL], "one vector"),
        (SIGNAL * 1j, "real numbers"),
        (SIGNAL * 1e307, "too large"),
    ],
)
def test_a_useless_signal_is_named_with_the_cause(samples, cause):
    with pytest.raises(BearingflowError, match=f"pump.wav: .*{cause}"):
        prepared(samples)


@pytest.mark.parametrize(
    ("samples", "warning"),
    [
        (SIGNAL.clip(-2, 2), "clipped"),
        (SIGNAL.clip(None, 1), "clipped"),
        ((SIGNAL * 30000).clip(-32768, 32767).astype(np.int16), "clipped"),
        (np.r_[SIGNAL, np.zeros(1000), SIGNAL], "flat for"),
    ],
)
def test_a_damaged_signal_passes_with_one_warning(samples, warning):
    (said,) = prepared(samples).prepared(12000).warnings
    assert warning in said


@pytest.mark.parametrize(
    "samples",
    [np.rint(SIGNAL * 3), np.sin(2 * np.pi * 50 * TIMES), np.rint(3e4 * np.sin(6263 * TIMES))],
)
def test_a_coarse_converter_or_a_pure_tone_is_not_clipping(samples):
    assert not prepared(samples).warnings


def test_a_faster_recording_is_filtered_down_and_a_slower_one_refused():
    times = np.arange(48000) / 48000
    ready = prepared(np.sin(2 * np.pi * 1000 * times) + np.sin(2 * np.pi * 10000 * times), 48000)
    spectrum = np.abs(np.fft.rfft(ready.samples)) / 6000
    assert spectrum[1000] == pytest.approx(1, abs=0.01)
    assert spectrum[2000] < 0.01
    with pytest.raises(BearingflowError, match="8000 Hz is below the 12000 Hz"):
        prepared(SIGNAL, 8000)


@pytest.mark.parametrize("rate", [12000, 5000])
def test_a_tacho_stays_aligned_and_loses_no_pulse(rate):
    tacho = np.where(np.arange(12000) % 401 == 7, -5, 0)
    ready = Recording(SIGNAL, 12000, tacho=tacho).prepared(rate)
    assert len(ready.tacho) == len(ready.samples)
    pulses = np.flatnonzero(ready.tacho) / rate
    np.testing.assert_allclose(pulses, np.flatnonzero(tacho) / 12000, atol=1 / rate)


@pytest.mark.parametrize(
    ("label", "text"),
    [
        *[(gap, "") for gap in (None, np.nan, np.float32("nan"), pd.NA, " ")],
        *[(number, "3") for number in (3, 3.0, np.int64(3), np.float32(3), b"3")],
        ("nan", "nan"),
        (0, "0"),
    ],
)
def test_a_label_is_text_and_a_gap_is_no_class(label, text):
    assert Recording(SIGNAL, 12000, label=label).label == text


def test_a_target_whose_labels_are_gaps_is_unlabelled():
    source = [simulate(fault, seconds=2) for fault in ("healthy", "outer")]
    target = [
        replace(simulate(fault, load=2, seconds=2), label=gap)
        for fault, gap in (("healthy", None), ("outer", np.nan))
    ]
    assert fit(source, target).classes == ["healthy", "outer"]
