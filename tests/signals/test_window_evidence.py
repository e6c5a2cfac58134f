from dataclasses import replace

import numpy as np
import pytest

from bearingflow.datasets.simulator import DEMO, FAULTS, simulate
from bearingflow.diagnosis import PARTS
from bearingflow.signals.window_evidence import envelope_features, true_rpm, window_odds


def of_windows(function, recording, rows=slice(None), length=12000):
    windows = recording.samples.reshape(-1, length)[rows]
    return function(windows, rate=recording.rate, rpm=recording.rpm, orders=recording.orders)


@pytest.mark.parametrize("fault", FAULTS)
def test_only_the_damaged_part_has_odds_above_even(fault):
    odds = of_windows(window_odds, simulate(fault, severity=1.5))
    assert (odds > 0).tolist() == [[part == fault for part in PARTS]] * 4


@pytest.mark.parametrize("fault", FAULTS[1:])
def test_a_fault_s_first_line_has_one_place_whatever_the_bearing(fault):
    for bearing in ("6205", "6309"):
        recording = simulate(fault, rig=replace(DEMO, bearing=bearing), severity=1.5)
        assert of_windows(envelope_features, recording).mean(axis=0)[
            :48
        ].argmax() == 16 * PARTS.index(fault)


@pytest.mark.parametrize("function", [window_odds, envelope_features])
def test_a_window_stands_alone_and_gives_zeros_where_it_is_too_short(function):
    recording = simulate("inner")
    alone = of_windows(function, recording, [2])
    np.testing.assert_allclose(alone[0], of_windows(function, recording)[2], atol=1e-3)
    assert not of_windows(function, recording, length=1000).any()


def test_the_features_get_the_true_speed():
    recording = simulate("outer")
    found = true_rpm(recording.samples, recording.rate, replace(recording, rpm=2400))
    assert found == pytest.approx(1800, rel=0.002)
