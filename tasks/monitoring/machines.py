"""The table of monitored machines: each one's rate, channel, speed and bearing."""

from pathlib import Path

from bearingflow.data.nameplate import Row
from bearingflow.data.selection import fold
from bearingflow.data.table import read_table
from bearingflow.errors import refuse


def read_machines(file: Path, encoding: str) -> dict[str, Row]:
    """Each machine's row under its folded name. The table is read as `recordings.csv` is."""
    rows, faults = read_table(file, encoding, key="machine")
    machines: dict[str, Row] = {}
    for line, row in rows.items():
        if not row["machine"]:
            faults[line].append("names no machine.")
        elif machines.setdefault(fold(row["machine"]), row) is not row:
            faults[line].append(f"{row['machine']} is listed twice.")
    refuse([f"{file}, line {line}: {fault}" for line in rows for fault in faults[line]])
    return machines
