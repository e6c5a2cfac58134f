"""Signals in text files and workbooks, as instruments and people save them."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearingflow import BearingflowError, read
from bearingflow.readers import channels

SIGNAL = np.random.default_rng(0).standard_normal(1200).round(5)
TIMED = [f"{n / 12000:.7f},{value}" for n, value in enumerate(SIGNAL)]
BARE = [str(value) for value in SIGNAL]


@given(
    seed=st.integers(0, 99),
    size=st.integers(600, 2500),
    rate=st.sampled_from([1000, 5000, 12000, 25600, 48828, 51200]),
    dialect=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|.", " .", " ,"]),
    clock=st.sampled_from(["s", "ms", "us", "header", "step", "stamp"]),
    clock_last=st.booleans(),
    title=st.sampled_from([[], ["Pump 3, drive end", ""], ["Operator: N", "Date: 01/02/2024"]]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    dress=st.sampled_from(["{}", '"{}"', " {} "]),
    blanks=st.booleans(),
    upper=st.booleans(),
)
def test_any_dialect_gives_back_the_samples_and_rate(
    tmp_path_factory, seed, size, rate, dialect, clock, clock_last, title, newline, encoding,
    dress, blanks, upper,
):  # fmt: skip
    separator, decimal = dialect
    samples = np.random.default_rng(seed).standard_normal(size).round(6)
    times = np.arange(size) / rate
    noon = datetime(2024, 2, 1, 12)
    heading, cells = {
        "s": ("Time", [f"{t:.6f}" for t in times]),
        "ms": ("time (ms)", [f"{t * 1e3:.3f}" for t in times]),
        "us": ("t_us", [f"{t * 1e6:.0f}" for t in times]),
        "stamp": ("when", [f"{noon + timedelta(seconds=t):%FT%T.%f}" for t in times]),
    }.get(clock, ("index", list(map(str, range(size)))))
    above = {"header": [f"Sample rate: {rate} Hz"], "step": [f"dt={1 / rate:.9e}"]}.get(clock, [])
    rows = [(heading, "acc (m/s²)"), *zip(cells, map(str, samples), strict=True)]
    lines = [
        separator.join(
            dress.format(cell.replace(".", decimal)) for cell in row[:: -1 if clock_last else 1]
        )
        for row in rows
    ]
    if upper:
        lines[0] = lines[0].upper()
    if blanks:
        lines[300:300] = ["", separator, "  "]
    file = tmp_path_factory.mktemp("dialect") / "signal.csv"
    file.write_bytes(newline.join([*title, *above, *lines]).encode(encoding))

    recording = read(file, **({} if "utf-8" in encoding else {"encoding": encoding}))

    assert recording.rate == rate
    assert recording.unit.lower() == "m/s2"
    np.testing.assert_array_equal(recording.samples, samples)


@pytest.mark.parametrize(
    "lines",
    [
        TIMED,
        ["Zeit,a", *TIMED],
        ["time,g", *TIMED],
        ["0,1", *TIMED],
        ["Unit: g", "time,a", *TIMED],
        ["fs: 12000", '""', "a", *BARE],
        ["sample_rate_hz,12000", "Unit: g", "a", *BARE],
        ["time,a", "-,-", *TIMED],
        ["Pump 3", "12000", "a,time", *(",".join(line.split(",")[::-1]) for line in TIMED)],
        ["sep=,", "time,a", "s,g", *TIMED, ",", "End of data"],
        ["Drive end,", "time,a", "Sensor,PCB", *TIMED],
        ["time,a", *TIMED[:600], "time,a", *TIMED[600:]],
        ["time,a,state,", *(f"{line},ok," for line in TIMED)],
        ["# time  a", *(f"{line.replace(',', '    '):>30}" for line in TIMED)],
        [",time,a", *(f"{n},{line}" for n, line in enumerate(TIMED))],
        ["# fs = 12 kHz, rpm = 1480", *BARE],
        ["Sampling frequency;12000;Hz", "a", *(line.replace(".", ",") for line in BARE)],
        ["fs=12000", *(line.replace(".", ",") for line in BARE)],
        ["a,fs", *(f"{line},12000" for line in BARE)],
        ["time,a", *(",".join(f'"{c.replace(".", ",")}"' for c in r.split(",")) for r in TIMED)],
        ["time,a", *(line.replace("-", "\N{MINUS SIGN}") for line in TIMED)],
    ],
    ids=lambda lines: lines[0],
)
def test_layouts(saved, lines):
    recording = read(saved(*lines))
    assert recording.rate == 12000
    np.testing.assert_array_equal(recording.samples, SIGNAL)


def test_a_header_block_gives_names_units_and_rate_and_the_index_is_no_channel(saved):
    file = saved(
        "X,CH1,CH2",
        "Date and Time,2021-12-09 05:36:10.782-08:00,2021-12-09 05:36:10.782-08:00",
        "Sampling Frequency (Hz),1305.625068,1305.625068",
        "Delta Time (seconds),0.00076592,0.00076592",
        "Sequence,volts,g",
        *(f"{n},{value},{-value}" for n, value in enumerate(SIGNAL)),
    )
    found = [(c.name, c.unit, c.timing.rate, len(c.samples)) for c in channels(file)]
    assert found == [("CH1", "volts", 1305.625068, 1200), ("CH2", "g", 1305.625068, 1200)]


def test_a_speed_column_is_the_speed_and_a_shorter_channel_ends_early(saved):
    rows = (f"{line},1480,{line.split(',')[1] * (n < 900)}" for n, line in enumerate(TIMED))
    file = saved("time,a,Speed (rpm),b", *rows)
    assert [(c.name, c.rpm, len(c.samples), c.timing.rate) for c in channels(file)] == [
        ("a", 1480, 1200, 12000),
        ("b", 1480, 900, 12000),
    ]


@pytest.mark.parametrize(
    ("rate", "form"),
    [(12000, ".3f"), (12000, ".4f"), (48828, ".4f"), (9766, ".4f"), (25600, ".5g")],
)
def test_a_clock_coarser_than_the_step_still_gives_the_rate(saved, rate, form):
    values = np.resize(SIGNAL, rate * 3 // 2)
    file = saved("time,a", *(f"{n / rate:{form}},{value}" for n, value in enumerate(values)))
    assert read(file).rate == rate


def test_timestamps_may_pass_midnight_under_any_date_format(saved):
    start = datetime(2024, 2, 1, 23, 59, 59, 950000)
    stamps = (f"{start + timedelta(seconds=n / 8000):%d/%m/%Y %T.%f}" for n in range(1200))
    assert read(saved(*map("{},{}".format, stamps, SIGNAL))).rate == 8000


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["time,a", *TIMED[:500], *TIMED[560:]], "gap after sample 500"),
        (["time,a", *TIMED[:500], *TIMED[501:]], "gap after sample 500"),
        (["time,a", *TIMED, *TIMED], "runs backwards after sample 1200"),
        (["time,a", *TIMED[:600], *TIMED[600::2]], "not evenly spaced"),
        (["fs=48000", "time,a", *TIMED], "two rates"),
        (["time,a", *(f"{n / 12:.4f},{v}" for n, v in enumerate(SIGNAL))], "names no unit"),
        (["time (ticks),a", *TIMED], "is in 'ticks'"),
        (["Sample rate;12.000", *BARE], "could be 12000 or 12"),
        (["Sample rate: 12,000 Hz", "a", *BARE], "could be 12000 or 12"),
        (BARE, "states no sampling rate"),
        (["time,a", TIMED[0], "0.0000833,n/a", *TIMED[2:]], "line 3: 'n/a' is not a number"),
        (["a", *BARE[:1100], "#DIV/0!", *BARE[1100:]], "line 1102: '#DIV/0!' is not a number"),
        (["time,a", "0,faulty", *TIMED[1:]], "line 2: 'faulty' is not a number"),
        (["a", "#N/A", *BARE], "line 2: '#N/A' is not a number"),
        (["time,a", *TIMED, "0.10"], "cut off: line 1202"),
        (["time,a", *TIMED, "0.1,0.5,0.7"], "line 1202: has 3 cells"),
        ([f"{n % 7 + 1},{n % 13 + 10}" for n in range(99)], "one number with a decimal comma"),
        (["a", *(f"{v * 900:,.0f}".replace(",", ".") for v in SIGNAL)], "thousands separator"),
        (["Frequency (Hz),a", *(f"{n / 2},{v}" for n, v in enumerate(SIGNAL))], "a spectrum"),
        (["time,a"], "no columns of numbers"),
        (["time", *(line.split(",")[0] for line in TIMED)], "holds no signal"),
        ([",".join(["1.5"] * 1025)] * 600, "1,025 channels; the limit is 1,024"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_right_is_refused_with_its_cause(saved, lines, cause):
    with pytest.raises(BearingflowError, match=f"signal.csv: .*{cause}"):
        read(saved(*lines))


def test_a_given_rate_reads_past_a_gap_with_a_warning(saved):
    recording = read(saved("time,a", *TIMED[:500], *TIMED[560:]), rate=12000)
    assert "gap after sample 500" in recording.warnings[0]


def test_a_given_rate_must_agree_with_the_time_column(saved):
    with pytest.raises(BearingflowError, match=r"48000 Hz contradicts its time column.*12000 Hz"):
        read(saved("time,a", *TIMED), rate=48000)


@pytest.mark.parametrize("footer", [[], ["End"]])
@pytest.mark.parametrize("hole", ['""', "NaN"])
def test_a_missing_sample_stays_missing(saved, hole, footer):
    samples = read(saved("a", *BARE[:9], hole, *BARE[10:], *footer), rate=12000).samples
    assert np.flatnonzero(np.isnan(samples)).tolist() == [9]


def test_missing_samples_at_the_start_are_no_header(saved):
    lines = (line.split(",")[0] + "," for line in TIMED[:3])
    assert np.isnan(read(saved("time,a", *lines, *TIMED[3:])).samples).sum() == 3
    assert np.isnan(read(saved("a", '""', *BARE), rate=12000).samples[0])


def test_a_channel_that_opens_in_silence_is_no_index(saved):
    file = saved("a,b", *(f"{v * (n > 11000)},{v}" for n, v in enumerate(np.tile(SIGNAL, 20))))
    assert [channel.name for channel in channels(file)] == ["a", "b"]


@pytest.mark.parametrize("encoding", ["cp1252", "cp850"])
def test_another_encoding_is_asked_for_and_never_guessed(saved, encoding):
    file = saved("time,a (m/s²)", *TIMED, encoding=encoding)
    with pytest.raises(BearingflowError, match=r"not UTF-8.*data\.encoding.*--encoding"):
        read(file)
    with pytest.raises(BearingflowError, match="no encoding 'ansii'"):
        read(file, encoding="ansii")
    assert read(file, encoding=encoding).unit == "m/s2"


def lvm(*blocks, step="3,906250E-5"):
    lines = ["LabVIEW Measurement\t", "Writer_Version\t2", "Separator\tTab", "Decimal_Separator\t,"]
    lines += ["Time\t09:51:39,197", "***End_of_Header***\t"]
    for block in blocks:
        lines += ["\t", "Channels\t2\t\t", "Samples\t600\t600\t", "Y_Unit_Label\tNewtons\tm/s^2\t"]
        lines += ["X_Dimension\tTime\tTime\t", "X0\t0,0E+0\t0,0E+0\t", f"Delta_X\t{step}\t{step}\t"]
        lines += ["***End_of_Header***\t\t\t", "X_Value\tForce (Trigger)\tResponse\tComment"]
        rows = [f"\t{-value}\t{value}".replace(".", ",") for value in block]
        lines += [rows[0] + "\tfirst run", *rows[1:]]
    return lines


def test_lvm_with_decimal_commas_comments_and_blocks_leaves_its_folder_alone(saved):
    file = saved(*lvm(SIGNAL[:600], SIGNAL[600:]), name="run.lvm")
    found = [(c.name, c.unit, c.timing.rate) for c in channels(file)]
    assert found == [("Force (Trigger)", "Newtons", 25600), ("Response", "m/s^2", 25600)]
    np.testing.assert_array_equal(read(file, channel="response").samples, SIGNAL)
    assert list(file.parent.iterdir()) == [file]


def test_lvm_that_rounds_its_step_takes_the_true_rate_but_no_other(saved):
    file = saved(*lvm(SIGNAL, step="0,000039"), name="run.lvm")
    assert read(file, channel=2, rate=25600).rate == 25600
    with pytest.raises(BearingflowError, match="contradicts its 'Delta_X'"):
        read(file, channel=2, rate=24000)


def test_lvm_that_is_cut_off_or_changes_rate_is_refused(saved):
    with pytest.raises(BearingflowError, match="cut off: it holds 400 of 600"):
        channels(saved(*lvm(SIGNAL[:400]), name="run.lvm"))
    with pytest.raises(BearingflowError, match="the rate changes"):
        channels(saved(*lvm(SIGNAL), *lvm(SIGNAL, step="0,001")[6:], name="run.lvm"))


def test_workbook_with_a_title_a_margin_and_numbers_stored_as_text(workbook):
    rows = [[None, n / 12, str(value).replace(".", ",")] for n, value in enumerate(SIGNAL)]
    rows[:0] = [["Pump 3"], [], [None, "Time [ms]", "DE [g]"]]
    recording = read(workbook(data=rows))
    assert (recording.channel, recording.unit, recording.rate) == ("DE [g]", "g", 12000)
    np.testing.assert_array_equal(recording.samples, SIGNAL)


def test_workbook_with_timestamps_from_midnight(workbook):
    rows = [[datetime(2024, 2, 1) + timedelta(seconds=n / 500), v] for n, v in enumerate(SIGNAL)]
    recording = read(workbook(data=[["when", "v"], *rows]))
    assert (recording.rate, recording.channel, recording.unit) == (500, "v", "")
    np.testing.assert_array_equal(recording.samples, SIGNAL)


def test_workbook_takes_facts_from_one_sheet_and_channels_from_the_others(workbook):
    rows = [["a"], *([value] for value in SIGNAL)]
    about = [["Sample rate", 12000], ["RPM", 1480], ["Gain", 3]]
    file = workbook(about=about, motor=rows, pump=rows)
    found = [(c.name, c.timing.rate, c.rpm) for c in channels(file)]
    assert found == [("motor.a", 12000, 1480), ("pump.a", 12000, 1480)]
