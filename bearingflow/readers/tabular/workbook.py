"""Excel and OpenDocument workbooks. Each sheet is a grid."""

from dataclasses import replace
from datetime import date, datetime, time
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np

from bearingflow.errors import BearingflowError
from bearingflow.readers.binary import check_unpacked
from bearingflow.readers.channel import SHORT, Channel
from bearingflow.readers.facts import Fact
from bearingflow.readers.tabular.grid import HEAD, Columns, Grid, convert, decimal_mark, survey
from bearingflow.readers.tabular.header import channels_in, statements


def read_workbook(file: Path, encoding: str) -> list[Channel]:
    from python_calamine import CalamineWorkbook

    if is_zipfile(file):
        check_unpacked(file)
    with CalamineWorkbook.from_path(file) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    longest = max(map(len, sheets.values()))
    grids = {}
    facts: list[Fact] = []
    for name, rows in sheets.items():
        top = list(map(_tidied, rows[:HEAD]))
        # Only the numbers that are stored as text have a decimal mark of their own.
        mark = decimal_mark([[c for c in cells if isinstance(c, str)] for cells in top])
        head = [[_text(cell, mark) for cell in cells] for cells in top]
        if len(rows) >= min(SHORT, longest) and (grid := survey(head, mark)):
            grids[name] = grid
        else:
            facts += [fact for cells in head for fact in statements(cells)]
    channels = []
    for name, grid in grids.items():
        try:
            found = channels_in(grid, _columns(sheets[name][len(grid.header) :], grid), facts)
        except BearingflowError as error:
            raise BearingflowError(f"sheet {name!r}, {error}") from None
        channels += [replace(c, name=f"{name}.{c.name}") if len(grids) > 1 else c for c in found]
    return channels


def _columns(body: list[list[Any]], grid: Grid) -> Columns:
    """A body of nothing but numbers needs no look at each row."""
    if set(map(type, chain.from_iterable(body))) == {float} and len(body[0]) == grid.width:
        table = np.array(body)
        return {at: table[:, at].copy() for at in grid.numeric}
    return convert(map(_tidied, body), grid)


def _tidied(cells: list[Any]) -> list[Any]:
    """A timestamp at midnight comes as a bare date, and in one column an empty row as a cell."""
    if cells == [""]:
        return []
    return [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]


def _text(cell: object, mark: str) -> str:
    # With an exponent, 1.234 cannot be mistaken for a count with its thousands marked.
    return f"{cell:.15e}".replace(".", mark) if isinstance(cell, float) else str(cell).strip()
