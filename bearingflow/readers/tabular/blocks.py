"""Finding a grid's blocks of numbers, whatever lies above, beside or below them.

A *data column* holds mostly numbers, and not far fewer than the fullest column. A *data row* has
a number in one of them and a word in none. A block is a run of data rows. Where words interrupt
a run and are no heading of a new block, they are damage, and the file is refused.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SHORT, SHORT_SHARE
from bearingflow.readers.facts import kind_of
from bearingflow.readers.tabular.grid import EMPTY, HEAD, NUMBER, STAMP, WORD, Grid

Rows = NDArray[np.intp]

# What may differ between the headers of the blocks of one recording.
_PER_BLOCK = ("date", "time", "x0", "samples")
# So few rows of numbers beyond a row of words are a setting or a statistic.
_TINY = 2


@dataclass(frozen=True)
class Block:
    """The `rows` and `columns` of the numbers, and the rows of the header `above` them.

    `span` reaches from one empty column to the next, and so covers the block's own headings.
    """

    rows: Rows
    columns: list[int]
    span: range
    above: range


def blocks_in(grid: Grid) -> list[Block]:
    """The blocks from left to right and from top to bottom, less the very short ones."""
    found = [block for span in _spans(grid) for block in _Strip(grid, span).blocks()]
    longest = max((len(block.rows) for block in found), default=0)
    return [block for block in found if len(block.rows) >= min(SHORT, longest)]


def _spans(grid: Grid) -> Iterator[range]:
    """The ranges of columns between those that are empty throughout."""
    used = np.asarray(grid.kinds.any(axis=0))
    for is_used, group in groupby(range(len(used)), key=lambda column: used[column]):
        if is_used:
            columns = list(group)
            yield range(columns[0], columns[-1] + 1)


class _Strip:
    """The columns of one span, from the top of the grid to its bottom."""

    def __init__(self, grid: Grid, span: range) -> None:
        self.grid, self.span = grid, span
        numbers, stamps = ((grid.kinds == kind).sum(axis=0) for kind in (NUMBER, STAMP))
        # A header's words have no number to their left, and do not count against a column.
        after_number = np.logical_or.accumulate(grid.kinds == NUMBER, axis=1)
        words = ((grid.kinds == WORD) & after_number).sum(axis=0)
        counts = np.maximum(numbers, stamps)
        long = (counts >= max(SHORT_SHARE * numbers.max(), 1)) & (counts > words)
        self.columns = [column for column in span if long[column]]
        kinds = grid.kinds[:, self.columns]
        # Among numbers a time of day is as foreign as a word, and so is a number among times.
        foreign = np.where(stamps > numbers, NUMBER, STAMP)[self.columns]
        self.is_word = (kinds == WORD) | (kinds == foreign)
        self.is_value = (kinds != EMPTY) & ~self.is_word
        self.is_filled = np.asarray(grid.kinds[:, span.start : span.stop].any(axis=1))
        self.is_data = self.is_value.any(axis=1) & ~self.is_word.any(axis=1)

    def blocks(self) -> list[Block]:
        if not self.columns:
            return []
        self._set_headers_apart()
        tables = self._joined(self._runs())
        longest = max(map(len, tables), default=0)
        is_long = [len(rows) >= min(SHORT, longest) for rows in tables]
        for (upper, lower), sizes in zip(pairwise(tables), pairwise(is_long), strict=True):
            if any(sizes):
                self._check_parted(upper, lower)
        blocks, top = [], 0
        for rows in (rows for rows, kept in zip(tables, is_long, strict=True) if kept):
            self._check_edges(rows)
            full = self.is_value[rows].mean(axis=0) >= SHORT_SHARE
            if columns := [column for column, f in zip(self.columns, full, strict=True) if f]:
                blocks.append(Block(rows, columns, self.span, range(top, rows[0])))
                top = rows[-1] + 1
        return blocks

    def _set_headers_apart(self) -> None:
        """Mend `is_data` where the kinds of the data columns alone mislead."""
        grid, first = self.grid, self.columns[0]
        if first > self.span.start:
            # A lone word to the left labels its row, as in LabVIEW's `Samples  600  600`.
            margin = grid.kinds[:, self.span.start : first] != EMPTY
            worded = grid.kinds[:, first - 1] == WORD
            labelled = self.is_data & worded & (margin.sum(axis=1) == 1)
            if labelled.sum() > self.is_data.sum() / 2:
                # Every row has such a word, so only a fact's name is a label.
                for row in np.flatnonzero(labelled[:HEAD]):
                    self.is_data[row] = not kind_of(grid.cells(row)[first - 1])
            else:
                self.is_data &= ~labelled
        if np.median(grid.lengths[self.is_filled]) == 1:
            # In a single column, a cell that is written empty is a missing sample.
            self.is_data |= (grid.lengths == 1) & ~self.is_filled

    def _runs(self) -> list[Rows]:
        """The runs of data rows. Empty rows interrupt none."""
        rows = np.flatnonzero(self.is_data)
        words_above = np.cumsum(self.is_filled & ~self.is_data)[rows]
        runs = np.split(rows, np.flatnonzero(np.diff(words_above)) + 1)
        return [self._without_heading(run) for run in runs if len(run)]

    def _without_heading(self, run: Rows) -> Rows:
        """The run, less any first rows of numbers that belong to the header."""
        while len(run) >= SHORT and run[0] < HEAD and self._is_heading(run):
            run = run[1:]
        return run

    def _is_heading(self, run: Rows) -> bool:
        """Whether the first row is too short, numbers the columns, or states a count or a rate."""
        grid, first, below = self.grid, run[0], run[4:HEAD]
        if grid.lengths[first] <= self.columns[-1] < grid.lengths[run[4:SHORT]].min():
            return True
        cells = [cell for cell in grid.cells(first)[self.span.start : self.span.stop] if cell]
        values = np.nan_to_num(grid.values[below][:, self.columns], posinf=0, neginf=0)
        if not cells or not all(map(str.isdecimal, cells)) or not np.any(values % 1):
            return False
        whole = list(map(int, cells))
        # pandas heads columns that have no names with 0, 1, 2 and so on.
        counts_up = whole == list(range(whole[0], whole[0] + len(whole)))
        numbered = not first and counts_up and whole[0] <= (len(whole) > 2)
        return numbered or max(whole) > max(SHORT, 20 * np.abs(values).max())

    def _joined(self, runs: Sequence[Rows]) -> list[Rows]:
        """The runs, with those as one that only a repeated header divides."""
        tables: list[list[Rows]] = []
        header: list[list[str]] = []
        for run in runs:
            between = self._texts(tables[-1][-1][-1] + 1 if tables else 0, run[0])
            if tables and self._repeats(between, header):
                tables[-1].append(run)
            else:
                after_data = not tables or sum(map(len, tables[-1])) >= SHORT
                header = ([] if after_data else header) + list(between.values())
                tables.append([run])
        return [np.concatenate(table) for table in tables]

    def _texts(self, start: int, stop: int) -> dict[int, list[str]]:
        rows = start + np.flatnonzero(self.is_filled[start:stop])
        return {int(row): self.grid.cells(row)[self.span.start : self.span.stop] for row in rows}

    def _repeats(self, between: dict[int, list[str]], header: list[list[str]]) -> bool:
        labels = {cells[0] for cells in header}
        changed = {row: cells for row, cells in between.items() if cells not in header}
        of_rate = [row for row, cells in changed.items() if kind_of(cells[0]) in ("rate", "step")]
        for row, (label, *values) in changed.items():
            per_block = fold(label) in _PER_BLOCK and "".join(values)[:1].isdigit()
            if label not in labels or not (per_block or row in of_rate):
                return False
        for row in of_rate:
            raise BearingflowError(
                f"{self.grid.place(row)}: the rate changes. Export one block a file."
            )
        return True

    def _check_parted(self, upper: Rows, lower: Rows) -> None:
        """Refuse the words between two runs, unless they set two tables apart."""
        between = np.arange(upper[-1] + 1, lower[0])
        texts = between[self.is_filled[between]]
        spaced = len(texts) < len(between)
        used = self.is_value[lower].any(axis=0)
        headed = self.is_word[texts][:, used].all(axis=1).any() and (used.sum() > 1 or spaced)
        # Statistics and settings are short, and stand apart unless they are a row or two.
        shorter = min(len(upper), len(lower))
        aside = shorter < SHORT and (spaced or len(texts) > 1)
        tiny = shorter <= _TINY and not self.is_value[texts].any()
        # A clock in the first column either runs on across the words, or starts anew.
        clock = self.grid.values[:, self.columns[0]]
        steps = np.diff(clock[np.concatenate([upper[-8:], lower[:8]])])
        runs_on = len(self.columns) > 1 and 0 < steps.max() < 3 * steps.min()
        restarts = spaced and clock[lower[0]] < clock[upper[-1]] and np.sum(steps <= 0) == 1
        if runs_on or not (headed or aside or tiny or restarts):
            raise self._damage(int(texts[0]))

    def _check_edges(self, rows: Rows) -> None:
        """A row next to the block that begins like its own is one of its own, and damaged."""
        used = self.is_value[rows].any(axis=0)
        for row, inwards in ((rows[0] - 1, rows[:2]), (rows[-1] + 1, rows[:-3:-1])):
            if not 0 <= row < len(self.is_data) or not self.is_word[row, used].any():
                continue
            states_fact = any(map(kind_of, self.grid.cells(row)))
            if not states_fact and (self.is_value[row, 0] or self._has_next_time(row, inwards)):
                raise self._damage(int(row))

    def _has_next_time(self, row: int, inwards: Rows) -> bool:
        """Whether the row's first word holds the time that the two rows `inwards` lead up to."""
        cell = "".join(self.grid.cells(row)[self.columns[0] :][:1])
        found = re.search(r"(?<!\w)\d+([.,]\d+)?", cell)
        if not found or len(inwards) < 2 or not self.is_value[row].any():
            return False
        near, far = self.grid.values[inwards, self.columns[0]]
        return bool(abs(float(found[0].replace(",", ".")) - (2 * near - far)) < abs(near - far) / 2)

    def _damage(self, row: int) -> BearingflowError:
        words = np.flatnonzero(self.is_word[row])
        filled = self.span.start + np.argmax(self.grid.kinds[row, self.span.start :] != EMPTY)
        return not_a_number(self.grid, row, self.columns[words[0]] if len(words) else int(filled))


def not_a_number(grid: Grid, row: int, column: int) -> BearingflowError:
    cell = "".join(grid.cells(row)[column : column + 1])
    wanted = "time of day" if np.mean(grid.kinds[:, column] == STAMP) > 0.5 else "number"
    return BearingflowError(f"{grid.place(row)}: {cell[:40]!r} is not a {wanted}.")
