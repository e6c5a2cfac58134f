"""Fault orders, the envelope spectrum, and the verdict that needs no trained model."""

import re
from dataclasses import replace

import numpy as np
import pytest

from bearingflow.bearings import fault_orders
from bearingflow.datasets.disturbances import buzz, disturb, gear, hiss, knocks, rub
from bearingflow.datasets.simulator import DEMO, FAULTS, Rig, simulate
from bearingflow.errors import BearingflowError
from bearingflow.models.untrained import NOTE, diagnose
from bearingflow.signals.envelope import envelope_spectrum

RIGS = [
    DEMO,
    Rig("slow", "6309", rate=25600, rpm=590, modes=((2200, 0.03), (7400, 0.02))),
    Rig("fast", "6203", rate=48000, rpm=2950, modes=((4100, 0.05), (15000, 0.02))),
]


def test_a_geometry_gives_the_orders_that_cwru_publishes():
    orders = fault_orders("elements=9,diameter=0.3126,pitch=1.537")
    found = orders.bpfo, orders.bpfi, 2 * orders.bsf, orders.ftf
    np.testing.assert_allclose(found, [3.5848, 5.4152, 4.7135, 0.39828], rtol=2e-4)


@pytest.mark.parametrize("name", [6205, "6205.0", " 6205-2RS", "SKF 6205-2RS C3", "6205ZZ"])
def test_a_designation_is_read_as_people_write_it(name):
    assert fault_orders(name) == fault_orders("6205")


@pytest.mark.parametrize("name", ["62050", "NU205", "bpfo=3", "bpfo=0,bpfi=4,bsf=2,ftf=0.4"])
def test_another_bearing_is_not_taken_for_a_known_one(name):
    with pytest.raises(BearingflowError, match=r"bpfo|not positive"):
        fault_orders(name)


@pytest.mark.parametrize(("fault", "order"), [("outer", "bpfo"), ("inner", "bpfi")])
def test_the_envelope_spectrum_peaks_at_the_fault_frequency(fault, order):
    recording = simulate(fault)
    hertz, heights = envelope_spectrum(recording.samples, rate=recording.rate)
    above = hertz > 1.5 * recording.rpm / 60
    expected = getattr(recording.orders, order) * recording.rpm / 60
    assert hertz[above][heights[above].argmax()] == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("rig", RIGS, ids=lambda rig: rig.name)
@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named_on_each_rig(rig, fault):
    found = diagnose(simulate(fault, rig=rig, severity=1.5))
    assert (found.verdict, found.healthy) == (fault, fault == "healthy")
    assert NOTE in found.notes


@pytest.mark.parametrize("stated", [0.96, 1.04])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_stated_speed_may_be_a_few_percent_off(fault, stated):
    recording = simulate(fault, severity=1.5)
    assert diagnose(replace(recording, rpm=recording.rpm * stated)).verdict == fault


@pytest.mark.parametrize("rig", RIGS, ids=lambda rig: rig.name)
@pytest.mark.parametrize("by", [hiss, gear, buzz, rub, knocks])
def test_what_else_shakes_a_machine_is_no_bearing_fault_and_hides_none(rig, by):
    healthy, outer = (simulate(fault, rig=rig, severity=2) for fault in ("healthy", "outer"))
    assert diagnose(disturb(healthy, by, level=healthy.rms)).verdict in ("healthy", "unknown")
    assert diagnose(disturb(outer, by, level=healthy.rms)).verdict == "outer"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rpm": None}, r"no speed \(--rpm\) is given"),
        ({"orders": None}, r"no bearing \(--bearing\) is given"),
        ({"rpm": 60}, "too short"),
        ({"rpm": 60_000}, "rate is too low"),
    ],
)
def test_without_the_fault_frequencies_it_names_what_it_lacks(change, cause):
    assert re.search(cause, diagnose(replace(simulate("outer"), **change)).reason)
