"""From a grid's blocks of numbers, and the words around them, to channels."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from bearingflow.readers.channel import Channel, Timing
from bearingflow.readers.columns import signals, without_short
from bearingflow.readers.facts import described, first_moment
from bearingflow.readers.roles import is_time
from bearingflow.readers.tabular.blocks import Block
from bearingflow.readers.tabular.checks import check_cells
from bearingflow.readers.tabular.grid import HEAD, STAMP, WORD, Grid
from bearingflow.readers.tabular.header import headings
from bearingflow.readers.tabular.statements import Cells, facts_in, start_in

_MOSTLY_EMPTY = re.compile("event|mark|label|stat|flag|error|trig|info|tag", re.IGNORECASE)
_SPECTRUM_TITLE = re.compile(
    r"\W*((amplitude|power|frequency|envelope) )?(spectrum|fft|psd|spektrum|频谱)( data)?\W*",
    re.IGNORECASE,
)
# A time of day falls by 24 hours at midnight, or by 12 at one o'clock.
_HALF_DAY = 43200
# So many rows at the top, beside a block and at the end may state facts.
_NEAR = 100


def columns_of(grid: Grid, block: Block, notes: Sequence[Cells] = ()) -> list[Channel]:
    """The block's columns with their names and facts. `notes` are rows of other sheets."""
    check_cells(grid, block)
    names, units, heading_rows = headings(grid, block)
    around = _rows_around(grid, block, heading_rows)
    titles = [grid.sheet, *(" ".join(grid.cells(row)) for row in block.above[-3:])]
    if any(map(_SPECTRUM_TITLE.fullmatch, titles)) and not any(map(is_time, names.values())):
        around.append(["domain", "frequency"])
    # The notes and the top of the file speak for a block that does not say otherwise.
    top = [grid.cells(row) for row in range(block.above.start)[:_NEAR]]
    default = described("", np.empty(0), facts_in([*notes, [], *top], grid.separator))
    start = _first_timestamp(grid, block) or start_in([*around, *top], grid.separator)

    columns = []
    for at in range(block.span.start, block.columns[-1] + 1):
        name, kinds = names.get(at, ""), grid.kinds[block.rows, at]
        if at in block.columns:
            samples = _trimmed(grid.samples(block.rows, at))
        elif name and WORD not in kinds and not is_time(name) and not _MOSTLY_EMPTY.search(name):
            # A dead sensor's column is kept, or the later channels' numbers would shift.
            samples = np.full(grid.length(block.rows), np.nan)
        else:
            continue
        if STAMP in kinds:
            column = Channel("time", np.unwrap(samples, period=_HALF_DAY), unit="s")
        else:
            column = described(name, samples, facts_in(around, grid.separator, at))
            column = replace(column, unit=units.get(at, "").strip("()[]-=_") or column.unit)
        if column.timing == Timing() and not default.timing.uneven:
            column = replace(column, timing=default.timing)
        columns.append(replace(column, rpm=column.rpm or default.rpm, time=start, sheet=grid.sheet))
    return columns


def channels_in(tables: Sequence[Sequence[Channel]]) -> list[Channel]:
    """The waveforms among the tables' columns. One that has no name goes by its number."""
    found = without_short(signals(*tables, aligned=True))
    return [replace(c, name=c.name or str(number)) for number, c in enumerate(found, 1)]


def _first_timestamp(grid: Grid, block: Block) -> datetime | None:
    """The date may have a column of its own, before the time of day."""
    cells = grid.cells(block.rows[0])
    stamps = [at for at in block.columns if grid.kinds[block.rows[0], at] == STAMP]
    return first_moment(" ".join(cells[left : at + 1]) for at in stamps for left in (at, at - 1))


def _rows_around(grid: Grid, block: Block, heading_rows: set[int]) -> list[Cells]:
    """The rows above the block, those beside its start and any last ones, less its own cells."""
    beside = range(block.rows[0], block.rows[-1] + 1)[:_NEAR]
    below = range(block.rows[-1] + 1, len(grid.kinds))
    rows: list[Cells] = []
    for row in [*block.above[-HEAD:], *beside, *(below if len(below) < _NEAR else ())]:
        cells = grid.cells(row)
        if row in heading_rows or row in beside:
            cells = ["" if at in block.columns else cell for at, cell in enumerate(cells)]
        if any(cells):
            rows.append(cells)
    return rows


def _trimmed(samples: NDArray[np.float64]) -> NDArray[np.float64]:
    """A column may end before the others do."""
    missing = int(np.argmin(np.isnan(samples[::-1]))) if np.isnan(samples[-1]) else 0
    return samples[: len(samples) - missing]
