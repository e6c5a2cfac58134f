"""Diagnosing each new file of the inbox once, and telling what deserves an alert."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from math import log10

import pandas as pd

from bearingflow.data.nameplate import Row
from bearingflow.data.numerals import lone_number
from bearingflow.data.recording import Recording
from bearingflow.data.recordings import Recordings
from bearingflow.data.selection import fold
from bearingflow.diagnosis import UNKNOWN
from bearingflow.errors import BearingflowError, suggest
from bearingflow.signals import drift
from bearingflow.tasks.monitoring import history, inbox
from bearingflow.tasks.monitoring.history import Reading
from bearingflow.tasks.monitoring.inbox import Arrival, Watch
from bearingflow.tasks.monitoring.machines import read_machines
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion.rule import Contender
from bearingflow.text import printable

MACHINES = "machines.csv"


def machines_of(project: Project, watch: Watch) -> dict[str, Row] | None:
    """None where there is no table, and so every file must speak for itself."""
    file = project.root / (watch.machines or MACHINES)
    if not watch.machines and not file.exists():
        return None
    return read_machines(file, project.settings().data.encoding)


def readings(project: Project, watch: Watch, arrivals: list[Arrival]) -> Iterator[Reading]:
    """A reading for each file that has none. It enters the history when the next is asked for.

    So a crash may repeat a reading's alert, but never loses it.
    """
    machines, encoding = machines_of(project, watch), project.settings().data.encoding
    champion = cache(lambda: _champion(project))
    done = cache(lambda file: set(history.read(file)["key"]))
    for arrival in arrivals:
        machine = arrival.columns["machine"]
        listed = (machines or {}).get(fold(machine))
        row = {**(listed or {}), **arrival.columns, "path": arrival.file.name}
        # A file that failed gets another try once its machine's row has changed.
        key, failed = _key(arrival), _key(arrival, machines is None, sorted((listed or {}).items()))
        past = history.file_of(project, machine)
        if {key, failed} & done(past):
            continue
        version, contender = champion()
        time = datetime.fromtimestamp(arrival.modified, UTC).isoformat(timespec="seconds")
        reading = Reading(time, machine, arrival.name, version=version, key=key)
        earlier = history.read(past)
        try:
            if machines is not None and not listed:
                names = (each["machine"] for each in machines.values())
                raise BearingflowError(
                    f"No machine {machine!r} is listed. {suggest(machine, names)}"
                )
            recording = Recordings(arrival.file.parent, [], encoding=encoding).read(_numeric(row))
            reading = _assess(reading, recording, contender, earlier, watch)
        # One file must not hold up all that came after it.
        except (BearingflowError, ArithmeticError, MemoryError, ValueError) as error:
            reading = reading._replace(
                key=failed, reason=printable(str(error)), alerts="unreadable"
            )
        if inbox.unchanged(arrival):
            yield reading
            history.append(project, reading)


def _key(arrival: Arrival, *more: object) -> str:
    # The letter keeps a spreadsheet from taking it for a number.
    return "k" + sha256(repr([arrival.name, arrival.digest, *more]).encode()).hexdigest()[:20]


def _numeric(row: Row) -> Row:
    """A speed or a rate may come from the file's name."""
    for name in filter(row.get, ("rate", "rpm")):
        if (value := lone_number(row[name], thousands=False)) is None:
            raise BearingflowError(f"Its {name}, {row[name]!r}, is not a number.")
        row = {**row, name: repr(value)}
    return row


def _champion(project: Project) -> tuple[str, Contender]:
    """Most passes find nothing new, and need not import MLflow."""
    from bearingflow.tasks.promotion import champion
    from bearingflow.tasks.tracking import registry
    from bearingflow.tasks.tracking.runs import connect

    with connect(project) as tracker:
        if version := registry.champion(tracker):
            return version, champion.contender(tracker, version)
    raise BearingflowError("There is no champion yet, so the files wait for `bearingflow run`.")


def _assess(
    reading: Reading, recording: Recording, champion: Contender, past: pd.DataFrame, watch: Watch
) -> Reading:
    model, dossier = champion
    diagnosis = model.diagnose(recording)
    distance = drift.distance(recording.prepared(model.rate).samples, dossier.profiles)
    rise = _rise(recording, past)
    raised = {
        "fault": not diagnosis.healthy and diagnosis.verdict != UNKNOWN,
        "unknown": diagnosis.verdict == UNKNOWN,
        "drift": distance > watch.drift_db,
        "level": rise is not None and rise > watch.rise_db,
    }
    return reading._replace(
        verdict=diagnosis.verdict,
        confidence=round(diagnosis.confidence, 3),
        reason=printable("; ".join([diagnosis.reason, *diagnosis.notes])),
        rms=float(f"{recording.rms:.5g}"),
        unit=recording.unit,
        channel=recording.channel,
        rise_db=rise and round(rise, 1),
        drift_db=round(distance, 1),
        alerts=" ".join(name for name, holds in raised.items() if holds),
    )


def _rise(recording: Recording, past: pd.DataFrame) -> float | None:
    """In dB over the sensor's usual level. A level that raised an alert never becomes usual."""
    alike = (past["unit"] == recording.unit) & (past["channel"] == recording.channel)
    calm = past[alike & ~past["alerts"].str.contains("level")]
    usual = pd.to_numeric(calm["rms"], errors="coerce").median()
    return 20 * log10(recording.rms / usual) if usual > 0 else None
