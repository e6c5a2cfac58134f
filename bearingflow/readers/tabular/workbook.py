"""Excel and OpenDocument workbooks. Each sheet is a grid."""

from dataclasses import replace
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from bearingflow.data.tables.workbooks import read_sheets
from bearingflow.readers.channel import Channel, long_enough
from bearingflow.readers.tabular.blocks import blocks_in
from bearingflow.readers.tabular.dialect import decimal_mark
from bearingflow.readers.tabular.grid import HEAD, Grid, grid_of
from bearingflow.readers.tabular.table import channels_in, columns_of


def read_workbook(file: Path, encoding: str) -> list[Channel]:
    grids = {name: _grid(name, rows) for name, rows in read_sheets(file).items() if rows}
    blocks = [(grid, block) for grid in grids.values() for block in blocks_in(grid)]
    blocks = long_enough(blocks, lambda found: len(found[1].rows))
    with_samples = {grid.sheet for grid, _ in blocks}
    settings = [grid for name, grid in grids.items() if name not in with_samples]
    notes = [grid.cells(row) for grid in settings for row in range(len(grid.kinds))[:HEAD]]
    channels = channels_in([columns_of(grid, block, notes) for grid, block in blocks])
    if len({channel.sheet for channel in channels}) < 2:
        return channels
    return [replace(channel, name=f"{channel.sheet}.{channel.name}") for channel in channels]


def _grid(name: str, rows: list[list[Any]]) -> Grid:
    # Only the numbers that are stored as text have a decimal mark of their own.
    texts = ([cell for cell in cells if isinstance(cell, str)] for cells in rows[:HEAD])
    return replace(grid_of(map(_tidied, rows), decimal_mark(texts)), sheet=name)


def _tidied(cells: list[Any]) -> list[Any]:
    """A timestamp at midnight comes as a bare date, and in one column an empty row as a cell."""
    if cells == [""]:
        return []
    return [
        datetime.combine(cell, time()) if type(cell) is date else getattr(cell, "value", cell)
        for cell in cells
    ]
