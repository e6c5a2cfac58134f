"""The faults in a block's cells that get a file refused."""

import re

import numpy as np

from bearingflow.data.tables.numerals import number
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SHORT
from bearingflow.readers.tabular.blocks import Block
from bearingflow.readers.tabular.grid import EMPTY, FAULT, HEAD, NUMBER, WORD, Grid, Rows
from bearingflow.readers.units import is_unit


def check_cells(grid: Grid, block: Block) -> None:
    """Refuse a block that has a faulty or ambiguous number, a cell too many, or a cut-off end."""
    rows, columns = np.nonzero(grid.kinds[block.rows][:, block.columns] == FAULT)
    if len(rows):
        raise grid.not_a_number(block.rows[rows[0]], block.columns[columns[0]])
    _check_lengths(grid, block)
    for column in range(block.span.start, block.span.stop):
        _check_units(grid, block.rows[:4], column)
        _check_decimal_mark(grid, block.rows[:SHORT], column)
    for column in block.columns:
        _check_thousands(grid, block.rows[block.rows < HEAD], column)


def _check_lengths(grid: Grid, block: Block) -> None:
    """A number too many in a row may be the rest of one that a decimal comma tore apart."""
    rows, last = block.rows, block.columns[-1]
    usual = int(np.median(grid.lengths[rows]))
    has_heading = any(len(grid.cells(row)) > usual for row in block.above[-1:])
    if last + 1 == usual < grid.kinds.shape[1] and not has_heading:
        for row in rows[grid.kinds[rows, usual] == NUMBER]:
            count = grid.lengths[row]
            raise BearingflowError(f"{grid.place(row)}: has {count} cells, not {usual}.")
    if len(rows) > 1 and grid.lengths[rows[-1]] <= last and grid.kinds[rows[-2], last] != EMPTY:
        raise BearingflowError(f"is cut off: {grid.place(rows[-1])} lacks its last cells.")


def _check_units(grid: Grid, rows: Rows, column: int) -> None:
    """A column of cells such as `0.25 g` would be passed over as words."""
    cells = {grid.cell(row, column) for row in rows}
    found = [re.fullmatch(r"[+-]?[\d.,]+(?:[eE][+-]?\d+)? ?(\S+)", cell) for cell in cells]
    if len(cells) > 2 and all(match and is_unit(match[1]) for match in found):
        error = grid.not_a_number(rows[0], column)
        raise BearingflowError(f"{error} Move the unit into the column's heading.")


def _check_decimal_mark(grid: Grid, rows: Rows, column: int) -> None:
    """A column of `0.25` beside columns of `0,25` would be passed over as words."""
    other = "," if grid.decimal == "." else "."
    worded = [row for row in rows if grid.kinds[row, column] == WORD]
    cells = {grid.cell(row, column) for row in worded}
    if len(cells) > 2 and all(number(cell, other) is not None for cell in cells):
        error = grid.not_a_number(worded[0], column)
        raise BearingflowError(f"{error} Give every column the same decimal mark.")


def _check_thousands(grid: Grid, rows: Rows, column: int) -> None:
    """Among `987` and `-412`, `1.234` is as likely a count with its thousands marked."""
    marked, largest_whole = [], 0
    for row in rows:
        cell = grid.cell(row, column)
        if re.fullmatch(rf"-?[1-9]\d{{0,2}}[{grid.decimal}]\d{{3}}", cell):
            marked.append((row, cell))
        elif re.fullmatch(r"-?\d{1,3}", cell):
            largest_whole = max(largest_whole, abs(int(cell)))
        elif cell:
            return
    if marked and largest_whole >= 100:
        row, cell = marked[0]
        raise BearingflowError(
            f"{grid.place(row)}: {cell!r} could have a decimal mark or a thousands separator. "
            "Export the numbers without thousands separators."
        )
