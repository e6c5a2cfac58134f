"""CSV, TSV, TXT and LabVIEW's LVM: numbers in columns, under any header, in any dialect."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from bearingflow.data.numerals import number
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import MAX_CHANNELS, Channel, cut_off
from bearingflow.readers.tabular.grid import (
    HEAD,
    SAMPLE,
    Cells,
    Columns,
    Grid,
    convert,
    decimal_mark,
    last_rows,
    seconds,
    survey,
)
from bearingflow.readers.tabular.header import channels_in
from bearingflow.text import opened

_LONGEST_LINE = 100 * MAX_CHANNELS
_SPACES = " "


def read_delimited(file: Path, encoding: str) -> list[Channel]:
    with opened(file, encoding) as stream:
        lines = list(islice(iter(lambda: stream.readline(_LONGEST_LINE), ""), HEAD))
        if any(len(line) == _LONGEST_LINE for line in lines):
            raise BearingflowError(
                f"has a line of over {_LONGEST_LINE:,} characters. Samples must run down the rows, "
                f"in at most {MAX_CHANNELS:,} columns."
            )
        separator = _separator(lines)
        head = list(_split(lines, separator))
        grid = survey(head, decimal_mark(head))
        if grid is None:
            raise BearingflowError(f"holds no columns of numbers in its first {HEAD:,} lines.")
        if separator == _SPACES:
            columns = _with_numpy(file, encoding, grid)
        else:
            columns = _with_arrow(file, encoding, separator, grid)
        if columns is None:
            stream.seek(0)
            columns = convert(_split(islice(stream, len(grid.header), None), separator), grid)
    channels = channels_in(grid, columns)
    if lines[0].startswith("LabVIEW Measurement") and channels:
        # One block's length; a longer file holds several blocks.
        stated = re.search(r"^Samples\W(\d+)", "".join(lines), re.MULTILINE)
        if stated and len(channels[0].samples) < int(stated[1]):
            raise cut_off(len(channels[0].samples), int(stated[1]), "samples")
    return channels


def _split(lines: Iterable[str], separator: str) -> Iterator[Cells]:
    """One row for each line, whatever quote a title leaves open."""
    for line in lines:
        line = line.lstrip("\ufeff").rstrip("\n")
        if not line.strip():
            yield []
        elif separator == _SPACES:
            yield re.findall(r"[^ \t#%]+(?: [(\[][^)\]]*[)\]])?", line.replace('"', ""))
        elif '"' in line:
            yield next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        else:
            yield line.split(separator)


def _separator(lines: list[str]) -> str:
    """The separator of the last lines. A comma may be a decimal mark, so it is tried late."""
    sample = [line for (line,) in last_rows([[line] for line in lines])]
    for separator in ";|\t":
        between = re.compile(rf"[^\s,] *\{separator}")
        if sum(bool(between.search(line)) for line in sample) * 2 > len(sample):
            return separator
    if lines[0].startswith("LabVIEW Measurement\t"):
        return "\t"

    def share_of_numbers(separator: str) -> float:
        rows = list(_split(sample, separator))
        mark = decimal_mark(rows)
        cells = [cell for row in rows[len(rows) // 2 :] for cell in row[:SAMPLE] if cell.strip()]
        return sum(number(cell, mark) is not None for cell in cells) / max(len(cells), 1)

    best = max("," + _SPACES, key=share_of_numbers)
    return ";" if best == "," and _decimal_commas(lines, sample) else best


def _decimal_commas(lines: list[str], sample: list[str]) -> bool:
    """Whether lines like `0,25` are one column of decimals, and not two of whole numbers."""
    form = re.compile(r"\s*([+-]?\d+)(?:,(\d+(?:[eE][+-]?\d+)?))?\s*")
    numbers = [found for line in lines if (found := form.fullmatch(line))]
    pairs = [(found[1], found[2]) for found in numbers if found[2]]
    if not pairs or sum(bool(form.fullmatch(line)) for line in sample) * 2 <= len(sample):
        return False
    if any(whole == "-0" or re.match(r"0\d|\d+[eE]", rest) for whole, rest in pairs):
        return True
    if any(re.fullmatch(r"\s*[+-]?\d+,-\d+\s*", line) for line in lines):
        return False
    start = lines.index(numbers[0].string)
    if above := [line for line in lines[:start] if line.strip()]:
        return "," not in above[-1]
    if np.all(np.diff([int(whole) for whole, _ in pairs]) > 0):
        return False
    raise BearingflowError(
        f"line {start + 1}: {numbers[0].string.strip()!r} could be one number with a decimal comma "
        "or two numbers. Add a first row that names the columns."
    )


def _with_numpy(file: Path, encoding: str, grid: Grid) -> Columns | None:
    """Columns lined up by runs of spaces, which pyarrow cannot split, if all are plain numbers."""
    if grid.decimal != ".":
        return None
    try:
        table = np.loadtxt(
            file, skiprows=len(grid.header), comments=None, encoding=encoding, ndmin=2
        )
    except ValueError:
        return None
    return dict(enumerate(table.T))


def _with_arrow(file: Path, encoding: str, separator: str, grid: Grid) -> Columns | None:
    """The columns at pyarrow's speed, or None if a row needs a closer look."""
    import pyarrow as pa
    from pyarrow import csv as arrow

    def blank(row: Any) -> str:
        return "error" if row.text.strip(f" \t{separator}") else "skip"

    types = {str(at): pa.float64() for at in grid.numeric}
    if grid.stamps is not None:
        types[str(grid.stamps)] = pa.string()
    # pyarrow skips a byte-order mark itself, and takes any other name for a slow transcoding.
    native = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    try:
        table = arrow.read_csv(
            file,
            arrow.ReadOptions(
                skip_rows=len(grid.header),
                column_names=[str(at) for at in range(grid.width)],
                encoding="utf8" if native else encoding,
            ),
            arrow.ParseOptions(delimiter=separator, invalid_row_handler=blank),
            arrow.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[""],
                strings_can_be_null=True,
                decimal_point=grid.decimal,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if grid.width > 1 and all(column.null_count for column in table.columns):
        table = _without_empty_rows(table)
    columns = {
        int(name): seconds(cells) if int(name) == grid.stamps else cells.to_numpy()
        for name, cells in zip(table.column_names, table.columns, strict=True)
    }
    return None if grid.stamps is not None and np.isnan(columns[grid.stamps]).any() else columns


def _without_empty_rows(table: Any) -> Any:
    """Block by block, so that the blocks which have none are not copied."""
    import pyarrow as pa

    blocks = [
        block.filter(np.any([np.asarray(cells.is_valid()) for cells in block.columns], axis=0))
        if block.column(0).null_count
        else block
        for block in table.to_batches()
    ]
    return pa.Table.from_batches(blocks)
