"""Finding a grid's blocks of numbers, whatever lies above, beside or below them.

1. Empty columns divide the grid into strips, which are searched one by one.
2. A *data column* holds mostly numbers, and not far fewer than the fullest column.
3. A *data row* has a number in a data column, and a word in none.
4. A block is a run of data rows. Empty rows and a repeated header do not end it.
5. Other words end it if they begin another table. If not, they are damage, and are refused.
6. A short table is passed over, so the words are refused too if it could be more of the samples.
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
from bearingflow.readers.tabular.grid import EMPTY, HEAD, NUMBER, STAMP, WORD, Grid, Rows

# The settings that may differ between the blocks of one recording.
_PER_BLOCK = ("date", "time", "x0", "samples")
# Headings of numbers that are no samples, however much they look like them.
_FIGURES = re.compile(
    r"\b(rms|peak|mean|average|median|min|max|std|crest|kurtosis|skew|stat|summary|total|trend"
    r"|spectrum|fft|gain|offset|range|scal|sensitivity|calibration|version|samples|points)",
    re.IGNORECASE,
)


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
    return long_enough(blocks, lambda block: grid.length(block.rows))


class _Strip:
    """`is_word` and `is_value` have an entry for each cell of the strip's data columns."""

    def __init__(self, grid: Grid, span: slice) -> None:
        self.grid, self.span = grid, span
        numbers, stamps = ((grid.kinds == kind).sum(axis=0) for kind in (NUMBER, STAMP))
        # A header's words have no number to their left, and do not count against a column.
        after_number = np.logical_or.accumulate(grid.kinds == NUMBER, axis=1)
        words = ((grid.kinds == WORD) & after_number).sum(axis=0)
        values = np.maximum(numbers, stamps)
        is_clock = stamps > numbers
        for stretch in grid.stretches.values():
            values[[at for at in stretch.columns if at < len(values)]] += len(stretch)
        is_data = (values > words) & (values >= SHORT_SHARE * values[~is_clock].max(initial=0))
        self.columns = [column for column in range(span.start, span.stop) if is_data[column]]
        # A time of day among numbers counts as a word, and so does a number among times.
        misfit = np.where(is_clock, NUMBER, STAMP)[self.columns]
        kinds = grid.kinds[:, self.columns]
        self.is_word = (kinds == WORD) | (kinds == misfit)
        self.is_value = (kinds != EMPTY) & ~self.is_word
        self.is_filled = np.asarray(grid.kinds[:, span].any(axis=1))

    def blocks(self) -> list[Block]:
        tables = self._joined(self._runs()) if self.columns else []
        long = long_enough(tables, self.grid.length)
        shortest = min(map(self.grid.length, long), default=0)
        for upper, lower in pairwise(tables):
            if max(map(self.grid.length, (upper, lower))) >= shortest:
                self._check_between(upper, lower)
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

    def _check_between(self, upper: Rows, lower: Rows) -> None:
        """Refuse the words between two runs, unless they divide two tables."""
        texts = list(self._texts(upper[-1] + 1, lower[0]))
        if not self._are_apart(upper, lower, texts):
            raise self._damage(texts[0])
        if not self._name_columns(texts, lower) and self._would_lose_samples(upper, lower):
            advice = "There could be samples on both sides of it. Delete what is no sample."
            raise BearingflowError(f"{self._damage(texts[0])} {advice}")

    def _name_columns(self, texts: list[int], run: Rows) -> bool:
        """Whether one of these rows has a word above each of the run's columns, not all alike."""
        used = self.is_value[run].any(axis=0)
        full = (row for row in texts if self.is_word[row, used].all())
        columns = np.compress(used, self.columns)
        return any(len({self.grid.cell(row, at) for at in columns}) > 1 for row in full)

    def _are_apart(self, upper: Rows, lower: Rows, texts: list[int]) -> bool:
        # If the first column is a clock, it either runs on across the words or starts anew.
        clock = self.grid.values[:, self.columns[0]]
        steps = np.diff(clock[[*upper[-8:], *lower[:8]]])
        if len(self.columns) > 1 and 0 < steps.max() < 3 * steps.min():
            return False
        restarts = clock[lower[0]] < clock[upper[-1]] and np.sum(steps <= 0) == 1

        shorter = min(len(upper), len(lower))
        if not self.is_filled[upper[-1] + 1 : lower[0]].all():
            used = self.is_value[lower].any(axis=0)
            has_heading = self.is_word[texts][:, used].all(axis=1).any()
            return bool(has_heading or restarts or shorter < SHORT)
        # Without an empty row it takes more, since one word alone may be a spoilt sample.
        if self._name_columns(texts, lower) or (shorter < SHORT and len(texts) > 1):
            return True
        # A row or two may be a setting or a statistic.
        return shorter <= 2 and not self.is_value[texts].any()

    def _would_lose_samples(self, upper: Rows, lower: Rows) -> bool:
        """Whether one run is short enough to be passed over, yet looks like the other's samples."""
        grid, used = self.grid, self.is_value[lower[0]]
        short, long = sorted((upper, lower), key=grid.length)
        if grid.length(short) >= max(SHORT, SHORT_SHARE * grid.length(long)):
            return False
        above = np.flatnonzero(self.is_filled[: short[0]])[-1:]
        heading = next((cell for row in above for cell in grid.cells(row)[self.span] if cell), "")
        if kind_of(heading) or _FIGURES.search(heading) or any(self.is_value[upper[-1]] != used):
            return False
        return _resemble(*(grid.values[rows][:, self.columns][:, used] for rows in (short, long)))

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


def _resemble(few: NDArray[np.float64], many: NDArray[np.float64]) -> bool:
    """Whether a few rows are of about the size of the many, and whole numbers where those are."""
    low, high = np.fmin.reduce(many), np.fmax.reduce(many)
    reach = 3 * (high - low)
    if np.any((few < low - reach) | (few > high + reach)):
        return False
    share_whole = np.mean(many % 1 == 0, axis=0)
    decimal_among_whole = (few % 1 > 0) & (share_whole == 1)
    whole_among_decimals = (few % 1 == 0) & (few != 0) & (share_whole < 0.1)
    return not (decimal_among_whole | whole_among_decimals).all(axis=0).any()
