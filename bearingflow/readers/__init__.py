"""Instrument files to channels. A new format is one function and one line of `READERS`."""

import re
from collections.abc import Callable
from dataclasses import replace
from glob import escape
from pathlib import Path

from bearingflow.data.locating import walk
from bearingflow.errors import BearingflowError, suggest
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
# What lies among recordings and is none.
_PAPERWORK = re.compile(
    r"(recordings|readme|licen[cs]e)(\.\w+)?|(machines|bearings)\.(csv|xls[xm]?|ods)"
    r"|makefile|copying|changelog|(md5|sha\d+)sums|thumbs\.db|desktop\.ini|.*\.tdms_index",
    re.IGNORECASE,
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


def files_in(folder: Path) -> list[Path]:
    """The files of a known format in and below `folder`, less hidden ones and paperwork."""
    return [file for file in _visible(folder) if _suffix(file) in READERS and file.is_file()]


def others_in(folder: Path) -> list[Path]:
    """The files in and below `folder` that are of no known format, and links that lead nowhere."""
    return [file for file in _visible(folder) if not (_suffix(file) in READERS and file.is_file())]


def _visible(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in map(folder.joinpath, walk(folder))
        if not file.name.startswith((".", "~$")) and not _PAPERWORK.fullmatch(file.name)
    )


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
        raise BearingflowError(f"is of no known format. These are read: {', '.join(READERS)}.")
    if not (size := file.stat().st_size):
        raise BearingflowError("is empty.")
    check_size(size=size)
    return READERS[_suffix(file)](file, encoding)
