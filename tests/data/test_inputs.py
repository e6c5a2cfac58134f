"""Speed, tacho, channels and unit, as keywords and as a table's cells."""

import numpy as np
import pandas as pd
import pytest

from bearingflow import BearingflowError, load, read
from bearingflow.data.reading import recording_of
from bearingflow.data.selection import select_domains
from bearingflow.datasets.simulator import simulate
from bearingflow.readers.channel import Channel, Timing

RUN = simulate("outer", seconds=0.5, tacho=True)
X, PULSES = RUN.samples, RUN.tacho
TIMING = Timing(12000)


@pytest.fixture
def file(tmp_path):
    dead, ramp = np.zeros(len(X)), np.cos(np.linspace(0, 4, len(X)))
    np.savez(tmp_path / "a.npz", dead=dead, x=X, y=X[::-1], aux=PULSES, slow=ramp, fs=12000)
    return tmp_path / "a.npz"


def one(given, defaults=None, **stated):
    return recording_of("a", [Channel("x", X, **{"timing": TIMING, **stated})], given, defaults)


def test_keywords_and_columns_give_the_same_recording(file):
    inputs = {"rpm": "300-1800", "tacho": "aux", "bearing": "6309-2Z / 6207-2Z", "channel": "y+x"}
    inputs |= {"unit": "m/s²", "scale": 9.807}
    pd.DataFrame([{"path": file.name, **inputs}]).to_csv(file.parent / "recordings.csv")
    for recording in (read(file, **inputs), *load(file.parent)):
        assert [channel.channel for channel in recording.channels] == ["y", "x"]
        x = recording.channels[1]
        assert (x.rpm, x.rpm_range, x.unit, len(x.other_bearings)) == (1800, (300, 1800), "m/s2", 1)
        np.testing.assert_allclose(x.samples, X * 9.807)
        np.testing.assert_array_equal(x.tacho, PULSES)


@pytest.mark.parametrize(
    "rpm", ["300-1800", "300 \u2013 1 800 rpm", "1800-300", "300 to 1800", "3e2..1800", (300, 1800)]
)
def test_a_range_of_speeds(rpm):
    assert one({"rpm": rpm}).rpm_range == (300, 1800)


@pytest.mark.parametrize(
    "rpm", [0, "-300", "300-", "1-2-3", "1450/1750", "1,480", (1, 2, 3), "inf"]
)
def test_what_is_no_speed_is_refused(rpm):
    with pytest.raises(BearingflowError, match="a: rpm"):
        one({"rpm": rpm})


def test_all_leaves_out_what_is_no_vibration_and_says_so(file):
    recording = read(file, channel="ALL")
    assert [channel.channel for channel in recording.channels] == ["x", "y"]
    assert [note.split()[1] for note in recording.warnings] == ["dead", "aux", "slow"]
    assert read(file, channel="dead+x").channel == "x"
    with pytest.raises(BearingflowError, match="no channel 'z'"):
        read(file, channel="x+z")


def test_a_name_rules_a_channel_out_only_as_a_whole():
    names = ["High speed shaft (g)", "Tacho 1 (V)", "attached", "run.bearing_temp"]
    recording = recording_of("a", [Channel(name, X, TIMING) for name in names], {"channel": "all"})
    assert [channel.channel for channel in recording.channels] == names[::2]


def test_channels_that_were_not_recorded_together_are_not_read_together():
    found = [Channel("i", X[:99], TIMING), Channel("x", X, TIMING), Channel("v", X, Timing(2560))]
    recording = recording_of("a", found, {"channel": "all"})
    assert (recording.channel, recording.other_channels, len(recording.warnings)) == ("x", (), 2)


def test_the_channel_beside_the_tacho_needs_no_name_and_a_slow_tacho_is_aligned():
    found = [Channel("key", PULSES[::4], Timing(3000)), Channel("x+", X, TIMING)]
    recording = recording_of("a", found, {"tacho": 1})
    assert recording.channel == recording_of("a", found, {"channel": "x+"}).channel == "x+"
    np.testing.assert_array_equal(recording.tacho, np.repeat(PULSES[::4], 4))
    with pytest.raises(BearingflowError, match="as the tacho too"):
        recording_of("a", found, {"tacho": 1, "channel": "key"})


def test_a_column_of_speeds_serves_as_the_tacho():
    speed = Channel("Speed (rpm)", np.linspace(900, 1000, len(X)), unit="rpm")
    assert one({"tacho": "speed"}, speeds=(speed,)).tacho[-1] == 1000


@pytest.mark.parametrize(
    ("stated", "unit", "factor"),
    [
        *[(spelling, "m/s2", 1) for spelling in ("m/s²", "m/s^2", "M/SEC**2", "m·s⁻²", "m/s/s")],
        ("G", "g", 1),
        ("mg", "g", 1e-3),
        ("mm/s2", "m/s2", 1e-3),
        ("in/s", "mm/s", 25.4),
        ("m/s", "mm/s", 1000),
        ("µm/s", "mm/s", 1e-3),
        ("V", "V", 1),
        ("mm", "mm", 1),
    ],
)
def test_a_files_own_unit_is_converted(stated, unit, factor):
    recording = one({}, unit=stated)
    assert (recording.unit, recording.rms) == (unit, pytest.approx(RUN.rms * factor))


def test_a_file_beats_its_defaults_and_what_is_given_beats_the_file():
    row = {"rate": "25600", "rpm": "300-1800", "unit": "mm/s", "scale": "10"}
    stating = one({}, row, rpm=1480, unit="g")
    assert (stating.rate, stating.rpm, stating.rpm_range) == (12000, 1480, None)
    assert (stating.unit, stating.rms) == ("g", RUN.rms)
    silent = one({}, row, timing=Timing(), unit="V")
    assert (silent.rate, silent.rpm, silent.unit) == (25600, 1800, "mm/s")
    assert silent.rms == pytest.approx(10 * RUN.rms)
    told = one({"rpm": 900, "unit": "m/s2"}, row, rpm=1480, unit="g")
    assert (told.rpm, told.unit) == (900, "m/s2")
    assert "states g" in told.warnings[0]
    with pytest.raises(BearingflowError, match=r"rate column of machines\.csv\.$"):
        one({}, {}, timing=Timing())


def test_an_unknown_unit_is_refused_as_a_keyword_and_noted_in_a_table(file):
    with pytest.raises(BearingflowError, match="unit must be one of"):
        read(file, channel="x", unit="volts")
    recording = one({"unit": "Boiler 2"})
    assert (recording.unit, len(recording.warnings)) == ("", 1)


def test_a_confirmed_row_is_in_the_source_whatever_is_selected():
    rows = [
        {"load": "0"},
        {"load": "3"},
        {"confirmed": "today"},
        {"load": "3", "confirmed": "today"},
    ]
    assert select_domains(rows, {"load": 0}, {"load": 3}) == ([0, 2, 3], [1])
