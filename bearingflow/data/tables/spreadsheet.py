"""CSV files that are safe to open in a spreadsheet."""

import re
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


def write_csv(table: pd.DataFrame, file: Path, *, encoding: str = "utf-8") -> None:
    """Write `table` without its index. The file is replaced whole or not at all."""
    safe = table.rename(columns=guarded)
    for position, (_, cells) in enumerate(table.items()):
        if cells.dtype.kind == "O" and any(guarded(c) != c for c in cells.dropna().unique()):
            safe.isetitem(position, cells.astype(object).map(guarded))
    with replacing(file) as draft:
        safe.to_csv(draft, index=False, lineterminator="\n", encoding=encoding)
