"""A grid of cells, from a text file or a sheet: where its numbers begin and what stands above."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.data.numerals import number
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import check_size
from bearingflow.readers.facts import kind_of

Cells = Sequence[str]
Columns = Mapping[int, NDArray[np.float64]]

HEAD = 1000
SAMPLE = 50
_MISSING = re.compile(r"#[A-Z/0]+[!?]|#?[Nn]/[Aa]|NA|null|None")
_CLOCK = r"(?P<h>\d{1,2}):(?P<m>\d\d):(?P<s>\d\d(?:[.,]\d+)?)"


@dataclass(frozen=True)
class Grid:
    """`width` columns below `header`. Some are `numeric`, and one may hold times of day."""

    header: Sequence[Cells]
    width: int
    numeric: list[int]
    stamps: int | None
    decimal: str


def survey(head: Sequence[Cells], decimal: str) -> Grid | None:
    """The grid that begins in these first rows, if one does. Its shape is that of the last ones."""
    shapes = Counter(_shape(cells, decimal) for cells in last_rows(head))
    body = max(shapes, key=lambda shape: shapes[shape] * shape.count("n"), default="")
    if "n" not in body:
        return None
    check_size(channels=body.count("n"))
    for start, cells in enumerate(head):
        shape = _shape(cells, decimal)
        # pandas heads columns that have no names with 0, 1, 2 and so on.
        numbered = not start and list(cells) == list(map(str, range(len(body))))
        if numbered and decimal in "".join(chain(*head[1:3])):
            continue
        if _opens(cells, shape, body):
            while start and list(head[start - 1]) == [""]:  # one column's missing first samples
                start -= 1
            shape = shape.ljust(len(body))
            numeric = [at for at, usual in enumerate(body) if "n" in (usual, shape[at])]
            _refuse_undecided(head[start:], numeric, decimal, start)
            stamps = body.index("c") if "c" in body else None
            return Grid(head[:start], len(body), numeric, stamps, decimal)
    return None


def last_rows(head: Sequence[Cells]) -> Sequence[Cells]:
    """The rows least likely to belong to a header."""
    filled = [cells for cells in head if any(cell.strip() for cell in cells)]
    return filled[-min(SAMPLE, len(filled) // 2 + 1) :]


def decimal_mark(head: Sequence[Cells]) -> str:
    """The mark under which the most cells are numbers. In `1,234` alone, the comma is decimal."""
    cells = [cell for row in last_rows(head) for cell in row[:SAMPLE]]

    def fit(mark: str) -> tuple[int, int]:
        numbers = [cell for cell in cells if number(cell, mark) is not None]
        return len(numbers), sum(mark in cell for cell in numbers)

    return max(".,", key=fit)


def convert(rows: Iterable[Sequence[Any]], grid: Grid) -> Columns:
    """The rows below the header, one by one, so that a fault is reported with its line.

    Empty rows, a header that is repeated between blocks and closing words are passed over.
    """
    values = {at: array("d") for at in grid.numeric}
    stamps = []
    repeats = {cells[0].strip(): cells for cells in grid.header if cells and cells[0].strip()}
    pending = cut = ""
    for line, cells in enumerate(rows, len(grid.header) + 1):
        # In one column, an empty cell is a missing sample; across several, it is an empty row.
        if not any(str(cell).strip() for cell in cells) and not len(cells) == grid.width == 1:
            continue
        if isinstance(cells[0], str) and (earlier := repeats.get(cells[0].strip())):
            if kind_of(cells[0]) in ("rate", "step") and list(cells) != list(earlier):
                raise BearingflowError(f"line {line}: the rate changes. Export one block a file.")
            continue
        if pending:
            raise BearingflowError(pending)
        found = [_value(cells[at], grid.decimal) if at < len(cells) else nan for at in values]
        faulty = [(at, "number") for at, value in zip(values, found, strict=True) if value is None]
        if grid.stamps is not None:
            stamp = "".join(map(str, cells[grid.stamps : grid.stamps + 1]))
            faulty += [] if re.search(_CLOCK, stamp) else [(grid.stamps, "time of day")]
        if faulty:
            at, kind = faulty[0]
            cell = "".join(map(str, cells[at : at + 1])).strip()
            pending = f"line {line}: {cell[:40]!r} is not a {kind}."
            if any(value is not None and value == value for value in found):
                raise BearingflowError(pending)
            continue
        if any(number(str(cell), grid.decimal) is not None for cell in cells[grid.width :]):
            raise BearingflowError(f"line {line}: has {len(cells)} cells, not {grid.width}.")
        short = len(cells) <= grid.numeric[-1]
        for column, value in zip(values.values(), found, strict=True):
            column.append(nan if value is None else value)
        if grid.stamps is not None:
            stamps.append(stamp)
        cut = f"is cut off: line {line} lacks its last cells." if short else ""
    columns = {at: np.frombuffer(column) for at, column in values.items()}
    last = columns[grid.numeric[-1]]
    if len(last) > 1 and cut and not np.isnan(last[-2]):
        raise BearingflowError(cut)
    return columns if grid.stamps is None else {**columns, grid.stamps: seconds(stamps)}


def seconds(stamps: Any) -> NDArray[np.float64]:
    """Timestamps as seconds. Only the time of day is read, so a date may be written any way."""
    import pyarrow as pa
    import pyarrow.compute as pc

    parts = pc.extract_regex(pa.array(stamps) if isinstance(stamps, list) else stamps, _CLOCK)
    hours, minutes, rest = (
        np.asarray(pc.cast(pc.replace_substring(pc.struct_field(parts, n), ",", "."), "float64"))
        for n in "hms"
    )
    return np.asarray(np.unwrap(hours * 3600 + minutes * 60 + rest, period=86400))


def _opens(cells: Cells, shape: str, body: str) -> bool:
    """Whether a row is of the body, however damaged, and not of a header that has numbers too."""
    first = body.index("n")
    if len(cells) <= first or (len(cells) == 1 and body.count("n") > 1):
        return False
    named = (cell for at, cell in enumerate(cells) if at == 0 or body[at : at + 1] != "w")
    if any(map(kind_of, named)) or shape[0] + body[0] in ("w ", "wc"):
        return False
    lacking = _MISSING.fullmatch(cells[first].strip())
    return shape[first] == "n" or bool(lacking) or shape[: first + 1] == body[:first] + " " == "c "


def _value(cell: Any, decimal: str) -> float | None:
    if isinstance(cell, int | float):
        return cell
    text = str(cell).strip()
    return number(text, decimal) if text else nan


def _shape(cells: Cells, decimal: str) -> str:
    """A letter for each cell: a number, a clock's time, words, or a space for nothing."""

    def letter(cell: str) -> str:
        if number(cell, decimal) is not None:
            return "n"
        return "c" if re.search(_CLOCK, cell) else "w" if cell.strip() else " "

    return "".join(map(letter, cells))


def _refuse_undecided(rows: Sequence[Cells], numeric: list[int], decimal: str, above: int) -> None:
    """Among `987` and `-412`, `1.234` is as likely a count with its thousands marked."""
    grouped = re.compile(rf"-?[1-9]\d{{0,2}}[{decimal}]\d{{3}}")
    for at in numeric:
        marked, whole = [], set()
        for line, cells in enumerate(rows, above + 1):
            cell = cells[at].strip() if at < len(cells) else ""
            if grouped.fullmatch(cell):
                marked.append((line, cell))
            elif re.fullmatch(r"-?\d{1,3}", cell):
                whole.add(abs(int(cell)))
            elif cell:
                break
        else:
            if marked and max(whole, default=0) >= 100:
                line, cell = marked[0]
                raise BearingflowError(
                    f"line {line}: {cell!r} could have a decimal mark or a thousands separator. "
                    "Export the numbers without thousands separators."
                )
