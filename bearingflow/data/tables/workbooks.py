"""The cells of Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

from bearingflow.errors import BearingflowError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_UNPACKED = 4 * 10**9
# calamine takes 32 bytes for each cell from a sheet's first to its last, filled or not.
MAX_EMPTY_CELLS = 4_000_000

# A zip archive, and the container of Excel 97.
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)((?:\s[^>]*)?)/?>")
_XLSX_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>(?!</)')

# A sheet's number of filled cells, and its last filled row and column.
Extent = tuple[int, int, int]


def is_workbook(file: Path) -> bool:
    """Told by the content, since instruments name text `.xls` and people name workbooks `.csv`."""
    with file.open("rb") as stream:
        return stream.read(4) in _SIGNATURES


def read_sheets(file: Path) -> dict[str, list[list[Any]]]:
    """The rows of each sheet, from A1. An empty cell is "", and an error has a `value`."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    try:
        if is_zipfile(file):
            _check_extent(file)
        with file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            return {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False, preserve_errors=True
                )
                for name in book.sheet_names
            }
    except PasswordError:
        raise BearingflowError("is protected by a password. Save a copy without one.") from None
    except (CalamineError, BadZipFile) as error:
        raise BearingflowError(
            f"cannot be read as a workbook; it may be damaged, cut off or encrypted ({error})."
        ) from None


def _check_extent(file: Path) -> None:
    """Refuse a small file that would take gigabytes, before it does."""
    with ZipFile(file) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > MAX_UNPACKED:
            raise BearingflowError(f"unpacks to {size:,} bytes; the limit is {MAX_UNPACKED:,}.")
        for filled, rows, columns in chain(_xlsx_extents(archive), _ods_extents(archive)):
            if rows * columns > MAX_EMPTY_CELLS + 4 * filled:
                raise BearingflowError(
                    f"has a sheet that reaches to {_letters(columns)}{rows} with only "
                    f"{filled:,} cells filled; the limit is {MAX_EMPTY_CELLS:,} empty ones. "
                    "Delete the stray cells: Ctrl+End leads to them."
                )


def _xlsx_extents(archive: ZipFile) -> Iterator[Extent]:
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            filled = last_row = last_column = 0
            for block in _blocks(archive, name):
                if cells := _XLSX_CELL.findall(block):
                    filled, last_row = filled + len(cells), int(cells[-1][1])
                    last_column = max(last_column, *map(_column_number, dict(cells)))
            yield filled, last_row, last_column


def _ods_extents(archive: ZipFile) -> Iterator[Extent]:
    """Here a cell has no address, and a run of like rows or cells is written once."""
    blocks = _blocks(archive, "content.xml") if "content.xml" in archive.namelist() else ()
    filled = row = column = last_row = last_column = 0
    for part, attributes in chain.from_iterable(map(_ODS_TAG.findall, blocks)):
        repeated = re.search(rb'-repeated="(\d+)"', attributes)
        count = int(repeated[1]) if repeated else 1
        if part == b"-row":
            row, column = row + count, 0
        elif part == b"-cell":
            column += count
            if b"value-type" in attributes:
                filled, last_row, last_column = filled + 1, row, max(last_column, column)
        else:
            yield filled, last_row, last_column
            filled = row = last_row = last_column = 0
    yield filled, last_row, last_column


def _blocks(archive: ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as member:
        while block := member.read(1 << 24):
            yield block


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""
