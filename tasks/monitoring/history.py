"""A CSV file of readings for each machine, which is also the record of what has been diagnosed."""

import shutil
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from bearingflow.data.selection import fold
from bearingflow.data.spreadsheet import unguarded, write_csv
from bearingflow.errors import BearingflowError
from bearingflow.tasks.project.folder import Project

FORMAT = 1


class Reading(NamedTuple):
    """One file's diagnosis. A file that could not be diagnosed has a `reason` and no `verdict`."""

    time: str
    machine: str
    file: str
    verdict: str = ""
    confidence: float | None = None
    rms: float | None = None
    unit: str = ""
    channel: str = ""
    rise_db: float | None = None
    drift_db: float | None = None
    alerts: str = ""
    reason: str = ""
    version: str = ""
    key: str = ""


COLUMNS = [*Reading._fields, "format"]


def file_of(project: Project, machine: str) -> Path:
    return project.root / "history" / f"{fold(machine)}.csv"


def read(file: Path) -> pd.DataFrame:
    """The rows as text. A machine without a file has none."""
    if not file.exists():
        return pd.DataFrame(columns=COLUMNS, dtype=str)
    try:
        table = pd.read_csv(file, dtype=str, keep_default_na=False)
    except ValueError:
        table = pd.DataFrame()
    if list(table.columns) != COLUMNS:
        raise BearingflowError(
            f"{file} is not as the monitor wrote it. Restore it, or move it away."
        )
    return table.assign(channel=table["channel"].map(unguarded), unit=table["unit"].map(unguarded))


def append(project: Project, reading: Reading) -> None:
    """On a copy that then takes the file's place, so that a full disk leaves no half row."""
    file = file_of(project, reading.machine)
    draft = file.with_name(f".{file.name}.partial")
    try:
        if file.exists():
            shutil.copy(file, draft)
        row = pd.DataFrame([{**reading._asdict(), "format": FORMAT}], columns=COLUMNS)
        write_csv(row, draft, append=file.exists())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
