"""Excel and OpenDocument workbooks. Each sheet is a grid."""

from dataclasses import replace
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from bearingflow.data.workbooks import read_sheets
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SHORT, Channel
from bearingflow.readers.tabular.blocks import blocks_in
from bearingflow.readers.tabular.dialect import decimal_mark
from bearingflow.readers.tabular.grid import HEAD, Grid, grid_of
from bearingflow.readers.tabular.statements import facts_in
from bearingflow.readers.tabular.table import channels_in, columns_of


def read_workbook(file: Path, encoding: str) -> list[Channel]:
    grids = {name: _grid(rows) for name, rows in read_sheets(file).items() if rows}
    blocks, tables = {}, []
    try:
        for name, grid in grids.items():
            blocks[name] = blocks_in(grid)
        longest = max((len(block.rows) for found in blocks.values() for block in found), default=0)
        for name, found in blocks.items():
            blocks[name] = [block for block in found if len(block.rows) >= min(SHORT, longest)]
        settings = [grid for name, grid in grids.items() if not blocks[name]]
        rows = [grid.cells(row) for grid in settings for row in range(min(len(grid.kinds), HEAD))]
        facts = facts_in(rows, "\t")
        for name, grid in grids.items():
            tables += [columns_of(grid, block, facts=facts, sheet=name) for block in blocks[name]]
    except BearingflowError as error:
        raise BearingflowError(f"sheet {name!r}, {error}") from None
    channels = channels_in(tables)
    if len({channel.sheet for channel in channels}) < 2:
        return channels
    return [replace(channel, name=f"{channel.sheet}.{channel.name}") for channel in channels]


def _grid(rows: list[list[Any]]) -> Grid:
    # Only the numbers that are stored as text have a decimal mark of their own.
    texts = ([cell for cell in cells if isinstance(cell, str)] for cells in rows[:HEAD])
    return grid_of(map(_tidied, rows), decimal_mark(texts))


def _tidied(cells: list[Any]) -> list[Any]:
    """A timestamp at midnight comes as a bare date, and in one column an empty row as a cell."""
    if cells == [""]:
        return []
    return [
        datetime.combine(cell, time()) if type(cell) is date else getattr(cell, "value", cell)
        for cell in cells
    ]
