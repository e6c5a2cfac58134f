"""`machines.csv`: the plant's machines and measuring points, and which of them a file holds."""

import os
import re
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import NamedTuple, Self
from unicodedata import normalize

from bearingflow.data.selection import fold
from bearingflow.data.tables.nameplate import Row, settle
from bearingflow.data.tables.numerals import lone_number
from bearingflow.data.tables.patterns import match
from bearingflow.data.tables.rows import find_table, read_table
from bearingflow.errors import BearingflowError, refuse, suggest
from bearingflow.tasks.monitoring.watch import Watch
from bearingflow.tasks.project.folder import Project
from bearingflow.text import printable

NAME = "machines"
TABLE = f"{NAME}.csv"


class Zones(NamedTuple):
    """The velocities in mm/s RMS at which zones C and D of ISO 20816-3 begin.

    The defaults are those of group 1 on flexible supports. They are the highest in the standard,
    and so are too much for a machine of any group.
    """

    velocity_warning: float = 7.1
    velocity_danger: float = 11.0


@dataclass
class Machine:
    """A machine's rows by the folded name of their point, and what is wrong with them."""

    name: str
    points: dict[str, Row] = field(default_factory=dict)
    zones: dict[str, Zones] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plant:
    """The machines by their folded names. With no table they are None, and any name will do."""

    inbox: Path
    watch: Watch
    encoding: str
    machines: dict[str, Machine] | None

    @classmethod
    def of(cls, project: Project, watch: Watch | None = None, *, encoding: str = "") -> Self:
        """The plant as `watch` describes it, by default that of the monitor's last pass."""
        watch = watch or Watch.last(project)
        encoding = encoding or project.settings().data.encoding
        file = project.root / watch.machines if watch.machines else find_table(project.root, NAME)
        machines = read_machines(file, encoding) if file else None
        return cls(project.root / watch.inbox, watch, encoding, machines)

    def machine(self, name: str) -> Machine:
        """The machine of that name. One that is not listed has no points."""
        return (self.machines or {}).get(fold(name)) or Machine(name)

    def zones(self, machine: str, point: str) -> Zones:
        zones = self.machine(machine).zones
        return zones.get(fold(point)) or zones.get("") or Zones()

    def columns(self, path: str) -> Row | None:
        """What the pattern finds in a path that starts at the inbox."""
        found = match(self.watch.pattern, path)
        return found and _composed({name: printable(text) for name, text in found.items()})

    def rows_for(self, file: Path) -> list[Row]:
        """A row for each point that a file holds. None, unless it is a listed machine's."""
        written = Path(os.path.normpath(file.absolute()))
        for path, inbox in ((written, self.inbox), (file.resolve(), self.inbox.resolve())):
            if path.is_relative_to(inbox):
                columns = self.columns(path.relative_to(inbox).as_posix())
                if columns and (self.machines is None or fold(columns["machine"]) in self.machines):
                    return self.rows(columns)
        return []

    def rows(self, columns: Row) -> list[Row]:
        """A row for each point of the file in whose path the pattern found `columns`."""
        machine = self.machine(columns["machine"])
        if self.machines is not None and not machine.points:
            advice = suggest(machine.name, (each.name for each in self.machines.values()))
            raise BearingflowError(f"{TABLE} lists no machine {machine.name!r}. {advice}")
        refuse(machine.problems)
        columns = {**columns, "machine": machine.name}
        refuse([f"In the file's path, {fault}" for fault in settle(columns)])
        listed = _points(machine, columns.get("point"))
        return [
            {**row, **columns, "point": row.get("point") or columns.get("point", "")}
            for row in listed
        ]


def _composed(cells: Row) -> Row:
    """macOS may spell a folder's ü as u and two dots, where the table has one letter."""
    return {name: normalize("NFC", text) for name, text in cells.items()}


def _points(machine: Machine, point: str | None) -> list[Row]:
    rows = list(machine.points.values()) or [{}]
    if point is None:
        if len({fold(row.get("channel", "")) for row in rows}) < len(rows):
            raise BearingflowError(
                f"Two points of {machine.name} have the same channel. Give each its own in "
                f"{TABLE} or, if each has its own files, put {{point}} into --pattern."
            )
        return rows
    if not rows[0].get("point"):
        return rows
    if fold(point) not in machine.points:
        advice = suggest(point, (row["point"] for row in rows))
        raise BearingflowError(f"{TABLE} lists no point {point!r} of {machine.name}. {advice}")
    return [machine.points[fold(point)]]


def read_machines(file: Path, encoding: str) -> dict[str, Machine]:
    """The table, read as `recordings.csv` is. A faulty row is a problem of its machine alone."""
    rows, faults = read_table(file, encoding, key="machine")
    machines: dict[str, Machine] = {}
    for line, row in rows.items():
        row |= _composed(row)
        name = row["machine"] or f"(line {line})"
        machine = machines.setdefault(fold(name), Machine(name))
        point, found = fold(row.get("point", "")), list(faults.get(line, []))
        if not row["machine"]:
            found.append("names no machine.")
        if machine.points and (point in machine.points or "" in (point, *machine.points)):
            found.append(f"{name} is listed twice. Give each row its own name under `point`.")
        # Only the path dates a file.
        machine.points[point] = {column: cell for column, cell in row.items() if column != "time"}
        try:
            machine.zones[point] = _zones(row)
        except BearingflowError as error:
            found.append(str(error))
        machine.problems += [f"{file.name}, line {line}: {fault}" for fault in found]
    return machines


def _zones(row: Row) -> Zones:
    """A limit that is left out follows from the other: the standard's are 1.6 apart."""
    cells = {re.sub(r"[ -]", "_", heading): cell for heading, cell in row.items()}
    given = {name: _velocity(name, cells[name]) for name in Zones._fields if cells.get(name)}
    if not given:
        return Zones()
    warning = given.get("velocity_warning") or given["velocity_danger"] / 1.6
    zones = Zones(warning, given.get("velocity_danger", warning * 1.6))
    if zones.velocity_danger < warning:
        raise BearingflowError("velocity_danger is below velocity_warning.")
    return zones


def _velocity(name: str, text: str) -> float:
    value = lone_number(text.lower().removesuffix("mm/s"), thousands=False)
    if value is None or not 0 < value < inf:
        raise BearingflowError(f"{name} {text!r} is not a positive number of mm/s.")
    return value
