"""The waveform is found whatever lies around it."""

import numpy as np
import pytest

from bearingflow import BearingflowError
from bearingflow.readers import channels
from tests.readers.columns import DATA, RATE, A, B, F, N, T, both, found, rows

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


@pytest.mark.parametrize("header", [["600"], ["25600", "600"], ["25600,600,1"]])
def test_a_bare_count_or_rate_is_no_sample(saved, header):
    assert found(saved(*header, *rows(A))) == [("1", None, A.tolist())]


def test_titled_blocks_whose_clock_starts_anew_are_channels(saved):
    assert found(saved("Left", *rows(T, A), "", "Right", *rows(T, B))) == both("1", "2")


def test_labelled_settings_for_each_channel_are_no_names(saved):
    lines = ["Legend,Channel1,Channel2", "Volts/Unit,1,1", "Data", *rows(A, B, [])]
    assert found(saved(*lines)) == both("1", "2", None)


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


def test_names_that_cannot_be_assigned_are_not_guessed(saved):
    assert found(saved("fs=25600", "x,y,z", *rows(A, B))) == both("1", "2")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_beats_the_setting(saved, encoding):
    mark = "" if encoding == "utf-8-sig" else "\ufeff"
    file = saved(f"{mark}time,轴承", *rows(T, A), encoding=encoding)
    assert [c.name for c in channels(file, encoding="cp1252")] == ["轴承"]


@pytest.mark.parametrize("name", ["a.dat", "a.ASC", "a", "2004.02.12.10.32.39", "a.xls"])
def test_text_is_read_under_any_of_its_names(saved, name):
    assert found(saved(*DATA, name=name)) == both()
