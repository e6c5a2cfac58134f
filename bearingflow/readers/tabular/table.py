"""From a grid's blocks of numbers, and the words around them, to channels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from bearingflow.readers.channel import Channel, Timing
from bearingflow.readers.columns import is_time, signals, without_short
from bearingflow.readers.facts import Fact, described, first_moment
from bearingflow.readers.tabular.blocks import Block
from bearingflow.readers.tabular.checks import check_cells
from bearingflow.readers.tabular.grid import HEAD, STAMP, WORD, Grid
from bearingflow.readers.tabular.header import Headings, headings
from bearingflow.readers.tabular.statements import Cells, facts_in, start_in

Columns = Mapping[int, NDArray[np.float64]]

_MOSTLY_EMPTY = re.compile("event|mark|label|stat|flag|error|trig|info|tag", re.IGNORECASE)
_SPECTRUM_TITLE = re.compile(
    r"\W*((amplitude|power|frequency|envelope) )?(spectrum|fft|psd|spektrum|频谱)( data)?\W*",
    re.IGNORECASE,
)
_HALF_DAY = 43200
# So many rows at the top, beside a block and at the end may state facts.
_NEAR = 100


def columns_of(
    grid: Grid,
    block: Block,
    values: Columns | None = None,
    facts: Sequence[Fact] = (),
    sheet: str = "",
) -> list[Channel]:
    """The block's columns with their names and facts. `facts` come from elsewhere in the file.

    `values` stand in for the grid's own, where that holds only the ends of a long file.
    """
    check_cells(grid, block)
    values = values or {column: grid.values[block.rows, column] for column in block.columns}
    names, units, heading_rows = headings(grid, block)
    around = _rows_around(grid, block, heading_rows)
    top = [grid.cells(row) for row in range(min(block.above.start, _NEAR))]
    # What the top of the file says holds for a later block that does not say otherwise.
    general = described("", np.empty(0), [*facts, *facts_in(top, grid.separator)])
    shared = Timing() if general.timing.uneven else general.timing
    start = _start(grid, block) or start_in([*around, *top], grid.separator)
    if _is_titled_spectrum(grid, block, sheet) and not any(map(is_time, names.values())):
        around.append(["domain", "frequency"])
    length = len(values[block.columns[0]])
    values = {**values, **{at: np.full(length, np.nan) for at in _dead(grid, block, names)}}
    columns = []
    for at in sorted(values):
        samples = _trimmed(values[at])
        if np.any(grid.kinds[block.rows, at] == STAMP):
            columns.append(Channel("time", _past_midnight(samples), unit="s", time=start))
            continue
        column = described(names.get(at, ""), samples, facts_in(around, grid.separator, at))
        columns.append(
            replace(
                column,
                unit=units.get(at, "").strip("()[]-=_") or column.unit,
                timing=shared if column.timing == Timing() else column.timing,
                rpm=column.rpm or general.rpm,
                time=start,
                sheet=sheet,
            )
        )
    return columns


def channels_in(tables: Sequence[Sequence[Channel]]) -> list[Channel]:
    """The waveforms among the tables' columns. One that has no name goes by its number."""
    found = without_short(signals(*tables, aligned=True))
    return [replace(c, name=c.name or str(number)) for number, c in enumerate(found, 1)]


def _is_titled_spectrum(grid: Grid, block: Block, sheet: str) -> bool:
    titles = [" ".join(grid.cells(row)) for row in block.above[-3:]]
    return any(map(_SPECTRUM_TITLE.fullmatch, [*titles, sheet]))


def _start(grid: Grid, block: Block) -> datetime | None:
    """The first row's timestamp, whose date may have a column of its own."""
    cells = grid.cells(block.rows[0])
    stamps = [at for at in block.columns if grid.kinds[block.rows[0], at] == STAMP]
    return first_moment(" ".join(cells[at - date : at + 1]) for at in stamps for date in (0, 1))


def _rows_around(grid: Grid, block: Block, heading_rows: set[int]) -> list[Cells]:
    """The rows above the block, those beside its start and any last ones, less its own cells."""
    last = int(block.rows[-1])
    below = range(last + 1, len(grid.kinds))
    beside = range(block.rows[0], min(last + 1, block.rows[0] + _NEAR))
    rows: list[Cells] = []
    for row in [*block.above[-HEAD:], *beside, *(below if len(below) < _NEAR else ())]:
        cells = grid.cells(row)
        if row in heading_rows or row in beside:
            cells = ["" if at in block.columns else cell for at, cell in enumerate(cells)]
        if any(cells):
            rows.append(cells)
    return rows


def _dead(grid: Grid, block: Block, names: Headings) -> list[int]:
    """The named columns without values that would shift a later channel's number if left out."""
    return [
        at
        for at in range(block.span.start, block.columns[-1])
        if at not in block.columns
        and names.get(at)
        and not is_time(names[at])
        and not _MOSTLY_EMPTY.search(names[at])
        and not np.any(grid.kinds[block.rows, at] == WORD)
    ]


def _trimmed(samples: NDArray[np.float64]) -> NDArray[np.float64]:
    """A column may end before the others do."""
    if not np.isnan(samples[-1]):
        return samples
    return samples[: len(samples) - int(np.argmin(np.isnan(samples[::-1])))]


def _past_midnight(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """A time of day falls by 24 hours at midnight, or by 12 at one o'clock."""
    half_days = np.maximum(np.round(-np.diff(seconds, prepend=seconds[0]) / _HALF_DAY), 0)
    return np.asarray(seconds + _HALF_DAY * np.nancumsum(half_days))
