"""Making training data of inbox files, under the label that an analyst has confirmed."""

import shutil
import time
from pathlib import PurePosixPath

import pandas as pd

from bearingflow.data.reading import recording_of
from bearingflow.data.recording import Recording
from bearingflow.data.recordings import TABLE, table_in
from bearingflow.data.selection import fold
from bearingflow.data.tables.nameplate import Row
from bearingflow.data.tables.rows import read_table
from bearingflow.data.tables.spreadsheet import write_csv
from bearingflow.data.units import conversion
from bearingflow.diagnosis import HEALTHY
from bearingflow.errors import BearingflowError, refuse
from bearingflow.files import replacing
from bearingflow.models.experiment.steps import method_for
from bearingflow.readers import channels
from bearingflow.settings import Settings
from bearingflow.signals.preprocessing import RATE_TOLERANCE
from bearingflow.tasks.monitoring import inbox
from bearingflow.tasks.monitoring.exports import file_name
from bearingflow.tasks.monitoring.passes import Fleet
from bearingflow.tasks.monitoring.readings import Reading, day
from bearingflow.tasks.monitoring.rule.condition import REPAIRED
from bearingflow.text import ENCODING


def add_to_data(fleet: Fleet, readings: list[Reading], label: str, settings: Settings) -> list[str]:
    """Copy the readings' files to `data/`, list them and version them. Returns what was done."""
    from bearingflow.tasks.versioning import syncing

    project, column, encoding = fleet.project, fold(settings.data.label), settings.data.encoding
    rows = _table(fleet)
    known = sorted({row.get(column, "") for row in rows} - {""})
    label = next((each for each in known if fold(each) == fold(label)), label)
    copied, left = 0, []
    for reading in readings:
        try:
            row = {**_copy(fleet, reading, settings), column: label}
        except BearingflowError as error:
            left.append(f"Not copied: {error}")
            continue
        row["specimen"] = _specimen(fleet, row["machine"], row["point"])
        # A second opinion on a recording replaces the first.
        rows = [each for each in rows if _recording_in(each) != _recording_in(row)] + [row]
        copied += 1
    if not copied:
        return left or ["It has no running reading to copy."]
    table = pd.DataFrame(rows).fillna("")
    # A project of another encoding knows UTF-8 by its byte-order mark, which `ENCODING` writes.
    write_csv(table, project.data / TABLE, encoding="utf-8" if encoding == ENCODING else ENCODING)
    syncing.version_data(project, f"Confirm {readings[0].machine} as {label}")
    labels = sorted(set(table[column]) - {""})
    outlook = "The next run or retrain learns from them."
    if len(labels) < 2:
        other = "a fault" if label == settings.data.healthy else f"a {HEALTHY} machine"
        outlook = f"A model needs a second label to tell it from, so confirm {other} too."
    done = f"Recordings copied to data/ and versioned as {label}: {copied}."
    return [done, *left, f"The labels are now {', '.join(labels)}. {outlook}"]


def _specimen(fleet: Fleet, machine: str, point: str) -> str:
    """A name for the point's bearing. Each repair puts in another."""
    judgements = fleet.history.judgements()[fold(machine), fold(point)]
    number = 1 + sum(each.kind == REPAIRED for each in judgements)
    return " ".join(filter(None, [machine, point, f"#{number}"]))


def _table(fleet: Fleet) -> list[Row]:
    if not (file := table_in(fleet.project.data)):
        raise BearingflowError(f"data/{TABLE} is missing. `dvc pull` brings it back.")
    rows, faults = read_table(file, fleet.plant.encoding)
    refuse([f"{file}, line {line}: {fault}" for line in rows for fault in faults[line]])
    return list(rows.values())


def _recording_in(row: Row) -> tuple[str, str]:
    return row["path"], fold(row.get("channel", ""))


def _require_learnable(name: str, recording: Recording, settings: Settings) -> None:
    """Once listed, a recording that is too slow or too short would stop every retraining."""
    rate = settings.data.rate or recording.rate
    if recording.rate < rate * (1 - RATE_TOLERANCE):
        raise BearingflowError(
            f"{name} has {recording.rate:g} Hz, and this project learns at {rate:g} Hz. "
            "To learn from it, lower data.rate in params.yaml and confirm again."
        )
    size = int(recording.seconds * rate)
    usual = method_for(settings).window_length(rate, rpm=recording.rpm, shortest=size)
    if size < (window := settings.windows.length or usual):
        raise BearingflowError(f"{name} is shorter than a window of {window / rate:.2g} s.")


def _copy(fleet: Fleet, reading: Reading, settings: Settings) -> Row:
    """Copy a reading's file to `data/`, and return a row under which it reads as it did."""
    plant, file = fleet.plant, fleet.plant.inbox / reading.file
    digest = inbox.digest_of(file)
    rows = [row for row in plant.rows_for(file) if fold(row["point"]) == fold(reading.point)]
    if not rows or reading.key != inbox.key_of(reading.file, digest, reading.point):
        raise BearingflowError(f"{reading.file} is no longer in the inbox as it was read.")
    found = channels(file, encoding=plant.encoding)
    recording = recording_of(file, found, {}, rows[0], encoding=plant.encoding)
    _require_learnable(reading.file, recording, settings)
    name = PurePosixPath(reading.file)
    path = f"confirmed/{file_name(fold(reading.machine))}/{file_name(name.stem)}"
    path += f"-{digest[:8]}{name.suffix}"
    with replacing(fleet.project.data / path) as draft:
        shutil.copyfile(file, draft)
    # In recordings.csv a cell overrules the file, so it must hold what the monitor went by.
    row = {"path": path} | {name: cell for name, cell in rows[0].items() if name != "path"}
    speeds = recording.rpm_range or filter(None, [recording.rpm])
    row |= {"rate": f"{recording.rate:.10g}", "rpm": "-".join(f"{rpm:g}" for rpm in speeds)}
    if len(found) > 1 and not row.get("channel"):
        row["channel"] = "all" if recording.other_channels else recording.channel
    if any(conversion(channel.unit) for channel in found if channel.name == recording.channel):
        row |= {"unit": "", "scale": ""}
    row.setdefault("channel", "")
    return row | {"time": reading.time, "confirmed": day(time.time())}
