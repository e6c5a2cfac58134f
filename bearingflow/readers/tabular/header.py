"""Which rows above a block of numbers hold its columns' names and units."""

import re
from collections.abc import Sequence

import numpy as np

from bearingflow.data.numerals import number
from bearingflow.readers.columns import is_index, is_note, is_time
from bearingflow.readers.facts import kind_of
from bearingflow.readers.tabular.blocks import Block
from bearingflow.readers.tabular.grid import EMPTY, Grid
from bearingflow.readers.tabular.statements import statements
from bearingflow.readers.units import SECONDS, is_unit, spelling

# A row's cells by the column that they stand above.
Headings = dict[int, str]

_COMMENT = "#%;/!* "
_LABEL = re.compile(
    r"((?P<certain>headers?|columns|fields)|column|names?|channels?|format|data)\s*([:=]\s*|$)",
    re.IGNORECASE,
)
# A decimal, a date, a time or a number of three digits is no name, but `1` or `12` may be.
_VALUE = re.compile(r"[+-]?\d+([.,:/-]\d|\d\d$)")


def headings(grid: Grid, block: Block) -> tuple[Headings, Headings, set[int]]:
    """The columns' names, their units, and the rows that hold these."""
    candidates: dict[int, Headings] = {}
    units: tuple[int, Headings] | None = None
    for row in _header_rows(grid, block):
        cells = _aligned(grid, block, row)
        own = [cells.get(column, "") for column in block.columns]
        if not any(own) or any(map(_VALUE.match, own)):
            continue
        under_clock = any(
            is_time(names.get(at, "")) and spelling(cells.get(at, "")) in SECONDS
            for names in list(candidates.values())[-1:]
            for at in block.columns
        )
        is_timed = any(map(_names_time, cells.values()))
        if candidates and (under_clock or _are_units(own)) and not is_timed:
            units = row, cells
        elif all(own[1:]):  # An index may have no name.
            candidates[row] = cells

    def likelihood(row: int) -> tuple[bool, bool, int]:
        """Names include a clock's and differ, unlike `Sensor, PCB, PCB`. The lowest row wins."""
        own = [candidates[row].get(column) for column in block.columns]
        return any(map(is_time, candidates[row].values())), len(set(own)) == len(own), row

    if not candidates:
        return {}, {}, set()
    row = max(candidates, key=likelihood)
    if units and units[0] > row:
        return candidates[row], units[1], {row, units[0]}
    return candidates[row], {}, {row}


def _header_rows(grid: Grid, block: Block) -> list[int]:
    """The rows above the block, back to the end of any table that stands above it too."""
    rows: list[int] = []
    for row in reversed(block.above):
        cells = grid.cells(row)[block.span.start : block.span.stop]
        if len(cells) > 1 and number(cells[0], grid.decimal) is not None and rows:
            break
        if any(cells):
            rows.append(row)
    return rows[::-1]


def _aligned(grid: Grid, block: Block, row: int) -> Headings:
    """The row's cells by column, or none if it states a fact or its cells cannot be assigned."""
    start, sample = block.span.start, block.rows[:100]
    cells = [cell.lstrip(_COMMENT) for cell in grid.cells(row)[start:]]
    filled = np.mean(grid.kinds[sample, start : block.span.stop] != EMPTY, axis=0) > 0.5
    width = max(np.flatnonzero(filled).max(initial=0), block.columns[-1] - start) + 1
    # Notes may follow the names, after an empty cell.
    cells = cells[: [*cells, ""].index("", min(width, len(cells)))]
    if label := _LABEL.match(cells[0] if cells else ""):
        # `Columns: time,Ax,Ay`, or the same with the label in a cell of its own.
        if rest := cells[0][label.end() :]:
            cells[0] = rest
        elif len(cells) == width + 1 or (label["certain"] and start in block.columns):
            del cells[0]
    if statements(cells[: width + 1], grid.separator):
        return {}

    surplus = cells[width:]
    # Straight above the numbers, a name over a cell that is written empty is that cell's.
    written = grid.lengths[sample].min() - start if row + 1 == block.rows[0] else 0
    if len(surplus) == 1 and _is_axis(cells[1]) and _first_rises(grid, block):
        del cells[0]
    elif surplus and not _is_left_aligned(cells, width, written):
        return {}
    elif (
        len(cells) == width - 1 > 1 and not any(map(_is_axis, cells)) and _first_rises(grid, block)
    ):
        cells.insert(0, "")  # R leaves out the name of the column that numbers the rows.
    return dict(enumerate(cells, start))


def _is_left_aligned(cells: Sequence[str], width: int, written: int) -> bool:
    """Whether the names that outnumber the columns are the last ones."""
    surplus = cells[width:]
    if _VALUE.match(surplus[0]):
        # Values under `Start,Increment` may follow a row of units.
        return width > 1 and _are_units(cells[:width])
    words = [cell for cell in surplus if not _VALUE.match(cell)]
    explained = any(is_note(word) or kind_of(word) for word in words)
    return explained or len(cells) <= written or (_is_axis(cells[0]) and len(words) == 1)


def _is_axis(heading: str) -> bool:
    return is_time(heading) or is_index(heading)


def _first_rises(grid: Grid, block: Block) -> bool:
    first = grid.values[block.rows[:100], block.span.start]
    return bool(np.all(np.diff(first) >= 0) and first[-1] > first[0])


def _names_time(cell: str) -> bool:
    return is_time(cell) and not is_unit(cell)


def _are_units(cells: Sequence[str]) -> bool:
    """A row of units may carry one word, such as `Sequence`, above the index."""
    words = [at for at, cell in enumerate(cells) if cell and not _looks_like_unit(cell)]
    above_first = words == [0] and any(cells[1:])
    above_last = words == [len(cells) - 1] and len(cells) > 2 and cells[0] == cells[1]
    return not words or above_first or above_last


def _looks_like_unit(cell: str) -> bool:
    return is_unit(cell) or bool(re.fullmatch(r"[-=_]+|[(\[].*[)\]]", cell))
