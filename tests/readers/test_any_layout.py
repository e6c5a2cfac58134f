"""Any signal, in any mix of layouts, comes back the same. A damaged one is refused with a cause.

To search for longer, set FUZZ to a number of examples.
"""

import os
from datetime import datetime, timedelta
from itertools import zip_longest

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bearingflow import BearingflowError
from bearingflow.readers import channels

EXAMPLES = int(os.environ.get("FUZZ", "0"))
FUZZ = settings(max_examples=EXAMPLES or 60, derandomize=not EXAMPLES)

NAMES = ["Ax", "Ay (g)", "DE"]
SPECTRUM = [["Hz", "Amp"], *([f"{n * 0.5}", f"{n % 7}.25"] for n in range(150))]
ABOVE = [
    [],
    [["Pump 3"], []],
    [["Date", "01/02/2024"], ["Gain", "10"], ["Operator", "N"]],
    [["Type", "Event", "Time"], ["1", "started", "0"], ["2", "stopped", "0.3"], [], ["Data1"]],
    [*SPECTRUM, []],
]
BELOW = [[], [[], []], [["End"]], [["RMS", "0.707"]], [[], ["Peak"], ["3.5"]], [[], *SPECTRUM]]
BESIDE = [[], [["RMS", "1.5"], ["Peak", "3.9"]], SPECTRUM]
SIGNALS = {
    "noise": lambda rng, size: rng.standard_normal(size).round(5),
    "counts": lambda rng, size: rng.integers(-30000, 30000, size),
    "biased": lambda rng, size: (2.5 + 0.01 * rng.standard_normal(size)).round(4),
    "tiny": lambda rng, size: rng.integers(-999, 999, size) / 1e9,
    "sine": lambda rng, size: np.sin(np.arange(size) * rng.uniform(0.1, 1) + 1).round(4),
}


def clock_columns(kind, rate, size, start):
    """Each column of a clock, under its name."""
    times = np.arange(size) / rate
    stamps = [start + timedelta(seconds=t) for t in times] if kind in ("stamp", "split") else []
    parts = ("hour", "minute", "second", "microsecond")
    return {
        "none": [],
        "index": [["index", *range(size)]],
        "s": [["Time (s)", *(f"{t:.7f}" for t in times)]],
        "ms": [["t_ms", *(f"{t * 1e3:.4f}" for t in times)]],
        "epoch": [["time", *(1_700_000_000 * 10**9 + round(t * 1e9) for t in times)]],
        "stamp": [["when", *(f"{stamp:%FT%T.%f}" for stamp in stamps)]],
        "split": [[part, *(getattr(stamp, part) for stamp in stamps)] for part in parts],
    }[kind]


@st.composite
def exports(draw):
    """The lines of a file, its separator, its rate, and its signals by name."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    size = draw(st.sampled_from([200, 257, 990, 1003, 1100, 7000]))
    rate = draw(st.sampled_from([400, 5000, 12000, 25600, 51200]))
    kinds = draw(st.lists(st.sampled_from(list(SIGNALS)), min_size=1, max_size=3))
    signals = {name: SIGNALS[kind](rng, size) for name, kind in zip(NAMES, kinds, strict=False)}
    separator, decimal = draw(st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|.", " ."]))
    clock = draw(st.sampled_from(["none", "index", "s", "ms", "epoch", "stamp", "split"]))
    start = draw(st.datetimes(datetime(2024, 1, 1), datetime(2024, 1, 3)))
    clocks = clock_columns(clock, rate, size, start)
    named = [[name, *samples] for name, samples in signals.items()]
    columns = named + clocks if draw(st.booleans()) else clocks + named
    columns = [list(map(str, column)) for column in columns]

    stated = [["Sample rate", f"{rate / 1000}", "kSa/s"]] if clock in ("none", "index") else []
    if draw(st.integers(0, 5)) == 5:
        table = [*draw(st.sampled_from(ABOVE[:4])), *stated, *columns]
    else:
        body = list(map(list, zip(*columns, strict=True)))
        beside = draw(st.sampled_from(BESIDE)) if separator != " " else []
        body = [[*row, "", *side] if side else row for row, side in zip_longest(body, beside)]
        if draw(st.booleans()):
            body.insert(draw(st.integers(155, size)), [])
        table = [*draw(st.sampled_from(ABOVE)), *stated, *body, *draw(st.sampled_from(BELOW))]
        if draw(st.booleans()) and separator != " ":
            width = max(map(len, table))
            table = [row + [""] * (width - len(row)) for row in table]
    lines = [separator.join(row).replace(".", decimal) for row in table]
    return lines, separator, rate, signals


def written(folder, lines, newline="\n", encoding="utf-8"):
    file = folder.mktemp("layout") / "signal.csv"
    file.write_bytes(newline.join(lines).encode(encoding))
    return file


@FUZZ
@given(exports(), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["utf-8", "utf-16"]))
def test_any_layout_gives_back_its_signals(tmp_path_factory, export, newline, encoding):
    lines, _, rate, signals = export
    found = channels(written(tmp_path_factory, lines, newline, encoding))
    assert [(c.name, c.timing.rate) for c in found] == [(name, rate) for name in signals]
    for channel in found:
        np.testing.assert_array_equal(channel.samples, signals[channel.name])


@FUZZ
@given(exports(), st.sampled_from(["oops", "#N/A", "1.2.3", "", "12:30"]), st.data())
def test_a_damaged_sample_never_passes_in_silence(tmp_path_factory, export, damage, data):
    lines, separator, _, signals = export
    samples = signals["Ax"]
    at = data.draw(st.integers(3, len(samples) - 4))
    spellings = {str(samples[at]), str(samples[at]).replace(".", ",")}
    # A sample that is left out of a lone column, or between spaces, leaves no trace.
    if not damage and (separator == " " or len(signals) == 1):
        damage = "nan"
    lines = [
        separator.join(damage if cell in spellings else cell for cell in line.split(separator))
        for line in lines
    ]
    try:
        found = {c.name: c.samples for c in channels(written(tmp_path_factory, lines))}
    except BearingflowError as error:
        cause = str(error)
    else:
        assert np.isnan(found["Ax"][at])
        return
    assert "is not a" in cause
