"""A table of recordings, read from disk one at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from bearingflow.data.reading import recording_of
from bearingflow.data.recording import Recording
from bearingflow.data.selection import fold, select
from bearingflow.data.tables.locating import locate, missing
from bearingflow.data.tables.nameplate import Row
from bearingflow.data.tables.rows import find_table, read_table
from bearingflow.datasets.catalogue import catalogue, table_of
from bearingflow.errors import BearingflowError, collecting, refuse, suggest
from bearingflow.readers import channels, files_in
from bearingflow.text import ENCODING

NAME = "recordings"
TABLE = f"{NAME}.csv"


@dataclass(frozen=True)
class Recordings:
    """The recordings of a table, as `load` returns them. Iterating reads one file at a time.

    Args:
        folder: What the rows' paths are relative to.
        rows: The table's cells, as text under lower-case column names.
        label: The column to learn.
        encoding: Of text files.

    Example:
        >>> [recording.label for recording in load("data").where(load=3)]
        ['healthy', 'inner', 'outer', 'ball']
    """

    folder: Path
    rows: list[Row] = field(repr=False)
    label: str = "label"
    encoding: str = ENCODING

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Recording]:
        return map(self.read, self.rows)

    def read(self, row: Mapping[str, str]) -> Recording:
        """The recording of one row. It, and any error, goes by the row's `path`."""
        file = self.folder / row["path"]
        try:
            found = channels(file, encoding=self.encoding)
            recording = recording_of(file, found, row, encoding=self.encoding)
        except BearingflowError as error:
            raise BearingflowError(str(error).replace(str(file), row["path"], 1)) from error
        return replace(recording, path=row["path"], label=row.get(self.label, ""), columns=row)

    def where(self, selection: Mapping[str, Any] | None = None, /, **columns: Any) -> Self:
        """The rows with one of the given values in every given column.

        >>> recordings.where(load=[0, 1])
        >>> recordings.where({"sensor position": "drive end"})
        """
        chosen = select(self.rows, {**(selection or {}), **columns})
        return replace(self, rows=[self.rows[row] for row in chosen])

    def lowest_rate(self) -> float:
        """Reads the files whose rate the table leaves out, and reports all that it cannot."""
        rates = []
        problems: list[str] = []
        for row in self.rows:
            with collecting(problems):
                rates.append(float(row.get("rate") or self.read(row).rate))
        refuse(problems)
        return min(rates)


def load(
    path: str | Path, *, label: str = "label", encoding: str = ENCODING, check_files: bool = True
) -> Recordings:
    """The recordings of a folder with `recordings.csv`, or of that file.

    Args:
        path: The folder or the table. A folder of the public data sets' own files needs no table.
        label: The column that holds the class.
        encoding: Of the table and of text files.
        check_files: Whether a missing file is reported now, and not when it is read.

    Raises:
        BearingflowError: It names every faulty row at once.

    Example:
        >>> len(load("data").where(load=[0, 1]))
        8
    """
    table = table_in(Path(path))
    rows = _listed(table, encoding, check_files) if table else _published(Path(path))
    if fold(label) not in (*rows[0], "label"):
        raise BearingflowError(
            f"{table or path}: has no column {label!r} to learn. {suggest(label, rows[0])}"
        )
    return Recordings(table.parent if table else Path(path), rows, fold(label), encoding)


def table_in(path: Path) -> Path | None:
    """The table that `path` is or holds."""
    if path.is_file():
        return path
    if not path.is_dir():
        raise BearingflowError(f"{path}: no such file or folder.")
    return find_table(path, NAME)


def recognise(file: Path) -> Row | None:
    """The catalogue's entry for a published file. A name proves nothing: anyone has a `100.mat`."""
    entry = catalogue().get(file.name.lower())
    if entry is None or file.stat().st_size == int(entry["bytes"]):
        return entry
    try:
        # A copy of a CWRU file that was cut down to one sensor keeps that variable's name.
        return entry if any(channel.usual for channel in channels(file)) else None
    except BearingflowError:
        return None


def _listed(table: Path, encoding: str, check_files: bool) -> list[Row]:
    rows, faults = read_table(table, encoding)
    if not rows:
        raise BearingflowError(f"{table}: lists no recording.")
    paths = locate(table.parent, {row["path"] for row in rows.values()} - {""})
    absent = missing(table.parent, sorted(paths.values())) if check_files else {}
    first: dict[tuple[str, str], int] = {}
    for line, row in rows.items():
        row["path"] = path = paths.get(row["path"], "")
        earlier = first.setdefault((path, fold(row.get("channel", ""))), line)
        if not path:
            faults[line].append("has no path.")
        elif path in absent:
            faults[line].append(f"{path}: {absent[path]}")
        elif earlier != line:
            faults[line].append(f"{path} is listed on line {earlier} already.")
    refuse([f"{table}, line {line}: {fault}" for line in rows for fault in faults[line]])
    return list(rows.values())


def _published(folder: Path) -> list[Row]:
    files = files_in(folder)
    if not files:
        raise BearingflowError(f"{folder}: holds no {TABLE} and no recording.")
    # A download often comes with a README.txt.
    files = [file for file in files if file.suffix.lower() != ".txt"] or files
    entries = []
    for file in files:
        if not (entry := recognise(file)):
            raise BearingflowError(
                f"{folder}: has no {TABLE} to say what {file.name} is. "
                f"`bearingflow init PROJECT --from {folder}` drafts one."
            )
        entries.append((file.relative_to(folder).as_posix(), entry))
    order = list(catalogue().values())
    return table_of(sorted(entries, key=lambda found: order.index(found[1])))
