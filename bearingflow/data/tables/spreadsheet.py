"""CSV files that are safe to open in a spreadsheet."""

import re
from functools import partial
from pathlib import Path

import pandas as pd

from bearingflow.files import replacing

# A spreadsheet runs a cell that opens with one of these signs, unless it is a plain number.
_FORMULA = re.compile(r"(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)'*\s*[=+\-@]")


def guarded(cell: object) -> object:
    """The cell, behind an apostrophe if it is text that a spreadsheet would take for a formula."""
    if not isinstance(cell, str):
        return cell
    # The csv module leaves a lone carriage return unquoted, and it would open a new row.
    cell = re.sub(r"\r\n?", "\n", cell)
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    """The text that `guarded` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def write_csv(
    table: pd.DataFrame, file: str | Path, *, append: bool = False, encoding: str = "utf-8"
) -> None:
    """Write `table` without its index. The file is replaced whole or not at all.

    With `append`, the rows go to the file's end, and the header only into a new file.
    """
    file = Path(file)
    safe = table.rename(columns=guarded)
    for position, (_, cells) in enumerate(table.items()):
        if cells.dtype.kind == "O" and any(guarded(c) != c for c in cells.dropna().unique()):
            safe.isetitem(position, cells.astype(object).map(guarded))
    save = partial(safe.to_csv, index=False, lineterminator="\n", encoding=encoding)
    if append and file.exists() and file.stat().st_size:
        save(file, mode="a", header=False)
        return
    with replacing(file) as draft:
        save(draft)
