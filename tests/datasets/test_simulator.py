"""The simulator against what physics says of its signals."""

from dataclasses import replace
from functools import partial
from hashlib import sha256

import numpy as np
import pytest
from scipy.fft import rfft, rfftfreq
from scipy.signal import hilbert

from bearingflow.datasets import disturbances as d
from bearingflow.datasets.plant import MOTOR, PLANT
from bearingflow.datasets.simulator import simulate, stopped
from bearingflow.signals.levels import overall

STEADY = replace(MOTOR, rpm=1500, slip=0.002, waviness=0)


def strongest(wave, rate, low, high):
    hertz, spectrum = rfftfreq(len(wave), 1 / rate), np.abs(rfft(wave))
    return hertz[np.argmax(spectrum * ((hertz > low) & (hertz < high)))]


def envelope_line(recording, low, high):
    """The strongest line, in Hz, of the envelope above 600 Hz."""
    spectrum = rfft(recording.samples)
    spectrum[: round(600 * recording.seconds)] = 0
    return strongest(np.abs(hilbert(np.fft.irfft(spectrum))), recording.rate, low, high)


def velocity(recording):
    return overall(recording.samples, rate=recording.rate, unit="g")["velocity"]


def test_the_demo_data_does_not_change():
    counts = np.rint(simulate("inner", load=3, seconds=1).samples / 50 * 32767).astype("<i2")
    assert sha256(counts.tobytes()).hexdigest()[:16] == "5de001a570b2bd65"


def test_each_of_two_faults_shows_at_its_frequency():
    recording = simulate({"outer": 1, "inner": 1}, rig=STEADY, rpm=1200, seconds=2)
    assert (recording.label, recording.rpm) == ("outer+inner", 1200)
    assert envelope_line(recording, 45, 70) == pytest.approx(20 * recording.orders.bpfo, abs=0.5)
    assert envelope_line(recording, 85, 110) == pytest.approx(20 * recording.orders.bpfi, abs=0.5)


def test_a_cage_fault_repeats_with_the_cage():
    recording = simulate("cage", rig=STEADY, seconds=2)
    assert envelope_line(recording, 3, 15) == pytest.approx(25 * recording.orders.ftf, abs=0.5)


def test_a_healthy_bearing_has_a_faint_line():
    recording = simulate("healthy", rig=replace(STEADY, waviness=0.1))
    assert envelope_line(recording, 10, 300) == pytest.approx(25 * recording.orders.bpfo, abs=0.3)


@pytest.mark.parametrize("ramp", [0.2, -0.1])
def test_a_ramp_keeps_its_mean_and_is_not_straight(ramp):
    recording = simulate("healthy", rig=STEADY, ramp=ramp, tacho=True)
    pulses = np.flatnonzero(np.diff(recording.tacho) > 0) / recording.rate
    speeds = 60 / np.diff(pulses)
    assert 60 / np.diff(pulses).mean() == pytest.approx(1500, rel=0.003)
    assert (speeds[-1] - speeds[0]) / 1500 == pytest.approx(ramp, rel=0.1)
    straight = np.polyval(np.polyfit(pulses[1:], speeds, 1), pulses[1:])
    assert 0.03 < np.abs(speeds - straight).max() / abs(ramp * 1500) < 0.15


@pytest.mark.parametrize("by", [d.unbalance, d.misalignment, d.looseness])
def test_a_velocity_is_as_asked(by):
    rig = replace(STEADY, level=0, disturbances=(partial(by, mm_s=7),))
    assert velocity(simulate("healthy", rig=rig, seconds=2)) == pytest.approx(7, rel=0.03)


@pytest.mark.parametrize(
    ("by", "order"),
    [(d.vane_pass, 5), (d.drive_buzz, 4 / 0.98), (d.drive_carriers, 4 / 0.98), (d.buzz, 5)],
)
def test_a_disturbance_modulates_at_its_own_rate(by, order):
    recording = simulate("healthy", rig=replace(STEADY, disturbances=(by,)), rpm=1200, seconds=2)
    assert envelope_line(recording, 10, 150) == pytest.approx(20 * order, abs=0.5)


def test_a_carrier_above_the_band_is_not_aliased():
    rig = replace(STEADY, rate=5120, level=0, disturbances=(d.drive_carriers,))
    assert not simulate("healthy", rig=rig, seconds=1).samples.any()


@pytest.mark.parametrize("name", PLANT)
def test_a_plants_machines_are_seeded_and_at_plausible_levels(name):
    first, again, other = (
        simulate("healthy", rig=PLANT[name], seconds=1, seed=seed) for seed in (0, 0, 1)
    )
    assert np.array_equal(first.samples, again.samples)
    assert not np.array_equal(first.samples, other.samples)
    assert 0.03 < first.rms < 0.5
    assert 0.5 < velocity(first) < 5.5
    assert stopped(rig=PLANT[name], seconds=1).rms < first.rms / 20
