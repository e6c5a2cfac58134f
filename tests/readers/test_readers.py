"""Instrument files in binary formats, and what `read` does with any file."""

import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import typer
from hypothesis import given, settings
from hypothesis import strategies as st
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat
from typer.testing import CliRunner

from bearingflow import BearingflowError, read
from bearingflow.cli.inspect import inspect
from bearingflow.datasets.catalogue import catalogue
from bearingflow.readers import READERS, channels
from bearingflow.readers.channel import MAX_BYTES
from benchmarks.speed.exports import WRITERS, write_tdms, write_uff

A, B, C = np.random.default_rng(0).standard_normal((3, 2000))


def mat(file, **variables):
    savemat(file, variables, oned_as="column")
    return file


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=6)
@given(seed=st.integers(0, 99), size=st.integers(100, 1500), rate=st.integers(1000, 65535))
def test_every_format_gives_back_the_samples_and_rate(tmp_path_factory, name, seed, size, rate):
    samples = np.random.default_rng(seed).integers(-32768, 32768, size) / 32768
    file = tmp_path_factory.mktemp("format") / name
    WRITERS[name](file, samples, rate)
    recording = read(file)
    assert recording.rate == rate
    np.testing.assert_allclose(recording.samples, samples, rtol=0, atol=1e-11)


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_off_file_is_named(tmp_path, name):
    file = tmp_path / name
    WRITERS[name](file, A / 8, 12000)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    with pytest.raises(BearingflowError, match=f"{name}: .*cut off"):
        read(file)


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", bytes(range(256)) * 9])
def test_a_file_that_is_not_what_its_name_says_is_named(tmp_path, suffix, content):
    (tmp_path / f"page{suffix}").write_bytes(content)
    with pytest.raises(BearingflowError, match=f"page{suffix}: "):
        read(tmp_path / f"page{suffix}", rate=12000)


def test_a_missing_file_a_folder_and_an_unknown_format(tmp_path):
    mat(tmp_path / "pump.mat", x=A)
    (tmp_path / "pump.pdf").touch()
    for name, cause in {"pmup.mat": "'pump.mat'", "": "a folder", "pump.pdf": ".tdms"}.items():
        with pytest.raises(BearingflowError, match=cause):
            read(tmp_path / name)


def test_limits_are_kept_from_the_header_alone(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(MAX_BYTES + 1)
    np.lib.format.open_memmap(tmp_path / "long.npy", "w+", np.int8, (500_000_001,))
    np.save(tmp_path / "wide.npy", np.zeros((1025, 1026), np.int8))
    for name, what in {"huge.csv": "bytes", "long.npy": "samples", "wide.npy": "channels"}.items():
        with pytest.raises(BearingflowError, match=f"{what}; the limit is"):
            read(tmp_path / name, rate=12000)
        (tmp_path / name).unlink()


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_pickles_are_never_loaded(tmp_path, name, save):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    save(tmp_path / name, np.array([Trap()]))
    with pytest.raises(BearingflowError):
        read(tmp_path / name, rate=12000)
    assert not (tmp_path / "sprung").exists()


def test_a_channel_is_chosen_by_name_or_number_and_never_guessed(tmp_path):
    file = mat(
        tmp_path / "a.mat", t=np.arange(2000) / 5000, rig={"DE": A, "FE": B}, gains=[1, 2, 3]
    )
    for wish in ("rig.FE", "fe", 2, "2"):
        np.testing.assert_array_equal(read(file, channel=wish).samples, B)
    assert read(file, channel=1).rate == 5000
    for wish in (None, "t", 0, 3):
        with pytest.raises(BearingflowError, match=r"rig\.DE, rig\.FE\."):
            read(file, channel=wish)


@pytest.mark.parametrize("matrix", [np.c_[A, B, C], np.c_[A, B, C].T])
def test_a_matrix_has_time_along_its_longer_side(tmp_path, matrix):
    np.save(tmp_path / "a.npy", matrix)
    np.testing.assert_array_equal(read(tmp_path / "a.npy", rate=1e4, channel=3).samples, C)


def test_each_struct_keeps_its_own_rate(tmp_path):
    file = mat(tmp_path / "a.mat", slow={"x": A, "fs": 1000}, fast={"x": B, "fs": 8000})
    assert {c.name: c.timing.rate for c in channels(file)} == {"slow.x": 1000, "fast.x": 8000}
    runs = np.array([(A, 1000), (B, 8000)], dtype=[("x", "O"), ("fs", "O")])
    rates = {c.name: c.timing.rate for c in channels(mat(file, run=runs))}
    assert rates == {"run.1.x": 1000, "run.2.x": 8000}


def test_the_rate_is_asked_for_and_checked(tmp_path):
    with pytest.raises(BearingflowError, match=r"states no sampling rate.*--rate"):
        read(mat(tmp_path / "a.mat", x=A, rate=25))
    with pytest.raises(BearingflowError, match=r"48000 Hz contradicts its 'fs'.*12000 Hz"):
        read(mat(tmp_path / "a.mat", x=A, fs=12000), rate=48000)
    with pytest.raises(BearingflowError, match="rate must be a positive number"):
        read(tmp_path / "a.mat", rate=float("nan"))


def test_mfpt_calls_the_shaft_speed_rate(tmp_path):
    struct = {"rate": np.uint8(25), "load": "0", "gs": A, "sr": np.uint16(48828)}
    recording = read(mat(tmp_path / "a.mat", bearing=struct, BPFO=81.125))
    assert (recording.rate, recording.rpm) == (48828, 1500)


@pytest.mark.parametrize(
    ("name", "variables", "channel", "rate"),
    [
        ("105.mat", ["X105_DE_time", "X105_FE_time", "X105_BA_time"], "X105_DE_time", 12000),
        ("99.mat", ["X098_DE_time", "X099_DE_time", "X099_FE_time"], "X099_DE_time", 48000),
        ("174.mat", ["X173_DE_time", "X173_FE_time"], "X173_DE_time", 48000),
        ("3005.mat", ["X048_DE_time"], "X048_DE_time", 12000),
        ("278.mat", ["i", "X278_DE_time", "X278_FE_time"], "X278_FE_time", 12000),
    ],
)
def test_cwru_files_need_no_channel_and_no_rate(tmp_path, name, variables, channel, rate):
    recording = read(mat(tmp_path / name, **dict.fromkeys(variables, A)))
    assert (recording.channel, recording.rate) == (channel, rate)


def test_renamed_cwru_files(tmp_path):
    two = {"X098_DE_time": A, "X098RPM": 1772, "X099_DE_time": B, "X099RPM": 1750}
    recording = read(mat(tmp_path / "99_2.mat", **two), rate=48000)
    assert (recording.channel, recording.rpm) == ("X099_DE_time", 1750)
    with pytest.raises(BearingflowError, match="X098_DE_time, X099_DE_time"):
        read(mat(tmp_path / "Normal_2.mat", **two), rate=48000)
    with pytest.raises(BearingflowError, match="states no sampling rate"):
        read(mat(tmp_path / "IR007_0.mat", X105_DE_time=A, X105_FE_time=B))


def test_the_catalogue_overrules_a_rate_only_for_the_published_file(tmp_path, monkeypatch):
    file = mat(tmp_path / "97.mat", X097_DE_time=A)
    assert read(file, rate=12000).rate == 12000
    monkeypatch.setitem(catalogue()["97.mat"], "bytes", str(file.stat().st_size))
    with pytest.raises(BearingflowError, match=r"contradicts the CWRU catalogue.*48000"):
        read(file, rate=12000)


def test_tdms_gives_name_unit_and_speed_and_applies_scaling(tmp_path):
    write_tdms(tmp_path / "a.tdms", A, 5000)
    recording = read(tmp_path / "a.tdms")
    assert (recording.channel, recording.unit, recording.rpm) == ("MIH", "g", 3600)
    scale = {"Scale_Type": "Linear", "Linear_Slope": 0.5, "Linear_Y_Intercept": 1.0}
    properties = {f"NI_Scale[0]_{key}": value for key, value in scale.items()}
    with TdmsWriter(tmp_path / "b.tdms") as writer:
        writer.write_segment([ChannelObject("g", "x", A, {"NI_Number_Of_Scales": 1, **properties})])
    np.testing.assert_allclose(read(tmp_path / "b.tdms", rate=5000).samples, A / 2 + 1)


def test_uff_refuses_a_spectrum_and_tells_namesakes_apart(tmp_path):
    write_uff(tmp_path / "a.uff", A, 1000, func_type=9)
    with pytest.raises(BearingflowError, match="a spectrum, not a waveform"):
        read(tmp_path / "a.uff")
    for samples in (B[:13], C):
        write_uff(tmp_path / "a.uff", samples, 1000)
    found = [(c.name, len(c.samples), c.unit) for c in channels(tmp_path / "a.uff")]
    assert found == [("Mic:1", 13, "m/s²"), ("Mic:2", 2000, "m/s²")]


def test_a_wav_file_imports_no_other_format_s_library(tmp_path):
    soundfile.write(tmp_path / "a.wav", A / 8, 12000)
    code = "import sys, bearingflow as bf; bf.read('a.wav'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"scipy", "pandas", "pyarrow", "nptdms", "pyuff", "pooch"} & set(loaded)


def inspected(*arguments):
    app = typer.Typer()
    app.command()(inspect)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_inspect_shows_the_start_and_the_columns_of_speed(tmp_path):
    np.savez(tmp_path / "a.npz", x=A, rpm=1480 + B, start_time="2024-02-01 10:20")
    shown = inspected(tmp_path / "a.npz")
    assert "Recorded at 2024-02-01T10:20:00" in shown
    assert "--tacho can name: rpm." in shown


def test_inspect_lists_every_channel_with_its_faults(tmp_path):
    np.savez(tmp_path / "a.npz", good=A + 5, holed=np.r_[B, np.nan], cut=C.clip(-1, 1))
    good, holed, cut = json.loads(inspected(tmp_path / "a.npz", "--json", "--rate", 1000))
    assert (good["name"], good["rate"], good["samples"], good["notes"]) == ("good", 1000, 2000, [])
    assert good["rms"] == pytest.approx(A.std())
    assert holed["rms"] is None
    assert "clipped" in cut["notes"][0]
    assert inspected(tmp_path / "a.npz").count("states no sampling rate") == 1
