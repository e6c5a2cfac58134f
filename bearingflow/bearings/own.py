"""A project's own `bearings.csv`, which adds designations and overrules the built-in ones."""

import os
from functools import lru_cache
from pathlib import Path

from bearingflow.bearings.designations import Key, Table, entries
from bearingflow.bearings.orders import FaultOrders
from bearingflow.errors import BearingflowError, refuse

BEARINGS = "bearings.csv"
# Higher up, a bearings.csv counts only beside one of these. It could be anyone's stock list.
_COMPANIONS = ("params.yaml", "machines.csv", "recordings.csv", "recordings.xlsx")


def own_bearings(recording: Path, encoding: str) -> Table:
    """The designations that hold for a file: its own project's first, then the working folder's."""
    table: dict[Key, FaultOrders] = {}
    for file in _tables_for(recording):
        table = {**_read(file, file.read_bytes(), encoding), **table}
    return table


def _tables_for(recording: Path) -> list[Path]:
    here, beside = Path.cwd(), recording.absolute().parent
    tables = []
    for folder in dict.fromkeys([beside, *beside.parents, here, *here.parents]):
        if _readable(folder / BEARINGS) and (
            folder in (beside, here) or any(_readable(folder / name) for name in _COMPANIONS)
        ):
            tables.append(folder / BEARINGS)
        if _readable(folder / "params.yaml") and _readable(folder / "data" / BEARINGS):
            tables.append(folder / "data" / BEARINGS)
    return tables


def _readable(file: Path) -> bool:
    return os.access(file, os.R_OK)


@lru_cache(maxsize=16)
def _read(file: Path, content: bytes, encoding: str) -> Table:
    """`content` is there for the cache, so that a process that runs for months sees an edit."""
    from bearingflow.data.tables.rows import read_table  # which imports this package

    try:
        rows, faults = read_table(file, encoding, key="designation")
    except BearingflowError as first:
        try:  # the heading that the other tables have for it
            rows, faults = read_table(file, encoding, key="bearing")
        except BearingflowError:
            raise first from None
    table: dict[Key, FaultOrders] = {}
    for line, row in rows.items():
        name = row.get("designation", row.get("bearing", ""))
        if not name:
            faults[line].append("has no designation.")
        if faults[line]:
            continue
        try:
            added = entries(row | {"designation": name})
        except BearingflowError as error:
            faults[line].append(f"{name} {error}")
            continue
        if any(table.setdefault(key, orders) != orders for key, orders in added.items()):
            faults[line].append(f"{name} is listed twice, with other figures.")
    refuse([f"{file}, line {line}: {fault}" for line in rows for fault in faults[line]])
    return table
