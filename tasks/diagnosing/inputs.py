"""From paths on a command line to recordings, with what a `recordings.csv` says of each."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bearingflow.bearings import FaultOrders
from bearingflow.data.recording import Recording
from bearingflow.data.recordings import NAME, Recordings, load, recognise, table_in
from bearingflow.data.table import is_table
from bearingflow.errors import collecting
from bearingflow.readers import READERS, files_in

Row = Mapping[str, str]


def gather(
    paths: Iterable[Path], given: Row, encoding: str, problems: list[str]
) -> list[Callable[[], Recording]]:
    """A function that reads each recording in `paths`. The columns `given` overrule the tables.

    A faulty table, and a folder without a recording, are added to `problems`.
    """
    if "bearing" in given:
        given = {**dict.fromkeys(FaultOrders._fields, ""), **given}
    tables = _Tables(encoding, problems)
    rows: dict[tuple[Path, str], Row] = {}
    for path in paths:
        for file, listed in tables.under(path):
            row = {**listed, **given, "path": str(file)}
            rows.setdefault((_absolute(file), row.get("channel", "")), row)
    reader = Recordings(Path(), [], encoding=encoding)
    return [partial(reader.read, row) for row in rows.values()]


def _absolute(path: Path) -> Path:
    """Links are not followed: a table lists a link under the link's own name."""
    return Path(os.path.normpath(path.absolute()))


@dataclass
class _Tables:
    """The rows of each file, by the folder whose table has them. A table is read once."""

    encoding: str
    problems: list[str]
    known: dict[Path, dict[Path, list[Row]]] = field(default_factory=dict)

    def under(self, path: Path) -> Iterator[tuple[Path, Row]]:
        """In a folder, what its tables list comes first and in their order, then the rest."""
        if is_table(path, NAME):
            yield from self._listed(path.parent)
        elif path.is_dir():
            files = files_in(path)
            below = {path / folder for file in files for folder in file.relative_to(path).parents}
            for folder in sorted({path, *below}):
                yield from self._listed(folder)
            yield from ((file, row) for file in files for row in self._describing(file))
            if not files and not table_in(path):
                self.problems.append(f"{path}: holds no recording ({', '.join(READERS)}).")
        else:
            yield from ((path, row) for row in self._describing(path))

    def _listed(self, folder: Path) -> Iterator[tuple[Path, Row]]:
        for rows in self._of(_absolute(folder)).values():
            yield from ((folder / row["path"], row) for row in rows)

    def _describing(self, file: Path) -> list[Row]:
        """The file's rows in the nearest table above it, else in the catalogue of public files."""
        file = _absolute(file)
        for folder in file.parents:
            if rows := self._of(folder).get(file):
                return rows
        return [(file.is_file() and recognise(file)) or {}]

    def _of(self, folder: Path) -> dict[Path, list[Row]]:
        if folder not in self.known:
            files = self.known[folder] = {}
            with collecting(self.problems), suppress(PermissionError):
                if folder.is_dir() and (table := table_in(folder)):
                    for row in load(table, encoding=self.encoding, check_files=False).rows:
                        files.setdefault(_absolute(folder / row["path"]), []).append(row)
        return self.known[folder]
