"""Finding a grid's blocks of numbers, whatever lies above, beside or below them.

1. Empty columns divide the grid into strips, which are searched one by one.
2. A *data column* holds mostly numbers, and not far fewer than the fullest column.
3. A *data row* has a number in a data column, and a word in none.
4. A block is a run of data rows. Empty rows and a repeated header do not end it.
5. Other words end it if they begin another table. If not, they are damage, and are refused.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SHORT, SHORT_SHARE, long_enough
from bearingflow.readers.facts import kind_of
from bearingflow.readers.tabular.grid import EMPTY, HEAD, NUMBER, STAMP, WORD, Grid

Rows = NDArray[np.intp]

# The settings that may differ between the blocks of one recording.
_PER_BLOCK = ("date", "time", "x0", "samples")


@dataclass(frozen=True)
class Block:
    """The `rows` and `columns` of the numbers, the strip's `span`, and the rows `above` them."""

    rows: Rows
    columns: list[int]
    span: slice
    above: range


def blocks_in(grid: Grid) -> list[Block]:
    """The blocks from left to right and from top to bottom, less the very short ones."""
    empty = np.flatnonzero(~grid.kinds.any(axis=0)).tolist()
    spans = (slice(left + 1, right) for left, right in pairwise([-1, *empty, grid.kinds.shape[1]]))
    strips = (_Strip(grid, span) for span in spans if span.start < span.stop)
    blocks = [block for strip in strips for block in strip.blocks()]
    return long_enough(blocks, lambda block: len(block.rows))


class _Strip:
    """`is_word` and `is_value` have an entry for each cell of the strip's data columns."""

    def __init__(self, grid: Grid, span: slice) -> None:
        self.grid, self.span = grid, span
        numbers, stamps = ((grid.kinds == kind).sum(axis=0) for kind in (NUMBER, STAMP))
        # A header's words have no number to their left, and do not count against a column.
        after_number = np.logical_or.accumulate(grid.kinds == NUMBER, axis=1)
        words = ((grid.kinds == WORD) & after_number).sum(axis=0)
        values = np.maximum(numbers, stamps)
        is_data = (values > words) & (values >= SHORT_SHARE * numbers.max())
        self.columns = [column for column in range(span.start, span.stop) if is_data[column]]
        # A time of day among numbers counts as a word, and so does a number among times.
        misfit = np.where(stamps > numbers, NUMBER, STAMP)[self.columns]
        kinds = grid.kinds[:, self.columns]
        self.is_word = (kinds == WORD) | (kinds == misfit)
        self.is_value = (kinds != EMPTY) & ~self.is_word
        self.is_filled = np.asarray(grid.kinds[:, span].any(axis=1))

    def blocks(self) -> list[Block]:
        tables = self._joined(self._runs()) if self.columns else []
        long = long_enough(tables, len)
        shortest = min(map(len, long), default=0)
        for upper, lower in pairwise(tables):
            if max(len(upper), len(lower)) >= shortest and not self._are_apart(upper, lower):
                raise self._damage(min(self._texts(upper[-1] + 1, lower[0])))
        blocks, top = [], 0
        for rows in long:
            self._check_neighbour(rows[0] - 1, rows)
            self._check_neighbour(rows[-1] + 1, rows[::-1])
            is_used = self.is_value[rows].mean(axis=0) >= SHORT_SHARE
            if columns := np.compress(is_used, self.columns).tolist():
                blocks.append(Block(rows, columns, self.span, range(top, rows[0])))
                top = rows[-1] + 1
        return blocks

    def _runs(self) -> list[Rows]:
        """The data rows, divided wherever words come between them."""
        is_data = self.is_value.any(axis=1) & ~self.is_word.any(axis=1)
        is_data[self._settings(is_data)] = False
        if np.median(self.grid.lengths[self.is_filled]) == 1:
            # In a single column, a cell that is written empty is a missing sample.
            is_data |= (self.grid.lengths == 1) & ~self.is_filled
        rows = np.flatnonzero(is_data)
        words_so_far = np.cumsum(self.is_filled & ~is_data)[rows]
        runs = np.split(rows, np.flatnonzero(np.diff(words_so_far)) + 1)
        return [self._without_headings(run) for run in runs if len(run)]

    def _without_headings(self, run: Rows) -> Rows:
        while len(run) >= SHORT and run[0] < HEAD and self._opens_with_heading(run):
            run = run[1:]
        return run

    def _settings(self, is_data: NDArray[np.bool_]) -> list[int]:
        """The rows whose numbers follow a label, as in LabVIEW's `Samples  600  600`."""
        left = self.grid.kinds[:, self.span.start : self.columns[0]]
        has_label = (np.count_nonzero(left, axis=1) == 1) & (left[:, -1:] == WORD).any(axis=1)
        rows = np.flatnonzero(is_data & has_label)
        if len(rows) <= is_data.sum() / 2:
            return list(rows)
        # The samples follow a word too, such as the date, so only a known name makes a setting.
        return [r for r in rows[rows < HEAD] if kind_of(self.grid.cell(r, self.columns[0] - 1))]

    def _opens_with_heading(self, run: Rows) -> bool:
        """Whether the first row is too short, numbers the columns, or states a count or a rate."""
        grid, first = self.grid, run[0]
        if grid.lengths[first] <= self.columns[-1] < grid.lengths[run[4:SHORT]].min():
            return True
        cells = list(filter(None, grid.cells(first)[self.span]))
        samples = np.nan_to_num(grid.values[run[4:HEAD]][:, self.columns], posinf=0, neginf=0)
        # Whole numbers stand out only above decimals.
        if not "".join(cells).isdecimal() or not np.any(samples % 1):
            return False
        whole = list(map(int, cells))
        from_zero = whole == list(range(len(whole)))
        from_one = whole == list(range(1, len(whole) + 1)) and len(whole) > 2
        is_huge = max(whole) > max(SHORT, 20 * np.abs(samples).max())
        return is_huge or (first == 0 and (from_zero or from_one))

    def _joined(self, runs: list[Rows]) -> list[Rows]:
        """The runs, with those as one that only a repeated header divides."""
        tables: list[list[Rows]] = []
        header: list[list[str]] = []
        end = 0
        for run in runs:
            texts = self._texts(end, run[0])
            if tables and self._repeats(texts, header):
                tables[-1].append(run)
            else:
                header = list(texts.values())
                tables.append([run])
            end = run[-1] + 1
        return [np.concatenate(table) for table in tables]

    def _texts(self, start: int, stop: int) -> dict[int, list[str]]:
        rows = (row for row in range(start, stop) if self.is_filled[row])
        return {row: self.grid.cells(row)[self.span] for row in rows}

    def _repeats(self, texts: dict[int, list[str]], header: list[list[str]]) -> bool:
        labels = {cells[0] for cells in header}
        new_rates = []
        for row, (label, *values) in texts.items():
            per_block = fold(label) in _PER_BLOCK and "".join(values)[:1].isdigit()
            if [label, *values] in header or (label in labels and per_block):
                continue
            if label not in labels or kind_of(label) not in ("rate", "step"):
                return False
            new_rates.append(self.grid.place(row))
        if new_rates:
            raise BearingflowError(f"{new_rates[0]}: the rate changes. Export one block a file.")
        return True

    def _are_apart(self, upper: Rows, lower: Rows) -> bool:
        """Whether the words between two runs divide two tables, and do not interrupt one."""
        # If the first column is a clock, it either runs on across the words or starts anew.
        clock = self.grid.values[:, self.columns[0]]
        steps = np.diff(clock[[*upper[-8:], *lower[:8]]])
        if len(self.columns) > 1 and 0 < steps.max() < 3 * steps.min():
            return False
        restarts = clock[lower[0]] < clock[upper[-1]] and np.sum(steps <= 0) == 1

        texts = list(self._texts(upper[-1] + 1, lower[0]))
        used = self.is_value[lower].any(axis=0)
        has_names = bool(self.is_word[texts][:, used].all(axis=1).any())
        shorter = min(len(upper), len(lower))
        if not self.is_filled[upper[-1] + 1 : lower[0]].all():
            return bool(has_names or restarts or shorter < SHORT)
        # Without an empty row it takes more, since one word alone may be a spoilt sample.
        if (has_names and used.sum() > 1) or (shorter < SHORT and len(texts) > 1):
            return True
        # A row or two are a setting or a statistic, unless they look like the first samples.
        decimals = self.grid.values[upper[0], self.columns][used] % 1 > 0
        are_samples = len(lower) > 2 and len(decimals) > 1 and decimals.any()
        return bool(shorter <= 2 and not are_samples and not self.is_value[texts].any())

    def _check_neighbour(self, row: int, block: Rows) -> None:
        """Refuse a row of words that begins as the block's own do. `block` leads away from it."""
        used = self.is_value[block].any(axis=0)
        if not 0 <= row < len(self.is_word) or not self.is_word[row, used].any():
            return
        is_sample = self.is_value[row, 0]
        number = re.search(r"(?<!\w)\d+([.,]\d+)?", self.grid.cell(row, self.columns[0]))
        if number and len(block) > 1 and self.is_value[row].any():
            # A spoilt time, such as `about 0.5`, lies one step from the block's nearest.
            near, far = self.grid.values[block[:2], self.columns[0]]
            is_sample |= np.round((float(number[0].replace(",", ".")) - near) / (near - far)) == 1
        if is_sample and not any(map(kind_of, self.grid.cells(row))):
            raise self._damage(row)

    def _damage(self, row: int) -> BearingflowError:
        words = np.compress(self.is_word[row], self.columns)
        filled = self.span.start + np.flatnonzero(self.grid.kinds[row, self.span])
        return self.grid.not_a_number(row, [*words, *filled][0])
