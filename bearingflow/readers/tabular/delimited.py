"""CSV, TSV, TXT and LabVIEW's LVM: numbers in columns or rows, under any header, in any dialect.

Of a long file, only the two ends are looked at cell by cell, and pyarrow reads the middle. If the
middle holds anything but more rows of the same block, the whole file is read cell by cell.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import Channel, cut_off
from bearingflow.readers.tabular.blocks import blocks_in
from bearingflow.readers.tabular.dialect import SPACES, dialect_of, split
from bearingflow.readers.tabular.grid import HEAD, STAMP, TIME_OF_DAY, WORD, Grid, grid_of
from bearingflow.readers.tabular.table import channels_in, columns_of
from bearingflow.text import encoding_of, opened

MAX_LINE = 100_000_000
_TAIL_BYTES = 8_000
# Below this many bytes, loading pyarrow takes longer than it saves.
_SHORT_FILE = 100_000


def read_delimited(file: Path, encoding: str) -> list[Channel]:
    with opened(file, encoding) as stream:
        lines = _lines(stream)
        head = list(islice(lines, HEAD))
        separator, decimal = dialect_of(head)
        tables = None
        if len(head) == HEAD and file.stat().st_size > _SHORT_FILE:
            # A fault is found again below, and then with its line.
            with suppress(BearingflowError, ValueError):
                tables = _by_its_ends(file, encoding_of(file, encoding), separator, decimal)
        if tables is None:
            grid = grid_of(split(chain(head, lines), separator), decimal, separator)
            tables = [columns_of(grid, block) for block in blocks_in(grid)]
    if not tables:
        raise BearingflowError("holds no columns of numbers.")
    channels = channels_in(tables)
    if head[0].startswith("LabVIEW Measurement") and channels:
        # One block's length; a longer file holds several blocks.
        stated = re.search(r"^Samples\W(\d+)", "".join(head), re.MULTILINE)
        if stated and len(channels[0].samples) < int(stated[1]):
            raise cut_off(len(channels[0].samples), int(stated[1]), "samples")
    return channels


def _lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise BearingflowError(f"has a line of over {MAX_LINE:,} characters, the limit.")
        yield line


def _by_its_ends(file: Path, encoding: str, separator: str, decimal: str) -> list[list[Channel]]:
    """The tables of a long file. Raises a ValueError if its middle is more than further samples."""
    import pyarrow as pa

    if encoding.startswith("utf-8"):
        source = pa.OSFile(str(file))
    else:
        source = pa.BufferReader(file.read_bytes().decode(encoding).encode())
    with io.BufferedReader(source) as stream:
        head = [stream.readline(_SHORT_FILE) for _ in range(HEAD)]
        start = stream.tell()
        stream.seek(max(start, source.size() - _TAIL_BYTES))
        stream.readline()
        end = stream.tell()
        tail = stream.readlines()
        if not tail or any(b"\r" in line.rstrip() or not line.endswith(b"\n") for line in head):
            raise ValueError("the lines are very long, or end in a carriage return alone")
        grid = grid_of(split(map(bytes.decode, head + tail), separator), decimal, separator)
        grid = replace(grid, middle=_read_middle(source.get_stream(start, end - start), grid))
    blocks = blocks_in(grid)
    across = [block for block in blocks if block.rows[0] < HEAD <= block.rows[-1]]
    if set(grid.middle) != {column for block in across for column in block.columns}:
        raise ValueError("the middle has other columns than the ends")
    return [columns_of(grid, block) for block in blocks]


def _read_middle(stream: Any, grid: Grid) -> dict[int, list[NDArray[np.float64]]]:
    """The columns of rows like the head's last ones. Any other row raises a ValueError."""
    if grid.separator == SPACES:
        # pyarrow cannot split at runs of spaces.
        text = io.BytesIO(stream.read().replace(grid.decimal.encode(), b"."))
        table = np.loadtxt(text, comments=None, encoding="utf-8", ndmin=2)
        return {at: [column] for at, column in enumerate(table.T)}

    import pyarrow as pa
    from pyarrow import csv

    def skip_blank(row: Any) -> str:
        return "error" if row.text.strip(f" \t{grid.separator}") else "skip"

    last = slice(HEAD - 50, HEAD)
    width = int(np.median(grid.lengths[last]))
    kinds = grid.kinds[last, :width].max(axis=0)
    types = {
        str(at): pa.string() if kind == STAMP else pa.float64()
        for at, kind in enumerate(kinds)
        if kind != WORD
    }
    table = csv.read_csv(
        stream,
        csv.ReadOptions(column_names=[str(at) for at in range(width)]),
        csv.ParseOptions(delimiter=grid.separator, invalid_row_handler=skip_blank),
        csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[""],
            strings_can_be_null=True,
            decimal_point=grid.decimal,
        ),
    )
    if width > 1 and all(column.null_count for column in table.columns):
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
