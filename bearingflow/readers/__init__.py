"""Instrument files to recordings. A new format is one function and one line of `READERS`."""

from collections.abc import Callable
from dataclasses import replace
from glob import escape
from math import inf
from pathlib import Path

import numpy as np

from bearingflow.bearings import BearingSpec, fault_orders
from bearingflow.data.recording import Recording
from bearingflow.data.selection import fold
from bearingflow.errors import LISTED, BearingflowError, suggest
from bearingflow.readers import binary, matlab
from bearingflow.readers.channel import Channel, check_size
from bearingflow.readers.tabular import delimited, workbook
from bearingflow.text import ENCODING

# A reader takes a file and the encoding of text. Its errors need not name the file.
READERS: dict[str, Callable[[Path, str], list[Channel]]] = {
    ".mat": matlab.read_matlab,
    ".wav": binary.read_sound,
    ".flac": binary.read_sound,
    ".npy": binary.read_npy,
    ".npz": binary.read_npz,
    ".csv": delimited.read_delimited,
    ".tsv": delimited.read_delimited,
    ".txt": delimited.read_delimited,
    ".lvm": delimited.read_delimited,
    ".xlsx": workbook.read_workbook,
    ".xlsm": workbook.read_workbook,
    ".xls": workbook.read_workbook,
    ".ods": workbook.read_workbook,
    ".parquet": binary.read_parquet,
    ".tdms": binary.read_tdms,
    ".uff": binary.read_uff,
    ".unv": binary.read_uff,
}


def read(
    path: str | Path,
    *,
    rate: float | None = None,
    channel: str | int | None = None,
    rpm: float | None = None,
    bearing: BearingSpec | None = None,
    encoding: str = ENCODING,
) -> Recording:
    """One channel of a file, by its name or its number from 1.

    `rate` is needed where the file states none, and must agree where it does. `rpm` overrules the
    file's own. `bearing` is a designation, fault orders or a geometry.
    """
    for name, value in (("rate", rate), ("rpm", rpm)):
        if value is not None and not 0 < value < inf:
            raise BearingflowError(f"{path}: {name} must be a positive number, not {value:g}.")
    orders = fault_orders(bearing) if bearing else None
    chosen = choose_channel(path, channels(path, encoding=encoding), channel)
    return Recording(
        samples=np.ascontiguousarray(chosen.samples),
        rate=rate_of(path, chosen, rate),
        rpm=rpm or chosen.rpm,
        orders=orders,
        path=str(path),
        channel=chosen.name,
        unit=chosen.unit,
        warnings=(f"Uneven sampling: {chosen.timing.doubt}",) if chosen.timing.uneven else (),
    )


def channels(path: str | Path, *, encoding: str = ENCODING) -> list[Channel]:
    """Every signal in a file, under names that differ. There is at least one."""
    file = Path(path)
    try:
        found = [channel for channel in _parse(file, encoding) if len(channel.samples)]
    except BearingflowError as error:
        raise BearingflowError(f"{path}: {error}") from None
    except Exception as error:
        # Each library fails on a damaged file in its own ways, a bare Exception among them.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        if isinstance(error, PermissionError):
            raise BearingflowError(f"{path}: permission to read it is denied.") from error
        raise BearingflowError(
            f"{path}: cannot be read as {file.suffix}; it may be damaged or cut off ({cause})."
        ) from error
    if not found:
        raise BearingflowError(f"{path}: holds no signal: no column or vector of real numbers.")
    names = [channel.name for channel in found]
    return [
        replace(channel, name=f"{channel.name}:{number}")
        if names.count(channel.name) > 1
        else channel
        for number, channel in enumerate(found, 1)
    ]


def choose_channel(path: str | Path, found: list[Channel], wanted: str | int | None) -> Channel:
    """The channel of that name, else of that number. With no wish, the only or the usual one."""
    names = [channel.name for channel in found]
    listed = ", ".join(names[:LISTED]) + (", ..." if len(names) > LISTED else "")
    if wanted is None or wanted == "":
        usual = [channel for channel in found if channel.usual] or found
        if len(usual) > 1:
            raise BearingflowError(
                f"{path}: has {len(found)} channels: {listed}. "
                "Choose one in the channel column of recordings.csv, or with --channel."
            )
        return usual[0]
    # In order: as written, in any case, without its struct or its unit.
    for spelt in (
        str,
        fold,
        lambda name: fold(name).split("(")[0].split("[")[0].split(".")[-1].strip(),
    ):
        matches = [c for c in found if spelt(c.name) in (str(wanted), fold(wanted))]
        if len(matches) == 1:
            return matches[0]
    if fold(wanted).isdecimal() and 1 <= int(wanted) <= len(found):
        return found[int(wanted) - 1]
    raise BearingflowError(
        f"{path}: has no channel {str(wanted)!r}. Its channels, numbered from 1, are: {listed}."
    )


def rate_of(path: str | Path, channel: Channel, given: float | None) -> float:
    """The rate that the user gave, if the file does not contradict it, or else the file's."""
    timing = channel.timing
    if given and not timing.allows(given):
        raise BearingflowError(
            f"{path}: the given rate of {given:g} Hz contradicts {timing.source}, "
            f"which gives {timing.rate:g} Hz."
        )
    if rate := given or timing.rate:
        return float(rate)
    purpose = "To read it regardless, give" if timing.uneven else "Give"
    raise BearingflowError(
        f"{path}: {timing.doubt} {purpose} the rate in Hz in the rate column of recordings.csv, "
        "or with --rate."
    )


def files_in(folder: Path) -> list[Path]:
    """The files of a known format in and below `folder`, less hidden ones and their table."""
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in READERS
        and file.stem.lower() != "recordings"
        and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
        and file.is_file()
    )


def _parse(file: Path, encoding: str) -> list[Channel]:
    if file.is_dir():
        raise BearingflowError("is a folder, not a recording.")
    if not file.is_file():
        beside = sorted(other.name for other in file.parent.glob(f"*{escape(file.suffix)}"))
        raise BearingflowError(
            f"no such file. {suggest(file.name, beside) if beside else ''}".strip()
        )
    if file.suffix.lower() not in READERS:
        raise BearingflowError(f"is of no known format. These are read: {', '.join(READERS)}.")
    if not (size := file.stat().st_size):
        raise BearingflowError("is empty.")
    check_size(size=size)
    return READERS[file.suffix.lower()](file, encoding)
