"""The rate, the units and the start that a header states."""

from datetime import datetime

import pytest

from bearingflow import BearingflowError, read
from bearingflow.readers import channels
from tests.readers.columns import DATA, RATE, A, B, T, both, case, found, rows


@pytest.mark.parametrize(
    "statement",
    [
        *(
            f"Sample rate: {value}"
            for value in (
                "25.6 kSa/s", "25.6k", "25.6kHz", "0.0256 MS/s", "25,6 kS/s", "25.6 ksps",
                "25600 samples per second", "25 600 Hz", "25600 1/s", "2.56e4 [Hz]",
                "25.6 kHz per channel", "25600 Hz (24 bit)",
            )
        ),
        "Sample rate (kSa/s),25.6",
        "Sample rate,kHz,25.6",
        "SampleRate, 25.6,kHz",
        "sample_rate_khz=25.6",
        "Abtastrate: 25,6 kHz",
        "采样频率\uff1a25600Hz",
        "Sample interval: 39.0625 µs",
        "dt,39062.5,ns",
        "gain=2 fs=25.6 kHz rpm=1480",
        "fs=25600 shaft speed=1480",
        "fs,25600,rpm,1480",
        "Gain,2,dB,fs,25.6,kHz,Vbat,1400,mV",
        "Config: ODR = 25600 Hz, filter = 900 Hz",
        '{"sample_rate": 25600, "range": 16}',
        "Max sample rate: 51200\nBaud rate: 9600\nSampling frequency: 25600",
        "GPS sample rate: 1 Hz\nAccel sample rate: 25600 Hz",
        "Gain,Sample rate\n2,25600",
    ],
)  # fmt: skip
def test_a_rate_is_read_with_its_unit(saved, statement):
    assert found(saved(statement, "a,b", *rows(A, B))) == both()


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("Sample rate: 25.6 kilowhats", "'kilowhats', which is no known unit"),
        ("Sample rate,400,frames", "'frames', which is no known unit"),
        ("Sample rate (blocks/s),400", "'blocks/s', which is no known unit"),
        ("dt = 4 ticks", "'ticks', which is no known unit"),
        ("Sample rate: 51.2", "no vibration recorder's rate"),
        ("Sample rate: 25.6 Hz", "no vibration recorder's rate"),
        ("Sample rate: 25600 MHz", "no vibration recorder's rate"),
        ("Delta_X,1.0", "no vibration recorder's rate"),
    ],
    ids=case,
)
def test_an_unknown_unit_and_an_unheard_of_rate_are_not_believed(saved, statement, cause):
    file = saved(statement, "a", *rows(A))
    with pytest.raises(BearingflowError, match=cause):
        read(file)
    assert read(file, rate=RATE).rate == RATE


@pytest.mark.parametrize(
    ("header", "units"),
    [
        (["Unit: g", "time,a,mic (Pa)"], ["g", "Pa"]),
        (["time,acc_g,ch_g"], ["g", ""]),
        (["time,a,b", "s,furlongs,mm/s"], ["furlongs", "mm/s"]),
        (["time,a,b", "Units,m/s^2,V"], ["m/s^2", "V"]),
        (["X,a,b,Start,Increment", "Sequence,Volt,Volt,0,3.90625e-05"], ["Volt", "Volt"]),
    ],
)
def test_a_stated_unit_is_kept(saved, header, units):
    assert [channel.unit for channel in channels(saved(*header, *DATA[1:]))] == units


@pytest.mark.parametrize(
    ("lines", "start"),
    [
        (["Start time: 2024-02-01 10:20:30", *DATA], "2024-02-01T10:20:30+00:00"),
        ([";Start_time, 2024-02-01, 10:20:30", *DATA], "2024-02-01T10:20:30+00:00"),
        (["Date,2024/02/01", "Time,10:20:30", *DATA], "2024-02-01T10:20:30+00:00"),
        (rows([f"2024-02-01T10:20:{t:09.6f}+01:00" for t in T], A), "2024-02-01T10:20:00+01:00"),
        (rows([f"01.02.2024,10:20:{t:09.6f}" for t in T], A), "2024-02-01T10:20:00+00:00"),
        (["time,a", *rows(1.7e9 + T, A)], "2023-11-14T22:13:20+00:00"),
        (["Start time: 01/02/2024 10:20:30", *DATA], None),
        (["Date,2024-02-01", "Calibrated,2023-01-01 10:00", *DATA], None),
    ],
    ids=case,
)
def test_the_start_is_kept_where_it_is_certain(saved, lines, start):
    assert channels(saved(*lines))[0].time == (start and datetime.fromisoformat(start))
