"""A signal as instruments export it, in each format that can be written. Tests use these too."""

from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyuff
import soundfile
from nptdms import ChannelObject, RootObject, TdmsWriter
from numpy.typing import NDArray
from pyarrow import parquet
from scipy.io import savemat

Samples = NDArray[np.float64]


def write_mat73(file: Path, samples: Samples, rate: int) -> None:
    with h5py.File(file, "w", userblock_size=512) as root:
        struct = root.create_group("run")
        struct.attrs["MATLAB_class"] = np.bytes_("struct")
        for name, value in {"x": samples[None], "Fs": [[float(rate)]]}.items():
            struct.create_dataset(name, data=value).attrs["MATLAB_class"] = np.bytes_("double")
    with file.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_tdms(file: Path, samples: Samples, rate: int) -> None:
    properties = {"wf_increment": 1 / rate, "unit_string": "g"}
    with TdmsWriter(file) as writer:
        root = RootObject({"NI_CM_Speed": "3600"})
        empty = ChannelObject("Static", "MIT", np.empty(0))
        writer.write_segment([root, empty, ChannelObject("Waveform", "MIH", samples, properties)])


def write_uff(file: Path, samples: Samples, rate: int, binary: int = 0, func_type: int = 1) -> None:
    function = pyuff.prepare_58(
        binary=binary, func_type=func_type, id1="Mic", rsp_node=1, rsp_dir=1, ref_node=1, ref_dir=1,
        data=samples, x=np.arange(len(samples)) / rate, abscissa_spacing=1,
        abscissa_spec_data_type=17, ordinate_spec_data_type=12, orddenom_spec_data_type=0,
        ordinate_axis_units_lab="m/s²",
    )  # fmt: skip
    pyuff.UFF(str(file)).write_sets(function, mode="add")


def write_xlsx(file: Path, samples: Samples, rate: int) -> None:
    book = openpyxl.Workbook()
    for row in [("time", "a"), *zip(np.arange(len(samples)) / rate, samples, strict=True)]:
        book.active.append(row)
    book.save(file)


def write_timed_parquet(file: Path, samples: Samples, rate: int) -> None:
    times = pd.Timestamp("2024-02-01") + pd.to_timedelta(np.arange(len(samples)) / rate, "s")
    pd.DataFrame({"a": samples}, index=times).to_parquet(file)


def write_hdf5(file: Path, samples: Samples, rate: int) -> None:
    with h5py.File(file, "w") as root:
        root.create_dataset("run/acc", data=samples).attrs["sample_rate"] = rate


def write_mdf(file: Path, samples: Samples, rate: int, version: str = "4.10") -> None:
    from asammdf import MDF, Signal

    with MDF(version=version) as mdf:
        mdf.append([Signal(samples, np.arange(len(samples)) / rate, name="acc", unit="g")])
        mdf.save(file, overwrite=True)


WRITERS: dict[str, Callable[[Path, Samples, int], object]] = {
    "v5.mat": lambda f, x, rate: savemat(f, {"x": x, "fs": rate}),
    "struct.mat": lambda f, x, rate: savemat(
        f, {"a": {"b": x}, "Head": {"SampleFrequency": str(rate)}}, do_compression=True
    ),
    "v73.mat": write_mat73,
    "pcm.wav": lambda f, x, rate: soundfile.write(f, x, rate),
    "float.WAV": lambda f, x, rate: soundfile.write(f, x, rate, "FLOAT"),
    "a.flac": lambda f, x, rate: soundfile.write(f, x, rate, "PCM_24"),
    "timed.npy": lambda f, x, rate: np.save(f, np.c_[np.arange(len(x)) / rate, x]),
    "a.npz": lambda f, x, rate: np.savez_compressed(f, signal=x, sr=rate),
    "a.parquet": lambda f, x, rate: parquet.write_table(
        pa.table({"a": x}, metadata={"sample_rate": str(rate)}), f
    ),
    "timed.parquet": write_timed_parquet,
    "a.tdms": write_tdms,
    "ascii.uff": write_uff,
    "binary.uff": lambda f, x, rate: write_uff(f, x, rate, binary=1),
    "a.xlsx": write_xlsx,
    "a.h5": write_hdf5,
    "a.mf4": write_mdf,
}


def write_lvm(file: Path, samples: Samples, rate: int) -> None:
    header = ["LabVIEW Measurement\t", "***End_of_Header***\t", "Channels\t1"]
    header += [f"Delta_X\t{1 / rate:.9E}", "***End_of_Header***\t", "X_Value\ta\tComment"]
    np.savetxt(file, samples, "\t%.6f", header="\n".join(header), comments="")


def write_csv(file: Path, samples: Samples, rate: int) -> None:
    table = pd.DataFrame({"time": np.arange(len(samples)) / rate, "a": samples})
    table.to_csv(file, index=False, float_format="%.7f")


TEXT_WRITERS = {"a.csv": write_csv, "a.lvm": write_lvm}
