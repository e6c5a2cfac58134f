"""What an analyst has found: a label for the recordings, a false alarm, or a repair."""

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
from bearingflow.diagnosis import HEALTHY, UNKNOWN
from bearingflow.errors import BearingflowError, refuse
from bearingflow.files import replacing
from bearingflow.models.experiment.steps import method_for
from bearingflow.readers import channels
from bearingflow.settings import Settings
from bearingflow.signals.preprocessing import RATE_TOLERANCE
from bearingflow.tasks.monitoring import inbox, page
from bearingflow.tasks.monitoring.alarms import in_alarm
from bearingflow.tasks.monitoring.baseline import SIZE
from bearingflow.tasks.monitoring.exports import file_name
from bearingflow.tasks.monitoring.history import CONFIRMED, REJECTED, REPAIRED, Judgement, Point
from bearingflow.tasks.monitoring.passes import Fleet
from bearingflow.tasks.monitoring.readings import PARTS, Reading
from bearingflow.tasks.monitoring.status import Status, day, status_of, statuses
from bearingflow.text import ENCODING, printable

MOST = 5  # recordings of a point that one judgement copies


def repaired(fleet: Fleet, machine: str) -> str:
    """Close the machine's alarm, and learn its baselines anew. Returns what was done."""
    status = _with_readings(fleet, machine)
    _record(fleet, status, status.points, REPAIRED)
    closed = "Its alarm is closed, and its" if in_alarm(status.state) else "Its"
    return (
        f"{status.machine} is marked as repaired. "
        f"{closed} baseline is learnt anew from the next {SIZE} running readings."
    )


def confirm(fleet: Fleet, machine: str, label: str) -> list[str]:
    """Make training data of the recordings that show the machine's state. Returns what was done."""
    settings, status = fleet.project.settings(), _with_readings(fleet, machine)
    label = " ".join(printable(label).split())
    if fold(label) in ("", UNKNOWN):
        raise BearingflowError(f"Name what was found, such as {HEALTHY}, outer or unbalance.")
    healthy = fold(label) in (HEALTHY, fold(settings.data.healthy))
    label = settings.data.healthy if healthy else fold(label) if fold(label) in PARTS else label
    alarmed = [point for point in status.points if in_alarm(point.condition.state)]
    points = (alarmed or status.points) if healthy else [_damaged(status, label)]
    readings = [(point, each) for point in points for each in _showing(fleet, point, healthy)]
    with fleet.project.locked():
        report = _teach(fleet, readings, label, settings)
    _record(fleet, status, points, REJECTED if healthy else CONFIRMED, label)
    if healthy and alarmed:
        report.append("The alarm is closed. Only a further rise or another fault raises a new one.")
    elif not healthy:
        report.append("The alarm stays until `bearingflow repaired` closes it.")
    return report


def _damaged(status: Status, label: str) -> Point:
    """The one point that a fault's label goes to. Its neighbours hear it, but are sound."""
    hearing = [point for point in status.points if label in point.condition.faults]
    candidates = hearing or status.points[: 1 if in_alarm(status.state) else None]
    return max(candidates, key=lambda point: point.condition.level(label))


def _with_readings(fleet: Fleet, machine: str) -> Status:
    status = status_of(fleet, machine)
    if not status.points:
        raise BearingflowError(f"{status.machine} has no reading yet. Run `bearingflow monitor`.")
    return status


def _record(fleet: Fleet, status: Status, points: list[Point], kind: str, label: str = "") -> None:
    for point in points:
        fleet.history.judge(point.id, Judgement(status.at or 0, time.time(), kind, label))
    fleet.assess()
    page.refresh(fleet, statuses(fleet))


def _showing(fleet: Fleet, point: Point, healthy: bool) -> list[Reading]:
    """The last readings that showed the alarm. With no alarm, the last that showed nothing; but
    of a fault that the monitor has missed, only the very last, since its onset is not known."""
    condition = point.condition
    if in_alarm(condition.state) and condition.showing:
        steps = condition.showing
    else:
        steps = condition.recent[-MOST:] if healthy else condition.recent[-1:]
    return [each for step in steps[-MOST:] for each in fleet.history.at(point.id, step.at)][-MOST:]


def _teach(
    fleet: Fleet, readings: list[tuple[Point, Reading]], label: str, settings: Settings
) -> list[str]:
    from bearingflow.tasks.versioning import syncing

    project, column, encoding = fleet.project, fold(settings.data.label), settings.data.encoding
    rows = _table(fleet)
    known = sorted({row.get(column, "") for row in rows} - {""})
    label = next((each for each in known if fold(each) == fold(label)), label)
    copied, left = 0, []
    for point, reading in readings:
        try:
            row = {**_copy(fleet, reading, settings), column: label}
        except BearingflowError as error:
            left.append(f"Not copied: {error}")
            continue
        repairs = [each.kind for each in fleet.history.judgements()[point.id]].count(REPAIRED)
        row["specimen"] = " ".join(filter(None, [row["machine"], row["point"], f"#{repairs + 1}"]))
        # A second opinion on a recording replaces the first.
        rows = [each for each in rows if _recording_in(each) != _recording_in(row)] + [row]
        copied += 1
    if not copied:
        return left or ["It has no running reading to copy."]
    table = pd.DataFrame(rows).fillna("")
    write_csv(table, project.data / TABLE, encoding="utf-8" if encoding == ENCODING else ENCODING)
    syncing.version_data(project, f"Confirm {readings[0][1].machine} as {label}")
    labels = sorted(set(table[column]) - {""})
    outlook = "The next run or retrain learns from them."
    if len(labels) < 2:
        other = "a fault" if label == settings.data.healthy else f"a sound machine as {HEALTHY}"
        outlook = f"A model needs a second label to tell it from, so confirm {other} too."
    done = f"Recordings copied to data/ and versioned as {label}: {copied}."
    return [done, *left, f"The labels are now {', '.join(labels)}. {outlook}"]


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
