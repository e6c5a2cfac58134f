"""The waveform is found whatever lies around it, and however its clock and rate are written."""

from datetime import datetime, timedelta
from itertools import zip_longest

import numpy as np
import pytest

from bearingflow import BearingflowError, read
from bearingflow.readers import channels
from bearingflow.readers.tabular import delimited

RATE = 25600
A, B = np.random.default_rng(1).standard_normal((2, 600)).round(4)
T = np.arange(600) / RATE
N = np.arange(600)
F = np.arange(301) * 2.5


def rows(*columns, separator=","):
    return [separator.join(map(str, cells)) for cells in zip_longest(*columns, fillvalue="")]


def found(file):
    return [(c.name, c.timing.rate, c.samples.tolist()) for c in channels(file)]


def both(first="a", second="b", rate=RATE):
    return [(first, rate, A.tolist()), (second, rate, B.tolist())]


def case(value):
    return value if isinstance(value, str) else ""


DATA = ["time,a,b", *rows(T, A, B)]
SPECTRUM = ["Frequency (Hz),a,b", *rows(F, abs(A[:301]), abs(B[:301]))]
SETTINGS = (["Points", "Gain", "Source"], [600, 2.5, "CH2"])
AROUND = {
    "events above": ["Type,Event,Time", "1,start,0", "2,stop,0.3", "", "Data1", *DATA],
    "numbers above": ["Point,Gain,Offset", "1,10.5,0", "2,9.5,0", *DATA],
    "a trend above": ["Day,RMS", *rows(range(40), abs(A[:40])), "", *DATA],
    "a long header": [*(f"Setting {n},{n}" for n in range(1200)), *DATA],
    "spectrum above": [*SPECTRUM, "", *DATA],
    "spectrum above, by its unit": ["X unit: Hz", "x,y", *rows(F, F), "", *DATA],
    "spectrum below": [*DATA, *SPECTRUM],
    "longer spectrum below": [*DATA, "", "CPM,peak", *rows(range(0, 9000, 6), np.ones(1500))],
    "statistics below": [*DATA, "Mean,0.01,0.02", "RMS,1.0,1.1"],
    "bare statistics below": [*DATA, "", ",0.01,0.02"],
    "a numbered peak below": [*DATA, "Peak 1,0.3,0.1"],
    "peaks below": [*DATA, "", "Peaks", "50,0.3,0.1", "100,0.2,0.1"],
    "figures beside": ["time,a,b,,", *rows(T, A, B, [], ["RMS", "Peak"], [1.0, 3.9])],
    "figures next to it": ["time,a,b,RMS,Peak", *rows(T, A, B, [1.0], [3.9])],
    "unpadded figures": ["time,a,b", f"{DATA[1]},,RMS,1.0", *DATA[2:]],
    "a list beside": ["time,a,b,,Line,Level", *rows(T, A, B, [], B[:40], A[:40])],
    "settings to the left": [",,,time,a,b", *rows(*SETTINGS, [], T, A, B)],
    "settings next to it": [",,time,a,b", *rows(*SETTINGS, T, A, B)],
    "spectrum beside": ["time,a,b,f (Hz),|A|", *rows(T, A, B, F, abs(A[:301]))],
    "spectrum to the left": ["Hz,Amp,,time,a,b", *rows(F, abs(A[:301]), [], T, A, B)],
    "spectrum after the clock": ["a,b,time,Hz,Amp", *rows(A, B, T, F, abs(A[:301]))],
    "spectrum as long": ["time,a,b,频率,幅值", *rows(T, A, B, N * 2.5, abs(A))],
    "spectrum lower down": ["time,a,b", *rows(T, A, B, [], ["", "", "Hz", *F], ["", "", "g", *F])],
    "a spacer": ["time,a,,b", *rows(T, A, [], B)],
    "a clock each": ["time,a,time,b", *rows(T, A, T, B)],
    "one above the other": ["time,a", *rows(T, A), "", "time,b", *rows(T, B)],
    "a comment with a number": ["time,a,b,Comment", f"{DATA[1]},42", *DATA[2:]],
    "a label before the names": [";Headers, time,a,b", *DATA[1:], ";shutdown"],
    "a label before unknown names": ["#Columns:,a,b", "#fs=25600", *rows(A, B)],
    "a label in the first name": ["% Fields: time, a, b", *DATA[1:]],
    "any word before the names": ["Kopf,time,a,b", *DATA[1:]],
    "a label, saved by Excel": [";Headers,time,a,b", *rows(T, A, B, [])],
    "a long trend above": ["RMS history", *rows(range(200), abs(A[:200])), "", *DATA],
    "a titled spectrum below": [*DATA, "", "Spectrum", "x,y", *rows(N * 2.5, abs(A))],
    "a label, and remarks": [";Headers,time,a,b,,Remarks", *rows(T, A, B, [], [], ["ok"] * 600)],
    "a name too few": ["fs=25600", "a,b", *rows(N + 1, A, B)],
    "a ruler": ["time,a,b", "----,---,---", *DATA[1:]],
    "in rows": [",".join(map(str, [n, *v])) for n, v in (("time", T), ("a", A), ("b", B))],
    "in rows under names": ["fs: 25600", "a", " ".join(map(str, A)), "b", " ".join(map(str, B))],
    "the rate below": ["a,b", *rows(A, B), "", "Sample rate: 25.6 kHz"],
    "the rate beside": ["a,b,,fs,25600", *rows(A, B)],
    "the rate under its name": ["a,b,,Sample rate (Hz)", *rows(A, B, [], [25600])],
    "the rate above a spectrum": ["fs,25600", *SPECTRUM, "", "a,b", *rows(A, B)],
}


@pytest.mark.parametrize("layout", AROUND)
def test_the_waveform_is_found_and_the_rest_is_left(saved, layout):
    assert found(saved(*AROUND[layout])) == both()


@pytest.mark.parametrize("layout", [name for name in AROUND if "rows under" not in name])
def test_so_it_is_on_a_sheet(workbook, layout):
    def stored(cell):
        try:
            return float(cell)
        except ValueError:
            return cell or None

    sheet = [list(map(stored, line.split(","))) for line in AROUND[layout]]
    assert found(workbook(data=sheet)) == both()


def test_notes_beside_the_start_of_a_single_column_cost_no_sample(saved):
    file = saved("a", f"{A[0]};;RMS;1.0", f"{A[1]};;Peak;3.9", *rows(A[2:]))
    assert found(file) == [("a", None, A.tolist())]


def test_rows_of_decimal_commas_above_a_row_of_whole_numbers(saved):
    lines = [";".join(map(str, row)).replace(".", ",") for row in (["a", *A], ["t_ms", *N])]
    assert found(saved(*lines)) == [("a", 1000, A.tolist())]


def test_damage_in_the_middle_of_a_row_is_named(saved):
    with pytest.raises(BearingflowError, match="column 301: 'x#' is not a number"):
        channels(saved(",".join(map(str, ["a", *A[:299], "x#", *A[300:]]))))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["time,a,b", f"about {DATA[1]}", *DATA[2:]], "line 2: 'about 0.0' is not a number"),
        (["a,b", *rows(A[:2], B[:2]), "oops", *rows(A, B)], "line 4: 'oops' is not a number"),
        (rows(T, A, [f"{b} g" for b in B]), "line 1: .* Move the unit"),
        (rows(T, A, [f"({-b})" if b < 0 else b for b in B - 1]), r"\)' is not a number"),
    ],
    ids=case,
)
def test_numbers_that_look_like_words_are_not_passed_over(saved, lines, cause):
    with pytest.raises(BearingflowError, match=cause):
        channels(saved(*lines))


@pytest.mark.parametrize("header", [["600"], ["25600", "600"], ["25600,600,1"]])
def test_a_bare_count_or_rate_is_no_sample(saved, header):
    assert found(saved(*header, *rows(A))) == [("1", None, A.tolist())]


def test_titled_blocks_whose_clock_starts_anew_are_channels(saved):
    assert found(saved("Left", *rows(T, A), "", "Right", *rows(T, B))) == both("1", "2")


def test_labelled_settings_for_each_channel_are_no_names(saved):
    lines = ["Legend,Channel1,Channel2", "Volts/Unit,1,1", "Data", *rows(A, B, [])]
    assert found(saved(*lines)) == both("1", "2", None)


def test_a_sawtooth_is_no_counter(saved):
    assert found(saved("time,a", *rows(T, N % 7))) == [("a", RATE, (N % 7).tolist())]


def test_a_table_of_decimal_commas_above_a_single_column_of_counts(saved):
    spectrum = [line.replace(".", ",") for line in rows(F, F, separator="\t")]
    counts = (A * 1e4).astype(int)
    file = saved("Hz\tAmp", *spectrum, "", "fs\t25,6\tkHz", "a", *rows(counts))
    assert found(file) == [("a", RATE, counts.tolist())]


def test_notes_beside_a_single_column_of_decimal_commas(saved):
    lines = ["a", f"{A[0] + 9}\t\tRMS\t1.5", *rows(A[1:] + 9)]
    file = saved(*(line.replace(".", ",") for line in lines))
    assert found(file) == [("a", None, (A + 9).tolist())]


def test_other_sheets_are_passed_over(workbook):
    file = workbook(
        fft=[["Order", "g"], *zip(F, F, strict=True)],
        Spectrum=[["g"], *([value] for value in abs(A))],
        trend=[["RMS"], *([value] for value in A[:50])],
        wave=[["time", "a", "b"], *zip(T, A, B, strict=True)],
    )
    assert found(file) == both()


@pytest.mark.parametrize(
    "heading", ["Hz", "CPM", "频率", "Freq", "f", "X [kHz]", "Orders", "Frequenz in Hz", "x_hz"]
)
def test_a_spectrum_alone_is_refused(saved, heading):
    with pytest.raises(BearingflowError, match="a spectrum, not a waveform"):
        channels(saved("fs=25600", f"{heading},Amplitude", *rows(F, abs(A[:301]))))


@pytest.mark.parametrize(
    "header", [["X,Y", "Hz,g"], ["X unit: Hz", "X,Y"], ["Horizontal Units,CPM"], ["X,FFT (g)"]]
)
def test_a_spectrum_is_known_by_its_header_too(saved, header):
    with pytest.raises(BearingflowError, match="a spectrum, not a waveform"):
        channels(saved(*header, *rows(F, abs(A[:301]))))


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


def test_names_that_cannot_be_assigned_are_not_guessed(saved):
    assert found(saved("fs=25600", "x,y,z", *rows(A, B))) == both("1", "2")


@pytest.mark.parametrize("at", [1, 3, 300, 598])
@pytest.mark.parametrize("damage", ["0.01,x#,0.2", "x#,0.1,0.2", "0.01,OVL,0.2", "x#,x#,x#"])
def test_damage_anywhere_is_named_and_cuts_nothing_off(saved, at, damage):
    with pytest.raises(BearingflowError, match=f"line {at + 2}: '(x#|OVL)' is not a number"):
        channels(saved(*DATA[: at + 1], damage, *DATA[at + 2 :]))


def test_a_speed_column_is_kept_for_each_sample_and_pulses_stay_a_channel(saved):
    ramp, pulses = 20 + N / 60, 5 * (N % 60 < 6)
    a, tacho = channels(saved("time,rpm,a,Speed (Hz)", *rows(T, pulses, A, ramp)))
    assert (a.name, tacho.name, tacho.samples.tolist()) == ("a", "rpm", pulses.tolist())
    assert a.rpm == pytest.approx(1500, abs=1)
    np.testing.assert_allclose(a.speeds[0].samples, ramp * 60)
    assert [c.name for c in channels(saved("time,rpm,a", *rows(T, B, A)))] == ["a"]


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


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_beats_the_setting(saved, encoding):
    mark = "" if encoding == "utf-8-sig" else "\ufeff"
    file = saved(f"{mark}time,轴承", *rows(T, A), encoding=encoding)
    assert [c.name for c in channels(file, encoding="cp1252")] == ["轴承"]


@pytest.mark.parametrize("name", ["a.dat", "a.ASC", "a", "2004.02.12.10.32.39", "a.xls"])
def test_text_is_read_under_any_of_its_names(saved, name):
    assert found(saved(*DATA, name=name)) == both()


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_file_s_middle_is_not_read_cell_by_cell(saved, monkeypatch, separator, encoding):
    sizes, grid_of = [], delimited.grid_of

    def counted(cells, *dialect):
        sizes.append(len(cells := list(cells)))
        return grid_of(cells, *dialect)

    monkeypatch.setattr(delimited, "grid_of", counted)
    signal = np.tile(A, 20)
    lines = rows(["time", *np.arange(12000) / RATE], ["a", *signal], separator=separator)
    assert found(saved("Pump 3", *lines, "End", encoding=encoding)) == [("a", RATE, list(signal))]
    assert sum(sizes) < 3000
    with pytest.raises(BearingflowError, match="line 6001: 'x' is not a number"):
        channels(saved(*lines[:6000], f"0.2{separator}x", *lines[6001:], encoding=encoding))
