"""Long text files: pyarrow reads the stretches of plain samples, and the grid gets the rest.

The rest is the file's two ends, and the lines around whatever interrupts the samples, such as a
second header or a spoilt cell. Those are found by halving each stretch that pyarrow rejects.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from bearingflow.readers.channel import Channel
from bearingflow.readers.tabular.blocks import blocks_in
from bearingflow.readers.tabular.dialect import SPACES, split
from bearingflow.readers.tabular.grid import (
    EMPTY,
    HEAD,
    NUMBER,
    STAMP,
    TIME_OF_DAY,
    WORD,
    Grid,
    Stretch,
    grid_of,
    parse_cell,
)
from bearingflow.readers.tabular.table import columns_of

Lines = list[bytes]
Columns = dict[int, list[NDArray[np.float64]]]

_MARGIN = 20  # lines on each side of a stretch, which show what its columns are
_TAIL_BYTES = 8_000
_SHORTEST_STRETCH = 20_000  # bytes


def tables_in(file: Path, encoding: str, separator: str, decimal: str) -> list[list[Channel]]:
    """The columns of each block. A ValueError means that the file must be read cell by cell."""
    if encoding.startswith("utf-8"):
        source = pa.OSFile(str(file))
    else:
        source = pa.BufferReader(file.read_text(encoding).encode())
    with source:
        grid = _Text(source, separator, decimal).grid()
        blocks = blocks_in(grid)
        for row, stretch in grid.stretches.items():
            across = [set(b.columns) for b in blocks if b.rows[0] < row <= b.rows[-1]]
            held = stretch.columns.keys()
            if not held <= set().union(*across) or any(map(held.isdisjoint, across)):
                raise ValueError("a stretch has other columns than the blocks around it")
        return [columns_of(grid, block) for block in blocks]


@dataclass(frozen=True)
class _Text:
    """UTF-8 text in a dialect. Each `start` and `end` is the offset of a line, in bytes."""

    source: Any
    separator: str
    decimal: str

    def grid(self) -> Grid:
        size = self.source.size()
        lines, start = self._lines(0, size, HEAD)
        _, end = self._lines(max(start, size - _TAIL_BYTES - _MARGIN * len(lines[-1])), size, 1)
        tail = self._bytes(end, size).splitlines()
        stretches = {}
        for part in self._parts(lines[-_MARGIN:], start, end, tail[:_MARGIN]):
            if isinstance(part, Stretch):
                stretches[len(lines)] = part
            else:
                lines += part
        grid = grid_of(self._rows(lines + tail), self.decimal, self.separator)
        return replace(grid, stretches=stretches)

    def _parts(self, above: Lines, start: int, end: int, below: Lines) -> Iterator[Lines | Stretch]:
        """What lies between the lines `above` and those `below`, in order."""
        if end - start < _SHORTEST_STRETCH:
            yield self._bytes(start, end).splitlines()
            return
        try:
            columns = self._columns(start, end, self._kinds(above, below))
        except ValueError:
            _, half = self._lines((start + end) // 2, end, 1)
            margin, rest = self._lines(half, end, _MARGIN)
            if not margin:
                raise
            yield from self._parts(above, start, half, margin)
            yield margin
            yield from self._parts(margin, rest, end, below)
        else:
            yield Stretch(columns, lambda: self._count_lines(start, end))

    def _lines(self, start: int, end: int, count: int) -> tuple[Lines, int]:
        """So many lines at most, and the offset of the next."""
        with io.BufferedReader(self.source.get_stream(start, end - start)) as stream:
            text = b"".join(islice(stream, count))
        return text.splitlines(), start + len(text)

    def _count_lines(self, start: int, end: int) -> int:
        text = self._bytes(start, end)
        return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")

    def _bytes(self, start: int, end: int) -> bytes:
        return bytes(self.source.read_at(end - start, start))

    def _rows(self, lines: Lines) -> Iterator[Sequence[str]]:
        return split(map(bytes.decode, lines), self.separator)

    def _kinds(self, above: Lines, below: Lines) -> list[int]:
        """The kind of each column. Raises a ValueError unless both are samples of one table."""

        def found_in(lines: Lines) -> list[set[int]]:
            columns = zip_longest(*self._rows(lines), fillvalue="")
            return [{parse_cell(c, self.decimal)[0] for c in cells} - {EMPTY} for cells in columns]

        found = found_in(above)
        has_values = {NUMBER} in found or {STAMP} in found
        if not has_values or found != found_in(below) or max(map(len, found)) > 1:
            raise ValueError("the lines are not samples of one table")
        return [max(kinds, default=EMPTY) for kinds in found]

    def _columns(self, start: int, end: int, kinds: list[int]) -> Columns:
        """Raises a ValueError at any row whose cells are of other kinds."""
        if self.separator != SPACES:
            stream = self.source.get_stream(start, end - start)
            return _read_csv(stream, kinds, self.separator, self.decimal)
        # pyarrow cannot split at runs of spaces.
        text = io.BytesIO(self._bytes(start, end).replace(self.decimal.encode(), b"."))
        table = np.loadtxt(text, comments=None, encoding="utf-8", ndmin=2)
        return {at: [column] for at, column in enumerate(table.T)}


def _read_csv(stream: Any, kinds: list[int], separator: str, decimal: str) -> Columns:
    def skip_blank(row: Any) -> str:
        return "error" if row.text.strip(f" \t{separator}") else "skip"

    types = {
        str(at): pa.string() if kind == STAMP else pa.float64()
        for at, kind in enumerate(kinds)
        if kind != WORD
    }
    table = csv.read_csv(
        stream,
        csv.ReadOptions(column_names=[str(at) for at in range(len(kinds))]),
        csv.ParseOptions(delimiter=separator, invalid_row_handler=skip_blank),
        csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[""],
            strings_can_be_null=True,
            decimal_point=decimal,
        ),
    )
    if len(kinds) > 1 and all(column.null_count for column in table.columns):
        table = pa.Table.from_batches(map(_without_empty_rows, table.to_batches()))
    return {
        int(name): [_seconds(cells)]
        if kinds[int(name)] == STAMP
        else [chunk.to_numpy(zero_copy_only=False) for chunk in cells.chunks]
        for name, cells in zip(table.column_names, table.columns, strict=True)
        if cells.null_count < len(cells)
    }


def _seconds(stamps: Any) -> NDArray[np.float64]:
    """Times of day as seconds, as the grid has them."""
    import pyarrow.compute as pc

    parts = pc.extract_regex(stamps, TIME_OF_DAY)
    if parts.null_count:
        raise ValueError("not a time of day")

    def field(name: str, prefix: str) -> NDArray[np.float64]:
        digits = pc.binary_join_element_wise(prefix, pc.struct_field(parts, name), "")
        return np.asarray(pc.cast(digits, "float64"))

    return field("h", "0") * 3600 + field("m", "0") * 60 + field("s", "0") + field("fraction", "0.")


def _without_empty_rows(batch: Any) -> Any:
    if not batch.column(0).null_count:
        return batch  # Filtering would copy it.
    return batch.filter(np.any([np.asarray(cells.is_valid()) for cells in batch.columns], axis=0))
