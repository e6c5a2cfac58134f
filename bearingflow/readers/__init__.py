"""Instrument files to channels. A new format is one function and one line of `READERS`."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from glob import escape
from pathlib import Path

import numpy as np

from bearingflow.data.tables.locating import is_file, walk
from bearingflow.data.tables.workbooks import WORKBOOKS, is_workbook
from bearingflow.errors import BearingflowError, suggest
from bearingflow.readers import binary
from bearingflow.readers.channel import Channel, check_size
from bearingflow.readers.hdf5 import read_hdf5
from bearingflow.readers.matlab import read_matlab
from bearingflow.readers.mdf import read_mdf
from bearingflow.readers.tabular.delimited import read_delimited
from bearingflow.readers.tabular.workbook import read_workbook
from bearingflow.readers.tdms import read_tdms
from bearingflow.readers.uff import read_uff
from bearingflow.text import ENCODING

# A reader takes a file and the encoding of text. Its errors need not name the file.
Reader = Callable[[Path, str], list[Channel]]
READERS: dict[str, Reader] = {
    ".mat": read_matlab,
    **dict.fromkeys([".wav", ".flac"], binary.read_sound),
    ".npy": binary.read_npy,
    ".npz": binary.read_npz,
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat", ".asc", ".lvm"], read_delimited),
    **dict.fromkeys(WORKBOOKS, read_workbook),
    ".parquet": binary.read_parquet,
    ".tdms": read_tdms,
    **dict.fromkeys([".uff", ".unv", ".ufb"], read_uff),
    **dict.fromkeys([".h5", ".hdf5", ".hdf", ".he5"], read_hdf5),
    **dict.fromkeys([".mf4", ".mdf"], read_mdf),
}
# Many programs name their own format `.dat`, and a name may have no suffix at all.
_SIGNATURES: dict[bytes, Reader] = {
    b"MDF     ": read_mdf,
    b"UnFinMF ": read_mdf,
    b"MATLAB ": read_matlab,
    b"\x89HDF": read_hdf5,
    b"TDSm": read_tdms,
    b"RIFF": binary.read_sound,
}
# Formats that only their makers' programs read, and the export to make there.
_EXPORTS = {
    **dict.fromkeys([".d7d", ".d7z", ".dxd", ".dxz"], ("DewesoftX", "MATLAB, UNV or text")),
    ".ide": ("enDAQ Lab", "MATLAB or CSV"),
    ".dmd": ("Dewetron's OXYGEN", "MATLAB, MDF or CSV"),
    ".ldsf": ("Simcenter Testlab", "MATLAB, UFF or WAV"),
    ".wdq": ("WinDaq", "CSV"),
    ".psdata": ("PicoScope", "MATLAB or CSV"),
}
# What lies among recordings and is none.
_PAPERWORK = re.compile(
    r"(recordings|readme|licen[cs]e)(\.\w+)?|(machines|bearings)\.(csv|xls[xm]?|ods)"
    r"|makefile|copying|changelog|(md5|sha\d+)sums|thumbs\.db|desktop\.ini|.*\.tdms_index",
    re.IGNORECASE,
)


def channels(path: str | Path, *, encoding: str = ENCODING) -> list[Channel]:
    """Every signal in a file, under names that differ. There is at least one.

    Args:
        path: A file of any format that is read.
        encoding: Of a text file that has no byte-order mark.

    Raises:
        BearingflowError: The file cannot be read. The message names it and the cause.

    Example:
        >>> [(channel.name, channel.timing.rate) for channel in channels("pump.tdms")]
        [('MIH', 5000.0), ('MIA', 5000.0)]
    """
    file = Path(path)
    try:
        # An infinite sample is reported once its channel is chosen.
        with np.errstate(all="ignore"):
            found = [channel for channel in _parse(file, encoding) if len(channel.samples)]
    except BearingflowError as error:
        raise BearingflowError(f"{path}: {error}") from None
    except Exception as error:
        # Each library fails on a damaged file in its own ways, a bare Exception among them.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        if isinstance(error, PermissionError):
            raise BearingflowError(f"{path}: permission to read it is denied.") from error
        raise BearingflowError(
            f"{path}: cannot be read as {_suffix(file)}; it may be damaged or cut off ({cause})."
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


def files_in(folder: Path) -> list[Path]:
    """The files of a known format in and below `folder`, less hidden ones and paperwork."""
    return split_files(folder)[0]


def others_in(folder: Path) -> list[Path]:
    """What else lies there: files of no known format, broken links and closed folders."""
    return split_files(folder)[1]


def split_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """`files_in` and `others_in` from one walk."""
    known: list[Path] = []
    others: list[Path] = []
    for path, regular in sorted(walk(folder).items(), key=lambda entry: entry[0].split("/")):
        file = folder / path
        if not file.name.startswith((".", "~$")) and not _PAPERWORK.fullmatch(file.name):
            (known if regular and _suffix(file) in READERS else others).append(file)
    return known, others


def why_not(file: Path) -> str:
    """Why one of `others_in` is not read, and what to do about it."""
    if os.path.isdir(file):  # noqa: PTH112
        return "is a folder that cannot be opened."
    if not is_file(file.parent, file.name):
        return "is a link that leads nowhere, or no ordinary file."
    if export := _EXPORTS.get(_suffix(file)):
        return "is in a format that only {} reads. Export it there as {}.".format(*export)
    return f"is of no known format. These are read: {', '.join(READERS)}."


def _suffix(file: Path) -> str:
    """A name such as `2004.02.12.10.32.39` has no suffix, and is taken for text."""
    return file.suffix.lower() if re.match(r"\.([^\W\d]|7z$)", file.suffix) else ".txt"


def _parse(file: Path, encoding: str) -> list[Channel]:
    if file.is_dir():
        raise BearingflowError("is a folder, not a recording.")
    if not file.is_file():
        beside = sorted(other.name for other in file.parent.glob(f"*{escape(file.suffix)}"))
        raise BearingflowError(
            f"no such file. {suggest(file.name, beside) if beside else ''}".strip()
        )
    if _suffix(file) not in READERS:
        raise BearingflowError(why_not(file))
    if not (size := file.stat().st_size):
        raise BearingflowError("is empty.")
    check_size(size=size)
    return _reader_of(file)(file, encoding)


def _reader_of(file: Path) -> Reader:
    """The suffix decides, except among text and workbooks, whose names are often wrong."""
    if (reader := READERS[_suffix(file)]) not in (read_delimited, read_workbook):
        return reader
    if is_workbook(file):
        return read_workbook
    with file.open("rb") as stream:
        start = stream.read(1024)
    for signature, reader in _SIGNATURES.items():
        if start.startswith(signature) and b"\0" in start:
            return reader
    if re.match(rb"(?i)\W*<(\?xml|!doctype|html|table)", start):
        raise BearingflowError(
            "is a web page or XML. Open it in Excel and save it as .xlsx or CSV."
        )
    if _suffix(file) == ".dat" and b"\0\0\0" in start:
        raise BearingflowError("is binary, in a layout that it does not state. Export it as CSV.")
    return read_delimited
