"""The cells of Excel and OpenDocument workbooks."""

import re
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
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>(?!</)')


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
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            filled, last_row, last_column = 0, 0, b"A"
            with archive.open(name) as sheet:
                while block := sheet.read(1 << 24):
                    if cells := _FILLED_CELL.findall(block):
                        filled, last_row = filled + len(cells), int(cells[-1][1])
                        last_column = max({last_column, *dict(cells)}, key=_column_number)
            if last_row * _column_number(last_column) > MAX_EMPTY_CELLS + 4 * filled:
                raise BearingflowError(
                    f"has a sheet that reaches to {last_column.decode()}{last_row} with only "
                    f"{filled:,} cells filled; the limit is {MAX_EMPTY_CELLS:,} empty ones. "
                    "Delete the stray cells: Ctrl+End leads to them."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
