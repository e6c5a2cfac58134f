"""`history/MACHINE.csv`: each machine's readings, for people and their spreadsheets.

Rows are only ever added, in the columns and with the separator that the file has by then. A file
is read back only if the database does not know it: it is of format 1, or the database was lost.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from math import isfinite
from os import SEEK_END
from pathlib import Path
from typing import IO, Any

from bearingflow.data.selection import fold
from bearingflow.data.tables.numerals import lone_number
from bearingflow.data.tables.spreadsheet import guarded, unguarded
from bearingflow.data.tables.timestamps import parse_time
from bearingflow.diagnosis import UNKNOWN
from bearingflow.errors import BearingflowError
from bearingflow.files import check_format, replacing
from bearingflow.tasks.monitoring.history import FORMAT, History
from bearingflow.tasks.monitoring.readings import FIELDS, TEXTS, Reading
from bearingflow.text import printable

# Format 1 ends at `format`.
_SPLIT = FIELDS.index("point")
COLUMNS = ["time", *FIELDS[1:_SPLIT], "format", *FIELDS[_SPLIT:]]
LONGEST_NAME = 100  # bytes
_REFUSED = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.|^(con|prn|aux|nul|com\d|lpt\d)(?= *(\.|$))', re.I)
_ERRORS = (OSError, csv.Error, BearingflowError)


def file_name(name: str) -> str:
    """The name itself, if Windows, macOS and Linux all take it. Else a hash keeps it distinct."""
    safe = _REFUSED.sub("_", name).encode()[:LONGEST_NAME].decode(errors="ignore").rstrip(". ")
    return name if safe == name else f"{safe}-{sha256(name.encode()).hexdigest()[:8]}"


def adopt(history: History) -> list[str]:
    """Take in the CSV files that the database does not know. Returns what was wrong with any."""
    known = {name for [name] in history.db.execute("SELECT export FROM machines")}
    problems = []
    for file in sorted(history.folder.glob("*.csv")):
        name = printable(file.name)
        if name in known or name.startswith((".", "~$")):
            continue
        try:
            readings = [_reading(row, file) for row in _rows(file) if row.get("key")]
        except _ERRORS as error:
            problems.append(_problem(file, error))
            continue
        for reading in readings:
            if not history.has(reading.key):
                history.add(reading)
        if readings:
            history.db.execute(
                "UPDATE machines SET export = ? WHERE machine_id = ? AND export IS NULL",
                (name, fold(readings[0].machine)),
            )
    return problems


def export(history: History) -> None:
    """Bring each machine's file up to date. One that is open in Excel waits for a later pass."""
    behind = history.db.execute(
        "SELECT machine_id, export, newest, exported, export_size FROM machines "
        "WHERE newest > exported"
    )
    for machine, name, newest, exported, size in behind.fetchall():
        file = history.folder / (name or f"{file_name(machine)}.csv")
        try:
            if not file.exists() or not file.stat().st_size:
                with replacing(file) as draft:
                    draft.write_text(",".join(COLUMNS) + "\n", encoding="utf-8", newline="")
            if file.stat().st_size == size:
                readings = history.added(machine, exported)
            else:
                # Somebody saved the file, perhaps over newer rows, or a crash cut a row short.
                present = {row.get("key") for row in _rows(file)}
                readings = [each for each in history.added(machine, 0) if each.key not in present]
            _append(file, readings)
            done: tuple[object, ...] = (file.name, newest, file.stat().st_size, None)
        except _ERRORS as error:
            done = (name, exported, None, f"{_problem(file, error)} Its new rows are kept for it.")
        history.db.execute(
            "UPDATE machines SET export = ?, exported = ?, export_size = ?, export_problem = ? "
            "WHERE machine_id = ?",
            (*done, machine),
        )
    history.db.commit()


def _problem(file: Path, error: Exception) -> str:
    cause = getattr(error, "strerror", None) or str(error)
    return printable(f"history/{file.name}: {cause.rstrip('.')}.")


def _open(file: Path, mode: str) -> IO[Any]:
    """Bytes that are not UTF-8, as in a comment saved from Excel, pass through as they are."""
    return file.open(mode, encoding="utf-8", errors="surrogateescape", newline="")


@contextmanager
def _table(file: Path) -> Iterator[tuple[list[str], str, Iterator[list[str]]]]:
    """The headings, the separator and the rows."""
    with _open(file, "r") as stream:
        first = stream.readline(100_000)
        separator = max(",;\t", key=first.count)
        [headings] = csv.reader([first], delimiter=separator)
        if not {"time", "machine", "key"} <= set(map(_column, headings)):
            raise BearingflowError(
                "it has lost the headings time, machine or key. Save it as CSV in UTF-8 with "
                "them in its first row, or move it away"
            )
        yield headings, separator, csv.reader(stream, delimiter=separator)


def _column(heading: str) -> str:
    return fold(heading.strip('\ufeff"'))


def _rows(file: Path) -> Iterator[dict[str, str]]:
    with _table(file) as (headings, _, rows):
        columns = list(map(_column, headings))
        yield from (dict(zip(columns, cells, strict=False)) for cells in rows)


def _append(file: Path, readings: list[Reading]) -> None:
    if not readings:
        return
    with _table(file) as (headings, separator, rows):
        columns = list(map(_column, headings))
        lacking = [name for name in COLUMNS if name not in columns]
        old = list(rows) if lacking else []
    columns += lacking
    if lacking:
        with replacing(file) as draft, _open(draft, "w") as stream:
            padded = (cells + [""] * (len(columns) - len(cells)) for cells in old if cells)
            writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
            writer.writerows([headings + lacking, *padded])
    with file.open("rb") as raw:
        raw.seek(-1, SEEK_END)
        ended = raw.read() == b"\n"
    with _open(file, "a") as stream:
        stream.write("" if ended else "\n")
        csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(
            [_cell(reading, name, separator) for name in columns] for reading in readings
        )


def _cell(reading: Reading, column: str, separator: str) -> object:
    if column not in COLUMNS:
        return ""
    value = FORMAT if column == "format" else getattr(reading, column)
    if column == "running" and value is not None:
        return bool(value)
    # Where Excel separates by semicolons, it reads decimal commas.
    if isinstance(value, float) and separator == ";":
        return repr(value).replace(".", ",")
    return guarded(value)


def _reading(row: dict[str, str], file: Path) -> Reading:
    row = {name: printable(unguarded(cell or "")) for name, cell in row.items()}
    written = _number(row.get("format", "")) or 1
    check_format(int(written), FORMAT, "It")
    if not (time := parse_time(row.get("time", ""))):
        raise BearingflowError(f"{row.get('time')!r} is no time, such as 2026-03-01 06:00")
    values: dict[str, Any] = {
        name: row.get(name, "") if name in TEXTS else _number(row.get(name, "")) for name in FIELDS
    }
    values["at"] = time.timestamp()
    reading = Reading(**values)
    reading.machine = reading.machine or printable(file.stem)
    if reading.rms:
        reading.running = fold(row.get("running", "")) != "false"
    if written == 1 and "fault" in reading.alerts.split() and reading.verdict != UNKNOWN:
        reading.taught = reading.verdict
    return reading


def _number(cell: str) -> float | None:
    with suppress(ValueError):
        return number if isfinite(number := float(cell)) else None
    return lone_number(cell, thousands=False) if cell else None
