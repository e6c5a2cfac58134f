"""Sound, NumPy, Parquet, TDMS and UFF files. Each library is imported with its first file."""

import json
import logging
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import numpy as np

from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SPECTRUM, Channel, Timing, check_size, cut_off
from bearingflow.readers.clock import timing_of
from bearingflow.readers.columns import signals
from bearingflow.readers.facts import SECONDS, Fact, described, from_step
from bearingflow.readers.variables import channels_of

# A recorder that streams cannot know the length, and writes about 2 or 4 GiB in its place.
_STREAMED = 0x7FFF0000


def read_sound(file: Path, encoding: str) -> list[Channel]:
    import soundfile

    with file.open("rb") as stream, soundfile.SoundFile(stream.fileno(), closefd=False) as sound:
        check_size(channels=sound.channels, samples=sound.frames * sound.channels)
        # libsndfile reads what there is of a short file, and only notes that in its log.
        short = re.search(r"^data : (\d+) \(should be (\d+)\)", sound.extra_info, re.MULTILINE)
        if short and int(short[2]) < int(short[1]) < _STREAMED:
            raise cut_off(int(short[2]), int(short[1]), "bytes")
        wide = sound.subtype in ("DOUBLE", "PCM_32")
        frames = sound.read(dtype="float64" if wide else "float32", always_2d=True)
        if len(frames) < sound.frames:
            raise cut_off(len(frames), sound.frames, "samples")
        timing = Timing(float(sound.samplerate), "its header")
    return [Channel(str(number), line, timing) for number, line in enumerate(frames.T, 1)]


def read_npy(file: Path, encoding: str) -> list[Channel]:
    mapped = np.lib.format.open_memmap(file, mode="r")
    check_size(samples=mapped.size)
    array = np.array(mapped)
    return channels_of({name: array[name] for name in array.dtype.names or ()} or {"": array})


def read_npz(file: Path, encoding: str) -> list[Channel]:
    check_unpacked(file)
    with np.load(file, allow_pickle=False) as arrays:
        return channels_of(arrays)


def read_parquet(file: Path, encoding: str) -> list[Channel]:
    from pyarrow import parquet, types

    with parquet.ParquetFile(file) as source:
        width, length = source.metadata.num_columns, source.metadata.num_rows
        check_size(channels=width, samples=width * length)
        table = source.read()
    stated = _texts(table.schema.metadata)
    facts = [*stated.items(), *_scalars(json.loads(stated.get("PANDAS_ATTRS", "{}")))]
    wanted = (types.is_integer, types.is_floating, types.is_timestamp, types.is_duration)
    return signals(
        [
            described(field.name, cells.to_numpy(), [*_texts(field.metadata).items(), *facts])
            for field, cells in zip(table.schema, table.columns, strict=True)
            if any(is_kind(field.type) for is_kind in wanted)
        ]
    )


def read_tdms(file: Path, encoding: str) -> list[Channel]:
    from nptdms import TdmsFile
    from nptdms.log import log_manager

    log_manager.set_level(logging.ERROR)
    with TdmsFile.open(file) as tdms:
        if tdms.file_status.incomplete_final_segment:
            raise BearingflowError("is cut off: its last segment is incomplete.")
        found = [(group, channel) for group in tdms.groups() for channel in group.channels()]
        found = [(group, c) for group, c in found if len(c) and c.dtype.kind in "iufM"]
        check_size(channels=len(found), samples=sum(len(channel) for _, channel in found))
        uses = Counter(channel.name for _, channel in found)
        return signals(
            [
                described(
                    channel.name if uses[channel.name] == 1 else f"{group.name}.{channel.name}",
                    channel[:],
                    _scalars({**tdms.properties, **group.properties, **channel.properties}),
                )
                for group, channel in found
            ]
        )


def read_uff(file: Path, encoding: str) -> list[Channel]:
    from pyuff import UFF

    content = file.read_bytes().rstrip(b" \r\n\0\x1a")
    # pyuff passes over a last data set unless its closing line is whole.
    if not content.endswith(b"    -1"):
        raise BearingflowError("is cut off, or is no universal file: its closing -1 is missing.")
    with TemporaryDirectory() as folder:
        (whole := Path(folder, "whole.uff")).write_bytes(content + b"\n")
        uff = UFF(str(whole))
        places = np.flatnonzero(uff.get_set_types() == 58)
        check_size(channels=len(places))
        functions = [uff.read_sets(int(place)) for place in places]
    # Function type 1 is a time response and 0 is unspecified; abscissa type 18 is frequency.
    waveforms = [
        function
        for function in functions
        if function["func_type"] in (0, 1)
        and function["abscissa_spec_data_type"] != 18
        and np.isrealobj(function["data"])
    ]
    if functions and not waveforms:
        raise BearingflowError(SPECTRUM)
    return [_waveform(function, number) for number, function in enumerate(waveforms, 1)]


def check_unpacked(file: Path) -> None:
    """Refuse a zip archive that would unpack past the limit."""
    with ZipFile(file) as archive:
        check_size(size=sum(member.file_size for member in archive.infolist()))


def _waveform(function: dict[str, Any], number: int) -> Channel:
    samples, count = function["data"], function["num_pts"]
    if len(samples) < count:
        raise cut_off(len(samples), count, "samples")
    name, unit, x_unit = (
        "" if fold(function[key]) == "none" else function[key].strip()
        for key in ("id1", "ordinate_axis_units_lab", "abscissa_axis_units_lab")
    )
    channel = Channel(name or str(number), samples[:count], unit=unit)
    if not function["abscissa_spacing"]:
        return replace(channel, timing=timing_of(function["x"][:count], x_unit or "s"))
    step = function["abscissa_inc"] * SECONDS.get(fold(x_unit), 1)
    return replace(channel, timing=from_step(step, "its header")) if step > 0 else channel


def _texts(metadata: dict[bytes, bytes] | None) -> dict[str, str]:
    pairs = (metadata or {}).items()
    return {key.decode(errors="replace"): value.decode(errors="replace") for key, value in pairs}


def _scalars(properties: dict[str, Any]) -> list[Fact]:
    return [
        (key, value) for key, value in properties.items() if isinstance(value, str | int | float)
    ]
