"""The cells of a text file or a sheet, each told apart as a number, a time of day or a word."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile, zip_longest
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.data.tables.numerals import number
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SHORT, SHORT_SHARE, check_size

# The kinds of cell. A fault stands in the place of a number: `#N/A`, or an accountant's `(0.5)`.
EMPTY, NUMBER, STAMP, FAULT, WORD = range(5)
# So many rows at the top keep their text, even if they hold nothing but numbers.
HEAD = 1000
# Only the time of day is read, so that a date before it may be written any way.
TIME_OF_DAY = r"(?:(?P<h>\d{1,2}):)?(?P<m>\d{1,2}):(?P<s>\d{1,2})(?:[.,:](?P<fraction>\d+))?"

_TIME_OF_DAY = re.compile(TIME_OF_DAY)
_FAULT = re.compile(
    r"(?i:#[A-Z/0]+[!?]|#?n/a|null|none|err(or)?|ovl|over(load|flow|range)|-?1[.,]#\w+|#{3,})|NA"
    r"|\(\d[\d.,]*\)|\d[\d.,]*-"
)
_MARGIN = 8

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Stretch:
    """Rows of samples that were read in bulk: each column's values, in pieces.

    Its lines are counted only when a message needs a line's number.
    """

    columns: dict[int, list[NDArray[np.float64]]]
    count_lines: Callable[[], int]

    def __len__(self) -> int:
        return sum(map(len, next(iter(self.columns.values()), [])))


@dataclass(frozen=True)
class Grid:
    """`kinds` and `values` have a row for each line. A time of day's value is in seconds.

    `lengths` counts each row's cells. `texts` has the first rows and those with words, as written.
    The `stretches` of a long file have no rows here. Each is kept under the row that follows it.
    """

    kinds: NDArray[np.uint8]
    values: NDArray[np.float64]
    lengths: NDArray[np.int64]
    texts: dict[int, Sequence[Any]]
    decimal: str
    separator: str = "\t"
    # Of samples that ran along the rows: how many rows of header stand above them now.
    turned_below: int | None = None
    sheet: str = ""
    stretches: dict[int, Stretch] = field(default_factory=dict)

    def samples(self, rows: Rows, column: int) -> NDArray[np.float64]:
        within = self._within(rows)
        first, *others = np.split(self.values[rows, column], np.searchsorted(rows, list(within)))
        pieces = [first]
        for stretch, below in zip(within.values(), others, strict=True):
            pieces += [*(stretch.columns.get(column) or [np.full(len(stretch), nan)]), below]
        return np.concatenate(pieces)

    def length(self, rows: Rows) -> int:
        """How many samples a column has over these rows."""
        return len(rows) + sum(map(len, self._within(rows).values()))

    def _within(self, rows: Rows) -> dict[int, Stretch]:
        return {row: found for row, found in self.stretches.items() if rows[0] < row <= rows[-1]}

    def cells(self, row: int | np.integer) -> list[str]:
        """The row as text, without its last empty cells."""
        written = self.texts.get(int(row))
        if written is None:
            written = ["" if np.isnan(value) else float(value) for value in self.values[row]]
        cells = [_text(cell) for cell in written]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def cell(self, row: int, column: int) -> str:
        cells = self.texts.get(row) or self.cells(row)
        return _text(cells[column]) if column < len(cells) else ""

    def place(self, row: int) -> str:
        """Where the user finds the row in the file."""
        sheet = f"sheet {self.sheet!r}, " if self.sheet else ""
        if self.turned_below is None:
            above = (found for below, found in self.stretches.items() if below <= row)
            return f"{sheet}line {row + 1 + sum(stretch.count_lines() for stretch in above)}"
        return f"{sheet}column {row + 1 - self.turned_below}"

    def not_a_number(self, row: int, column: int) -> BearingflowError:
        cell = self.cell(row, column)[:40]
        wanted = "time of day" if np.mean(self.kinds[:, column] == STAMP) > 0.5 else "number"
        return BearingflowError(f"{self.place(row)}: {cell!r} is not a {wanted}.")


def grid_of(rows: Iterable[Sequence[Any]], decimal: str, separator: str = "\t") -> Grid:
    """The grid of these rows, turned if need be so that the samples run down the columns."""
    rest = iter(rows)
    top, turned_below = _upright(list(islice(rest, HEAD)), decimal)
    kinds, values, lengths = bytearray(), array("d"), array("q")
    texts = dict(enumerate(top[:HEAD]))
    for row, cells in enumerate(chain(top, rest)):
        for cell in cells:
            kind, value = parse_cell(cell, decimal)
            kinds.append(kind)
            values.append(value)
            if kind in (FAULT, WORD):
                texts[row] = cells
        lengths.append(len(cells))
    counts = np.frombuffer(lengths, np.int64)
    table = _rectangle(np.frombuffer(kinds, np.uint8), np.frombuffer(values), counts)
    return Grid(*table, counts, texts, decimal, separator, turned_below)


def parse_cell(cell: Any, decimal: str) -> tuple[int, float]:
    """The cell's kind and value."""
    if type(cell) in (float, int):
        return NUMBER, cell
    if not (text := str(cell).strip()):
        return EMPTY, nan
    if (value := number(text, decimal)) is not None:
        return NUMBER, value
    if time := _TIME_OF_DAY.search(text):
        whole = int(time["h"] or 0) * 3600 + int(time["m"]) * 60 + int(time["s"])
        return STAMP, whole + float(f"0.{time['fraction'] or 0}")
    return (FAULT if _FAULT.fullmatch(text) else WORD), nan


def _text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell).strip()
    # With an exponent, a stored 1.234 cannot be mistaken for a count with its thousands marked.
    return f"{cell:.0f}" if cell.is_integer() else f"{cell:.15e}"


def _rectangle(
    kinds: NDArray[np.uint8], values: NDArray[np.float64], lengths: NDArray[np.int64]
) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """Rows of any `lengths` as a table. It ends a margin to the right of the last long column."""
    columns = np.arange(len(kinds)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    counts = np.bincount(columns[(kinds == NUMBER) | (kinds == STAMP)], minlength=1)
    long = np.flatnonzero(counts >= SHORT_SHARE * counts.max())
    check_size(channels=len(long))
    width = min(long[-1] + _MARGIN, lengths.max(initial=1))
    is_written = np.arange(width) < lengths[:, None]
    kind_table, value_table = np.zeros(is_written.shape, np.uint8), np.full(is_written.shape, nan)
    kind_table[is_written] = kinds[columns < width]
    value_table[is_written] = values[columns < width]
    return kind_table, value_table


def _upright(rows: list[Sequence[Any]], decimal: str) -> tuple[list[Sequence[Any]], int | None]:
    """The rows, with any long ones of samples turned into columns, and the header's length."""

    def length(cells: Sequence[Any]) -> int:
        """How many cells are filled, if they are numbers, to judge by a few."""
        filled = [cell for cell in cells if cell != ""] if len(cells) >= SHORT else []
        kinds = [parse_cell(cell, decimal)[0] for cell in filled[:: len(filled) // 9 + 1]]
        return len(filled) if kinds.count(WORD) < len(kinds) / 2 else 0

    lengths = list(map(length, rows))
    longest = max(lengths, default=0)
    if len(rows) == HEAD or longest < max(SHORT, 2 * len(rows)):
        return rows, None
    header, labels, lines = [], [], []
    for row, cells in enumerate(rows):
        if lengths[row] < max(SHORT, SHORT_SHARE * longest):
            header.append(cells)
            continue
        label = list(takewhile(lambda cell: parse_cell(cell, decimal)[0] in (WORD, EMPTY), cells))
        lines.append(cells[len(label) :])
        # A row's name stands in its first cell, or alone on the line above.
        above = [cell for cell in rows[row - 1] if cell != ""] if row else []
        labels.append(label or (above if len(above) == 1 else []))
    names = list(zip_longest(*labels, fillvalue=""))
    return [*header, *names, *zip_longest(*lines, fillvalue="")], len(header)
