"""The verdict that needs no trained model, on simulated machines."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from bearingflow.bearings import fault_orders
from bearingflow.datasets.disturbances import buzz, disturb, gear, hiss, knocks, rub
from bearingflow.datasets.plant import PLANT
from bearingflow.datasets.simulator import DEMO, FAULTS, Rig, simulate, stopped
from bearingflow.models.untrained import NOTE, diagnose
from bearingflow.signals.evidence import examine

RIGS = [
    DEMO,
    Rig("slow", "6309", rate=25600, rpm=590, modes=((2200, 0.03), (7400, 0.02))),
    Rig("fast", "6203", rate=48000, rpm=2950, modes=((4100, 0.05), (15000, 0.02))),
]
each_rig = pytest.mark.parametrize("rig", RIGS, ids=lambda rig: rig.name)
each_fault = pytest.mark.parametrize("fault", FAULTS)


@each_rig
@each_fault
def test_each_fault_is_named_on_each_rig(rig, fault):
    found = diagnose(simulate(fault, rig=rig, severity=1.5))
    assert (found.verdict, found.healthy) == (fault, fault == "healthy")
    assert found.faults == (() if found.healthy else (fault,))
    assert NOTE in found.notes


@each_fault
@pytest.mark.parametrize("share", [0.52, 0.66, 0.9, 1.08])
def test_the_true_speed_is_found_from_a_nameplate_s(fault, share):
    recording = simulate(fault, severity=1.5)
    found = diagnose(replace(recording, rpm=recording.rpm / share))
    assert (found.verdict, found.rpm) == (fault, pytest.approx(recording.rpm, rel=0.002))


def test_a_range_sets_other_limits():
    recording = replace(simulate("inner", rpm=500, severity=2), rpm=1800)
    found = diagnose(replace(recording, rpm_range=(300, 1800)))
    assert (found.verdict, found.rpm) == ("inner", pytest.approx(500, rel=0.005))


@each_fault
@pytest.mark.parametrize("ramp", [-0.25, 0.1])
def test_a_moving_speed_is_followed(fault, ramp):
    recording = simulate(fault, severity=1.5, ramp=ramp, seconds=2)
    found = diagnose(recording)
    assert (found.verdict, found.rpm) == (fault, pytest.approx(recording.rpm, rel=0.01))
    assert any("was followed" in note for note in found.notes)


@pytest.mark.parametrize("kind", ["pulse", "seven pulses", "rpm"])
def test_a_tacho_gives_the_speed_and_its_course(kind):
    recording = simulate("inner", severity=1.5, ramp=0.5, seconds=2, tacho=True)
    edges = np.flatnonzero(np.diff(recording.tacho.astype(float)) > 1)
    turns = np.polynomial.Polynomial.fit(edges, np.arange(len(edges)), 6)
    time = np.arange(len(recording.samples))
    changes = {
        "pulse": {"rpm": None},
        "seven pulses": {"tacho": np.sin(14 * np.pi * turns(time))},
        "rpm": {"tacho": turns.deriv()(time) * recording.rate * 60, "rpm": None},
    }
    found = diagnose(replace(recording, **changes[kind]))
    assert (found.verdict, found.rpm) == ("inner", pytest.approx(recording.rpm, rel=0.005))


@each_fault
def test_without_a_bearing_the_pattern_tells_the_part(fault):
    assert diagnose(replace(simulate(fault, severity=1.5), orders=None)).verdict == fault


def test_the_fault_may_be_in_either_of_two_bearings():
    recording = simulate("outer", severity=1.5)
    both = replace(recording, orders=fault_orders("6309"), other_bearings=(recording.orders,))
    assert diagnose(both).verdict == "outer"


def test_two_faults_are_both_named_the_clearer_first():
    assert diagnose(simulate({"inner": 1.5, "outer": 2.5})).faults == ("outer", "inner")


@each_rig
@pytest.mark.parametrize("by", [hiss, gear, buzz, rub, knocks])
def test_what_else_shakes_a_machine_is_no_bearing_fault_and_hides_none(rig, by):
    healthy, outer = (simulate(fault, rig=rig, severity=2) for fault in ("healthy", "outer"))
    assert not diagnose(disturb(healthy, by, level=healthy.rms)).faults
    assert diagnose(disturb(outer, by, level=healthy.rms)).verdict == "outer"


def test_any_channel_may_show_the_fault_and_a_dead_one_spoils_nothing():
    dead, healthy, outer = stopped(), simulate("healthy"), simulate("outer", severity=1.5)
    named = [
        replace(each, channel=name)
        for each, name in zip([dead, healthy, outer], "xyz", strict=True)
    ]
    found = diagnose(replace(named[0], rpm=1800, other_channels=tuple(named[1:])))
    assert (found.verdict, found.channel) == ("outer", "z")
    found = diagnose(replace(named[0], rpm=1800, other_channels=(named[1],)))
    assert (found.verdict, found.channel) == ("healthy", "y")


def test_a_machine_that_runs_for_a_part_of_a_long_recording_is_read_there():
    running, still = simulate("outer", severity=1.5), stopped(seconds=20).samples
    assert diagnose(replace(running, samples=np.r_[running.samples, still])).verdict == "outer"


def low_passed(recording):
    lowpass = butter(12, 1000, fs=recording.rate, output="sos")
    return replace(recording, samples=sosfilt(lowpass, recording.samples))


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (lambda r: replace(r, rpm=None), "no speed is given"),
        (lambda r: replace(r, samples=r.samples[:1200]), "too short"),
        (lambda r: replace(r, rpm=60_000), "rate is too low"),
        (lambda r: replace(r, samples=stopped().samples), "seems stopped"),
        (lambda r: r.prepared(2560), "band ends"),
        (low_passed, "band ends"),
        (lambda r: replace(r, rpm=9000), "no speed from 4,500 to 9,900 rpm fits"),
        (lambda r: replace(simulate("outer"), orders=fault_orders("6309")), "fit none"),
    ],
)
def test_what_could_not_have_shown_a_fault_is_not_cleared(alter, cause):
    found = diagnose(alter(simulate("healthy")))
    assert (found.verdict, found.healthy) == ("unknown", False)
    assert cause in found.reason


def test_a_short_capture_of_a_running_machine_has_levels_and_is_not_taken_for_stopped():
    found = examine(simulate("healthy", seconds=0.1))
    assert found.running
    assert found.levels["acceleration"] > 0


def test_the_amplitude_grows_with_the_damage_after_the_line_has_saturated():
    amplitudes = [examine(simulate("outer", severity=s)).levels["outer"] for s in (2, 4, 8)]
    np.testing.assert_allclose(np.diff(np.log2(amplitudes)), 1, atol=0.3)


def test_the_decibels_are_those_of_the_spectrum():
    found = examine(simulate("inner"))
    (hertz, heights), line = found.spectrum, found.findings["inner"]
    assert line.hertz == pytest.approx(5.415 * 30, rel=0.005)
    assert line.decibels == pytest.approx(20 * np.log10(heights[abs(hertz - line.hertz).argmin()]))


@pytest.mark.parametrize(
    ("unit", "per_g"), [("g", 1), ("m/s2", 9.80665), ("mm/s", 9806.65 / (100 * np.pi))]
)
def test_a_tone_of_one_g_at_50_hz_has_its_levels_in_any_unit(unit, per_g):
    tone = np.sqrt(2) * np.sin(100 * np.pi * np.arange(24000) / 12000) * per_g
    levels = examine(replace(simulate("healthy"), samples=tone, unit=unit)).levels
    assert levels["acceleration"] == pytest.approx(1, rel=0.01)
    assert levels["velocity"] == pytest.approx(31.2, rel=0.01)


def test_without_a_unit_there_are_no_physical_levels():
    levels = examine(replace(simulate("outer"), unit="V")).levels
    assert (levels["acceleration"], levels["velocity"]) == (None, None)


@pytest.mark.parametrize("rig", PLANT.values(), ids=PLANT)
def test_a_plant_s_healthy_machine_gets_no_fault_and_its_damaged_one_the_right_one(rig):
    def found(fault):
        made = simulate(fault, rig=rig, rpm=0.85 * rig.rpm, severity=1.5, seconds=2)
        return examine(replace(made, rpm=rig.rpm)).faults

    assert [found(fault) for fault in ("healthy", "inner", "outer")] == [(), ("inner",), ("outer",)]


@pytest.mark.parametrize("bearing", [True, False])
def test_a_cage_that_knocks_is_named(bearing):
    recording = simulate("cage", severity=1.5)
    assert diagnose(recording if bearing else replace(recording, orders=None)).verdict == "cage"
