"""Which rows above a block of numbers hold its columns' names and units."""

import re

import numpy as np

from bearingflow.data.tables.numerals import number
from bearingflow.readers.facts import kind_of
from bearingflow.readers.roles import is_index, is_note, is_time
from bearingflow.readers.tabular.blocks import Block
from bearingflow.readers.tabular.grid import EMPTY, Grid
from bearingflow.readers.tabular.statements import statements
from bearingflow.readers.units import SECONDS, is_unit, spelling

# A row's cells by the column that they stand above.
Headings = dict[int, str]

_COMMENT = "#%;/!* "
# What may stand before the names. The `certain` labels are never a column's own name.
_LABEL = re.compile(
    r"((?P<certain>headers?|columns|fields)|column|names?|channels?|format|data)\s*([:=]\s*|$)",
    re.IGNORECASE,
)
# A decimal, a date, a time or a number of three digits is no name, but `1` or `12` may be.
_VALUE = re.compile(r"[+-]?\d+([.,:/-]\d|\d\d$)")


def headings(grid: Grid, block: Block) -> tuple[Headings, Headings, set[int]]:
    """The columns' names, their units, and the rows that hold these.

    The names are the lowest row of words, but a row that names a clock beats one that does not,
    and names that differ beat `Sensor, PCB, PCB`. The units stand below the names.
    """
    names: Headings = {}
    units: Headings = {}
    rows: set[int] = set()
    best = (False, False)
    for row in block.above:
        cells = grid.cells(row)[block.span]
        if len(cells) > 1 and number(cells[0], grid.decimal) is not None and row != block.above[-1]:
            names, units, rows, best = {}, {}, set(), (False, False)  # They were another table's.
            continue
        found = _aligned(grid, block, row) if any(cells) else {}
        own = {column: found.get(column, "") for column in block.columns}
        texts = list(own.values())
        if not any(texts) or any(map(_VALUE.match, texts)):
            continue
        rank = any(map(is_time, found.values())), len(set(texts)) == len(texts)
        if names and _are_units(own, names):
            units, rows = found, {min(rows), row}
        elif all(texts[1:]) and rank >= best:  # An index may have no name.
            names, units, rows, best = found, {}, {row}, rank
    return names, units, rows


def _are_units(cells: Headings, names: Headings) -> bool:
    """Whether they look like units, or the one under the clock's name is a unit of time."""
    if any(is_time(cell) and not is_unit(cell) for cell in cells.values()):
        return False
    under_clock = (cell for column, cell in cells.items() if is_time(names.get(column, "")))
    return any(spelling(c) in SECONDS for c in under_clock) or _look_like_units([*cells.values()])


def _look_like_units(cells: list[str]) -> bool:
    """The first cell may be a word, such as `Units` or `Sequence`."""
    rest = list(filter(None, cells[1:])) or cells[:1]
    return all(is_unit(cell) or re.fullmatch(r"[-=_]+|[(\[].*[)\]]", cell) for cell in rest)


def _aligned(grid: Grid, block: Block, row: int) -> Headings:
    """The row's cells by column, or none if it states a fact or its cells cannot be assigned."""
    start, sample = block.span.start, block.rows[:100]
    is_filled = np.mean(grid.kinds[sample, block.span] != EMPTY, axis=0) > 0.5
    width = max([*np.flatnonzero(is_filled), block.columns[-1] - start]) + 1
    cells = [cell.lstrip(_COMMENT) for cell in grid.cells(row)[start:]]
    if "" in cells[width:]:
        del cells[cells.index("", width) :]  # Notes follow the names, after an empty cell.
    if label := _LABEL.match(cells[0]):
        if label.end() < len(cells[0]):
            cells[0] = cells[0][label.end() :]
        elif len(cells) == width + 1 or (label["certain"] and start in block.columns):
            del cells[0]
    if statements(cells[: width + 1], grid.separator):
        return {}

    first = grid.values[sample, start]
    first_rises = np.all(np.diff(first) >= 0) and first[-1] > first[0]
    is_axis = [is_time(cell) or is_index(cell) for cell in cells]
    if first_rises and len(cells) == width + 1 and is_axis[1]:
        del cells[0]  # An unknown label has pushed the clock's name off its column.
    elif first_rises and len(cells) == width - 1 > 1 and not any(is_axis):
        cells.insert(0, "")  # R leaves out the name of the column that numbers the rows.
    elif len(cells) > width:
        # Straight above the numbers, a name may belong to cells that are written empty.
        has_cells = row == block.above[-1] and start + len(cells) <= grid.lengths[sample].min()
        if not has_cells and not _last_are_spare(cells, width):
            return {}
    return dict(enumerate(cells, start))


def _last_are_spare(cells: list[str], width: int) -> bool:
    """Whether, of more names than columns, it is the last ones that have no column."""
    if _VALUE.match(cells[width]):
        # Values under `Start,Increment` may follow a row of units.
        return width > 1 and _look_like_units(cells[:width])
    spare = [cell for cell in cells[width:] if not _VALUE.match(cell)]
    begins_right = is_time(cells[0]) or is_index(cells[0])
    return any(is_note(c) or kind_of(c) for c in spare) or (begins_right and len(spare) == 1)
