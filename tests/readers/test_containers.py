"""MATLAB, HDF5, MDF, TDMS and WAV files as recorders lay them out, whole and cut off."""

import struct
import tracemalloc
from datetime import UTC, datetime
from zipfile import ZipFile

import h5py
import numpy as np
import pandas as pd
import pytest
import soundfile
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from bearingflow import BearingflowError, read
from bearingflow.readers import channels
from benchmarks.speed.exports import write_mat73, write_mdf, write_uff

A, B = np.random.default_rng(0).standard_normal((2, 2048))
T = np.arange(2048) / 8000
F = np.arange(2048) * 2.0


def found(file):
    return [(c.name, c.timing.rate, c.unit) for c in channels(file)]


def elements(**fields):
    return np.array(list(zip(*fields.values(), strict=True)), [(name, "O") for name in fields])


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"t": T, "x": A, "Freq": F[:99], "amp": abs(A[:99])}, [("x", 8000, "")]),
        ({"t": T, "f": F, "x": A, "X": abs(A)}, [("x", 8000, "")]),
        ({"x": A, "Time_Sample_Rate": 8000, "PSD_x": abs(A)}, [("x", 8000, "")]),
        ({"x": A, "fs": 8000, "window": np.hanning(128)}, [("x", 8000, "")]),
        ({"A": A, "Tinterval": 1 / 8000, "Length": 2048}, [("A", 8000, "")]),
        (
            {"de": A, "fe": B, "de_fs": 8000, "fe_fs": 4000},
            [("de", 8000, ""), ("fe", 4000, "")],
        ),
        (
            {"AI_1": A, "AI_2": B, "time_AI_2": T * 2, "time_AI_1": T},
            [("AI_1", 8000, ""), ("AI_2", 4000, "")],
        ),
        (
            {"slow": {"x": A[:128], "fs": 500}, "fast": {"x": B, "fs": 8000, "unit": "g"}},
            [("slow.x", 500, ""), ("fast.x", 8000, "g")],
        ),
        (
            {"ch": elements(label=["DE", "FE"], units=["g", "V"], values=[A, B]), "time": T},
            [("DE", 8000, "g"), ("FE", 8000, "V")],
        ),
        (
            {"data": np.c_[A, B], "names": np.array(["DE", "FE"], "O"), "fs": 8000},
            [("DE", 8000, ""), ("FE", 8000, "")],
        ),
        (
            {
                "x_values": {"increment": 0.125, "quantity": {"label": "ms"}},
                "y_values": {"values": A, "quantity": {"label": "g"}},
            },
            [("y_values.values", 8000, "g")],
        ),
    ],
)
def test_variables_find_their_own_names_rates_and_units(tmp_path, variables, expected):
    savemat(tmp_path / "a.mat", variables)
    assert found(tmp_path / "a.mat") == expected


def test_a_speed_that_was_logged_more_slowly_is_interpolated(tmp_path):
    run = {
        "X": elements(Data=[T[::16], T]),
        "Y": elements(Name=["speed", "vibration"], Data=[1500 + 100 * T[::16], A]),
    }
    savemat(tmp_path / "a.mat", {"run": run})
    (channel,) = channels(tmp_path / "a.mat")
    assert (channel.name, channel.timing.rate) == ("vibration", 8000)
    np.testing.assert_allclose(channel.speeds[0].samples[:-16], 1500 + 100 * T[:-16])


@pytest.mark.parametrize(
    "variables",
    [
        {"freq": F, "amplitude": abs(A)},
        {"x_values": {"increment": 0.5, "quantity": {"label": "Hz"}}, "y_values": {"values": A}},
    ],
)
def test_variables_of_a_spectrum_alone_are_refused(tmp_path, variables):
    savemat(tmp_path / "a.mat", variables)
    with pytest.raises(BearingflowError, match="a spectrum, not a waveform"):
        channels(tmp_path / "a.mat")


def test_a_matlab_timetable_is_not_called_damaged(tmp_path):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def flags(kind):
        return element(6, struct.pack("<II", kind, 0))

    numbers = element(6, struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1))
    metadata = element(
        14, flags(13) + element(5, struct.pack("<2i", 6, 1)) + element(1, b"") + numbers
    )
    names = b"".join(element(1, name) for name in (b"run", b"MCOS", b"timetable"))
    header = b"MATLAB 5.0 MAT-file".ljust(124) + b"\x00\x01IM"
    (tmp_path / "v5.mat").write_bytes(header + element(14, flags(17) + names + metadata))
    write_mat73(tmp_path / "v73.mat", A, 8000)
    with h5py.File(tmp_path / "v73.mat", "r+") as root:
        root.move("run", "#subsystem#")
        root["run"] = np.array([[0xDD000000, 2, 1, 1, 1, 1]], np.uint32)
        root["run"].attrs.update(MATLAB_class=np.bytes_("timetable"), MATLAB_object_decode=3)
    for name in ("v5.mat", "v73.mat"):
        with pytest.raises(BearingflowError, match=r"holds a MATLAB timetable.*writetimetable"):
            channels(tmp_path / name)


def test_v73_channels_keep_their_numbers(tmp_path):
    write_mat73(tmp_path / "a.mat", A, 8000)
    with h5py.File(tmp_path / "a.mat", "r+") as root:
        for name in "gfedcba":
            root.copy("run/x", f"run/{name}")
    assert [c.name for c in channels(tmp_path / "a.mat")] == [f"run.{n}" for n in "abcdefgx"]


@pytest.mark.parametrize("name", ["a.mat", "a.h5"])
def test_a_struct_past_the_limit_is_refused_before_it_is_loaded(tmp_path, name):
    write_mat73(tmp_path / name, A, 8000)
    with h5py.File(tmp_path / name, "r+") as root:
        root.create_dataset("run/long", (1, 600_000_000), "f4", chunks=(1, 4096))
    tracemalloc.start()
    with pytest.raises(BearingflowError, match=r"600,002,049 samples; the limit"):
        channels(tmp_path / name)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100e6


def test_a_stray_cell_far_away_is_named_before_the_sheet_is_loaded(workbook):
    file = workbook(data=[["a"], *([value] for value in A), *[[]] * 1_046_526, {"Z": "x"}])
    with pytest.raises(BearingflowError, match=r"reaches to Z1048576 with only 2,050 cells"):
        channels(file)


def test_a_stray_cell_in_an_opendocument_sheet_is_named_and_empty_rows_are_not(tmp_path):
    def ods(last):
        row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'.format
        cell = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
        gap = '<table:table-cell table:number-columns-repeated="25"/>'
        rows = [*(row(1, cell(value)) for value in A), row(1_046_527, gap)]
        rows += [row(1, gap + cell(1))] * last
        with ZipFile(tmp_path / "a.ods", "w") as book:
            book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            book.writestr("META-INF/manifest.xml", "<manifest/>")
            book.writestr(
                "content.xml", f'<table:table table:name="s">{"".join(rows)}</table:table>'
            )
        return tmp_path / "a.ods"

    np.testing.assert_array_equal(channels(ods(last=False))[0].samples, A)
    with pytest.raises(BearingflowError, match="reaches to Z1048576 with only 2,049 cells"):
        channels(ods(last=True))


def test_an_error_in_a_sheet_s_only_column_is_not_skipped(workbook):
    file = workbook(data=[[value] for value in [*A[:99], "#DIV/0!", *A[99:]]])
    with pytest.raises(BearingflowError, match="sheet 'data', line 100: '#DIV/0!' is not a number"):
        channels(file)


def test_hdf5_attributes_belong_to_their_own_data_set_or_group(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as root:
        root.attrs["fs"] = "8 kHz"
        root["pump/de"], root["pump/fe"], root["rig/both"] = A, B, np.c_[A, B]
        root["pump/de"].attrs.update(unit=np.bytes_("g"), sample_rate=4000, table=np.ones(4096))
        root["rig/both"].attrs.update(channel_names=["x", "y"], units=["g", "V"])
        root["table"] = pd.DataFrame({"time": T, "z": A}).to_records(index=False)
        root["elsewhere"] = h5py.ExternalLink("missing.h5", "/")
    assert found(tmp_path / "a.h5") == [
        ("pump.de", 4000, "g"),
        ("pump.fe", 8000, ""),
        ("x", 8000, "g"),
        ("y", 8000, "V"),
        ("table.z", 8000, ""),
    ]


def test_mdf_gives_each_group_its_rate_and_marks_invalid_samples(tmp_path):
    from asammdf import MDF, Signal

    with MDF() as mdf:
        mdf.append([Signal(A, T, name="de", unit="g", invalidation_bits=np.arange(2048) == 9)])
        mdf.append([Signal(np.arange(1024) % 7, T[::2], name="fe", conversion={"a": 2, "b": 0})])
        mdf.append([Signal(np.full(25, 1480.0), np.arange(25) / 100, name="n", unit="1/min")])
        mdf.save(tmp_path / "a.mf4")
    assert found(tmp_path / "a.mf4") == [("de", 8000, "g"), ("fe", 4000, "")]
    de, fe = channels(tmp_path / "a.mf4")
    assert (np.flatnonzero(np.isnan(de.samples)).tolist(), fe.samples.max()) == ([9], 12)
    assert de.rpm == 1480


def test_a_dat_file_is_read_by_what_it_holds(tmp_path):
    write_mdf(tmp_path / "a.mdf", A, 8000, version="3.30")
    assert found((tmp_path / "a.mdf").rename(tmp_path / "a.dat")) == [("acc", 8000, "g")]
    A.astype(np.int32).tofile(tmp_path / "b.dat")
    with pytest.raises(BearingflowError, match="is binary"):
        channels(tmp_path / "b.dat")


def test_binary_uff_under_its_own_suffix(tmp_path):
    write_uff(tmp_path / "a.ufb", A, 8000, binary=1)
    assert found(tmp_path / "a.ufb") == [("Mic", 8000, "m/s²")]


@pytest.mark.parametrize(
    ("name", "maker"), {"a.d7d": "Dewe", "a.DXD": "Dewe", "a.ide": "enDAQ"}.items()
)
def test_a_vendor_s_format_is_answered_with_the_export_to_make(tmp_path, name, maker):
    (tmp_path / name).write_bytes(bytes(99))
    with pytest.raises(BearingflowError, match=f"only {maker}.* Export it there as MATLAB"):
        channels(tmp_path / name)


def tdms(file, *segments):
    with TdmsWriter(file) as writer:
        for segment in segments:
            writer.write_segment([ChannelObject("run", n, A, p) for n, p in segment.items()])
    return file


def test_tdms_steps_have_their_unit_and_a_spectrum_is_passed_over(tmp_path):
    start = np.datetime64("2024-02-01T10:20:30")
    segment = {
        "a": {"wf_increment": 0.125, "wf_xunit_string": "ms", "wf_start_time": start},
        "b": {"wf_increment": 0.001, "wf_xunit_string": "Hz"},
        "c": {"wf_increment": 1.0},
        "d": {"wf_increment": 0.001, "wf_xunit_string": "rev"},
    }
    file = tdms(tmp_path / "a.tdms", segment)
    assert found(file) == [("a", 8000, ""), ("c", None, ""), ("d", None, "")]
    assert channels(file)[0].time == datetime(2024, 2, 1, 10, 20, 30, tzinfo=UTC)


def test_tdms_whose_rate_changes_is_refused_for_that_channel(tmp_path):
    first, second = (
        {"a": {"wf_increment": 1e-4}, "b's": {"wf_increment": s}} for s in (1e-4, 2e-4)
    )
    file = tdms(tmp_path / "a.tdms", first, second)
    assert read(file, channel="a").rate == 10000
    with pytest.raises(BearingflowError, match="changes its rate between segments"):
        read(file, channel="b's")


def test_tdms_left_open_is_read_if_it_is_whole(tmp_path):
    file = tdms(tmp_path / "a.tdms", *[{"a": {"wf_increment": 1e-4}}] * 2)
    closed = file.read_bytes()
    last = closed.rindex(b"TDSm")
    left_open = closed[: last + 12] + b"\xff" * 8 + closed[last + 20 :]
    file.write_bytes(left_open)
    np.testing.assert_array_equal(read(file).samples, np.r_[A, A])
    for cut in (left_open[:-800], closed[: -A.nbytes], closed[: last + 9], closed[: last + 40]):
        file.write_bytes(cut)
        with pytest.raises(BearingflowError, match="is cut off"):
            read(file)


@pytest.mark.parametrize("container", ["RF64", "WAVEX", "W64"])
def test_half_a_wav_file_is_refused_in_any_container(tmp_path, container):
    file = tmp_path / "a.wav"
    soundfile.write(file, A / 8, 8000, format=container)
    assert len(read(file).samples) == len(A)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(BearingflowError, match="is cut off"):
        read(file)


def test_libsndfile_gets_no_descriptor(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "轴承.wav", A / 8, 8000)
    given, opener = [], soundfile.SoundFile
    monkeypatch.setattr(soundfile, "SoundFile", lambda file: given.append(file) or opener(file))
    assert read(tmp_path / "轴承.wav").rate == 8000
    assert not isinstance(given[0], int)
