"""From paths on a command line to recordings, with what the tables say of each."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from bearingflow.bearings import FaultOrders
from bearingflow.data.reading import recording_of
from bearingflow.data.recording import Recording
from bearingflow.data.recordings import NAME, load, recognise, table_in
from bearingflow.data.tables.rows import is_table
from bearingflow.errors import BearingflowError, collecting
from bearingflow.readers import READERS, channels, files_in
from bearingflow.tasks.monitoring.machines import Plant
from bearingflow.tasks.monitoring.watch import Watch
from bearingflow.tasks.project.folder import Project

Row = Mapping[str, str]


class Pending(NamedTuple):
    """A recording to be read. `given` overrules the file, and the file its `machine`'s row."""

    file: Path
    given: Row
    machine: Row | None
    encoding: str

    def __call__(self) -> Recording:
        found = channels(self.file, encoding=self.encoding)
        recording = recording_of(self.file, found, self.given, self.machine, encoding=self.encoding)
        return replace(recording, columns={**(self.machine or {}), **self.given})


def gather(
    paths: Iterable[Path], options: Row, encoding: str, problems: list[str]
) -> list[Pending]:
    """Each recording in `paths`, once. The `options` overrule the tables' columns.

    A faulty table, and a folder without a recording, are added to `problems`.
    """
    if "bearing" in options:
        options = {**dict.fromkeys(FaultOrders._fields, ""), **options}
    tables = _Tables(encoding, problems)
    readings: dict[tuple[Path, str], Pending] = {}
    for path in paths:
        for reading in tables.under(path):
            given = {**reading.given, **options}
            channel = given.get("channel") or (reading.machine or {}).get("channel", "")
            readings.setdefault((_absolute(reading.file), channel), reading._replace(given=given))
    return list(readings.values())


def _absolute(path: Path) -> Path:
    """Links are not followed: a table lists a link under the link's own name."""
    return Path(os.path.normpath(path.absolute()))


def _plant_of(folder: Path, encoding: str) -> Plant | None:
    """That of the project whose inbox holds `folder`. A faulty table stops no file outside it."""
    for project in filter(None, (Project.around(), Project.around(folder))):
        watch = Watch.last(project)
        inbox = project.root / watch.inbox
        if folder.is_relative_to(inbox) or folder.resolve().is_relative_to(inbox.resolve()):
            return Plant.of(project, watch, encoding=encoding)
    return None


@dataclass
class _Tables:
    """The rows of each file, by the folder whose table has them. A table is read once."""

    encoding: str
    problems: list[str]
    known: dict[Path, dict[Path, list[Row]]] = field(default_factory=dict)
    plants: dict[Path, Plant | None] = field(default_factory=dict)

    def under(self, path: Path) -> Iterator[Pending]:
        """In a folder, what its tables list comes first and in their order, then the rest."""
        if is_table(path, NAME):
            yield from self._listed(path.parent)
        elif path.is_dir():
            files = files_in(path)
            below = {path / folder for file in files for folder in file.relative_to(path).parents}
            for folder in sorted({path, *below}):
                yield from self._listed(folder)
            for file in files:
                yield from self._describing(file)
            if not files and not table_in(path):
                self.problems.append(f"{path}: holds no recording ({', '.join(READERS)}).")
        else:
            yield from self._describing(path)

    def _listed(self, folder: Path) -> Iterator[Pending]:
        for rows in self._of(_absolute(folder)).values():
            yield from (Pending(folder / row["path"], row, None, self.encoding) for row in rows)

    def _describing(self, file: Path) -> list[Pending]:
        """By the nearest table above the file, else by its machine, else as a published file."""
        absolute = _absolute(file)
        for folder in absolute.parents:
            if rows := self._of(folder).get(absolute):
                return [Pending(file, row, None, self.encoding) for row in rows]
        try:
            if points := self._points(absolute):
                return [Pending(file, {}, row, self.encoding) for row in points]
        except BearingflowError as error:
            self.problems.append(f"{file}: {error}")
            return []
        return [Pending(file, (file.is_file() and recognise(file)) or {}, None, self.encoding)]

    def _points(self, file: Path) -> list[dict[str, str]]:
        """The file's rows of `machines.csv`, as the monitor would take them."""
        if file.parent not in self.plants:
            self.plants[file.parent] = _plant_of(file.parent, self.encoding)
        plant = self.plants[file.parent]
        return plant.rows_for(file) if plant else []

    def _of(self, folder: Path) -> dict[Path, list[Row]]:
        if folder not in self.known:
            files = self.known[folder] = {}
            with collecting(self.problems), suppress(PermissionError):
                if folder.is_dir() and (table := table_in(folder)):
                    for row in load(table, encoding=self.encoding, check_files=False).rows:
                        files.setdefault(_absolute(folder / row["path"]), []).append(row)
        return self.known[folder]
