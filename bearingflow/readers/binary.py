"""Sound, NumPy and Parquet files. Each library is imported with its first file."""

import json
import struct
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from bearingflow.readers.channel import Channel, check_size, cut_off
from bearingflow.readers.columns import signals
from bearingflow.readers.facts import described, first_moment, scalars
from bearingflow.readers.units import from_rate
from bearingflow.readers.variables import channels_of

# A recorder that streams cannot know the length, and writes about 2 or 4 GiB in its place.
_STREAMED = 0x7FFF0000
_BYTE_ORDERS = {b"RIFF": "<", b"RF64": "<", b"BW64": "<", b"RIFX": ">"}


def read_sound(file: Path, encoding: str) -> list[Channel]:
    import soundfile

    _check_wav(file)
    # libsndfile takes neither every file name nor, on Windows, a descriptor of Python's.
    with file.open("rb") as stream, soundfile.SoundFile(stream) as sound:
        check_size(channels=sound.channels, samples=sound.frames * sound.channels)
        wide = sound.subtype in ("DOUBLE", "PCM_32")
        frames = sound.read(dtype="float64" if wide else "float32", always_2d=True)
        if len(frames) < sound.frames:
            raise cut_off(len(frames), sound.frames, "samples")
        timing = from_rate(sound.samplerate, "Hz", "its header")
        start = first_moment([sound.date])
    return [Channel(str(n), line, timing, time=start) for n, line in enumerate(frames.T, 1)]


def _check_wav(file: Path) -> None:
    """Refuse a WAV file that holds less than it states, of which libsndfile reads what is there."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        signature = stream.read(12)[:4]
        # Wave64 states the whole file's length.
        if signature == b"riff" and size < (stated := struct.unpack("<4xQ", stream.read(12))[0]):
            raise cut_off(size, stated, "bytes")
        order = _BYTE_ORDERS.get(signature)
        large = None
        while order and len(header := stream.read(8)) == 8:
            (name, length), start = struct.unpack(f"{order}4sI", header), stream.tell()
            if name == b"ds64":
                # RF64 states the length here, in 64 bits.
                (large,) = struct.unpack("<8xQ", stream.read(16))
            elif name == b"data":
                stated = large or (length if length < _STREAMED else 0)
                if (held := size - start) < stated:
                    raise cut_off(held, stated, "bytes")
                return
            stream.seek(start + length + length % 2)


def read_npy(file: Path, encoding: str) -> list[Channel]:
    mapped = np.lib.format.open_memmap(file, mode="r")
    check_size(samples=mapped.size)
    array = np.array(mapped)
    return channels_of({name: array[name] for name in array.dtype.names or ()} or {"": array})


def read_npz(file: Path, encoding: str) -> list[Channel]:
    with ZipFile(file) as archive:
        check_size(size=sum(member.file_size for member in archive.infolist()))
    with np.load(file, allow_pickle=False) as arrays:
        return channels_of(arrays)


def read_parquet(file: Path, encoding: str) -> list[Channel]:
    from pyarrow import parquet, types

    with parquet.ParquetFile(file) as source:
        width, length = source.metadata.num_columns, source.metadata.num_rows
        check_size(channels=width, samples=width * length)
        table = source.read()
    stated = _texts(table.schema.metadata)
    facts = [*stated.items(), *scalars(json.loads(stated.get("PANDAS_ATTRS", "{}")))]
    wanted = (types.is_integer, types.is_floating, types.is_timestamp, types.is_duration)
    return signals(
        [
            described(field.name, cells.to_numpy(), [*_texts(field.metadata).items(), *facts])
            for field, cells in zip(table.schema, table.columns, strict=True)
            if any(is_kind(field.type) for is_kind in wanted)
        ]
    )


def _texts(metadata: dict[bytes, bytes] | None) -> dict[str, str]:
    pairs = (metadata or {}).items()
    return {key.decode(errors="replace"): value.decode(errors="replace") for key, value in pairs}
