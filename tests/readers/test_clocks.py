"""Clocks, counters and speeds are told from signals, however they are written."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from bearingflow import BearingflowError, read
from bearingflow.readers import channels
from tests.readers.columns import RATE, A, B, N, T, both, case, found, rows


def test_a_sawtooth_is_no_counter(saved):
    assert found(saved("time,a", *rows(T, N % 7))) == [("a", RATE, (N % 7).tolist())]


def clock(start):
    """Year, month, day, hour, minute, second and microsecond of each sample."""
    times = [start + timedelta(seconds=t) for t in T]
    return np.array([[*time.timetuple()[:6], time.microsecond] for time in times]).T


STARTS = [
    datetime(2024, 2, 1, 10, 20, 30, 400000),
    datetime(2024, 2, 1, 10, 20, 30, 990000),
    datetime(2024, 2, 1, 10, 59, 59, 990000),
    datetime(2024, 2, 1, 23, 59, 59, 990000),
    datetime(2024, 2, 1, 0, 0, 0, 0),
]
SPLITS = {
    "h m s us": lambda c: ("", c[3:]),
    "h m s.f": lambda c: ("", [c[3], c[4], c[5] + c[6] / 1e6]),
    "h m s ms": lambda c: ("", [*c[3:6], c[6] / 1e3]),
    "h m s ms us": lambda c: ("", [*c[3:6], c[6] // 1000, c[6] % 1000]),
    "dated": lambda c: ("", c),
    "named": lambda c: ("Hour,Minute,Second,Microsecond", c[3:]),
    "short names": lambda c: ("h,min,s,us", c[3:]),
    "named with a date": lambda c: ("year,month,day,hour,min,sec,usec", c),
    "epoch": lambda c: ("secs,nsecs", [1_700_000_000 + (c[5] != c[5][0]), c[6] * 1000]),
    "stamp": lambda c: ("Time,us", [[f"{h}:{m:02}:{s:02}" for h, m, s in c[3:6].T], c[6]]),
}


@pytest.mark.parametrize("start", STARTS, ids=str)
@pytest.mark.parametrize("split", SPLITS)
def test_a_split_clock_is_no_channel_whenever_it_starts(saved, split, start):
    names, parts = SPLITS[split](clock(start))
    file = saved(*[f"{names},a,b"][: bool(names)], *rows(*parts, A, B))
    assert found(file) == (both() if names else both("1", "2"))


@pytest.mark.parametrize(
    ("heading", "times"),
    [
        ("time", 1_700_000_000_000_000_000 + N * 2_500_000),
        ("timestamp", 1_700_000_000_000_000 + N * 2500),
        ("unix", 1.7e12 + N * 2.5),
        ("host clock", 1.7e9 + N / 400),
        ("seconds_elapsed", N / 400),
        ("Elapsed Time [µs]", N * 2500),
        ("micros", (N * 2500 - 750_000) % 2**32),
        (
            "when",
            [f"{12 - 11 * (n >= 300)}:{59 * (n < 300):02}:{(59.25 + n / 400) % 60:.4f}" for n in N],
        ),
        ("millis", (N * 2.5).astype(int)),
        ("Zeit/min", N / 400 / 60),
        ("when", [f"00:{n / 400:07.4f}" for n in N]),
        ("when", [f"12:00:0{n // 400}:{n % 400 * 25:04}" for n in N]),
        ("time", np.cumsum(1 + 0.004 * np.cos(np.pi * N / 599)) / 400),
    ],
    ids=case,
)
def test_a_clock_is_read_however_it_counts(saved, heading, times):
    assert found(saved(f"{heading},a,b", *rows(times, A, B))) == both(rate=400)


@pytest.mark.parametrize("counter", [N, N % 256, N % 16, N * 8, 5 + N // 100])
def test_a_counter_is_no_channel(saved, counter):
    assert found(saved("fs=25600", "cnt,a,b", *rows(counter, A, B))) == both()


@pytest.mark.parametrize("dead", [np.zeros(600), np.full(600, 5), ["NaN"] * 600, []])
def test_a_dead_sensor_keeps_its_number(saved, dead):
    assert found(saved("time,x,a", *rows(T, dead, A)))[1] == ("a", RATE, A.tolist())
    if len(dead):
        assert found(saved(*rows(*clock(STARTS[0])[3:], dead, A)))[1] == ("2", RATE, A.tolist())


def test_samples_that_are_dropped_again_and_again_are_gaps(saved):
    kept = N % 50 != 49
    with pytest.raises(BearingflowError, match="has a gap"):
        read(saved("time,a", *rows(T[kept], A[kept])))


def test_a_speed_column_is_kept_for_each_sample_and_pulses_stay_a_channel(saved):
    ramp, pulses = 20 + N / 60, 5 * (N % 60 < 6)
    a, tacho = channels(saved("time,rpm,a,Speed (Hz)", *rows(T, pulses, A, ramp)))
    assert (a.name, tacho.name, tacho.samples.tolist()) == ("a", "rpm", pulses.tolist())
    assert a.rpm == pytest.approx(1500, abs=1)
    np.testing.assert_allclose(a.speeds[0].samples, ramp * 60)
    assert [c.name for c in channels(saved("time,rpm,a", *rows(T, B, A)))] == ["a"]
