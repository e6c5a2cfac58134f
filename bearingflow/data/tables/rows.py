"""`recordings.csv` and its like as people save them, also as workbooks, to clean rows of text."""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

from bearingflow.data.selection import fold
from bearingflow.data.tables.nameplate import Row, settle, whole_number
from bearingflow.data.tables.spreadsheet import unguarded
from bearingflow.data.tables.workbooks import WORKBOOKS, is_workbook, read_sheets
from bearingflow.errors import BearingflowError, suggest
from bearingflow.text import opened

MAX_TABLE_BYTES = 200 * 10**6
_SUFFIXES = (".csv", *WORKBOOKS)
_TITLE_ROWS = 100
_SCIENTIFIC = re.compile(r"-?\d([.,]\d+)?[eE][+-]\d\d")
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b"))


def is_table(file: Path, stem: str) -> bool:
    """Whether the file is `stem.csv` or a workbook of that name, in any letter case."""
    return file.stem.lower() == stem and file.suffix.lower() in _SUFFIXES and file.is_file()


def find_table(folder: Path, stem: str) -> Path | None:
    """The folder's table of that name. A CSV file comes before a workbook."""
    if (usual := folder / f"{stem}.csv").is_file():
        return usual
    found = sorted(file for file in folder.glob("*.*") if is_table(file, stem))
    return min(found, key=lambda file: _SUFFIXES.index(file.suffix.lower()), default=None)


def read_table(
    file: Path, encoding: str, key: str = "path"
) -> tuple[dict[int, Row], dict[int, list[str]]]:
    """The rows and their faults, both by line number. Each value is spelt one way in its column.

    `key` is the column that names a row, by which the header is known.
    """
    try:
        if (size := file.stat().st_size) > MAX_TABLE_BYTES:
            raise BearingflowError(f"holds {size:,} bytes; the limit is {MAX_TABLE_BYTES:,}.")
        if is_workbook(file):
            text = _sheet_as_text(file, key)
        else:
            with opened(file, encoding) as stream:
                text = stream.read()
        names, records = _records(text.translate(_INVISIBLE), key)
    except (BearingflowError, OSError) as error:
        raise BearingflowError(f"{file}: {getattr(error, 'strerror', error)}") from None
    rows, faults = {}, defaultdict(list)
    for line, cells in records.items():
        cells += [""] * (len(names) - len(cells))
        rows[line] = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        if any(cells[len(names) :]):
            faults[line].append(
                f"has {len(cells)} cells under {len(names)} headings. "
                "A value that holds the separator needs quotes."
            )
        else:
            faults[line] += settle(rows[line])
    for name in set(names) - {"", key, "channel"}:
        _spell_alike(list(rows.values()), name)
    return rows, faults


def _sheet_as_text(file: Path, key: str) -> str:
    """The first sheet that has the column `key`, as CSV with a line for each row."""
    sheets = [rows for rows in read_sheets(file).values() if rows] or [[]]
    headed = (rows for rows in sheets if key in map(fold, chain(*rows[:_TITLE_ROWS])))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        map(_as_typed, cells) for cells in next(headed, sheets[0])
    )
    return text.getvalue()


def _as_typed(cell: object) -> str:
    if not isinstance(cell, float):
        return " ".join(str(getattr(cell, "value", cell)).splitlines())
    # A stored 1.234 is no count with its thousands marked, and a fourth decimal says so.
    return re.sub(r"^\d\d?\.\d{3}$", r"\g<0>0", f"{cell:.15g}")


def _clean(cell: str) -> str:
    return unguarded(cell.strip()).strip()


def _records(text: str, key: str) -> tuple[list[str], dict[int, list[str]]]:
    """The headings and the rows below them. The separator is the one that sets `key` apart."""
    top = text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS]
    headers = [
        (len(cells), -start, separator)
        for start, line in enumerate(top)
        for separator in "|\t;,"
        if key in (cells := [fold(cell).strip('" ') for cell in line.split(separator)])
        # `Path,C:\exports` among export details is no header.
        and not any("\\" in cell or cell.startswith("/") for cell in cells)
    ]
    if not text.strip():
        raise BearingflowError("is empty.")
    if not headers:
        first = [
            cell.strip('" ')[:40] for cell in re.split(r"[,;\t|]", text.strip().split("\n")[0])
        ]
        raise BearingflowError(f"has no column {key!r}. Its first row is: {', '.join(first[:12])}.")
    _, above, separator = max(headers)
    # Strictly, or a stray quote would swallow the rows below it; a space after a quote may pass.
    body = re.sub(rf'" +(?=[{separator}\n]|\Z)', '"', text.split("\n", -above)[-1])
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
    records, line = {}, 1 - above
    try:
        for cells in reader:
            if any(cleaned := [_clean(cell) for cell in cells]):
                records[line] = cleaned
            line = reader.line_num + 1 - above
    except csv.Error as error:
        raise BearingflowError(
            f"line {line}: a quote is not closed at its cell's end ({error})."
        ) from None
    names = [fold(unicodedata.normalize("NFKC", name)) for name in records.pop(1 - above)]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise BearingflowError(f"has two columns named {twice[0]!r}.")
    if key not in names:
        raise BearingflowError(f"has no column {key!r}. {suggest(key, names)}")
    return names, records


def _spell_alike(rows: list[Row], name: str) -> None:
    """Case and spaces split neither a class nor a specimen: the commonest spelling wins."""
    spelling: dict[str, str] = {}
    unified = {}
    for text, _ in Counter(row[name] for row in rows).most_common():
        tidy = " ".join(unicodedata.normalize("NFC", text).split())
        if name == "bearing" and re.fullmatch(r"\d\d? \d{3}", tidy):
            tidy = tidy.replace(" ", "")  # A spreadsheet took 6205 for a number, and grouped it.
        if _SCIENTIFIC.fullmatch(tidy):
            tidy = f"{float(tidy.replace(',', '.')):.15g}"
        unified[text] = spelling.setdefault(
            whole_number(fold(unicodedata.normalize("NFKC", tidy))), tidy
        )
    for row in rows:
        row[name] = unified[row[name]]
